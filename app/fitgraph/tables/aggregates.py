"""One number from many: of an array, or of a formula over every partition of a table."""

import datetime
import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fitgraph.expressions.functions import is_aggregate, require_arguments
from fitgraph.expressions.syntax import Call, Expression, Name, Number, Text, map_children
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables.columns import filled, from_numpy, kind_of, to_floats, total_of
from fitgraph.tables.formulas import BoundFormula, bind
from fitgraph.tables.partitions import Partition
from fitgraph.tables.quantiles import quantiles
from fitgraph.tables.table import Table

_COMPLETE_ROWS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
}
_ALONG_ROWS: dict[str, Callable[..., Any]] = {
    "sum": np.nansum,
    "mean": np.nanmean,
    "median": np.nanmedian,
    "sd": partial(np.nanstd, ddof=1),
    "var": partial(np.nanvar, ddof=1),
    "min": np.nanmin,
    "max": np.nanmax,
    "norm": lambda cells, axis: np.hypot.reduce(np.nan_to_num(cells), axis, initial=0),
}


class _Summary(NamedTuple):
    """Enough of some cells to merge with others. `spread` is the norm of their deviations."""

    cells: int
    total: float
    spread: float
    low: float
    high: float


def aggregate(name: str, cells: Floats) -> float:
    """A function of `functions.AGGREGATES` over an array. Missing cells are left out."""
    if name != "median":
        return _merged(name, [_summary(name, cells)])
    known = _known(cells)
    if not known.size:
        return math.nan
    # Selecting one place is several times quicker than the two that `numpy.median` selects.
    parted, half = np.partition(known, known.size // 2), known.size // 2
    high = float(parted[half])
    low = high if known.size % 2 else float(parted[:half].max())
    return low / 2 + high / 2 if low != high else high


def aggregate_each(name: str, cells: Floats) -> Floats:
    """The same for each row of a matrix."""
    if name in _COMPLETE_ROWS and cells.size:
        with np.errstate(all="ignore"):
            quick: Floats = _COMPLETE_ROWS[name](cells, axis=1)
        if np.isfinite(quick).all():
            return quick
    if len(cells) <= cells.shape[1]:
        return np.array([aggregate(name, row) for row in cells], np.float64)
    count = np.count_nonzero(~np.isnan(cells), axis=1)
    if name == "count":
        return np.asarray(count, np.float64)
    result = np.full(len(cells), 0.0 if name in ("sum", "norm") else np.nan)
    if (enough := count > (name in ("sd", "var"))).any():
        with np.errstate(all="ignore"):
            result[enough] = _ALONG_ROWS[name](cells if enough.all() else cells[enough], axis=1)
    return _require_finite(name, result)


def learn_aggregates(formula: Expression, table: Table) -> Expression:
    """The formula with each part such as `mean(x)` replaced by its value over the whole table."""
    formula = map_children(formula, lambda part: learn_aggregates(part, table))
    if not (isinstance(formula, Call) and is_aggregate(formula)):
        return formula
    require_arguments(formula, 1, 1)
    number, kind = aggregate_rows(formula.function, bind(formula.arguments[0], table), table)
    return replace(literal(number, kind), at=formula.at)


def most_common(table: Table, name: str) -> Expression:
    """A column's commonest value, as a formula. Of equals, the first that is met."""
    counts: Counter[object] = Counter()
    for part in table.select([name]).map(_value_counts):
        counts.update(part)
    return literal(counts.most_common(1)[0][0] if counts else math.nan, table.kind(name))


def _value_counts(partition: Partition) -> dict[object, int]:
    values, counts = partition.read().column(0).drop_null().value_counts().flatten()
    keys = values.to_pylist() if kind_of(values.type) == "text" else to_floats(values).tolist()
    return dict(zip(keys, counts.to_pylist(), strict=True))


def literal(value: Any, kind: str) -> Expression:
    """A cell as a formula that has its kind. A date is given in days."""
    if isinstance(value, str):
        return Text(value)
    if math.isnan(value):
        return Name("missing")
    if kind == "date":
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(days=value)
        return Call("date", (Text(moment.isoformat()),))
    return Name("true" if value else "false") if kind == "boolean" else Number(float(value))


def aggregate_rows(name: str, formula: BoundFormula, table: Table) -> tuple[float, str]:
    """The same over the rows of a table, which may be streamed, and the kind of the result."""
    dated = formula.kind == "date" and name in ("min", "max", "mean", "median")
    kind = "date" if dated else "number"
    inputs = table.select(formula.columns)
    if name == "median":
        return quantiles(inputs, partial(_numbers, formula), [0.5])[0], kind

    @np.errstate(all="ignore")
    def summarise(partition: Partition) -> _Summary:
        if name in ("sum", "mean"):
            cells = _numbers(formula, partition)
            if not math.isnan(total := total_of(cells)):  # A table from Python may hold NaN.
                return _Summary(len(cells) - cells.null_count, total, 0, 0, 0)
        data = partition.read()
        if name == "count" and formula.kind == "text":
            known = partition.n_rows - formula.arrow(partition, data).null_count
            return _Summary(known, 0, 0, 0, 0)
        return _summary(name, formula.floats(partition, data))

    each = inputs.scan if isinstance(formula.expression, Name) else inputs.map
    return _merged(name, list(each(summarise))), kind


def _numbers(formula: BoundFormula, partition: Partition) -> pa.ChunkedArray:
    data = partition.read()
    if isinstance(formula.expression, Name) and formula.type == pa.float64():
        return data.column(formula.expression.name)
    return pa.chunked_array([from_numpy(formula.floats(partition, data))])


def _known(cells: Floats) -> Floats:
    missing = np.isnan(cells)
    return cells[~missing] if missing.any() else cells.ravel("K")


@np.errstate(all="ignore")
def _summary(name: str, cells: Floats) -> _Summary:
    cells = cells.ravel("K")
    count = cells.size - int(np.count_nonzero(np.isnan(cells)))
    if not count or name == "count":
        return _Summary(count, 0, 0, 0, 0)
    if name in ("min", "max"):
        return _Summary(count, 0, 0, float(np.fmin.reduce(cells)), float(np.fmax.reduce(cells)))
    whole = count == cells.size
    total = float((cells if whole else filled(cells, 0.0)).sum())
    if name in ("sum", "mean"):
        return _Summary(count, total, 0, 0, 0)
    deviations = cells - total / count
    spread = _norm(deviations if whole else filled(deviations, 0.0))
    return _Summary(count, total, spread, 0, 0)


def _norm(cells: Floats) -> float:
    size = float(np.linalg.norm(cells))
    if 1e-140 < size < 1e140:
        return size
    # The squares overflowed or vanished.
    largest = float(np.abs(cells).max())
    return largest * float(np.linalg.norm(cells / largest)) if largest else 0.0


def _merged(name: str, summaries: list[_Summary]) -> float:
    parts = [part for part in summaries if part.cells]
    count = sum(part.cells for part in parts)
    if name == "count":
        return count
    if count < (2 if name in ("sd", "var") else 1):
        return 0.0 if name in ("sum", "norm") else math.nan
    if name in ("min", "max"):
        return min(p.low for p in parts) if name == "min" else max(p.high for p in parts)
    total = sum(part.total for part in parts)
    centre = 0 if name == "norm" else total / count
    between = (math.sqrt(p.cells) * (p.total / p.cells - centre) for p in parts)
    spread = math.hypot(*(part.spread for part in parts), *between)
    sd = spread / math.sqrt(max(count - 1, 1))
    result = {"sum": total, "mean": centre, "norm": spread, "sd": sd, "var": sd * sd}[name]
    _require_finite(name, np.array([math.inf if math.isnan(result) else result]))
    return result


def _require_finite(name: str, results: Floats) -> Floats:
    if np.isinf(results).any():
        raise InputError(f"The {name} is too large for a number. Scale the values down first.")
    return results
