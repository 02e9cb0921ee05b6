"""Categories with many levels, at a cost for each row that does not grow with their number.

A row has only one level, so all the columns of a term such as `store*price` hold one number
between them. Sums by level then take the place of products of mostly empty columns.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats, Indices, triangle_of
from fitgraph.numerics.basis import Basis, Monomial, Variable
from fitgraph.numerics.cross_products import cross_products

# With fewer indicators than this, BLAS is quicker on the dense columns.
MANY_LEVELS = 24
_BLOCK_ROWS = 32_768
_SCATTERED_CELLS = 100_000


class Indicator(Struct, frozen=True, eq=False):
    """Whether each row has one level of a category. A code of NaN is no level."""

    codes: Floats
    level: int

    def __getitem__(self, rows: slice) -> Floats:
        return np.asarray(self.codes[rows] == self.level, np.float64)


class _Term(Struct, frozen=True, eq=False):
    """`slots[levels]` is the place in `columns` that a row fills, or one past the end for none."""

    categories: tuple[int, ...]
    """The first variable of each."""
    factor: int
    columns: Indices
    slots: Indices

    def slots_of(self, codes: Sequence[Indices]) -> Indices:
        return self.slots.take(codes[0]) if len(codes) == 1 else self.slots[tuple(codes)]


class ByLevel(Struct, frozen=True, eq=False):
    """A basis as some dense columns, which fill the places `dense_columns`, and some terms."""

    size: int
    dense: Basis
    dense_columns: Indices
    factors: Basis
    """What the terms' indicators multiply, never centred."""
    terms: tuple[_Term, ...]

    def _blocks(
        self,
        variables: Sequence[Variable],
        rows: int,
        target: Floats | None = None,
        row_weights: Floats | None = None,
    ) -> Iterator[tuple[slice, Floats, Floats, list[Indices]]]:
        for (stretch, dense), (_, factors) in zip(
            self.dense.blocks(variables, rows, target, block_rows=_BLOCK_ROWS),
            self.factors.blocks(variables, rows, block_rows=_BLOCK_ROWS),
            strict=True,
        ):
            codes = {
                first: np.fmax(variable.codes[stretch], 0).astype(np.intp)
                for first in {first for term in self.terms for first in term.categories}
                if isinstance(variable := variables[first], Indicator)
            }
            slots = [term.slots_of([codes[c] for c in term.categories]) for term in self.terms]
            if row_weights is not None:
                dense *= (roots := np.sqrt(row_weights[stretch]))
                factors *= roots
            yield stretch, dense, factors, slots

    def predict(self, variables: Sequence[Variable], rows: int, weights: Floats) -> Floats:
        """The columns times the weights. The caller blanks any row that has no level."""
        result = np.empty(rows)
        for stretch, dense, factors, slots in self._blocks(variables, rows):
            result[stretch] = self._times(weights, dense, factors, slots)
        return result

    def _times(
        self, weights: Floats, dense: Floats, factors: Floats, slots: Sequence[Indices]
    ) -> Floats:
        result: Floats = np.dot(weights[self.dense_columns], dense)
        for term, slot in zip(self.terms, slots, strict=True):
            result += np.append(weights[term.columns], 0).take(slot) * factors[term.factor]
        return result

    def cross_products(
        self, variables: Sequence[Variable], target: Floats, row_weights: Floats | None
    ) -> Floats:
        """F'F, with the target as the last column."""
        products = np.zeros((self.size + 1, self.size + 1))
        for _, dense, factors, slots in self._blocks(variables, len(target), target, row_weights):
            self._add_products(products, dense, factors, slots, _counted)
        return products

    def reweighted(
        self,
        variables: Sequence[Variable],
        target: Floats,
        weights: Floats | None,
        weigh: Callable[[slice, Floats | None], tuple[Floats, Floats]],
    ) -> Floats:
        """Cross-products whose row weights and target depend on the columns times `weights`.

        `weigh` takes some rows and that product. It gives the roots of their weights, and their
        target times those.
        """
        products = np.zeros((self.size + 1, self.size + 1))
        for rows, dense, factors, slots in self._blocks(variables, len(target), target):
            fitted = None if weights is None else self._times(weights, dense[:-1], factors, slots)
            roots, dense[-1] = weigh(rows, fitted)
            dense[:-1] *= roots
            factors *= roots
            adding = _scattered if dense.size > _SCATTERED_CELLS else _counted
            self._add_products(products, dense, factors, slots, adding)
        return products

    def gradient(
        self,
        variables: Sequence[Variable],
        rows: int,
        weights: Floats,
        slope: Callable[[slice, Floats], Floats],
    ) -> Floats:
        """Each column's sum of products with what `slope` makes of the columns times `weights`."""
        sums = np.zeros(self.size)
        for stretch, dense, factors, slots in self._blocks(variables, rows):
            slopes = slope(stretch, self._times(weights, dense, factors, slots))
            sums[self.dense_columns] += np.dot(dense, slopes)
            for term, slot in zip(self.terms, slots, strict=True):
                width = len(term.columns) + 1
                sums[term.columns] += np.bincount(slot, slopes * factors[term.factor], width)[:-1]
        return sums

    def _add_products(
        self,
        products: Floats,
        dense: Floats,
        factors: Floats,
        slots: Sequence[Indices],
        sums_by_slot: Callable[[Floats, Floats, Indices, int], Floats],
    ) -> None:
        places = np.append(self.dense_columns, self.size)
        products[np.ix_(places, places)] += cross_products(dense)
        for number, (term, slot) in enumerate(zip(self.terms, slots, strict=True)):
            own, width = factors[term.factor], len(term.columns) + 1
            products[term.columns, term.columns] += np.bincount(slot, own * own, width)[:-1]
            partners: list[tuple[Indices, Floats]] = [
                (places, sums_by_slot(dense, own, slot, width))
            ]
            for other, other_slot in zip(self.terms[:number], slots, strict=False):
                cells = (len(other.columns) + 1) * width
                both = np.bincount(other_slot * width + slot, own * factors[other.factor], cells)
                partners.append(
                    (other.columns, np.asarray(both, np.float64).reshape(-1, width)[:-1])
                )
            for columns, sums in partners:
                products[np.ix_(columns, term.columns)] += sums[:, :-1]
                products[np.ix_(term.columns, columns)] += sums[:, :-1].T

    def condensed_blocks(
        self, variables: Sequence[Variable], target: Floats, row_weights: Floats | None
    ) -> Iterator[Floats]:
        """Blocks like `Basis.blocks`, with the same triangle and far fewer rows."""
        places, height = np.append(self.dense_columns, self.size), max(2_048, 2 * self.size)
        for _, dense, factors, slots in self._blocks(variables, len(target), target, row_weights):
            rows, levels = _condensed(np.vstack([dense, factors]).T, np.array(slots))
            for start in range(0, len(rows), height):
                part = rows[start : start + height].T
                # The spare last column takes the rows that a term has no column for.
                block = np.zeros((self.size + 2, part.shape[1]))
                block[places] = part[: len(places)]
                for term, slot in zip(self.terms, levels[:, start : start + height], strict=True):
                    columns = np.append(term.columns, -1)[slot]
                    block[columns, np.arange(len(slot))] = part[len(places) + term.factor]
                yield block[:-1]


def _counted(columns: Floats, factor: Floats, slot: Indices, width: int) -> Floats:
    """For each column, a row with the sum in each slot of its products with `factor`."""
    return np.array([np.bincount(slot, factor * column, width) for column in columns])


def _scattered(columns: Floats, factor: Floats, slot: Indices, width: int) -> Floats:
    """`_counted`, three times as quick on two threads. Only many passes repay the import."""
    from scipy.sparse import csc_array

    scatter = csc_array((factor, slot, np.arange(len(slot) + 1)), (width, len(slot)))
    return np.array([scatter @ column for column in columns])


def _condensed(rows: Floats, levels: Indices) -> tuple[Floats, Indices]:
    """Rows with the same levels fill the same few columns, so their triangle can stand in."""
    order = np.lexsort(levels)
    rows, levels, width = rows[order], levels[:, order], rows.shape[1]
    edges = np.flatnonzero(np.diff(levels, prepend=-1, append=-1).any(0))
    needed = np.ones(len(rows), np.bool_)
    for group in np.flatnonzero(np.diff(edges) > width):
        start, stop = edges[group : group + 2]
        rows[start : start + width] = triangle_of(rows[start:stop])
        needed[start + width : stop] = False
    return rows[needed], levels[:, needed]


def by_level(basis: Basis, variables: Sequence[Variable]) -> ByLevel | None:
    """The quicker form of a basis, if it has enough levels to gain by it."""
    levels = tuple((v, x.level) for v, x in enumerate(variables) if isinstance(x, Indicator))
    return _arranged(basis, levels) if len(levels) >= MANY_LEVELS else None


@lru_cache(maxsize=8)
def _arranged(basis: Basis, levels: tuple[tuple[int, int], ...]) -> ByLevel:
    level_of = dict(levels)
    widths = {variable - level: level + 1 for variable, level in levels}
    dense: dict[Monomial, int] = {}
    members: dict[tuple[tuple[int, ...], Monomial], dict[tuple[int, ...], int]] = defaultdict(dict)
    for column, monomial in enumerate(basis.monomials):
        marks = [v for v, _ in monomial if v in level_of]
        if marks:
            numeric = tuple(pair for pair in monomial if pair[0] not in level_of)
            firsts = tuple(v - level_of[v] for v in marks)
            members[firsts, numeric][tuple(level_of[v] for v in marks)] = column
        else:
            dense[monomial] = column
    factors = list(dict.fromkeys(numeric for _, numeric in members))
    centres = [basis.centres[column] for column in dense.values()] if basis.centres else []
    terms = []
    for (firsts, numeric), columns in members.items():
        slots = np.full([widths[first] for first in firsts], len(columns))
        slots[tuple(zip(*columns, strict=True))] = range(len(columns))
        terms.append(_Term(firsts, factors.index(numeric), np.array(list(columns.values())), slots))
    return ByLevel(
        basis.size,
        Basis(tuple(dense), basis.families, tuple(centres), basis.target_shift),
        np.array(list(dense.values()), np.intp),
        Basis(tuple(factors), basis.families),
        tuple(terms),
    )
