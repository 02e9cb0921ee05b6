"""A picture as data: panels of layers, already reduced to what can be seen.

The layers are named tuples since dataclasses would add several milliseconds to every start.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables.table import Table

# A whole number is a place in the palette, and a float from 0 to 1 a place on the colour ramp.
Colour = int | float
Limits = tuple[float, float]
NEUTRAL = -1
PALETTE_SIZE = 8
# Knowing the rows costs 16 bytes for each point, for as long as the plot is kept.
MOST_MARKS = 5_000_000
_CAPTIONS_HEIGHT, _NAME_HEIGHT = 90, 12
_PANEL_WIDTH, _PANEL_HEIGHT = 125, 105
# Beyond this, margins and tick steps overflow.
_LARGEST = 1e300


class Axis(NamedTuple):
    """Dates are in days since 1970. With `categories`, place i stands for the name at i."""

    label: str = ""
    kind: Literal["number", "whole", "date", "log"] = "number"
    categories: Sequence[str] = ()
    limits: Limits | None = None


class Points(NamedTuple):
    """With `shades`, each point takes its colour from the panel's colour scale."""

    x: Floats
    y: Floats
    colour: Colour = 0
    label: str = ""
    shades: Floats | None = None


class Density(NamedTuple):
    """Points counted on a grid, as `counts[series, row, column]`, and the sum of their shades.

    On a log axis, `extent` is in powers of ten.
    """

    counts: Floats
    extent: tuple[float, float, float, float]
    colours: Sequence[Colour]
    labels: Sequence[str]
    shade_sums: Floats | None = None


class Curve(NamedTuple):
    x: Floats
    y: Floats
    colour: Colour = 0
    label: str = ""
    style: Literal["solid", "dashed", "steps"] = "solid"
    marked: bool = False


class Band(NamedTuple):
    x: Floats
    low: Floats
    high: Floats
    colour: Colour = 0
    label: str = ""
    opacity: float = 0.25


class Bars(NamedTuple):
    places: Floats
    sizes: Floats
    width: float
    colour: Colour = 0
    label: str = ""
    lying: bool = False


class Estimates(NamedTuple):
    """A heavy dot for each value, on a stroke from `low` to `high` where those are known."""

    places: Floats
    values: Floats
    low: Floats
    high: Floats
    colour: Colour = 0
    label: str = ""
    lying: bool = False


class Guide(NamedTuple):
    """A reference line across the whole panel."""

    line: Literal["y=0", "x=0", "y=x"]


class Ring(NamedTuple):
    x: float
    y: float
    label: str


class Heatmap(NamedTuple):
    """Values from -1 to 1, in rows and columns that are the axes' categories."""

    values: Floats


class Surface(NamedTuple):
    """`z[row, column]` at `y[row]` and `x[column]`: as contours, or raised into a third axis."""

    x: Floats
    y: Floats
    z: Floats
    raised: bool = False


Layer = Points | Density | Curve | Band | Bars | Estimates | Guide | Ring | Heatmap | Surface


class Marks(NamedTuple):
    """Where each row of a table stands in a panel, so that it can be pointed at. It draws nothing.

    `x` and `y` follow the table's stored order, or its sample's if it is streamed, with NaN for a
    row that is not drawn. Without `y`, a row has a place along x alone, as in a histogram.
    `columns` are those that put the row there.
    """

    table: Table
    x: Floats
    y: Floats | None
    columns: Sequence[str] = ()

    @property
    def hidden(self) -> int:
        """How many rows are not drawn."""
        drawn = np.isfinite(self.x) if self.y is None else np.isfinite(self.x) & np.isfinite(self.y)
        return len(drawn) - int(np.count_nonzero(drawn))


class Panel(NamedTuple):
    """Panels with equal axes share their limits, and name them once for each row or column."""

    x: Axis
    y: Axis
    layers: Sequence[Layer]
    shade: Axis | None = None
    """The colour scale, with limits."""
    title: str = ""
    marks: Sequence[Marks] = ()


class Chart(Struct, frozen=True):
    """A thumbnail shows the first panel only. `remarks` say what was sampled, held or left out."""

    title: str
    panels: Sequence[Panel]
    remarks: Sequence[str] = ()

    @property
    def crowded_curves(self) -> list[Curve]:
        """The labelled curves of a lone panel, if there are too many to tell apart by colour."""
        layers = self.panels[0].layers if len(self.panels) == 1 else ()
        curves = [layer for layer in layers if isinstance(layer, Curve) and layer.label]
        shaded = any(isinstance(curve.colour, float) for curve in curves)
        return curves if shaded and curves[0].style != "steps" else []

    def least_height(self, width: int) -> int:
        """How many pixels the chart needs at that width for every name in it to be read."""
        names = max(len(self.crowded_curves), *(len(p.y.categories) for p in self.panels))
        if names or len(self.panels) <= 2:
            slanted = any(len(panel.x.categories) > PALETTE_SIZE for panel in self.panels)
            return _CAPTIONS_HEIGHT * (2 if slanted and names else 1) + _NAME_HEIGHT * names
        rows = -(-len(self.panels) // max(1, width // _PANEL_WIDTH))
        return _CAPTIONS_HEIGHT // 2 + _PANEL_HEIGHT * rows

    def zoomed(self, place: int, x: Limits, y: Limits) -> "Chart":
        """With new limits for one panel's axes, and for those that are shared with it."""
        own = self.panels[place]
        panels = [
            panel._replace(
                x=panel.x._replace(limits=x) if panel.x == own.x else panel.x,
                y=panel.y._replace(limits=y) if panel.y == own.y else panel.y,
            )
            for panel in self.panels
        ]
        return replace(self, panels=panels)


def require_drawable(*values: float) -> None:
    if max(map(abs, values)) > _LARGEST:
        raise InputError("Values beyond 1e300 cannot be drawn. Plot their logarithm.")


def side_by_side(places: Floats, number: Floats | int, count: int, room: float = 0.6) -> Floats:
    """Where series `number` of `count` stands at each category, so that none hides another."""
    return places + room * ((number + 0.5) / count - 0.5)


def colours(count: int) -> list[Colour]:
    """A colour for each series: from the palette, or along the ramp if there are too many."""
    if count <= PALETTE_SIZE:
        return list(range(count))
    return [place / (count - 1) for place in range(count)]
