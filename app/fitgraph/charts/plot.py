"""Plots: a recipe for a picture, drawn on demand at any size and in either theme."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from msgspec import Struct

from fitgraph.charts.chart import MOST_MARKS, Chart, Panel, require_drawable
from fitgraph.runtime.context import note
from fitgraph.tables.base import Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ImageFormat = Literal["png", "svg", "pdf"]

_USUAL_HEIGHT = 450
_SETTINGS_LOCK = Lock()


class PlotStyle(Struct, frozen=True):
    """How to draw. A compact plot is a thumbnail: small type and no title."""

    dark: bool = False
    compact: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Plot(Value):
    """Drawing is quick: the node has already reduced its data to what can be seen."""

    title: str
    draw: Chart | Callable[["Figure", PlotStyle], None]
    own_bytes: int = 0

    @property
    def chart(self) -> Chart | None:
        """The picture as data, unless a plug-in draws it with a function of its own."""
        return self.draw if isinstance(self.draw, Chart) else None

    @property
    def nbytes(self) -> int:
        return self.own_bytes

    def height_for(self, width: int, usual: int = _USUAL_HEIGHT) -> int:
        """The usual height, or more if the plot has too many panels or names for it."""
        return max(usual, self.chart.least_height(width) if self.chart else 0)

    def figure(
        self, look: PlotStyle, width: int = 720, height: int | None = None, scale: float = 1
    ) -> "Figure":
        """A new matplotlib figure of that size in logical pixels."""
        from matplotlib.figure import Figure

        from fitgraph.charts.render import render

        height = height or self.height_for(width)
        figure = Figure((width / 100, height / 100), 100 * scale, layout="constrained")
        if isinstance(self.draw, Chart):
            render(self.draw, figure, dark=look.dark, compact=look.compact)
        else:
            self.draw(figure, look)
        return figure

    def image(
        self,
        format: ImageFormat,
        look: PlotStyle,
        width: int = 720,
        height: int | None = None,
        scale: float = 1,
    ) -> bytes:
        """The bytes of a file, the same each time. Safe to call from any thread."""
        from matplotlib import rc_context

        buffer = BytesIO()
        figure = self.figure(look, width, height, scale)
        options: dict[str, Any] = {"format": format, "dpi": "figure", "facecolor": "auto"}
        if format == "svg":
            # Only this setting can stop an SVG's ids from being random.
            with _SETTINGS_LOCK, rc_context({"svg.hashsalt": "fitgraph"}):
                figure.savefig(buffer, metadata={"Date": None}, **options)
        elif format == "pdf":
            figure.savefig(buffer, metadata={"CreationDate": None}, **options)
        else:
            level = 1 if look.compact else 4
            figure.savefig(buffer, pil_kwargs={"compress_level": level}, **options)
        return buffer.getvalue()

    def _repr_html_(self) -> None:
        """A notebook shows the picture itself."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """Notebooks show this, at twice the density for sharp screens."""
        size = {"width": 720, "height": self.height_for(720)}
        return self.image("png", PlotStyle(), scale=2), size

    def preview(self) -> list[str]:
        return [self.title]

    def to_json(self) -> object:
        return {"plot": self.title}


def plot_of(title: str, panels: Sequence[Panel], remarks: Sequence[str] = ()) -> Plot:
    """Finish a plot. Its remarks also show on the node, since a thumbnail has no room for them."""
    remarks = list(dict.fromkeys(filter(None, remarks)))
    for remark in remarks:
        note(remark)
    arrays = [
        value
        for layer in (layer for panel in panels for layer in panel.layers)
        for value in layer
        if isinstance(value, np.ndarray)
    ]
    for array in arrays:
        require_drawable(np.nanmax(np.abs(array), initial=0, where=np.isfinite(array)))
    if sum(len(marks.x) for marks in panels[0].marks) > MOST_MARKS:
        panels = [panel._replace(marks=()) for panel in panels]
    for marks in (marks for panel in panels for marks in panel.marks):
        arrays += [marks.x] if marks.y is None else [marks.x, marks.y]
    return Plot(title, Chart(title, panels, remarks), sum(array.nbytes for array in arrays))
