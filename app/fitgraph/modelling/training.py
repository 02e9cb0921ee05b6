"""The rows that a model is fitted on: factors, target and weights, less incomplete rows."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from msgspec import Struct

from fitgraph.modelling.block import Cases
from fitgraph.modelling.design import Design
from fitgraph.modelling.factors import FactorReader
from fitgraph.modelling.features import Features
from fitgraph.modelling.roles import WEIGHTS
from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.runtime import memory
from fitgraph.runtime.context import warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables.columns import Mask, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.rows import RowIds, RowMask
from fitgraph.tables.table import Table
from fitgraph.tables.units import Scale
from fitgraph.tables.vector import Vector

Total = TypeVar("Total")

# No file can give a column a name with this in it.
HIDDEN = "\0"
_TARGET = f"{HIDDEN}target"


class Extent(Struct, frozen=True, eq=False):
    """What some rows cover: each factor's range and the target's, and the levels that occur."""

    rows: int
    low: Floats
    high: Floats
    level_counts: dict[int, Floats]

    def __add__(self, other: "Extent") -> "Extent":
        counts = {f: mine + other.level_counts[f] for f, mine in self.level_counts.items()}
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Extent(self.rows + other.rows, low, high, counts)


class Reading(NamedTuple):
    """A partition's complete rows. `used` says which those are, unless all are."""

    cases: Cases
    used: Mask | None
    extent: Extent
    gaps: Floats
    """How many rows lack each factor, the target and each role, and then have a weight of 0."""


class Stretches(NamedTuple):
    """The complete rows of several fits. Each has a stretch between two `edges`."""

    cases: Cases
    edges: Indices
    extents: list[Extent]
    gaps: Floats
    """For each stretch, a row like `Reading.gaps`."""


class CaseReader(Struct, frozen=True, eq=False):
    """Reads cases from partitions of `Training.table`. It is small enough to send to a worker."""

    design: Design
    factors: FactorReader
    target_name: str
    scale: Scale | None
    roles: tuple[str, ...]

    def read(self, partition: Partition, data: pa.Table | None = None) -> Reading:
        cases, used, extent, lacking = self._read(partition, data)
        gaps = np.zeros(self._gap_kinds)
        for place, rows in lacking.items():
            gaps[place] = np.count_nonzero(rows)
        return Reading(cases, used, extent, gaps)

    def read_stretches(self, partition: Partition, edges: Indices) -> Stretches:
        """For the rows of several fits, one after another, with those edges between them."""
        cases, used, _, lacking = self._read(partition, None)
        gaps = np.zeros((len(edges) - 1, self._gap_kinds))
        for place, rows in lacking.items():
            gaps[:, place] = np.diff(np.flatnonzero(rows).searchsorted(edges))
        edges = edges if used is None else np.flatnonzero(used).searchsorted(edges)
        sizes = np.diff(edges)
        filled, columns = np.flatnonzero(sizes), [*cases.factors, cases.target]
        low, high = np.full((2, len(sizes), len(columns)), np.nan)
        for place, column in enumerate(columns):
            low[filled, place] = np.minimum.reduceat(column, edges[filled])
            high[filled, place] = np.maximum.reduceat(column, edges[filled])
        extents = [
            Extent(stop - start, least, most, level_counts(cases, slice(start, stop)))
            for (start, stop), least, most in zip(pairwise(edges.tolist()), low, high, strict=True)
        ]
        return Stretches(cases, edges, extents, gaps)

    @property
    def _gap_kinds(self) -> int:
        return len(self.design.factors) + len(self.roles) + 2

    def _read(
        self, partition: Partition, data: pa.Table | None
    ) -> tuple[Cases, Mask | None, Extent, dict[int, Mask]]:
        """As `read`, but with the very rows that each place in `Reading.gaps` counts."""
        data = partition.read(coded=True) if data is None else data
        factors, strange = self.factors.read(partition, data)
        roles = [to_floats(data.column(HIDDEN + role)) for role in self.roles]
        whole = columns = [*factors, self._target(partition, data), *roles]
        low, high = _ranges(columns)
        gaps, lacking = {}, []
        for place in np.flatnonzero(np.isnan(low)).tolist():
            if place >= len(factors) or not self.design.recipe.keeps_gaps:
                lacking.append(np.isnan(columns[place]))
                # A level that only incomplete rows have is unknown, but it is not missing.
                gaps[place] = (
                    lacking[-1] & ~strange[place].rows if place in strange else lacking[-1]
                )
        if WEIGHTS in self.roles:
            weights = roles[self.roles.index(WEIGHTS)]
            _refuse(partition, (weights < 0) | np.isinf(weights), "The weight is not 0 or more")
            if (zeros := weights == 0).any():
                gaps[-1] = zeros
                lacking.append(zeros)
        used = None
        if lacking:
            used = ~np.logical_or.reduce(lacking)
            kept = np.flatnonzero(used)
            columns = [column.take(kept) for column in columns]
        if lacking or np.isnan(low).any():
            low, high = _ranges(columns, skip_gaps=True)
        for place in np.flatnonzero((low == -np.inf) | (high == np.inf)).tolist():
            names = [*(f.name for f in self.design.factors), self.target_name, *self.roles]
            _refuse(partition, np.isinf(whole[place]), f'"{names[place]}" is infinite')
        ranged = len(factors) + 1
        rows = len(columns[len(factors)])
        named = dict(zip(self.roles, columns[ranged:], strict=True))
        cases = Cases(
            design=self.design,
            n_rows=rows,
            factors=columns[: len(factors)],
            target=columns[len(factors)],
            weights=named.pop(WEIGHTS, None),
            roles=named,
        )
        extent = Extent(rows, low[:ranged], high[:ranged], level_counts(cases))
        return cases, used, extent, gaps

    def _target(self, partition: Partition, data: pa.Table) -> Floats:
        values = to_floats(data.column(_TARGET))
        if self.scale is None:
            return values
        scaled = self.scale.forward(values)
        _refuse(partition, ~np.isfinite(scaled) & ~np.isnan(values), f"{self.scale.name} fails")
        return scaled


@dataclass(frozen=True, eq=False)
class Training:
    """All that a fit method sees.

    `reduce` passes over the rows in blocks, with threads, Stop, streaming and Dask. `arrays` holds
    them all at once. `roles` are the weights and any other numbers that belong to each row.
    """

    features: Features
    target: Vector
    roles: Mapping[str, Vector] = field(default_factory=dict)
    found: dict[object, Any] = field(default_factory=dict, init=False)
    """What passes have learnt of these very rows, so that no pass is made twice."""

    @property
    def design(self) -> Design:
        return self.features.design

    @property
    def weights(self) -> Vector | None:
        return self.roles.get(WEIGHTS)

    @property
    def extent(self) -> Extent:
        """It costs a pass only if there has been none."""
        if Extent not in self.found:
            self.reduce(_nothing)
        extent: Extent = self.found[Extent][0]
        return extent

    def map(self, function: Callable[[Cases], Total]) -> Iterator[Total]:
        """Call a function on each block that has rows, in stored order. It may run on a cluster."""
        extents, gaps = [], []
        for results, extent, lacking in self.table.map(partial(_called, self.reader, function)):
            extents.append(extent)
            gaps.append(lacking)
            yield from results
        self.found[Extent] = reduce(operator.add, extents), sum(gaps)
        if not self.extent.rows:
            raise InputError(
                f"None of the {counted(self.table.n_rows, 'row')} is complete. {self._lacking()} "
                "Leave the emptiest column out of the terms, or fill it."
            )

    def reduce(self, function: Callable[[Cases], Total]) -> Total:
        """Add up what a function gives for each block: numbers, arrays, or anything with `+`."""
        return reduce(operator.add, self.map(function))

    def arrays(self) -> Cases:
        """All the complete rows in one block, in stored order. A streamed dataset refuses."""
        self.table.require_in_memory()
        cells = self.table.n_rows * (len(self.design.factors) + len(self.design.names))
        memory.reserve(8 * cells, "Holding the rows", "Use Sample Rows, or fewer terms.")
        return joined(list(self.map(_itself)))

    def held(self, most_bytes: int) -> list[Cases] | None:
        """The blocks, for a method that passes over them often, unless that would copy too much.

        A complete column of floats in memory is not copied.
        """
        if self.table.streamed:
            return None
        row_bytes = 8 * (len(self.design.factors) + len(self.roles) + 1)
        partitions = [partition for partition in self.table.partitions() if partition.n_rows]
        if self.table.n_rows * row_bytes <= most_bytes or not partitions:
            return list(self.map(_itself))
        # What is not a copy is at the same address each time that it is read.
        first = partitions[0]
        twice = map_partitions(self.reader.read, [first, first])
        shared = sum(map(np.may_share_memory, *(_columns_of(each.cases) for each in twice)))
        spare = most_bytes - self.table.n_rows * (row_bytes - 8 * shared)
        blocks: list[Cases] = []
        reading = self.map(_itself)
        while spare >= 0 and (cases := next(reading, None)) is not None:
            if cases.n_rows != partitions[len(blocks)].source_rows.size:
                spare -= 8 * shared * cases.n_rows
            blocks.append(cases)
        return blocks if spare >= 0 else None

    def sample(self, most_rows: int, seed: int = 0) -> Cases:
        """About that many complete rows, drawn at random from every block."""
        share = most_rows / max(1, self.table.n_rows)
        return joined(list(self.map(partial(drawn, share, seed))))

    def complete_rows(self) -> list[RowMask]:
        if Extent in self.found and self.extent.rows == self.table.n_rows:
            return [RowMask.every(kept.count) for kept in self.table.row_ids.kept]
        return list(self.table.map(partial(_complete, self.reader)))

    def report_gaps(self) -> None:
        """Say how many rows were left out, and for what."""
        given, rows = self.features.table.n_rows, self.extent.rows
        if rows < given:
            why = "as incomplete" if self.found[Extent][1][:-1].any() else "for their weight"
            warn(f"Left out {given - rows:,} of {given:,} rows {why}. {self._lacking()}")

    def _lacking(self) -> str:
        *gaps, zeros = self.found[Extent][1]
        names = [factor.name for factor in self.design.factors]
        names += [vector.name for vector in (self.target, *self.roles.values())]
        worst = [place for place in np.argsort(-np.array(gaps), kind="stable")[:4] if gaps[place]]
        lacking = ", ".join(f'"{names[place]}" in {gaps[place]:,.0f}' for place in worst)
        said = [f"Missing: {lacking or 'all'}."] if lacking or not zeros else []
        return " ".join([*said, f"The weight is 0 in {zeros:,.0f}."] if zeros else said)

    def paired_with(self, ids: RowIds) -> "Training":
        """The same rows, all partitioned like `ids`."""
        if self.table.row_ids is ids:
            return self
        return self._changed(lambda table: table.paired_with(ids, "The models' rows"))

    def where(self, selections: Sequence[RowMask]) -> "Training":
        """Some of the rows, with the same steps, levels and scaling."""
        if all(selection.bits is None for selection in selections):
            return self
        ids = self.table.row_ids
        return self._changed(lambda table: table.paired_with(ids, "").where(selections))

    def _changed(self, change: Callable[[Table], Table]) -> "Training":
        return Training(
            replace(self.features, table=change(self.features.table)),
            replace(self.target, table=change(self.target.table)),
            {name: replace(v, table=change(v.table)) for name, v in self.roles.items()},
        )

    def rebuilt(self) -> "Training":
        """The same rows, with steps, levels and scaling learnt from them alone."""
        return Training(self.features.relearnt(), self.target, self.roles)

    @cached_property
    def table(self) -> Table:
        """The columns in use, with the target and the roles paired to their rows."""
        table = self.features.table.select(self.features.reader.columns)
        table = table.beside(self.target.numbers_as(_TARGET), "The features and the target")
        for name, vector in self.roles.items():
            table = table.beside(vector.numbers_as(HIDDEN + name), f"The features and the {name}")
        return table

    @cached_property
    def reader(self) -> CaseReader:
        target = self.target
        return CaseReader(
            self.design, self.features.reader, target.name, target.scale, tuple(self.roles)
        )


def level_counts(cases: Cases, rows: slice = slice(None)) -> dict[int, Floats]:
    """For each category among the factors, how many rows have each level."""
    counts = {}
    for place, factor in enumerate(cases.design.factors):
        if factor.kind == "category":
            codes = cases.factors[place][rows]
            codes = codes[~np.isnan(codes)] if cases.design.recipe.keeps_gaps else codes
            counts[place] = np.bincount(codes.astype(np.intp), minlength=factor.width).astype(float)
    return counts


def joined(parts: Sequence[Cases]) -> Cases:
    first = parts[0]
    if len(parts) == 1:
        return first
    weights = [part.weights for part in parts if part.weights is not None]
    return Cases(
        design=first.design,
        n_rows=sum(part.n_rows for part in parts),
        factors=[np.concatenate(same) for same in zip(*(p.factors for p in parts), strict=True)],
        target=np.concatenate([part.target for part in parts]),
        weights=np.concatenate(weights) if weights else None,
        roles={name: np.concatenate([p.roles[name] for p in parts]) for name in first.roles},
    )


def _called(
    reader: CaseReader, function: Callable[[Cases], Total], partition: Partition
) -> tuple[list[Total], Extent, Floats]:
    cases, _, extent, gaps = reader.read(partition)
    return [function(cases)] if cases.n_rows else [], extent, gaps


def _columns_of(cases: Cases) -> list[Floats]:
    weights = [] if cases.weights is None else [cases.weights]
    return [*cases.factors, cases.target, *weights, *cases.roles.values()]


def _nothing(_: Cases) -> int:
    return 0


def _itself(cases: Cases) -> Cases:
    return cases


def drawn(share: float, seed: int, cases: Cases) -> Cases:
    """That share of a block's rows, at random."""
    if share >= 1:
        return cases
    count = max(1, round(share * cases.n_rows))
    return cases.taken(np.sort(np.random.default_rng(seed).choice(cases.n_rows, count, False)))


def _complete(reader: CaseReader, partition: Partition) -> RowMask:
    used = reader.read(partition).used
    return RowMask.every(partition.n_rows) if used is None else RowMask.of(used)


def _ranges(columns: list[Floats], *, skip_gaps: bool = False) -> tuple[Floats, Floats]:
    """Unless they are skipped, NaN marks a column with gaps, so finding those costs no more."""
    least, most = (np.fmin, np.fmax) if skip_gaps else (np.minimum, np.maximum)
    low = [least.reduce(column, initial=np.inf) for column in columns]
    return np.array(low), np.array([most.reduce(column, initial=-np.inf) for column in columns])


def _refuse(partition: Partition, wrong: Mask, what: str) -> None:
    if wrong.any():
        row = partition.row_number(int(wrong.argmax()))
        raise InputError(f"{what} in row {row:,}. Correct that row, or filter it out.")
