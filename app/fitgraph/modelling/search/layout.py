"""A model's columns for any number of rows, a cacheful at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from fitgraph.modelling.search.axes import Axis, Column, Levels
from fitgraph.modelling.search.response import Response
from fitgraph.modelling.search.terms import Functions, Term, spans
from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.runtime.copying import replace

_STRETCH_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Rows:
    """An array for each column, with NaN for a missing cell. Every weight is above 0."""

    values: Sequence[Floats]
    target: Floats
    weights: Floats

    def taken(self, places: Indices) -> "Rows":
        values = [column[places] for column in self.values]
        return Rows(values, self.target[places], self.weights[places])


@dataclass(frozen=True, eq=False)
class Stretch:
    """A category of many levels is held as each row's level, and the other columns in full."""

    rows: slice
    dense: Floats
    """An array row for each of those columns, and a spare one."""
    places: Indices
    """Where they stand among all the columns."""
    ones: list[Indices]
    """For each such category, the column in which each row has its 1, or -1 for none."""

    def times(self, weights: Floats) -> Floats:
        """The rows times a vector, or a matrix, that has an entry for each column."""
        product: Floats = self.dense[:-1].T @ (weights[self.places] if self.ones else weights)
        for columns in self.ones:
            rows = np.flatnonzero(columns >= 0)
            product[rows] += weights[columns[rows]]
        return product


class Layout(msgspec.Struct, frozen=True, dict=True):
    """The intercept, and then the columns of each term."""

    axes: tuple[Axis, ...]
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, axes: Sequence[Axis], terms: Sequence[Term]) -> "Layout":
        """It keeps only the axes that the terms use."""
        used = sorted({axis for term in terms for axis in term.axes})
        places = {axis: place for place, axis in enumerate(used)}
        moved = (replace(term, axes=tuple(places[axis] for axis in term.axes)) for term in terms)
        return cls(tuple(axes[axis] for axis in used), tuple(moved))

    @property
    def width(self) -> int:
        return 1 + sum(term.width for term in self.terms)

    def is_sound(self, columns: Sequence[Column]) -> bool:
        """Whether every axis has its column, and every function that a term picks exists."""
        return all(
            axis.column in range(len(columns)) and axis.is_sound(columns[axis.column])
            for axis in self.axes
        ) and all(
            len(term.axes) in (1, 2)
            and min(term.axes) >= 0
            and len(picks) == term.width
            and {*picks} <= {*range(len(self.axes[place].spreads))}
            for term in self.terms
            for place, picks in zip(term.axes, term.picks, strict=True)
        )

    def stretches(self, values: Sequence[Floats], rows: int) -> Iterator[Stretch]:
        narrow, places, wide = self._by_width
        for start in range(0, rows, _STRETCH_ROWS):
            part = slice(start, min(start + _STRETCH_ROWS, rows))
            cells = [column[part] for column in values]
            dense = Functions(self.axes, cells, part.stop - start).columns(narrow, 1, 1)
            codes = [(axis.codes(cells[axis.column]), first) for axis, first in wide]
            ones = [np.where(code < 0, -1, first + code) for code, first in codes]
            yield Stretch(part, dense, places, ones)

    def products(self, response: Response, coefficients: Floats, rows: Rows) -> Floats:
        """The cross-products, target last, of the fit that improves on these coefficients."""
        places = np.append(self._by_width[1], self.width)
        products = np.zeros((self.width + 1, self.width + 1))
        dense_products = np.zeros((len(places), len(places)))
        for stretch in self.stretches(rows.values, len(rows.target)):
            target, dense = rows.target[stretch.rows], stretch.dense
            fitted = stretch.times(coefficients) if response.yes_no else np.zeros(len(target))
            dense[-1], weights = response.working(target, rows.weights[stretch.rows], fitted)
            if not (weights == 1).all():
                dense *= np.sqrt(weights)
            dense_products += dense @ dense.T
            if stretch.ones:
                _add_levels(products, places, stretch, np.sqrt(weights))
        products[np.ix_(places, places)] = dense_products
        return products

    @cached_property
    def _by_width(self) -> tuple[list[Term], Indices, list[tuple[Levels, int]]]:
        narrow, places, wide = [], [0], []
        for term, span in zip(self.terms, spans(self.terms), strict=True):
            axis = self.axes[term.axes[0]]
            if len(term.axes) == 1 and isinstance(axis, Levels) and axis.is_wide:
                wide.append((axis, span.start))
            else:
                narrow.append(term)
                places += range(span.start, span.stop)
        return narrow, np.array(places), wide


def _add_levels(products: Floats, places: Indices, stretch: Stretch, roots: Floats) -> None:
    from scipy.sparse import csr_array

    which, rows = np.nonzero(np.array(stretch.ones) >= 0)
    columns = np.array(stretch.ones)[which, rows]
    indicators = csr_array((roots[rows], (columns, rows)), (len(products), len(roots)))
    with_dense = indicators @ stretch.dense.T
    products[:, places] += with_dense
    products[places] += with_dense.T
    together = (indicators @ indicators.T).tocoo()
    products[together.coords] += together.data
