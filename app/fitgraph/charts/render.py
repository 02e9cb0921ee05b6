"""Draw a chart on a matplotlib figure: its title, remarks, legend and grid of panels.

Text is measured and given its room first, and the panels take the rest. matplotlib's own layout
would draw everything twice, and gives up on a figure as low as the viewer's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from fitgraph.charts.chart import Axis, Chart, Panel, Surface
from fitgraph.charts.layers import Painter
from fitgraph.charts.legend import EndLabels, Legend
from fitgraph.charts.lettering import Type
from fitgraph.charts.theme import DARK, LIGHT, Theme
from fitgraph.charts.ticks import set_ticks
from fitgraph.runtime.copying import replace

# Lower than this, a chart gives up its title, which only repeats the names of its axes.
_LOW = 260
_STRIP, _MARGIN = 3.2, 205
_SMALL_PANEL = 190
_BAR_WIDTH = 12


def render(chart: Chart, figure: Figure, *, dark: bool, compact: bool) -> None:
    """The figure's first axes are the chart's panels, in order."""
    if compact:
        first, *others = chart.panels
        if others and first.y == others[0].y and not first.title:
            first = first._replace(title=first.x.label)
        chart = Chart("", [first])
    _Frame(figure, DARK if dark else LIGHT, compact).draw(chart)


@dataclass
class _Room:
    """A box in logical pixels, from the figure's bottom left corner."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return max(self.right - self.left, 8)

    @property
    def height(self) -> float:
        return max(self.top - self.bottom, 8)


class _Frame:
    def __init__(self, figure: Figure, theme: Theme, compact: bool) -> None:
        self._figure, self._theme, self._compact = figure, theme, compact
        self._width, self._height = figure.get_size_inches() * 100
        size = 6.0 if compact else 8.0 if self._height < _LOW else 9.0
        self._plain, self._dim = Type(size, theme.text), Type(size, theme.dim)
        self._gap = 3 if compact or self._height < _LOW else 7
        side = 4 if compact else 10
        self._room = _Room(side, self._gap, self._width - side, self._height - self._gap)
        self._margin: _Room | None = None

    def draw(self, chart: Chart) -> None:
        self._figure.set_facecolor(self._theme.background)
        self._figure.set_layout_engine(None)
        self._captions(chart)
        painters = [self._paint(panel, fine=len(chart.panels) > 6) for panel in chart.panels]
        axes = list(self._figure.axes)
        for name in "xy":
            _set_limits(axes, [getattr(panel, name) for panel in chart.panels], name)
        keys = {name: key for painter in painters for name, key in painter.keys.items()}
        ends = None
        if not self._compact and (curves := chart.crowded_curves):
            ends = EndLabels.within(curves, self._plain, self._room.width, self._room.height - 45)
        if ends:
            self._room.right -= ends.width
            named = {curve.label for curve in ends.curves}
            keys = {name: key for name, key in keys.items() if name not in named}
        self._legend(keys)
        first = chart.panels[0]
        if _is_raised(first):
            self._raised(axes[0], first)
            return
        bar = self._colour_bar(painters[0], first.shade) if first.shade else None
        boxes = self._grid(axes, chart.panels)
        if bar is not None:
            left = self._room.right + self._gap
            self._place(bar, _Room(left, boxes[-1].bottom, left + _BAR_WIDTH, boxes[0].top))
        if ends:
            ends.draw(axes[0], self._theme, boxes[0].width, boxes[0].height)

    def _captions(self, chart: Chart) -> None:
        room, small = self._room, replace(self._dim, size=self._dim.size - 1)
        if chart.title and self._height >= _LOW:
            large = replace(self._plain, size=12)
            title = large.fitted(chart.title, room.width)
            large.write(self._figure, title, room.left, room.top, va="top")
            room.top -= large.line + self._gap
        if not chart.remarks:
            return
        remarks = ". ".join(chart.remarks) + "."
        text = small.fitted(remarks, room.width, 3)
        if "\n" not in text or self._width < _STRIP * self._height:
            small.write(self._figure, text, room.left, room.bottom, va="bottom")
            room.bottom += small.height(text) + self._gap
            return
        # In a strip, height is what the data lacks, so the words go beside it.
        text = small.fitted(remarks, _MARGIN, int(room.height * 0.65 / small.line))
        self._margin = replace(room, left=room.right - small.width(text))
        small.write(self._figure, text, self._margin.left, room.bottom, va="bottom")
        self._margin.bottom += small.height(text) + self._gap
        room.right = self._margin.left - 4

    def _paint(self, panel: Panel, *, fine: bool) -> Painter:
        projection = "3d" if _is_raised(panel) else None
        axes: Any = self._figure.add_axes((0, 0, 1, 1), projection=projection)
        axes.set_facecolor(self._theme.background)
        axes.set_axisbelow(True)
        axes.spines[:].set_visible(False)
        axes.grid(True, color=self._theme.grid, lw=0.6 if self._compact else 0.8)
        for name, axis in ("x", panel.x), ("y", panel.y):
            if axis.kind == "log":
                getattr(axes, f"set_{name}scale")("log")
        painter = Painter(axes, panel, self._theme, compact=self._compact, fine=fine)
        for layer in panel.layers:
            painter.draw(layer)
        axes.set_autoscale_on(True)
        axes.autoscale_view()
        return painter

    def _legend(self, keys: dict[str, Artist]) -> None:
        room = self._room
        if not keys or (self._compact and not 1 < len(keys) <= 6):
            return
        type_ = replace(self._plain, size=self._plain.size - 0.5)
        if margin := self._margin:
            legend = Legend.stacked(keys, type_, margin.width)
            if legend.height <= margin.height and legend.width <= margin.width + 8:
                legend.draw(self._figure, margin.left, margin.top)
                return
        legend = Legend.within(keys, type_, room.width, room.height)
        if self._compact and not (legend.above and legend.height < room.height / 4):
            return
        if legend.above:
            legend.draw(self._figure, room.left, room.top)
            room.top -= legend.height
        else:
            room.right -= legend.width
            legend.draw(self._figure, room.right + 2, room.top)

    def _colour_bar(self, painter: Painter, axis: Axis) -> Any:
        if self._compact:
            return None
        room = self._room
        bar = self._figure.add_axes((0, 0, 1, 1))
        self._figure.colorbar(painter.scale, cax=bar)
        bar.spines[:].set_visible(False)
        name = self._plain.side_name(axis.label, room.height, room.width)
        room.right -= name.width
        name.write(self._figure, room.right + 4, (room.bottom + room.top) / 2)
        room.right -= set_ticks(bar.yaxis, axis, self._dim, room.height - 45, 0)
        room.right -= _BAR_WIDTH + 2 * self._gap
        return bar

    def _grid(self, axes: Sequence[Any], panels: Sequence[Panel]) -> list[_Room]:
        """Place the panels in rows. What they have in common is written once, at the edge."""
        room, count = self._room, len(panels)
        columns = _columns(panels, room)
        rows = -(-count // columns)
        same_x, same_y = (len({_key(getattr(p, name)) for p in panels}) == 1 for name in "xy")
        x_names, y_names = self._name_shared_axes(panels)
        width, height = room.width / columns, room.height / rows
        plain, dim = self._plain, self._dim
        if count > 1 and min(width, height * 1.6) < _SMALL_PANEL:
            plain, dim = (replace(type_, size=max(7, type_.size - 1.5)) for type_ in (plain, dim))
        above = plain.line + 5 if any(panel.title for panel in panels) else dim.line / 2

        x_names = [plain.fitted(name, width - 20) for name in x_names]
        x_named = max(map(plain.height, x_names))
        wide = width - (15 if same_y and count > 1 else 55)
        pairs = list(zip(axes, panels, strict=True))
        below = x_named + max(set_ticks(a.xaxis, p.x, dim, wide, height * 0.3) for a, p in pairs)
        tall = max(8, height - above - below / (rows if same_x else 1))
        sides = [plain.side_name(name, tall, width) for name in y_names]
        deep = (room.width if same_y else width) * 0.35
        before = max(set_ticks(a.yaxis, p.y, dim, tall, deep) for a, p in pairs)
        before += max(side.width for side in sides)

        room.left += before if same_y else 0
        room.bottom += below if same_x else 0
        width, height, boxes = room.width / columns, room.height / rows, []
        for place, (each, panel) in enumerate(pairs):
            row, column = divmod(place, columns)
            left, top = room.left + column * width, room.top - row * height
            box = _Room(
                left=left if same_y else left + before,
                bottom=top - height + (0 if same_x else below) + (3 if row < rows - 1 else 0),
                right=left + width - dim.line,
                top=top - above,
            )
            self._place(each, box)
            boxes.append(box)
            each.tick_params(
                labelleft=not (same_y and column),
                labelbottom=not (same_x and place + columns < count),
            )
            if panel.title:
                title = plain.fitted(panel.title, box.width + dim.line - 2)
                plain.write(self._figure, title, box.left, box.top + 4, va="baseline")
            self._name_below(plain, x_names[place], box.bottom - below, box)
            sides[place].write(self._figure, box.left - before, (box.bottom + box.top) / 2)
        return boxes

    def _name_shared_axes(self, panels: Sequence[Panel]) -> tuple[list[str], list[str]]:
        """Write a name that every panel has, and give the names that are left to each."""
        room, plain, none = self._room, self._plain, [""] * len(panels)
        if self._compact:
            return none, none
        x_names, y_names = [p.x.label for p in panels], [p.y.label for p in panels]
        if len(panels) > 1 and len(set(y_names)) == 1:
            side, y_names = plain.side_name(y_names[0], room.height, room.width), none
            side.write(self._figure, room.left, (room.bottom + room.top) / 2)
            room.left += side.width
        if len(panels) > 1 and len(set(x_names)) == 1:
            name, x_names = plain.fitted(x_names[0], room.width), none
            self._name_below(plain, name, room.bottom, room)
            room.bottom += plain.height(name) + 2
        return x_names, y_names

    def _name_below(self, type_: Type, name: str, bottom: float, box: _Room) -> None:
        type_.write(
            self._figure, name, (box.left + box.right) / 2, bottom, ha="center", va="bottom"
        )

    def _place(self, axes: Any, box: _Room) -> None:
        sizes = np.array([self._width, self._height] * 2)
        axes.set_position(np.array([box.left, box.bottom, box.width, box.height]) / sizes)

    def _raised(self, axes: Any, panel: Panel) -> None:
        room, theme = self._room, self._theme
        length = min(room.width, room.height) * 0.7
        named = (axes.xaxis, panel.x), (axes.yaxis, panel.y), (axes.zaxis, panel.shade or Axis())
        for line, axis in named:
            set_ticks(line, axis, self._dim, length, 0)
            line.set_pane_color(theme.background)
            line.pane.set_edgecolor(theme.grid)
            line.line.set_color(theme.grid)
            line.gridlines.set_color(theme.grid)
            line.set_tick_params(pad=1, color=theme.grid)
            # mplot3d resets its grid's colour on each draw, from this table alone.
            line._axinfo["grid"]["color"] = theme.grid
            if self._compact:
                line.set_ticks([], [])
            else:
                line.set_label_text(self._plain.fitted(axis.label, length), **self._plain.font)
        axes.view_init(24, -125)
        axes.set_box_aspect((4, 4, 2.6), zoom=1.15 if self._compact else 1.0)
        room.bottom += 0 if self._compact else 2 * self._plain.line
        self._place(axes, room)


def _is_raised(panel: Panel) -> bool:
    return any(isinstance(layer, Surface) and layer.raised for layer in panel.layers)


def _key(axis: Axis) -> Axis:
    return axis._replace(categories=tuple(axis.categories))


def _set_limits(axes: Sequence[Any], wanted: Sequence[Axis], name: str) -> None:
    """Panels with equal axes get the limits that hold them all."""
    alike: dict[Axis, list[Any]] = {}
    for each, axis in zip(axes, wanted, strict=True):
        alike.setdefault(_key(axis), []).append(each)
    for axis, group in alike.items():
        own = np.array([getattr(each, f"get_{name}lim")() for each in group])
        limits = own[:, 0].min(), own[:, 1].max()
        if axis.categories:
            ends = -0.5, len(axis.categories) - 0.5
            limits = ends if name == "x" else ends[::-1]
        for each in group:
            getattr(each, f"set_{name}lim")(*(axis.limits or limits))


def _columns(panels: Sequence[Panel], room: _Room) -> int:
    """The number of columns that gives the largest panels of a good shape."""
    count = len(panels)
    if count <= 2 or any(panel.y.categories for panel in panels):
        return count

    def size(columns: int) -> float:
        return min(room.width / columns / 1.25, room.height / -(-count // columns))

    return max(range(1, count + 1), key=size)
