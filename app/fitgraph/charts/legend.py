"""Name a chart's series outside its panels, where no data can lie under the names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fitgraph.charts.chart import Curve
from fitgraph.charts.lettering import PIXELS_PER_POINT, Type
from fitgraph.charts.theme import Theme, font_families
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.copying import replace

# In multiples of the type size.
_HANDLE, _HANDLE_GAP, _COLUMN_GAP, _ROW_GAP = 1.5, 0.5, 1.3, 0.3
_LEADER = 26


@dataclass(frozen=True)
class Legend:
    """Keys in `columns`, either `above` the panels or to their right."""

    handles: Sequence[Artist]
    names: Sequence[str]
    type: Type
    columns: int
    above: bool

    @classmethod
    def within(
        cls, keys: Mapping[str, Artist], type_: Type, width: float, height: float
    ) -> "Legend":
        """The arrangement that takes the smallest share of that room."""
        if len(keys) * type_.line > height:
            type_ = replace(type_, size=type_.size * 0.85)
        names = [type_.fitted(name, max(width * 0.36, 110)) for name in keys]
        top = cls(list(keys.values()), names, type_, len(names), above=True)
        while top.columns > 1 and top.width > width:
            top = replace(top, columns=top.columns - 1)
        columns = int(np.ceil(len(names) / max(1, height // top.row)))
        side = replace(top, columns=columns, above=False)
        best = top if top.height / height <= side.width / width else side
        if min(top.height / height, side.width / width) < 0.5 or len(keys) < 4:
            return best
        # Colours run in order, so some of them explain the rest.
        shown = list(keys)[:-1:2] + list(keys)[-1:]
        return cls.within({name: keys[name] for name in shown}, type_, width, height)

    @classmethod
    def stacked(cls, keys: Mapping[str, Artist], type_: Type, width: float) -> "Legend":
        names = [type_.fitted(name, max(width, 200)) for name in keys]
        return cls(list(keys.values()), names, type_, columns=1, above=False)

    @property
    def row(self) -> float:
        return self.type.size * PIXELS_PER_POINT * (1.12 + _ROW_GAP)

    @property
    def height(self) -> float:
        return float(np.ceil(len(self.names) / self.columns)) * self.row

    @property
    def width(self) -> float:
        widths = np.array_split([self.type.width(name) for name in self.names], self.columns)
        extra = self.type.size * PIXELS_PER_POINT * (_HANDLE + _HANDLE_GAP + _COLUMN_GAP)
        return float(sum(part.max() + extra for part in widths)) - extra / 3

    def draw(self, figure: Figure, left: float, top: float) -> None:
        width, height = figure.get_size_inches() * 100
        figure.legend(
            self.handles,
            self.names,
            loc="upper left",
            bbox_to_anchor=(left / width, top / height),
            ncols=self.columns,
            prop={"family": font_families(), "size": self.type.size},
            labelcolor=self.type.ink,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_GAP,
            columnspacing=_COLUMN_GAP,
            labelspacing=_ROW_GAP,
        )


@dataclass(frozen=True)
class EndLabels:
    """More curves than colours are each named in the margin, on a leader from their right end."""

    curves: Sequence[Curve]
    names: Sequence[str]
    type: Type

    @classmethod
    def within(
        cls, curves: Sequence[Curve], type_: Type, width: float, height: float
    ) -> "EndLabels | None":
        type_ = type_.fitting_lines(len(curves), height)
        if len(curves) * type_.line * 0.8 > height:
            return None
        return cls(curves, [type_.fitted(curve.label, width * 0.3) for curve in curves], type_)

    @property
    def width(self) -> float:
        return max(map(self.type.width, self.names)) + _LEADER

    def draw(self, axes: Axes, theme: Theme, width: float, height: float) -> None:
        """`width` and `height` are those of the panel."""
        to_panel = axes.transScale + axes.transLimits
        ends = np.nan_to_num(to_panel.transform([_end(curve) for curve in self.curves])).clip(0, 1)
        gap = min(self.type.line / height, 1 / len(ends))
        for curve, name, end, place in zip(
            self.curves, self.names, ends, _spread(ends[:, 1], gap), strict=True
        ):
            edge, ink = 1 + (_LEADER - 3) / width, theme.colour(curve.colour)
            leader = Line2D([end[0], 1, edge], [end[1], end[1], place], color=ink, lw=0.6, ls=":")
            leader.set(transform=axes.transAxes, clip_on=False)
            axes.add_artist(leader)
            where = {"x": 1 + _LEADER / width, "y": place, "transform": axes.transAxes}
            axes.text(s=name, va="center_baseline", **where, **self.type.font)


def _end(curve: Curve) -> tuple[float, float]:
    known = np.flatnonzero(np.isfinite(curve.y))
    return (curve.x[known[-1]], curve.y[known[-1]]) if known.size else (np.nan, np.nan)


def _spread(wanted: Floats, gap: float) -> Floats:
    """Places from 0 to 1 in the same order, near those wanted and at least `gap` apart."""
    order = np.argsort(wanted, kind="stable")
    steps = gap * np.arange(len(wanted))
    slack = wanted[order] - steps
    pushed_up, pushed_down = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    places = np.empty(len(wanted))
    places[order] = np.clip((pushed_up + pushed_down) / 2, gap / 2, 1 - steps[-1] - gap / 2) + steps
    return places
