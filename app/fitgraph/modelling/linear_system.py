"""Training rows on a basis: the passes that linear fits share, and their result."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from fitgraph.modelling.block import Cases
from fitgraph.modelling.design import Design
from fitgraph.modelling.linear_fit import LeastSquaresFit, LinearFit
from fitgraph.modelling.results import Covariance, Squares
from fitgraph.modelling.training import CaseReader, Training
from fitgraph.numerics import least_squares
from fitgraph.numerics.arrays import EPSILON, Floats, Indices, distinct
from fitgraph.numerics.basis import Basis, Monomial
from fitgraph.numerics.double_double import DoubleDouble
from fitgraph.numerics.indicators import by_level
from fitgraph.numerics.least_squares import ResidualSums, Solution, column_noise, solve
from fitgraph.numerics.polynomials import PLAIN_DEGREE
from fitgraph.numerics.relations import Relations
from fitgraph.numerics.summary import Summary
from fitgraph.runtime.context import warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables.matrix import require_cells
from fitgraph.tables.partitions import Partition

_SAMPLE_ROWS = 2_048
_MEDIAN_ROWS = 256
_SAMPLE_PARTITIONS = 3
_TAIL_POINTS = 24
SMALLEST_RANGE = 1e-135


class PassTotals(Struct, frozen=True, eq=False):
    """What a pass learns of the rows."""

    summary: Summary
    log_weights: float = 0.0

    def __add__(self, other: "PassTotals") -> "PassTotals":
        return PassTotals(self.summary + other.summary, self.log_weights + other.log_weights)


class Wider(Struct, frozen=True, eq=False):
    """A system of the same rows whose `columns` are a narrower `basis`, and so share its passes."""

    system: "LinearSystem"
    totals: PassTotals
    columns: Indices
    basis: Basis


class LinearSystem(Struct, frozen=True, eq=False):
    """Start with `LinearSystem.of(training)`. Then take `totals` and work on their summary, or
    take the least-squares answer from `independent`. `result` makes a `LinearFit` of any weights.
    """

    training: Training
    basis: Basis
    careful: bool = True
    """Whether the basis was chosen from the tails of every partition, where powers are wild."""

    @classmethod
    def of(
        cls, training: Training, monomials: Sequence[Monomial] | None = None, careful: bool = False
    ) -> "LinearSystem":
        """`monomials` narrows the design to some of its terms."""
        wider: Wider | None = training.found.get(Wider)
        if wider and monomials is None and not careful:
            return cls(training, wider.basis, wider.system.careful)
        terms = training.design.monomials if monomials is None else tuple(monomials)
        careful = careful or _is_small(training, len(terms)) or _has_high_powers(terms)
        if (key := (Basis, terms, careful)) not in training.found:
            sample = _sample_for_basis(training, careful)
            if not sample.size and not careful:
                return cls.of(training, terms, careful=True)
            training.found[key] = _basis_from(sample, training.design, terms, careful)
        return cls(training, training.found[key], careful)

    @classmethod
    def around(cls, training: Training, cases: Cases) -> "LinearSystem":
        """On a basis that suits most of these rows, however wild a few may be."""
        terms = training.design.monomials
        careful = _has_high_powers(terms)
        sample = _spread_out(cases, _SAMPLE_ROWS, careful)
        return cls(training, _basis_from(sample, training.design, terms, careful), careful)

    @property
    def small(self) -> bool:
        return _is_small(self.training, self.basis.size)

    @property
    def stable_is_cheap(self) -> bool:
        """With fewer rows than terms, the triangle is the smaller summary."""
        return self.small or self.training.table.n_rows < self.basis.size

    @property
    def wider(self) -> Wider | None:
        wider: Wider | None = self.training.found.get(Wider)
        return wider if wider and wider.basis is self.basis else None

    def with_careful_basis(self) -> "LinearSystem":
        return self if self.careful else self.of(self.training, self.basis.monomials, careful=True)

    def totals(self, stable: bool | None = None) -> PassTotals:
        """One pass. Unless told, it takes the stable route only where that costs nothing."""
        stable = self.stable_is_cheap if stable is None else stable
        if (wider := self.wider) and not stable:
            return replace(wider.totals, summary=wider.totals.summary.narrowed(wider.columns))
        return self._checked(self.training.reduce(partial(_totals, self.basis, stable)))

    def held_rows(self) -> PassTotals:
        """For methods that need all the rows at once. They are their own square root."""
        table = self.training.table
        table.require_in_memory()
        require_cells(table.n_rows, self.basis.size + 1)
        held, count = np.empty((self.basis.size + 1, table.n_rows)), 0
        for cases in self.training.map(lambda cases: cases):
            for block in weighted_blocks(self.basis, cases):
                held[:, count : count + block.shape[1]] = block
                count += block.shape[1]
        return self._checked(PassTotals(Summary(held[:, :count].T, count, True)))

    def _checked(self, totals: PassTotals) -> PassTotals:
        extent = self.training.extent
        with np.errstate(over="ignore", invalid="ignore"):
            size = totals.summary.squared_errors(np.ones((self.basis.size, 1)))
        if not np.isfinite(size).all():
            raise InputError("The numbers overflow when multiplied. Use larger units.")
        if 0 < extent.high[-1] - extent.low[-1] < SMALLEST_RANGE:
            raise InputError("The target is so small that its squares vanish. Use smaller units.")
        return totals

    def solved(self) -> "Solved":
        """The least-squares solution, from the quickest summary that is accurate enough."""
        system, totals = self, self.totals()
        if (solution := solve(totals.summary, self.basis, self.noise())) is None:
            system = self.with_careful_basis()
            totals = system.totals(stable=True)
            solution = solve(totals.summary, system.basis, system.noise())
        assert solution is not None
        relations = Relations.of(totals.summary, system.basis, solution.kept, system.noise())
        return Solved(system, totals, solution, relations)

    def independent(self) -> "Solved":
        """Solve, leaving out and naming the terms that add nothing."""
        self.require_enough_rows(self.training.table.n_rows)
        found = first = self.solved()
        self.require_enough_rows(self.training.extent.rows)
        while True:
            basis, kept = found.system.basis, found.solution.kept.tolist()
            used = [basis.monomials[column] for column in kept]
            # A shifted term has a share of its lower powers, so they must not be left out.
            left_out = set(range(basis.size)) - set(kept)
            if not left_out or not basis.involves(kept, left_out):
                break
            found = self.of(self.training, used).solved()
        design, known = self.training.design, set(used)
        lost = {*self.basis.monomials} - known
        names = [n for n, m in zip(design.names, design.monomials, strict=True) if m in lost]
        if len(names) == 1:
            warn(f"Left out {listing(names)}: it is constant, or follows from the other terms.")
        elif names:
            listed = listing(names, 20)
            warn(f"Left out {listed}: they are constant, or follow from the other terms.")
        return Solved(found.system, found.totals, found.solution, first.relations)

    def noise(self) -> Floats:
        """The share of each column that may be rounding."""
        return self.noise_within(self.training.extent.low, self.training.extent.high)

    def noise_within(self, low: Floats, high: Floats) -> Floats:
        """`noise` for rows with other ranges of the factors, or for a stack of such ranges."""
        design = self.training.design
        low, high = low[..., design.owners], high[..., design.owners]
        exact = list(design.indicators | design.curve_parts)
        low[..., exact] = high[..., exact] = 0
        return column_noise(self.basis, low, high)

    def largest_sizes(self) -> Floats:
        """About the largest size that each column has in any row."""
        design, extent = self.training.design, self.training.extent
        low, high = extent.low[design.owners], extent.high[design.owners]
        bounded = list(design.indicators | design.curve_parts)
        low[bounded], high[bounded] = 0, 1
        return self.basis.largest_sizes(low, high)

    def terms_in_basis(self) -> Floats:
        """The terms as typed, which may overflow where the basis does not."""
        with np.errstate(over="ignore", invalid="ignore"):
            terms = self.basis.terms_in_basis()
        if not np.isfinite(terms).all():
            raise InputError("The terms overflow. Use larger units, or a lower degree.")
        return terms

    def residual_sums(self, weights: DoubleDouble, exact: bool) -> ResidualSums:
        return self.training.reduce(partial(_residual_sums, self.basis, weights, exact))

    def require_enough_rows(self, rows: int, terms: int | None = None) -> None:
        terms = self.basis.size if terms is None else terms
        if rows < terms:
            raise InputError(
                f"{counted(rows, 'complete row')} cannot settle {terms:,} terms. "
                "Add rows, use fewer terms, or use Ridge, which can fit more terms than rows."
            )

    def coefficients(self, weights: DoubleDouble, kept: Sequence[int]) -> dict[str, float]:
        """Weights on the basis, in the data's units. A term that is not `kept` has NaN."""
        values, design = self.basis.to_terms(weights).tolist(), self.training.design
        found = {self.basis.monomials[column]: values[column] for column in kept}
        if any(math.isinf(value) for value in found.values()):
            warn("Some coefficients are too large to write down. Predictions are not affected.")
        terms = zip(design.names, design.monomials, strict=True)
        return {name: found.get(monomial, math.nan) for name, monomial in terms}

    def result(
        self, totals: PassTotals, weights: Floats, n_parameters: float, **more: Any
    ) -> LinearFit:
        """A fit with these weights on the basis. `more` are further fields of `LinearFit`."""
        return LinearFit(
            basis=self.basis,
            weights=weights,
            coefficients=self.coefficients(DoubleDouble.of(weights), range(self.basis.size)),
            n_parameters=n_parameters,
            kept=np.arange(self.basis.size),
            squares=Squares(_squared_errors(totals, weights), self.total_squares(totals)),
            **more,
        )

    def total_squares(self, totals: PassTotals) -> float:
        """The errors of the best constant, or of zero if the model has no constant."""
        design, extent = self.training.design, self.training.extent
        low, high = extent.low.item(-1), extent.high.item(-1)
        if design.constant_columns and high - low <= EPSILON * abs(high):
            return 0.0
        constant = {design.monomials[column] for column in design.constant_columns}
        ones = [float(monomial in constant) for monomial in self.basis.monomials]
        return totals.summary.errors_along(np.array(ones))


class Solved(Struct, frozen=True, eq=False):
    """A system's least-squares solution, before refinement."""

    system: LinearSystem
    totals: PassTotals
    solution: Solution
    relations: Relations | None

    def refined(self) -> LeastSquaresFit:
        best = least_squares.refine(self.solution, self.totals.summary, self.system.residual_sums)
        return self._result(best.weights, best.residual_squares)

    def unrefined(self) -> LeastSquaresFit:
        return self._result(self.solution.weights, self.solution.residual_squares)

    def reached(self, weights: Floats, **more: Any) -> LeastSquaresFit:
        """The same answer, as another method found it."""
        return self._result(DoubleDouble.of(weights), _squared_errors(self.totals, weights), **more)

    def _result(self, weights: DoubleDouble, residual: float, **more: Any) -> LeastSquaresFit:
        system, kept = self.system, self.solution.kept
        df = self.totals.summary.rows - len(kept)
        sd = math.sqrt(residual / df) if df > 0 else math.nan
        return LeastSquaresFit(
            basis=system.basis,
            weights=weights.high,
            coefficients=system.coefficients(weights, kept.tolist()),
            n_parameters=len(kept),
            kept=kept,
            covariance=Covariance(self.solution.inverse, sd, df),
            relations=self.relations,
            squares=Squares(residual, system.total_squares(self.totals)),
            log_weights=self.totals.log_weights,
            **more,
        )


def summarise(basis: Basis, cases: Cases, stable: bool) -> Summary:
    """The weighted cross-products of a basis and the target, or their triangle."""
    variables, rows = cases.variables, cases.n_rows
    quicker = by_level(basis, variables)
    weight = float(cases.weights.mean()) if rows and cases.weights is not None else 1.0
    if quicker and not stable:
        products = quicker.cross_products(variables, cases.target, cases.weights)
        return Summary(products, rows, stable, weight)
    if quicker:
        blocks = quicker.condensed_blocks(variables, cases.target, cases.weights)
    else:
        blocks = weighted_blocks(basis, cases)
    total = sum((Summary.of(b, stable) for b in blocks), Summary.empty(basis.size + 1, stable))
    return Summary(total.matrix, rows, stable, weight)


def weighted_blocks(basis: Basis, cases: Cases) -> Iterator[Floats]:
    """Blocks of columns and target, each row times the root of its weight."""
    for rows, block in basis.blocks(cases.variables, cases.n_rows, cases.target):
        if cases.weights is not None:
            block *= np.sqrt(cases.weights[rows])
        yield block


def _is_small(training: Training, terms: int) -> bool:
    return training.features.table.n_rows * terms <= least_squares.SMALL_CELLS


def _has_high_powers(terms: Sequence[Monomial]) -> bool:
    return any(power > PLAIN_DEGREE for term in terms for _, power in term)


def _basis_from(sample: Floats, design: Design, terms: Sequence[Monomial], careful: bool) -> Basis:
    *factors, target = sample
    as_they_are = design.indicators | design.curve_parts
    return Basis.chosen(terms, design.variables(factors), target, as_they_are, careful)


def _squared_errors(totals: PassTotals, weights: Floats) -> float:
    return max(0.0, float(totals.summary.squared_errors(weights[:, None])[0]))


def _sample_for_basis(training: Training, careful: bool) -> Floats:
    table = training.table
    partitions = [p for p in table.partitions() if p.n_rows] or table.partitions()
    if not careful and len(partitions) > _SAMPLE_PARTITIONS:
        partitions = [partitions[0], partitions[len(partitions) // 2], partitions[-1]]
    rows = _SAMPLE_ROWS if careful else _MEDIAN_ROWS
    draw = partial(_sample, training.reader, max(64, rows // len(partitions)), careful)
    return np.hstack([*map_partitions(draw, partitions, portable=table.streamed)])


def _sample(reader: CaseReader, count: int, tails: bool, partition: Partition) -> Floats:
    return _spread_out(
        reader.read(partition if tails else partition.head(count)).cases, count, tails
    )


def _spread_out(cases: Cases, count: int, tails: bool) -> Floats:
    """Some values of each factor and of the target. With `tails`, more are near the extremes."""
    columns, rows = [*cases.factors, cases.target], cases.n_rows
    if rows <= count:
        return np.array(columns)
    places = np.linspace(0, rows - 1, count).astype(np.intp)
    if tails:
        near_end = np.geomspace(1, rows // count + 1, _TAIL_POINTS).astype(np.intp) - 1
        places = distinct(np.concatenate([places, near_end, rows - 1 - near_end]))
        columns = [np.sort(column) for column in columns]
    return np.array([column.take(places) for column in columns])


def _totals(basis: Basis, stable: bool, cases: Cases) -> PassTotals:
    log_weights = 0.0 if cases.weights is None else float(np.log(cases.weights).sum())
    return PassTotals(summarise(basis, cases, stable), log_weights)


def _residual_sums(basis: Basis, weights: DoubleDouble, exact: bool, cases: Cases) -> ResidualSums:
    total = ResidualSums(DoubleDouble.of(np.zeros(basis.size)), 0.0)
    for rows, block in basis.blocks(cases.variables, cases.n_rows, cases.target, exact=exact):
        row_weights = None if cases.weights is None else cases.weights[rows]
        total += ResidualSums.of(block, weights, row_weights)
    return total
