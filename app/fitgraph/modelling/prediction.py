"""Apply a model to new rows, and say where it cannot be trusted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from fitgraph.modelling.block import Block
from fitgraph.modelling.design import Design
from fitgraph.modelling.factors import FactorReader
from fitgraph.modelling.features import Features
from fitgraph.modelling.results import Fitted, Limits, Parametric
from fitgraph.modelling.roles import WEIGHTS
from fitgraph.modelling.terms import Factor
from fitgraph.modelling.training import HIDDEN, CaseReader, Extent, Training
from fitgraph.numerics.arrays import Floats, distinct
from fitgraph.runtime.context import step, warn
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.tables.columns import to_floats
from fitgraph.tables.levels import label_of
from fitgraph.tables.names import fold_name
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table
from fitgraph.tables.text import format_number
from fitgraph.tables.units import Scale
from fitgraph.tables.vector import Vector

Compute = Callable[[Block], Sequence[Floats]]

# A value is far outside when it is beyond the training range by this share of that range.
_FAR = 0.5
# A row is far outside at this many times the training rows' highest leverage. For a straight line
# through evenly spread values, the two rules are about the same.
_FAR_LEVERAGE = 4.0
# Leverage costs the square of the number of terms for each row, so a partition gets this much.
_LEVERAGE_PRODUCTS = 10_000_000
_FEWEST_JUDGED = 300
_FIRST_JUDGED = 4_000
# A streamed table's predictions are kept up to this size, and computed again beyond it.
_HELD_CELLS = 16_000_000


def rows_as_table(columns: Sequence[str], rows: Table | Features | Vector) -> Table:
    if isinstance(rows, Table):
        return rows
    if isinstance(rows, Features):
        # A model that was fitted on a plain matrix knows the expanded columns.
        raw = {*map(fold_name, columns)} <= {*map(fold_name, rows.table.names)}
        return rows.to_table() if not raw and {*columns} <= {*rows.names} else rows.table
    if len(columns) != 1:
        raise InputError(
            f"The model needs the columns {listing(columns)}, and a vector is only one. "
            "Wire a table that has them, such as one from Enter Table.",
            "rows",
        )
    key = rows.table.twins.key
    if rows.name in rows.table.origins and key(rows.name) != key(columns[0]):
        # It may be the very column that the model's step makes.
        return rows.table.beside(rows.table.renamed({rows.name: columns[0]}))
    return rows.table.renamed({rows.name: columns[0]})


class Predictor(Struct, frozen=True, eq=False, kw_only=True):
    """A model's parts, and a table that has been through its steps. See `Model.predictor`."""

    design: Design
    extent: Extent
    fitted: Fitted
    scale: Scale | None
    table: Table
    roles: Mapping[str, Vector]
    training_leverages: Callable[[], Iterator[float]]

    def predictions(self, *, judged: bool = True) -> Table:
        """One column. Without `judged` it is quicker, and does not warn of extrapolation."""
        compute = partial(_predicted, self.fitted, self.scale)
        return self.computed(["predicted"], compute, judged=judged)

    def limits(self, level: float, *, judged: bool = True) -> Table:
        compute = partial(_limits, self.fitted, self.scale, level)
        return self.computed(Limits._fields, compute, judged=judged)

    def computed(self, names: Sequence[str], compute: Compute, *, judged: bool = True) -> Table:
        """The columns that `compute` gives, all missing where the first cannot be had."""
        reader = self.design.reader(self.table)
        table = self.table.select(reader.columns)
        for name, vector in self.roles.items():
            table = table.beside(vector.numbers_as(HIDDEN + name), f"The rows and the {name}")
        job = _Job(self.design, self.extent, self.fitted, reader, tuple(self.roles), compute)
        keep = not table.streamed or table.n_rows * len(names) <= _HELD_CELLS
        outcomes = list(table.map(partial(job.run, keep=keep, judged=judged)))
        self._report_missing(outcomes)
        if judged:
            self._report_gaps(outcomes)
            self._report_extrapolation(outcomes)
        found = [outcome.columns for outcome in outcomes] if keep else None
        return table.computed_together(names, job.columns, found)

    def _report_missing(self, outcomes: Sequence["_Outcome"]) -> None:
        of_all = f"of {counted(self.table.n_rows, 'row')}"
        unknown = sorted(set().union(*(outcome.unknown for outcome in outcomes)))
        if missing := sum(outcome.missing for outcome in outcomes):
            levels = listing(f"{factor}={level}" for factor, level in unknown)
            cause = f"The model never saw {levels}." if unknown else "A value it needs is missing."
            for made in self.design.replay.made:
                if made.step.kind == "previous" and not unknown:
                    cause += f' "{made.name}" was filled from the row above, which a new row lacks.'
            warn(f"There is no prediction for {missing:,} {of_all}. {cause}")
        if unsettled := sum(outcome.undetermined for outcome in outcomes):
            warn(
                f"There is no prediction for {unsettled:,} {of_all}. The training rows never had "
                "such a combination of values, so the fit cannot determine it. Add rows that "
                "have it, or remove the terms that the fit left out."
            )

    def _report_gaps(self, outcomes: Sequence["_Outcome"]) -> None:
        gaps = np.sum([outcome.gaps for outcome in outcomes], axis=0)
        for place in np.flatnonzero(gaps)[:5]:
            warn(
                f'"{self.design.factors[place].name}" is missing in '
                f"{counted(int(gaps[place]), 'row')}, where the prediction does without it and "
                "is less sure."
            )

    def _report_extrapolation(self, outcomes: Sequence["_Outcome"]) -> None:
        outside = np.sum([outcome.outside for outcome in outcomes], axis=0)
        for place in np.flatnonzero(outside)[:5]:
            factor = self.design.factors[place]
            ends = (_shown(factor, end[place]) for end in (self.extent.low, self.extent.high))
            warn(
                f'"{factor.name}" lies far outside the training range ({" to ".join(ends)}) in '
                f"{counted(int(outside[place]), 'row')}, where the prediction is an extrapolation."
            )
        far = np.concatenate([outcome.leverages for outcome in outcomes])
        highest = 0.0
        training = self.training_leverages()
        while len(far) and (found := next(training, None)) is not None:
            highest = found
            far = far[far > _FAR_LEVERAGE * highest]
        if len(far) and highest:
            warn(
                f"The prediction is an extrapolation in {counted(len(far), 'row')}: the model's "
                f"leverage there is up to {format_number(round(far.max() / highest))} times that "
                "of any training row. Keep to values, and combinations of them, like those it saw."
            )


class _Outcome(Struct, frozen=True, eq=False):
    columns: Sequence[Floats]
    missing: int
    undetermined: int
    unknown: set[tuple[str, str]]
    gaps: Floats
    """For each factor, the rows that have a prediction though it is missing."""
    outside: Floats
    leverages: Floats
    """The highest, among rows that nothing else was said of."""


class _Job(Struct, frozen=True, eq=False):
    design: Design
    extent: Extent
    fitted: Fitted
    reader: FactorReader
    roles: tuple[str, ...]
    compute: Compute

    def run(self, partition: Partition, keep: bool = True, judged: bool = False) -> _Outcome:
        data = partition.read(coded=True)
        values, strange = self.reader.read(partition, data)
        factors = self.design.factors
        unknown = {(factors[p].name, level) for p in strange for level in strange[p].levels}
        blank, far = np.zeros((2, partition.n_rows), np.bool_)
        for found in strange.values():
            blank |= found.rows
        outside = np.zeros(len(values))
        for place, (factor, column) in enumerate(zip(factors, values, strict=True)):
            if place in self.design.unused:
                continue
            lowest, highest = column.min(initial=np.inf), column.max(initial=-np.inf)
            if np.isnan(lowest) and not self.design.recipe.keeps_gaps:
                blank |= np.isnan(column)
            if factor.kind == "category":
                for code in np.flatnonzero(self.extent.level_counts[place] == 0):
                    if (untrained := column == code).any():
                        blank |= untrained
                        unknown.add((factor.name, factor.levels[code]))
                continue
            if place in self.fitted.code_factors:
                new = ~np.isin(column, [*self.fitted.code_factors[place]]) & ~np.isnan(column)
                blank |= new
                unknown |= {
                    (factor.name, label_of(v)) for v in np.unique(column[new])[:20].tolist()
                }
                continue
            low, high = self.extent.low[place], self.extent.high[place]
            low, high = low - _FAR * (high - low), high + _FAR * (high - low)
            if not low <= lowest <= highest <= high:
                far |= (beyond := (column < low) | (column > high))
                outside[place] = np.count_nonzero(beyond)
        roles = {name: to_floats(data.column(HIDDEN + name)) for name in self.roles}
        weights = roles.pop(WEIGHTS, None)
        block = Block(
            design=self.design,
            n_rows=partition.n_rows,
            factors=values,
            weights=None if weights is None else np.where(weights > 0, weights, np.nan),
            roles=roles,
        )
        columns = self.compute(block)
        blank |= ~np.isfinite(columns[0])
        missing = int(np.count_nonzero(blank))
        if (unsettled := self.fitted.undetermined(block)) is not None:
            blank |= unsettled
        leverages = _leverages(self.fitted, block, ~(blank | far)) if judged else np.empty(0)
        if blanks := int(np.count_nonzero(blank)):
            columns = [np.where(blank, np.nan, column) for column in columns]
        gaps = np.zeros(len(values))
        if judged and self.design.recipe.keeps_gaps:
            for place in {*range(len(values))} - self.design.unused:
                gaps[place] = np.count_nonzero(np.isnan(values[place]) & ~blank)
        kept = columns if keep else ()
        return _Outcome(kept, missing, blanks - missing, unknown, gaps, outside, leverages)

    def columns(self, partition: Partition) -> Sequence[Floats]:
        return self.run(partition).columns


def _predicted(fitted: Fitted, scale: Scale | None, block: Block) -> list[Floats]:
    predicted = fitted.predict(block)
    return [scale.back(predicted) if scale else predicted]


def _limits(fitted: Fitted, scale: Scale | None, level: float, block: Block) -> list[Floats]:
    found = fitted.limits(block, level)
    if scale is None:
        return list(found)
    centre, *ends = map(scale.back, found)
    if scale.falls:
        ends = [ends[1], ends[0], ends[3], ends[2]]
    # Past a pole, as 1/y has at zero, a limit comes back on the wrong side: it has no bound.
    lows = [np.where(end <= centre, end, np.nan) for end in ends[::2]]
    highs = [np.where(end >= centre, end, np.nan) for end in ends[1::2]]
    return [centre, lows[0], highs[0], lows[1], highs[1]]


def highest_leverages(fitted: Fitted, training: Training) -> Iterator[float]:
    """Of the first rows, which is often high enough, and then of more. Each is found once."""
    first, *others = (partition for partition in training.table.partitions() if partition.n_rows)
    work = partial(_highest_leverage, fitted, training.reader)

    def of_all() -> float:
        with step():
            return max(training.table.map(work))

    stages: list[Callable[[], float]] = [partial(work, first), *([of_all] if others else [])]
    if first.n_rows > _FIRST_JUDGED:
        stages.insert(0, partial(work, first.head(_FIRST_JUDGED)))
    known = training.found.setdefault(highest_leverages, {})
    for place, stage in enumerate(stages):
        if place not in known:
            known[place] = stage()
        yield max(known[earlier] for earlier in range(place + 1))


def _highest_leverage(fitted: Fitted, reader: CaseReader, partition: Partition) -> float:
    cases = reader.read(partition).cases
    return float(_leverages(fitted, cases, np.ones(cases.n_rows, np.bool_)).max(initial=0.0))


def _leverages(fitted: Fitted, block: Block, wanted: np.ndarray) -> Floats:
    """The highest among the wanted rows, as if each had a weight of 1.

    Where there are too many, those judged are evenly spaced or have a factor at its extreme.
    """
    if not isinstance(fitted, Parametric) or fitted.covariance is None or not wanted.any():
        return np.empty(0)
    root = fitted.covariance.root
    most = max(_FEWEST_JUDGED, _LEVERAGE_PRODUCTS // max(1, root.size))
    if block.n_rows > most:
        ends = [end(c) for c in block.factors[:_FEWEST_JUDGED] for end in (np.argmin, np.argmax)]
        rows = distinct(np.append(np.linspace(0, block.n_rows - 1, most), ends).astype(np.intp))
        block, wanted = block.taken(rows), wanted[rows]
    found = fitted.spread(block, root)[wanted]
    found = found[np.isfinite(found)]
    return found if len(found) <= 1000 else np.partition(found, -1000)[-1000:]


def _shown(factor: Factor, value: float) -> str:
    return str(np.datetime64(int(value), "D")) if factor.kind == "date" else format_number(value)
