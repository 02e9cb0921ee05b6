"""Statistics of groups of rows. Arrow sums each partition up, and the summaries merge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# `Table.group_by` runs the same plan, but first imports pandas if that is installed.
from pyarrow._acero import AggregateNodeOptions, Declaration, TableSourceNodeOptions

from fitgraph.expressions.syntax import Call, Name
from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.runtime.copying import replace
from fitgraph.sdk import InputError, Table, checkpoint
from fitgraph.tables import codes, steps
from fitgraph.tables.aggregates import aggregate
from fitgraph.tables.building import from_coded, gathered, in_stored_order
from fitgraph.tables.columns import Mask, from_numpy, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph_nodes.table._origins import keeping_origins
from fitgraph_nodes.table._ranks import keys_of, sorted_rows

OF_ANY_COLUMN = ("min", "max", "count", "distinct", "first", "last")
STATISTICS = ("mean", "median", "sum", "sd", *OF_ANY_COLUMN)

# What a summary must hold for each statistic, by Arrow's names.
_PARTS = {
    "mean": ("sum", "count"),
    "sd": ("sum", "count", "variance"),
    "median": ("list",),
    "distinct": ("count",),
}
_MERGED_BY = {"count_all": "sum", "count": "sum"}
_OF_ALL_VALUES = ("median", "distinct")
_SIZE = "count_all"
# Groups of this size are quicker to take one by one.
_LARGE_GROUP_ROWS = 200
_MERGE_ROWS = 2_000_000


@dataclass(frozen=True)
class _Plan:
    """A summary has a row for each group: its keys, its size, and each part of each column."""

    keys: pa.Schema
    names: Sequence[str]
    parts: Sequence[str]

    @cached_property
    def key_names(self) -> list[str]:
        return [f"key {i}" for i in range(len(self.keys))]

    def summary(self, partition: Partition) -> pa.Table:
        data = partition.read(coded=True)
        cells = {
            key: codes.whole(data.column(field.name))
            for key, field in zip(self.key_names, self.keys, strict=True)
        }
        for name in self.names:
            column, type_ = data.column(name), partition.schema.field(name).type
            # Arrow lacks some functions for these types.
            as_floats = pa.types.is_null(type_) or pa.types.is_decimal(type_)
            for part in self.parts:
                if as_floats or part in ("sum", "variance", "list"):
                    cells[f"{part}:{name}"] = column.cast(pa.float64(), safe=False)
                else:
                    cells[f"{part}:{name}"] = column.cast(type_)
        functions = {name: name.partition(":")[0] for name in cells if name not in self.key_names}
        return _aggregated(cells, self.key_names, {_SIZE: _SIZE, **functions})

    def merged(self, summaries: Sequence[pa.Table]) -> pa.Table:
        """One summary, with its groups in order."""
        data = codes.stacked(summaries)
        keys = data.select(self.key_names)
        order, is_first = sorted_rows(list(zip(self.keys, keys.columns, strict=True)))
        groups = np.empty(len(order), np.intp)
        groups[order] = np.cumsum(is_first) - 1
        # Arrow complains of the odd addresses that summaries from a cluster have, but not copies.
        names = data.column_names[len(self.keys) :]
        cells = {name: pa.concat_arrays(data.column(name).chunks) for name in names}
        parts = {name: name.partition(":")[0] for name in cells}
        functions = {name: _MERGED_BY.get(part, part) for name, part in parts.items()}
        functions = {
            name: how for name, how in functions.items() if how not in ("variance", "list")
        }
        found = _aggregated({"group": from_numpy(groups), **cells}, ["group"], functions)
        places = np.empty(found.num_rows, np.intp)
        places[codes.integers(codes.whole(found.column("group")))] = np.arange(found.num_rows)
        found = found.take(from_numpy(places))
        arrays = []
        for name, part in parts.items():
            if part == "variance":
                arrays.append(from_numpy(_pooled_variance(data, name.partition(":")[2], groups)))
            elif part == "list":
                arrays.append(_joined_lists(cells[name], order, is_first))
            else:
                arrays.append(found.column(name))
        firsts = keys.take(from_numpy(order[is_first]))
        return pa.Table.from_arrays([*firsts.columns, *arrays], data.column_names)

    def total(self, summaries: Iterable[pa.Table]) -> pa.Table:
        """Merge as they come, so that memory follows the groups and not the rows."""
        held: list[pa.Table] = []
        for summary in summaries:
            held.append(summary)
            if sum(map(len, held)) > 2 * len(held[0]) + _MERGE_ROWS:
                held = [self.merged(held)]
        return self.merged(held)


def grouped(
    table: Table, keys: Sequence[str], names: Sequence[str], statistics: Sequence[str]
) -> Table:
    """A row for each group: its keys, its size, and each statistic of each named column."""
    origins = {
        f"{name}_{statistic}": steps.Origin(
            steps.Step(
                "group", Call(statistic, (Name(name),)), None, steps.ancestors(table, [name])
            ),
            None,
        )
        for name in names
        for statistic in statistics
    }

    def from_one_row(rows: Table, others: list[str]) -> Table:
        stored = replace(rows, row_ids=replace(rows.row_ids, keys=None))
        return _grouped(stored, keys, others, ["first"]).select(f"{n}_first" for n in others)

    result = replace(_grouped(table, keys, names, statistics), origins=origins)
    return keeping_origins(result, table, {key: key for key in keys}, keys, from_one_row)


def _grouped(
    table: Table, keys: Sequence[str], names: Sequence[str], statistics: Sequence[str]
) -> Table:
    table = table.select([*keys, *names])
    whole = [statistic for statistic in statistics if statistic in _OF_ALL_VALUES]
    if whole and names and table.streamed:
        raise InputError(
            f'"{whole[0]}" needs all of a group\'s values in memory, and this dataset is read in '
            "parts. Choose other statistics, or put Sample Rows before this node.",
            "statistics",
        )
    if {"first", "last"} & {*statistics}:
        table = in_stored_order(table, "A group's first or last value")
    parts = dict.fromkeys(part for each in statistics for part in _PARTS.get(each, [each]))
    plan = _Plan(table.select(keys).schema, names, list(parts))
    summary = plan.total(table.map(plan.summary))
    columns = [*summary.columns[: len(keys)], summary.column(_SIZE).cast(pa.float64())]
    fields = [*plan.keys, pa.field("rows_" if "rows" in keys else "rows", pa.float64())]
    for name in names:
        for statistic in statistics:
            checkpoint()
            if statistic == "distinct":
                values = _distinct(table, keys, name, summary)
            else:
                values = _of_summary(summary, name, statistic)
            columns.append(values)
            fields.append(pa.field(f"{name}_{statistic}", values.type))
    schema = pa.schema(fields)
    return from_coded(pa.Table.from_arrays(columns, schema.names), schema)


def _aggregated(
    cells: dict[str, pa.Array | pa.ChunkedArray], keys: list[str], functions: dict[str, str]
) -> pa.Table:
    """The keys, and each named column under its function."""
    options = {"variance": pc.VarianceOptions(ddof=0)}
    aggregates = [
        ([name] if name in cells else [], f"hash_{function}", options.get(function), name)
        for name, function in functions.items()
    ]
    source = TableSourceNodeOptions(pa.Table.from_arrays(list(cells.values()), list(cells)))
    steps = [
        Declaration("table_source", source),
        Declaration("aggregate", AggregateNodeOptions(aggregates, keys)),
    ]
    return Declaration.from_sequence(steps).to_table(use_threads=False)


@np.errstate(all="ignore")
def _pooled_variance(summaries: pa.Table, name: str, groups: Indices) -> Floats:
    """The spread within each summary, plus that of the summaries' means about the group's."""
    count, total, variance = (
        to_floats(summaries.column(f"{part}:{name}")) for part in ("count", "sum", "variance")
    )
    counts = np.bincount(groups, count)
    means = np.bincount(groups, np.where(count > 0, total, 0)) / counts
    squares = count * (variance + (total / count - means[groups]) ** 2)
    return np.asarray(np.bincount(groups, np.where(count > 0, squares, 0)) / counts)


def _joined_lists(lists: pa.Array, order: Indices, is_first: Mask) -> pa.Array:
    """One list for each group, from those that its summaries hold."""
    ordered = lists.take(from_numpy(order))
    edges = codes.integers(ordered.offsets)[np.append(is_first, True)]
    return pa.ListArray.from_arrays(from_numpy(edges), ordered.values)


@np.errstate(all="ignore")
def _of_summary(summary: pa.Table, name: str, statistic: str) -> pa.Array | pa.ChunkedArray:
    def part(which: str) -> Floats:
        return to_floats(summary.column(f"{which}:{name}"))

    if statistic == "mean":
        return from_numpy(part("sum") / part("count"))
    if statistic == "sd":
        count = part("count")
        spread = np.sqrt(part("variance") * count / (count - 1))
        return from_numpy(np.where(count > 1, spread, np.nan))
    if statistic == "median":
        return from_numpy(_medians(codes.whole(summary.column(f"list:{name}"))))
    if statistic in ("count", "sum"):
        return from_numpy(part(statistic))
    return summary.column(f"{statistic}:{name}")


def _medians(lists: pa.Array) -> Floats:
    edges, values = codes.integers(lists.offsets), to_floats(lists.values)
    if len(values) >= _LARGE_GROUP_ROWS * len(lists):
        return np.array([aggregate("median", part) for part in np.split(values, edges[1:-1])])
    # Sorted by group and then by value, each group is a stretch that ends with its missing cells.
    groups = from_numpy(np.repeat(np.arange(len(lists)), np.diff(edges)))
    data = pa.Table.from_arrays([groups, lists.values], ["group", "value"])
    known = np.add.reduceat(~np.isnan(values), edges[:-1], dtype=np.intp)
    values = values.take(sorted_rows(keys_of(data)).order)
    below, above = edges[:-1] + np.maximum(known - 1, 0) // 2, edges[:-1] + known // 2
    return np.asarray(values[below] / 2 + values[above] / 2)


def _distinct(table: Table, keys: Sequence[str], name: str, summary: pa.Table) -> pa.Array:
    is_first = sorted_rows(keys_of(gathered(table.select([*keys, name])))).is_first
    sizes, known = (to_floats(summary.column(c)).astype(np.intp) for c in (_SIZE, f"count:{name}"))
    counts = np.add.reduceat(is_first, np.cumsum(sizes) - sizes, dtype=np.float64)
    return from_numpy(counts - (known < sizes))
