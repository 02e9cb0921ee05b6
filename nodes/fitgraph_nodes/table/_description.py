"""Statistics of whole columns that may come in parts."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from fitgraph.runtime.parallel import map_partitions
from fitgraph.sdk import Table, checkpoint, note
from fitgraph.tables.codes import whole
from fitgraph.tables.columns import filled, from_numpy, from_strings, kind_of, problem_of, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.quantiles import quantiles

_NUMERIC = ("number", "boolean")
_MOST_LEVELS = 10_000


@dataclass
class _Summary:
    """`squares` sums the squared deviations. `levels` is None once there are too many."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    low: float = math.nan
    high: float = math.nan
    levels: Counter[str] | None = field(default_factory=Counter)

    def add(self, other: "_Summary") -> None:
        if not other.count:
            return
        total, gap = self.count + other.count, other.mean - self.mean
        if self.count:
            self.squares += gap * gap * self.count * other.count / total
        self.squares += other.squares
        self.mean += gap * (other.count / total)
        self.count = total
        self.low, self.high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        if self.levels is not None and other.levels is not None:
            self.levels.update(other.levels)
        if other.levels is None or len(self.levels or ()) > _MOST_LEVELS:
            self.levels = None


@np.errstate(all="ignore")
def _summary(column: pa.ChunkedArray) -> _Summary:
    kind, count = kind_of(column.type), len(column) - column.null_count
    if not count or kind == "other":
        return _Summary(count)
    if kind == "text":
        levels, counts = whole(column).drop_null().value_counts().flatten()
        if len(levels) > _MOST_LEVELS:
            return _Summary(count, levels=None)
        pairs = zip(levels.cast(pa.string()).to_pylist(), counts.to_pylist(), strict=True)
        return _Summary(count, levels=Counter(dict(pairs)))
    values = to_floats(column)
    mean = (filled(values, 0.0) if column.null_count else values).sum() / count
    deviations = filled(values - mean, 0.0) if column.null_count else values - mean
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    # The deviations from an infinite mean are NaN too, but they are no gaps.
    squares = float(deviations @ deviations) if math.isfinite(mean) else math.nan
    return _Summary(count, mean, squares, low, high)


def _summaries(partition: Partition) -> list[_Summary]:
    return [_summary(column) for column in partition.read(coded=True).columns]


@np.errstate(all="ignore")
def description(table: Table) -> pa.Table:
    summaries = [_Summary() for _ in table.names]
    for parts in table.map(_summaries):
        for summary, part in zip(summaries, parts, strict=True):
            summary.add(part)
    if table.streamed:
        note("no quartiles for a streamed dataset: use Sample Rows")
    figures = np.full((9, len(summaries)), np.nan)
    for row, name, s in zip(figures.T, table.names, summaries, strict=True):
        checkpoint()
        row[:2] = s.count, table.n_rows - s.count
        if s.count and table.kind(name) in _NUMERIC:
            sd = math.sqrt(s.squares / (s.count - 1)) if s.count > 1 else math.nan
            row[[2, 3, 4, 8]] = s.mean, sd, s.low, s.high
    if not table.streamed:
        numeric = [i for i, name in enumerate(table.names) if table.kind(name) in _NUMERIC]
        found = map_partitions(partial(_quartiles, table), [table.names[i] for i in numeric])
        figures[5:8, numeric] = np.array(list(found)).reshape(-1, 3).T
    headings = ("count", "missing", "mean", "sd", "min", "q1", "median", "q3", "max")
    remarks = [_remark(f, s) for f, s in zip(table.schema, summaries, strict=True)]
    columns = {
        "column": from_strings(table.names),
        "type": from_strings([table.kind(name) for name in table.names]),
        **{heading: from_numpy(row) for heading, row in zip(headings, figures, strict=True)},
        "remark": from_strings(remarks),
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _quartiles(table: Table, name: str) -> list[float]:
    return quantiles(table.select([name]), _numbers, (0.25, 0.5, 0.75))


def _numbers(partition: Partition) -> pa.Array:
    """In one piece, since threads would lose more time taking turns over small ones."""
    return whole(partition.read().column(0))


def _remark(column: pa.Field, summary: _Summary) -> str:
    kind = kind_of(column.type)
    if (problem := problem_of(column)) or not summary.count:
        return problem or ""
    if kind == "date":
        ends = (np.datetime64(math.floor(days), "D") for days in (summary.low, summary.high))
        return " to ".join(map(str, ends))
    if kind != "text":
        return "constant" if summary.low == summary.high else ""
    if summary.levels is None:
        return f"over {_MOST_LEVELS:,} distinct"
    level, count = summary.levels.most_common(1)[0]
    return f'{len(summary.levels):,} distinct; most often "{level[:40]}" ({count:,})'
