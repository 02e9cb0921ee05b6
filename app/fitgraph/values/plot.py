"""Plots: a recipe for a picture, drawn on demand at any size and in either theme."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from fitgraph.values.base import Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ImageFormat = Literal["png", "svg", "pdf"]


@dataclass(frozen=True)
class Look:
    """How to draw. A compact plot is a thumbnail: small type and no title."""

    dark: bool = False
    compact: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Plot(Value):
    """Drawing is quick: the node has already reduced its data to what can be seen."""

    title: str
    draw: Callable[["Figure", Look], None]
    own_bytes: int = 0

    @property
    def nbytes(self) -> int:
        return self.own_bytes

    def figure(self, look: Look, width: int = 720, height: int = 450, scale: float = 1) -> "Figure":
        """A new matplotlib figure of that size in logical pixels."""
        from matplotlib.figure import Figure

        figure = Figure((width / 100, height / 100), 100 * scale, layout="constrained")
        self.draw(figure, look)
        return figure

    def image(
        self, format: ImageFormat, look: Look, width: int = 720, height: int = 450, scale: float = 1
    ) -> bytes:
        """The plot as the bytes of a file. Safe to call from any thread."""
        from io import BytesIO

        buffer = BytesIO()
        self.figure(look, width, height, scale).savefig(buffer, format=format)
        return buffer.getvalue()

    def preview(self) -> list[str]:
        return [self.title]

    def to_json(self) -> object:
        return {"plot": self.title}
