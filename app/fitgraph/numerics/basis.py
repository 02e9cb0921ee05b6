"""The columns that the solver works on: the user's terms, in a form that rounds well.

Rounding x^10 to float64 already loses digits that no solver can bring back. So the solver is
given each term as a product of powers, and it fits polynomials that span the same model.
"""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from decimal import Context, Decimal, localcontext
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.numerics.double_double import DoubleDouble
from fitgraph.numerics.polynomials import Recurrence, middle
from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.copying import replace

# (variable, power) pairs in the order of the variables. The intercept is ().
Monomial = tuple[tuple[int, int], ...]
# For each column, its parts: (another column, its multiple).
Expansion = list[list[tuple[int, Decimal]]]

# Blocks stay in the cache, yet are long: below 4,096 rows NumPy copies operands to a buffer.
BLOCK_CELLS = 600_000
_MOST_BLOCK_ROWS = 32_768
_FEWEST_BLOCK_ROWS = 8_192
# Weights have 32 digits, so this is as good as exact fractions, and ten times quicker.
_CONVERSION = Context(prec=100)


class Variable(Protocol):
    """A column of numbers that can be read a stretch at a time."""

    def __getitem__(self, rows: slice, /) -> Any: ...


class Basis(Struct, frozen=True, dict=True):
    """Column j is the product, over monomial j, of each variable's family, less `centres[j]`.

    The target is fitted less `target_shift`.
    """

    monomials: tuple[Monomial, ...]
    families: tuple[Recurrence, ...]
    centres: tuple[float, ...] = ()
    target_shift: float = 0.0

    @classmethod
    def plain(cls, monomials: Sequence[Monomial], variables: int) -> "Basis":
        """The terms exactly as typed."""
        return cls(tuple(monomials), (Recurrence(),) * variables)

    @classmethod
    def chosen(
        cls,
        monomials: Sequence[Monomial],
        sample: Sequence[Variable],
        target: Floats,
        indicators: Collection[int],
        careful: bool,
    ) -> "Basis":
        """Choose a basis from some rows. The choice affects rounding, and never the model."""
        degrees, at_zero = _degrees(monomials), _roots_at_zero(monomials)
        families = tuple(
            Recurrence()
            if v in indicators or v not in degrees
            else Recurrence.chosen(values[:], degrees[v], at_zero.get(v, 0), careful)
            for v, values in enumerate(sample)
        )
        basis = cls(tuple(monomials), families)
        if basis.intercept is None or not len(target):
            return basis
        basis = replace(basis, target_shift=middle(target))
        off_centre = [
            any(v in at_zero for v, _ in monomial) and not any(v in indicators for v, _ in monomial)
            for monomial in monomials
        ]
        if not any(off_centre):
            return basis
        _, block = next(basis.blocks(sample, len(target), block_rows=len(target)))
        centres = [
            middle(row) if moved else 0.0 for row, moved in zip(block, off_centre, strict=True)
        ]
        return replace(basis, centres=tuple(centres))

    def is_sound(self, indicators: Collection[int]) -> bool:
        """Whether a basis that was read from a file is one that `chosen` could have made."""
        for monomial, centre in zip(
            self.monomials, self.centres or [0.0] * self.size, strict=False
        ):
            variables = [variable for variable, _ in monomial]
            if variables != sorted({v for v in variables if v < len(self.families)}):
                return False
            if any(v in indicators and (centre or power > 1) for v, power in monomial):
                return False
        at_zero = _roots_at_zero(self.monomials)
        for variable, family in enumerate(self.families):
            if not 0 < len(family.roots) == len(family.scales) or not all(family.scales):
                return False
            if any(family.roots[: at_zero.get(variable, 0)]):
                return False
            if variable in indicators and family != Recurrence():
                return False
        centred = len(self.centres) == self.size and self.intercept is not None
        return len(set(self.monomials)) == self.size and (centred or not self.centres)

    @property
    def size(self) -> int:
        return len(self.monomials)

    @cached_property
    def intercept(self) -> int | None:
        return self.monomials.index(()) if () in self.monomials else None

    @cached_property
    def factor_table(self) -> Indices:
        """Three rows: a column, one of its variables, and that variable's power in it."""
        listed = [(j, v, p) for j, monomial in enumerate(self.monomials) for v, p in monomial]
        return np.array(listed, np.intp).reshape(-1, 3).T

    def blocks(
        self,
        variables: Sequence[Variable],
        n_rows: int,
        target: Floats | None = None,
        *,
        block_rows: int | None = None,
        exact: bool = False,
    ) -> Iterator[tuple[slice, Any]]:
        """Yield rows and their block: a column to an array row, and the target as the last.

        The buffer is reused, and the caller may change it. With `exact` it is a DoubleDouble.
        """
        plan = self._plan
        block_rows = block_rows or max(
            _FEWEST_BLOCK_ROWS, min(_MOST_BLOCK_ROWS, BLOCK_CELLS // plan.height)
        )
        count = -(-n_rows // block_rows)
        edges = [0, *(i * n_rows // count for i in range(1, count + 1))]
        buffer = np.empty(plan.height * min(n_rows, block_rows))
        for first, last in itertools.pairwise(edges):
            checkpoint()
            rows = slice(first, last)
            work: Any = buffer[: plan.height * (last - first)].reshape(plan.height, -1)
            if exact:
                work = DoubleDouble(work, np.zeros_like(work))
            with np.errstate(over="ignore", invalid="ignore"):
                self._fill(work, variables, rows)
            if target is not None:
                np.subtract(target[rows], self.target_shift, out=work[self.size])
            yield rows, work[: self.size + (target is not None)]

    def _fill(self, work: Any, variables: Sequence[Variable], rows: slice) -> None:
        plan = self._plan
        if self.intercept is not None:
            work[self.intercept] = 1.0
        for variable, places in plan.powers.items():
            values = variables[variable][rows]
            for k, place in enumerate(places):
                (root, scale), power = self.families[variable].step(k), work[place]
                np.subtract(values, root, out=power)
                if scale != 1:
                    np.multiply(power, scale, out=power)
                if k:
                    np.multiply(power, work[places[k - 1]], out=power)
        for out, left, right, length in plan.products:
            np.multiply(work[left], work[right : right + length], out=work[out : out + length])
        if self.centres:
            np.subtract(work[: self.size], np.array(self.centres)[:, None], out=work[: self.size])

    @cached_property
    def _plan(self) -> "_Plan":
        return _Plan(self.monomials, self.families)

    @np.errstate(over="ignore", invalid="ignore")
    def largest_sizes(self, low: Floats, high: Floats) -> Floats:
        """A bound on the size of each column, given each variable's range."""
        sizes = np.ones(self.size)
        for column, variable, power in self.factor_table.T.tolist():
            for root, scale in map(self.families[variable].step, range(power)):
                sizes[column] *= max(root - low[variable], high[variable] - root) * scale
        return sizes + np.abs(self.centres or 0.0)

    def to_terms(self, weights: DoubleDouble) -> Floats:
        """The coefficients of the terms as typed, rounded only once, at the end."""
        totals = [Decimal(0)] * self.size
        if self.intercept is not None:
            totals[self.intercept] = Decimal(self.target_shift)
        with localcontext(_CONVERSION):
            pairs = weights.high.tolist(), weights.low.tolist()
            for high, low, parts in zip(*pairs, self._in_terms, strict=True):
                weight = Decimal(high) + Decimal(low) if low else Decimal(high)
                for term, share in parts:
                    totals[term] += weight * share
        return np.array([float(total) for total in totals])

    def conversion(self) -> Floats:
        """The matrix that takes weights to coefficients, but for the target's shift."""
        return _dense(self._in_terms)

    def terms_in_basis(self) -> Floats:
        """The matrix M for which the terms as typed are the basis times M."""
        with localcontext(_CONVERSION):
            matrix = _dense(self._expand(Recurrence.of_powers))
        if self.centres:
            matrix[self.intercept] += np.array(self.centres) @ matrix
        return matrix

    def narrowed(self, columns: Sequence[int]) -> "Basis":
        """Those columns alone."""
        centres = tuple(self.centres[column] for column in columns) if self.centres else ()
        monomials = tuple(self.monomials[column] for column in columns)
        return Basis(monomials, self.families, centres, self.target_shift)

    def involves(self, columns: Collection[int], terms: Collection[int]) -> bool:
        """Whether any of these columns converts to a share of any of those terms."""
        return any(term in terms for column in columns for term, _ in self._in_terms[column])

    @cached_property
    def _in_terms(self) -> Expansion:
        with localcontext(_CONVERSION):
            expansion = self._expand(Recurrence.in_powers)
        for parts, centre in zip(expansion, self.centres, strict=False):
            if centre and self.intercept is not None:
                parts.append((self.intercept, Decimal(-centre)))
        return expansion

    def _expand(self, table: Callable[[Recurrence, int], list[list[Decimal]]]) -> Expansion:
        place = {monomial: j for j, monomial in enumerate(self.monomials)}
        tables = {v: table(self.families[v], d) for v, d in _degrees(self.monomials).items()}
        expansion = []
        for monomial in self.monomials:
            checkpoint()
            choices = [[(v, k, c) for k, c in enumerate(tables[v][p]) if c] for v, p in monomial]
            expansion.append(
                [
                    (
                        place[tuple((v, k) for v, k, _ in choice if k)],
                        math.prod((c for *_, c in choice), start=Decimal(1)),
                    )
                    for choice in itertools.product(*choices)
                ]
            )
        return expansion


class _Plan:
    """Which buffer row holds each monomial, and the products that fill them.

    Neighbouring products with a common factor are one NumPy call. Lower powers that are needed
    but are not terms get rows after the target's.
    """

    def __init__(self, monomials: Sequence[Monomial], families: Sequence[Recurrence]) -> None:
        self._families = families
        self._place = {monomial: row for row, monomial in enumerate(monomials)}
        self._planned: set[Monomial] = {()}
        self.height = len(monomials) + 1
        self.powers: dict[int, list[int]] = {}
        self.products: list[tuple[int, int, int, int]] = []
        for monomial in monomials:
            self._row(monomial)

    def _row(self, monomial: Monomial) -> int:
        if monomial not in self._place:
            self._place[monomial] = self.height
            self.height += 1
        row = self._place[monomial]
        if monomial in self._planned:
            return row
        self._planned.add(monomial)
        (variable, power), rest = monomial[0], monomial[1:]
        recurrent = len(self._families[variable].roots) > 1
        if not rest and (power == 1 or recurrent):
            if power > 1:
                self._row(_lowered(monomial, variable))
            self.powers.setdefault(variable, []).append(row)
        elif recurrent:
            self._multiply(row, self._row(monomial[:1]), self._row(rest))
        else:
            left = self._row(((variable, 1),))
            self._multiply(row, left, self._row(_lowered(monomial, variable)))
        return row

    def _multiply(self, out: int, left: int, right: int) -> None:
        if self.products:
            first_out, same_left, first_right, length = self.products[-1]
            follows = (out, left, right) == (first_out + length, same_left, first_right + length)
            if follows and not first_out <= right < out:
                self.products[-1] = first_out, left, first_right, length + 1
                return
        self.products.append((out, left, right, 1))


def _degrees(monomials: Sequence[Monomial]) -> dict[int, int]:
    """The highest power of each variable that is used."""
    return dict(sorted(itertools.chain.from_iterable(monomials)))


def _roots_at_zero(monomials: Sequence[Monomial]) -> dict[int, int]:
    """For each variable, its highest power whose next lower one is not a term.

    Another root would bring that lower power in, and so change the model.
    """
    present = set(monomials)
    return dict(sorted(p for m in monomials for p in m if _lowered(m, p[0]) not in present))


def _lowered(monomial: Monomial, variable: int) -> Monomial:
    powers = ((v, power - (v == variable)) for v, power in monomial)
    return tuple(pair for pair in powers if pair[1])


def _dense(expansion: Expansion) -> Floats:
    matrix = np.zeros((len(expansion), len(expansion)))
    for column, parts in enumerate(expansion):
        for row, share in parts:
            matrix[row, column] += float(share)
    return matrix
