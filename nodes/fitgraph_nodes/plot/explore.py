"""Plots of data: scatter, line, histogram and bar."""

from typing import Annotated, Literal

import numpy as np

from fitgraph.sdk import Advanced, InputError, Plot, Range, Table, Vector, node
from fitgraph.values.columns import Floats
from fitgraph_nodes.plot._chart import (
    Axis,
    Bars,
    Curve,
    Layer,
    Panel,
    colours,
    plot_of,
    side_by_side,
)
from fitgraph_nodes.plot._data import (
    Column,
    Columns,
    Series,
    Title,
    complete,
    default_column,
    in_memory,
    load,
    measured_names,
    one_column,
    several_columns,
    span,
    widened,
)
from fitgraph_nodes.plot._reduce import MOST_POINTS, cloud, jittered, outline, split

_MOST_GROUPS = 20
_MOST_BARS = 40


@node("plot.scatter", title="Scatter Plot", keywords=("points", "xy", "chart", "density", "graph"))
def scatter_plot(
    table: Table | None = None,
    x: Column = "",
    y: Columns = None,
    by: Column = "",
    title: Title = "",
) -> Plot:
    """Draw a point for each row, or the density of the points if there are very many.

    Parameters
    ----------
    table
        The rows. It is not needed if vectors are wired instead.
    x
        A column, a formula or a vector. By default, the first column of numbers or dates.
    y
        The same, or several with commas or in a list. By default, the last numeric column.
    by
        A column to colour the points by.
    title
        The heading.
    """
    remarks: list[str] = []
    across, ups, group = _x_y_group(table, x, y, by, remarks, ordered=False)
    places = across.values if across.levels is None else jittered(across.values)
    heights = [up.numbers() if len(ups) > 1 or not up.levels else jittered(up.values) for up in ups]
    shade = None
    if group is None:
        series = [(a, b) for up in heights for a, b in [complete([places, up], remarks)]]
        layers = cloud(series, colours(len(ups)), _legend(ups))
    else:
        a, b, codes = complete([places, heights[0], group.values], remarks)
        if group.levels is None:
            shade = Axis(group.name, group.axis.kind, limits=widened(span(codes)))
            layers = cloud([(a, b)], shades=codes)
        else:
            count = len(group.levels)
            layers = cloud(split(a, b, codes, count), colours(count), _group_labels(group))
    panel = Panel(across.axis, _shared_axis(ups), layers, shade)
    return plot_of(title or _against(ups, across), [panel], remarks)


@node("plot.line", title="Line Plot", keywords=("curve", "time series", "chart", "graph"))
def line_plot(
    table: Table | None = None,
    x: Column = "",
    y: Columns = None,
    by: Column = "",
    sort: Annotated[bool, Advanced()] = True,
    title: Title = "",
) -> Plot:
    """Join values with a line. A missing value leaves a gap.

    Parameters
    ----------
    table
        The rows. It is not needed if vectors are wired instead.
    x
        A column, a formula or a vector. By default, the first column of numbers or dates.
    y
        The same, or several with commas or in a list. By default, the last numeric column.
    by
        A column with a line for each of its values.
    sort
        Go from left to right. Turn it off to follow the rows, as for a path.
    title
        The heading.
    """
    remarks: list[str] = []
    across, ups, group = _x_y_group(table, x, y, by, remarks, ordered=not sort, grouped=True)
    series = [(across.values, up.numbers()) for up in ups]
    labels = _legend(ups)
    if group is not None:
        labels = _group_labels(group)
        series = split(*series[0], group.values, len(labels))
    complete([across.values, ups[0].values], [])
    layers: list[Layer] = []
    for (a, b), colour, label in zip(series, colours(len(series)), labels, strict=True):
        if not (placed := np.isfinite(a)).all():
            a, b = a[placed], b[placed]
        b = np.where(np.isinf(b), np.nan, b) if np.isinf(b).any() else b
        if sort:
            a, b = outline(a, b)
        elif (stride := -(-len(a) // MOST_POINTS)) > 1:
            a, b = a[::stride].copy(), b[::stride].copy()
            remarks.append(f"One row in {stride:,} is drawn")
        # A value between two gaps has no line to show it.
        lone = ~np.isnan(b) & np.isnan(np.r_[np.nan, b[:-1]]) & np.isnan(np.r_[b[1:], np.nan])
        layers.append(Curve(a, b, colour, label, marked=len(a) <= 30 or bool(lone.any())))
    axis = Axis(ups[0].name) if ups[0].levels else _shared_axis(ups)
    return plot_of(title or _against(ups, across), [Panel(across.axis, axis, layers)], remarks)


@node("plot.histogram", title="Histogram", keywords=("distribution", "frequency", "chart", "plot"))
def histogram(
    table: Table | None = None,
    values: Columns = None,
    bins: Annotated[int, Range(0, 2000)] = 0,
    by: Column = "",
    title: Title = "",
) -> Plot:
    """Count how many values fall in each of some equal stretches.

    Parameters
    ----------
    table
        The rows, or simply a vector.
    values
        A column, a formula or a vector, or several. By default, the last numeric column.
    bins
        How many stretches, or 0 to choose by the data.
    by
        A column with an outline for each of its values.
    title
        The heading.
    """
    remarks: list[str] = []
    vectors = several_columns(table, values) or [default_column(table, -1, "values", dates=True)]
    shown, group = _with_group(vectors, one_column(table, by), remarks, grouped=True)
    if shown[0].levels:
        raise InputError(f'"{shown[0].name}" holds categories. Count them with Bar Chart.')
    if group is None:
        parts, labels = [complete([s.numbers()], remarks)[0] for s in shown], _legend(shown)
    else:
        numbers, codes = complete([shown[0].values, group.values], remarks)
        labels = _group_labels(group)
        parts = [numbers[codes == code] for code in range(len(labels))]
    edges = _edges(parts, bins)
    limits = float(edges[0]), float(edges[-1])
    counts = [np.histogram(part, len(edges) - 1, limits)[0] * 1.0 for part in parts]
    layers: list[Layer] = [
        Curve(np.r_[edges[0], edges], np.r_[0, count, 0], colour, label, "steps")
        for count, colour, label in zip(counts, colours(len(parts)), labels, strict=True)
    ]
    if len(parts) == 1:
        width = float(edges[1] - edges[0])
        layers = [Bars(edges[:-1] + width / 2, counts[0], width * (0.92 if len(edges) < 65 else 1))]
    axis = _shared_axis(shown)
    panel = Panel(axis, Axis("count", "whole"), layers)
    return plot_of(title or f"Distribution of {axis.label}", [panel], remarks)


@node("plot.bar", title="Bar Chart", keywords=("column chart", "categories", "counts", "plot"))
def bar_chart(
    table: Table | None = None,
    x: Column = "",
    y: Columns = None,
    summary: Literal["mean", "sum", "count"] = "mean",
    title: Title = "",
) -> Plot:
    """Draw a bar for each category.

    Parameters
    ----------
    table
        The rows, or a record such as coefficients.
    x
        The categories. By default, the first text column, or else the first column.
    y
        The values: a column, a formula or a vector, or several. By default, the last numeric
        column. Without one, the rows are counted.
    summary
        How the rows of one category are combined.
    title
        The heading.
    """
    remarks: list[str] = []
    ups, names = several_columns(table, y), one_column(table, x)
    if names is None and table is not None and (len(table.names) > 1 or not measured_names(table)):
        texts = [name for name in table.names if table.kind(name) == "text"]
        names = one_column(table, (*texts, *table.names, "")[0])
    if not ups and (names is None or {*measured_names(table)} - {names.name}):
        rest = table and table.select(n for n in table.names if names is None or n != names.name)
        ups = [default_column(rest, -1, "y")]
    if names is None:
        names = Vector.of(np.arange(1, len(ups[0]) + 1), "row")
    if summary == "count" and not several_columns(table, y):
        ups = []
    first, *columns = in_memory([names, *ups], remarks)
    labels = Series.of(names.name, first, as_levels=True)
    assert labels.levels is not None
    count = len(labels.levels)
    shown = [Series.of(up.name, column) for up, column in zip(ups, columns, strict=True)]
    summary = summary if shown else "count"
    shown = shown or [Series("rows", np.ones(len(labels.values)))]
    sizes = np.array(
        [_per_level(labels.values, s.numbers(), count, summary, remarks) for s in shown]
    )
    repeated = count < len(labels.values)
    # Rows that each have their own name keep the order they came in.
    order = np.arange(count) if repeated else _in_row_order(names, labels)
    if count > _MOST_BARS:
        largest = np.argsort(-np.nan_to_num(np.abs(sizes[0])), kind="stable")
        order = largest[:_MOST_BARS]
        remarks.append(f"The largest {_MOST_BARS} of {count:,} bars")
    categories = Axis(names.name, categories=[labels.levels[place] for place in order.tolist()])
    measure = _shared_axis(shown).label
    measure = f"{summary} of {measure}" if repeated or summary == "count" else measure
    lying = sum(map(len, categories.categories)) > 30
    width = 0.8 / len(shown)
    layers = [
        Bars(side_by_side(len(order), i, len(shown), 0.8), sizes[i, order], width, c, n, lying)
        for i, (c, n) in enumerate(zip(colours(len(shown)), _legend(shown), strict=True))
    ]
    axes = (Axis(measure), categories) if lying else (categories, Axis(measure))
    return plot_of(title or f"{measure} by {names.name}", [Panel(*axes, layers)], remarks)


def _x_y_group(
    table: Table | None,
    x: str | Vector,
    y: object,
    by: str | Vector,
    remarks: list[str],
    *,
    ordered: bool,
    grouped: bool = False,
) -> tuple[Series, list[Series], Series | None]:
    across = one_column(table, x)
    ups = several_columns(table, y)
    if not ups:
        others = [n for n in table.names if across is None or n != across.name] if table else []
        ups = [default_column(table and table.select(others), -1, "y")]
    free = [n for n in measured_names(table, dates=True) if n not in {up.name for up in ups}]
    if across is None and free:
        across = one_column(table, free[0])
    if across is None:
        shown, group = _with_group(ups, one_column(table, by), remarks, True, grouped)
        return Series("row", np.arange(1.0, len(shown[0].values) + 1)), shown, group
    shown, group = _with_group(ups, one_column(table, by), remarks, ordered, grouped, across)
    return shown[-1], shown[:-1], group


def _with_group(
    vectors: list[Vector],
    by: Vector | None,
    remarks: list[str],
    ordered: bool = False,
    grouped: bool = False,
    across: Vector | None = None,
) -> tuple[list[Series], Series | None]:
    """Load the vectors, then `across`. With `grouped`, even a numeric `by` is read as levels."""
    wanted = vectors if across is None else [*vectors, across]
    if by is None:
        return load(wanted, remarks, ordered=ordered), None
    if len(vectors) > 1:
        raise InputError("Colour can show several series or groups, not both. Drop one.", "by")
    *columns, last = in_memory([*wanted, by], remarks, ordered=ordered)
    group = Series.of(by.name, last, grouped)
    if group.levels is not None and not 0 < len(group.levels) <= _MOST_GROUPS:
        raise InputError(
            f'"{by.name}" has {len(group.levels):,} different values, and colours can tell up to '
            f"{_MOST_GROUPS} apart. Choose another column, or filter the rows.",
            "by",
        )
    return [Series.of(v.name, column) for v, column in zip(wanted, columns, strict=True)], group


def _legend(series: list[Series]) -> list[str]:
    names = [one.name for one in series]
    if len(set(names)) < len(names):
        return [f"{name} {number}" for number, name in enumerate(names, 1)]
    return names if len(names) > 1 else [""]


def _group_labels(group: Series) -> list[str]:
    return [f"{group.name}={level}" for level in group.levels or ()]


def _shared_axis(series: list[Series]) -> Axis:
    if len(series) == 1:
        return series[0].axis
    label = ", ".join(dict.fromkeys(one.name for one in series))
    dated = all(one.dated for one in series)
    return Axis(label if len(label) <= 40 else "value", "date" if dated else "number")


def _against(ups: list[Series], across: Series) -> str:
    return f"{_shared_axis(ups).label} against {across.name}"


def _edges(parts: list[Floats], bins: int) -> Floats:
    low, high = widened(span(*parts))
    if bins:
        return np.linspace(low, high, bins + 1)
    rows = sum(map(len, parts)) / len(parts)
    sample = np.concatenate([part[:: max(1, len(part) // 20_000)] for part in parts])
    # Freedman and Diaconis's width, but never fewer bins than Sturges would take.
    width = 2 * np.subtract(*np.percentile(sample, [75, 25])) / rows ** (1 / 3)
    width = max(min(width or np.inf, (high - low) / (np.log2(rows + 1) + 1)), (high - low) / 100)
    unit = 10.0 ** np.floor(np.log10(width))
    whole = (sample == np.round(sample)).all() and max(-low, high) < 1e12
    if whole:
        unit = max(unit, 1)
    width = unit * min((1, 2, 5, 10), key=lambda factor: abs(np.log(factor * unit / width)))
    # Whole numbers stand in the middle of their bars. Other edges fall on round numbers.
    shift = 0.5 if whole and width == 1 else 0
    first, last = np.floor(low / width + shift), np.floor(high / width + shift) + 1
    edges: Floats = (np.arange(first, last + 1) - shift) * width
    edges[0] = min(edges[0], low)
    edges[-1] = max(edges[-1], high)
    return edges


def _per_level(
    codes: Floats, values: Floats, count: int, summary: str, remarks: list[str]
) -> Floats:
    codes, values = complete([codes, values], remarks)
    places = codes.astype(np.intp)
    rows = np.bincount(places, minlength=count).astype(np.float64)
    if summary == "count":
        return rows
    totals = np.where(rows > 0, np.bincount(places, values, count), np.nan)
    return totals if summary == "sum" else totals / np.maximum(rows, 1)


def _in_row_order(names: Vector, labels: Series) -> np.ndarray:
    codes = labels.values
    if names.row_ids.keys is not None and not names.table.streamed:
        codes = codes[names.row_ids.order]
    return codes.astype(np.intp)
