"""Plots of what a model predicts: along one column, or over two."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import numpy as np

from fitgraph.charts.chart import (
    NEUTRAL,
    PALETTE_SIZE,
    Axis,
    Band,
    Colour,
    Curve,
    Estimates,
    Layer,
    Limits,
    Marks,
    Panel,
    Points,
    Surface,
    colours,
    side_by_side,
)
from fitgraph.charts.data import Series, complete, in_memory, on_log_axis, span, widened
from fitgraph.charts.plot import plot_of
from fitgraph.charts.reduce import cloud, jittered, split
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import counted
from fitgraph.sdk import Advanced, InputError, Items, Model, Plot, Range, Table, Vector, node
from fitgraph_nodes.plot._ports import Title
from fitgraph_nodes.plot._scene import Scene, along, limits_of, predicted

Level = Annotated[float, Range(0.5, 0.9999), Advanced()]

_CURVE_POINTS = 300
_MOST_CURVE_POINTS = 5_000
_SURFACE_POINTS = 60
_MOST_SURFACE_DOTS = 1_500
_OPACITY = {"prediction": 0.12, "confidence": 0.27}
# Values that span more than this factor, and crowd at the low end, need a log axis to be seen.
_WIDE = 500


class _Seen(NamedTuple):
    """A scene's rows as a Fit Plot shows them. `group` is the category that splits its curve."""

    scene: Scene
    across: Series
    group: Series | None
    actual: Series | None


class _Trace(NamedTuple):
    """One curve: a model's predictions for `rows`, drawn at `x`."""

    model: Model
    label: str
    colour: Colour
    x: Floats
    rows: Table


@node(
    "plot.fit",
    title="Fit Plot",
    keywords=("curve", "regression line", "interval", "trend line"),
    version=2,
)
def fit_plot(
    model: Items[Model],
    x: str = "",
    rows: Table | None = None,
    over: Vector | None = None,
    interval: Literal["confidence", "prediction", "both", "none"] = "confidence",
    level: Level = 0.95,
    adjust: Annotated[bool, Advanced()] = False,
    title: Title = "",
    log: Annotated[Literal["auto", "none", "x", "y", "both"], Advanced()] = "auto",
) -> Plot:
    """Draw the data and the fitted curve. A list of models gives a labelled curve for each.

    A model's other columns are held at their median or commonest value. A lone model gets an
    interval, and a curve for each level of its first category. Models of different rows each get
    their own points, and more than eight of them a panel each.

    Parameters
    ----------
    model
        A model, or a list of them.
    x
        The column to draw along. By default, the numeric one that moves the prediction most.
    rows
        The rows to show as points. By default, the training rows.
    over
        The values of x to draw the curve at, such as a Linspace. By default, the points' range.
    interval
        The band for a model that has limits: for the mean, for a new row, or both.
    level
        The share that the band covers.
    adjust
        Move each point by what the held columns add to its prediction, so that its distance from
        the curve is its residual.
    title
        The heading.
    log
        Which axes are logarithmic. `auto` chooses x for a curve whose rows span several powers
        of ten.
    """
    scenes, remarks = Scene.each(along(model, x), rows), list[str]()
    first = scenes[0]
    name = first.column(x, "x") if x.strip() else (*first.by_influence, *first.categories)[0]
    lone = len(scenes) == len(first.models) == 1
    seen = [_see(scene, name, remarks, split=lone, adjust=adjust) for scene in scenes]
    seen = _on_one_axis(seen)
    if log in ("x", "both") or (log == "auto" and over is None and _needs_log(seen)):
        seen = [one._replace(across=on_log_axis(one.across, remarks)) for one in seen]
    log_y = log in ("y", "both")
    if log_y:
        seen = [s._replace(actual=s.actual and on_log_axis(s.actual, remarks)) for s in seen]
    banded = all(len(scene.models) == 1 for scene in scenes)
    kinds = [kind for kind in _OPACITY if banded and interval in (kind, "both")]
    up = Axis(first.profiler.axis_name, "log" if log_y else "number")
    if banded and len(seen) > PALETTE_SIZE and seen[0].actual is not None:
        panels = []
        for one in seen:
            ((label, fitted),) = one.scene.models.items()
            alone = one._replace(scene=replace(one.scene, models={"": fitted}))
            panels.append(_panel([alone], up, over, kinds, level, remarks)._replace(title=label))
        panels = [panel._replace(y=up) for panel in panels]
    else:
        panels = [_panel(seen, up, over, kinds, level, remarks)]
    if gaps := sum(marks.hidden for panel in panels for marks in panel.marks):
        remarks.append(f"{counted(gaps, 'row')} with a missing value left out")
    free = [name, seen[0].group.name] if seen[0].group else [name]
    held = {scene.held_remark(free) for scene in scenes}
    own = "Other columns are held at each model's own median or commonest value"
    remarks.append(held.pop() if len(held) == 1 else own)
    return plot_of(title or f"Fit of {first.target_name} along {name}", panels, remarks)


@node(
    "plot.surface",
    title="Surface Plot",
    keywords=("contour", "3d", "plane", "two features"),
    version=2,
)
def surface_plot(
    model: Model,
    x: str = "",
    y: str = "",
    style: Literal["contour", "3d"] = "contour",
    rows: Table | None = None,
    title: Title = "",
) -> Plot:
    """Draw a model's prediction over two columns, with the data coloured on the same scale.

    Parameters
    ----------
    model
        A model with at least two numeric columns. Others are held at typical values.
    x
        A column. By default, the model's first numeric one.
    y
        Another. By default, the next.
    style
        Filled contours, or a surface in three dimensions.
    rows
        The rows to show as points. By default, the training rows.
    title
        The heading.
    """
    (model,) = along(model, x, y)
    scene, remarks = Scene.of(model, rows), list[str]()
    typed = [scene.column(text, p) if text.strip() else "" for p, text in (("x", x), ("y", y))]
    spare = (name for name in scene.measures if name not in typed)
    names = [name or next(spare, "") for name in typed]
    if len({*names} & {*scene.measures}) < 2:
        raise InputError("A surface needs two different numeric columns. For one, use Fit Plot.")
    sides, actual = _observed(scene, names, remarks)
    across, up = (np.linspace(*widened(span(side.values)), _SURFACE_POINTS) for side in sides)
    mesh = dict(zip(names, (cells.ravel() for cells in np.meshgrid(across, up)), strict=True))
    heights = predicted(model, scene.grid(mesh)).reshape(len(up), len(across))
    layers: list[Layer] = [Surface(across, up, heights, raised=style == "3d")]
    limits, marks = span(heights), []
    if actual is not None:
        a, b, shades = complete([sides[0].values, sides[1].values, actual], remarks)
        limits = span(heights, shades)
        if (stride := -(-len(a) // _MOST_SURFACE_DOTS)) > 1:
            remarks.append(f"One point in {stride:,} is drawn")
        layers.append(
            Points(a[::stride].copy(), b[::stride].copy(), shades=shades[::stride].copy())
        )
        if style == "contour" and stride == 1:
            drawn = np.where(np.isfinite(actual), sides[0].values, np.nan)
            marks.append(Marks(scene.source, drawn, sides[1].values, names))
    remarks.append(scene.held_remark(names))
    shade = Axis(scene.target_name, limits=widened(limits))
    panel = Panel(sides[0].axis, sides[1].axis, layers, shade, marks=marks)
    return plot_of(title or f"{scene.target_name} over {' and '.join(names)}", [panel], remarks)


def _observed(
    scene: Scene, names: list[str], remarks: list[str]
) -> tuple[list[Series], Floats | None]:
    """Some columns of the scene's rows, and their actual values."""
    vectors = [scene.vector(name) for name in names]
    columns = in_memory(vectors if scene.target is None else [*vectors, scene.target], remarks)
    found = [Series.of(n, c, n in scene.categories) for n, c in zip(names, columns, strict=False)]
    if scene.target is None:
        return found, None
    return found, Series.of(scene.target_name, columns[-1]).numbers()


def _see(scene: Scene, name: str, remarks: list[str], *, split: bool, adjust: bool) -> _Seen:
    name = scene.column(name, "x")
    others = [other for other in scene.categories if other != name][:1] if split else []
    (across, *groups), actual = _observed(scene, [name, *others], remarks)
    group = next((g for g in groups if 0 < len(g.levels or ()) <= PALETTE_SIZE), None)
    free = [name, group.name] if group else [name]
    if adjust and scene.held_remark(free):
        remarks.append("Points are adjusted for the held columns")
        actual = _observed(scene.adjusted(free), free, [])[1]
    return _Seen(
        scene, across, group, None if actual is None else Series(scene.target_name, actual)
    )


def _on_one_axis(seen: list[_Seen]) -> list[_Seen]:
    """Give a category's levels the same places in every scene, though each may lack some."""
    if len(seen) == 1 or all(one.across.levels is None for one in seen):
        return seen
    if any(one.across.levels is None for one in seen):
        raise InputError(f'Only some models take "{seen[0].across.name}" as a category.', "x")
    levels = list(dict.fromkeys(level for one in seen for level in one.across.levels or ()))
    moved = []
    for one in seen:
        places = np.array([*map(levels.index, one.across.levels or ()), np.nan])
        values = places[np.nan_to_num(one.across.values, nan=-1).astype(np.intp)]
        moved.append(one._replace(across=replace(one.across, values=values, levels=levels)))
    return moved


def _needs_log(seen: list[_Seen]) -> bool:
    """Whether most rows would crowd against the y axis. A straight line is left straight."""
    scene, across = seen[0].scene, seen[0].across
    low, high = span(*(one.across.values for one in seen))
    if across.dated or across.levels or not 0 < _WIDE * low < high:
        return False
    if not np.nanmedian(across.values[:: max(1, len(across.values) // 10_000)]) < high / 20:
        return False
    rows = scene.grid({across.name: np.linspace(*span(across.values), 5)})
    rises = np.diff(predicted(next(iter(scene.models.values())), rows))
    return not np.allclose(rises, rises[0], rtol=1e-6, atol=0)


def _panel(
    seen: list[_Seen],
    up: Axis,
    over: Vector | None,
    kinds: list[str],
    level: float,
    remarks: list[str],
) -> Panel:
    """The points and curves of some scenes, together."""
    count = sum(len(one.group.levels or ()) if one.group else len(one.scene.models) for one in seen)
    inks = iter(colours(count) if count > 1 or seen[0].group else [1])
    across, number = seen[0].across, 0
    layers: list[Layer] = []
    curves: list[Floats] = []
    clouds: list[tuple[Floats, Floats, Colour]] = []
    marks = []
    for one in seen:
        traces = _traces(one, over, inks)
        if one.actual is not None:
            places = _point_places(one, number, count)
            clouds += _clouds(one, places, traces, count)
            named = [across.name, one.actual.name]
            marks.append(Marks(one.scene.source, places, one.actual.values, named))
        for trace in traces:
            curve = predicted(trace.model, trace.rows)
            curves.append(curve)
            bands = limits_of(trace.model, trace.rows, level, kinds)
            keys = {kind: f"{level * 100:g}% {kind} interval" for kind in bands}
            if across.levels:
                widest = next(iter(bands.values()), (curve, curve))
                spots = side_by_side(trace.x, number, count)
                layers.append(Estimates(spots, curve, *widest, trace.colour, trace.label))
                remarks += [f"Strokes are {key}s" for key in keys.values()][:1]
            else:
                layers.append(Curve(trace.x, curve, trace.colour, trace.label))
                for kind, key in keys.items():
                    label = "" if trace.label else key
                    layers.append(Band(trace.x, *bands[kind], trace.colour, label, _OPACITY[kind]))
                    remarks += [f"Bands are {key}s"] if trace.label else []
            number += 1
    if clouds:
        series, tints = [(x, y) for x, y, _ in clouds], [tint for _, _, tint in clouds]
        dots = cloud(series, tints, [""] * len(tints), log_x=across.log, log_y=up.kind == "log")
        layers = [*dots, *layers]
        if over is None:
            up = up._replace(limits=_near_the_data([y for _, y in series], curves, up))
    return Panel(across.axis, up, layers, marks=marks)


def _traces(seen: _Seen, over: Vector | None, inks: Iterator[Colour]) -> list[_Trace]:
    """A curve for each model, or for each level of the group."""
    scene, across, group, _ = seen
    places = _places(across, over)
    levels = across.levels and [across.levels[int(place)] for place in places]
    if group is None:
        rows = scene.grid({across.name: levels or places})
        return [_Trace(m, label, next(inks), places, rows) for label, m in scene.models.items()]
    (model,) = scene.models.values()
    traces = []
    for code, level in enumerate(group.levels or ()):
        stretch = places
        if over is None and not across.levels and scene.target is not None:
            # Each level's curve covers only the stretch where that level has rows.
            own = across.values[group.values == code]
            stretch = (
                _places(replace(across, values=own), None) if np.isfinite(own).any() else places
            )
        rows = scene.grid({across.name: levels or stretch, group.name: [level] * len(stretch)})
        traces.append(_Trace(model, f"{group.name}={level}", next(inks), stretch, rows))
    return traces


def _near_the_data(actual: list[Floats], curves: list[Floats], axis: Axis) -> Limits | None:
    """Limits for the y axis, if a wild polynomial would squash the points into a line."""
    if axis.kind == "log":
        low, high = widened(span(np.log10(span(*actual))), 0.08)
        return 10**low, 10**high
    low, high = widened(span(*actual), 0.4)
    lowest, highest = span(*actual, *curves)
    if low <= lowest and highest <= high:
        return None
    return widened((max(lowest, low), min(highest, high)), 0.04)


def _places(across: Series, over: Vector | None) -> Floats:
    if across.levels is not None:
        if over is not None:
            raise InputError(f'"{across.name}" is a category, so "over" cannot apply.', "over")
        return np.unique(complete([across.values], [])[0])
    if over is None:
        spaced = np.geomspace if across.log else np.linspace
        return spaced(*span(across.values), _CURVE_POINTS)
    places = np.unique(complete([over.to_numpy()], [])[0])
    return places[np.linspace(0, len(places) - 1, min(len(places), _MOST_CURVE_POINTS), dtype=int)]


def _point_places(seen: _Seen, number: int, count: int) -> Floats:
    """Along a category, points gather beside their own curve, the `number`th of `count`."""
    values, group = seen.across.values, seen.group
    if not seen.across.levels:
        return values if group is None else np.where(np.isnan(group.values), np.nan, values)
    if len(seen.scene.models) > 1:
        return jittered(values)
    centres = side_by_side(values, number if group is None else group.values, count)
    return centres + (jittered(values) - values) / count


def _clouds(
    seen: _Seen, places: Floats, traces: list[_Trace], count: int
) -> list[tuple[Floats, Floats, Colour]]:
    """Points take their curve's colour, unless they belong to several or it is the only one."""
    assert seen.actual is not None
    if seen.group is None:
        x, y = complete([places, seen.actual.values], [])
        return [(x, y, 0 if count == 1 else traces[0].colour if len(traces) == 1 else NEUTRAL)]
    x, y, codes = complete([places, seen.actual.values, seen.group.values], [])
    parts = split(x, y, codes, len(traces))
    return [(*part, trace.colour) for part, trace in zip(parts, traces, strict=True)]
