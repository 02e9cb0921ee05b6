"""Natural cubic splines: smooth between their knots, and straight beyond them.

A curve is given by its heights at the knots, so the knots are all that a spline stores.
"""

from functools import cached_property

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats, Indices

KNOTS = 20

# Knots at quantiles starve the tails, and evenly spaced ones starve a skewed column's bulk.
_EVEN_SHARE = 0.3
# Knots much closer than their neighbours are one value, but for rounding.
_CLOSEST = 1e-3
_NARROWEST = 1e-12
_MOST_KNOTS = 200
_SAMPLE_VALUES = 4096
_BLOCK_ROWS = 2048


class Spline(Struct, frozen=True, dict=True):
    """The curves on two or more rising knots.

    `basis(x)` gives a line and `size - 1` bends. The roughness of a curve is the sum of the
    squares of its weights on the bends, so its penalty is a plain ridge.
    """

    knots: tuple[float, ...]

    @classmethod
    def learn(cls, sample: Floats, count: int = KNOTS) -> "Spline":
        """Put up to `count` knots on a sample's finite values. A constant gets a line."""
        values = np.unique(sample[np.isfinite(sample)])
        if len(values) < 2:
            only = float(values[0]) if len(values) else 0.0
            return cls(tuple(sorted((only, only / 2 if only else 1.0))))
        if len(values) > count:
            by_value = (values - values[0]) / (values[-1] - values[0])
            by_rank = np.linspace(0, 1, len(values))
            position = _EVEN_SHARE * by_value + (1 - _EVEN_SHARE) * by_rank
            places = np.interp(np.linspace(0, 1, count), position, np.arange(len(values)))
            values = values[np.unique(places.round().astype(np.intp))]
        return cls(tuple(_spread_out(values).tolist()))

    @property
    def size(self) -> int:
        """How many functions the basis has. The constant is not among them."""
        return len(self.knots) - 1

    @property
    def is_sound(self) -> bool:
        """Whether knots that were read from a file are such as `learn` gives."""
        return 1 < len(self.knots) <= _MOST_KNOTS and bool(
            (self._gaps > 0).all() and self.knots[0] < self.knots[1]
        )

    def basis(self, x: Floats) -> Floats:
        """An array row for each function: the line, then the bends from the widest."""
        return self.curves(self.basis_heights, x)

    def curves(self, heights: Floats, x: Floats) -> Floats:
        """The curve through each row of `heights`, at `x`. NaN gives NaN."""
        table = np.hstack([heights, heights @ self._curvatures.T])
        values = np.empty((len(heights), len(x)))
        for start in range(0, len(x), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            np.matmul(table, self._shares(x[rows]), out=values[:, rows])
        return values

    def polynomials(self, heights: Floats) -> Floats:
        """One curve as a row (origin, a, b, c, d) for each piece, the two straight ends included.

        The piece is a + b u + c u² + d u³, where u = (x - origin) / (last knot - first knot).
        """
        gaps, bent = self._gaps, self._curvatures @ heights
        slopes = np.diff(heights) / gaps - gaps * (2 * bent[:-1] + bent[1:]) / 6
        last_slope = slopes[-1] + gaps[-1] * bent[-2] / 2
        inner = [self._knots[:-1], heights[:-1], slopes, bent[:-1] / 2, np.diff(bent) / gaps / 6]
        before = np.array([self.knots[0], heights[0], slopes[0], 0, 0])
        after = np.array([self.knots[-1], heights[-1], last_slope, 0, 0])
        return np.vstack([before, np.column_stack(inner), after])

    @cached_property
    def basis_heights(self) -> Floats:
        """The heights of each function of the basis. Over the knots, they are orthogonal."""
        line: Floats = np.concatenate([[0], np.cumsum(self._gaps)])
        line = (line - line.mean()) / line.std()
        if self.size == 1:
            return np.vstack([line])
        # Roughness is the integral of the squared curvature, with each piece stretched to one
        # width. A skewed column may then bend quickly where its values are crowded.
        roughness = _overlaps(self._gaps**4)
        sizes = np.sqrt(np.diag(roughness))
        root = np.linalg.cholesky(roughness / sizes / sizes[:, None])
        curvatures = np.linalg.inv(root).T / sizes[:, None]
        turns = _overlaps(self._gaps) @ curvatures
        slopes = np.vstack([np.zeros(self.size - 1), np.cumsum(turns, axis=0)])
        # Starting level on the widest piece keeps steep, narrow pieces from swamping the sums.
        rises = (slopes - slopes[self._gaps.argmax()]) * self._gaps[:, None]
        bends = np.vstack([np.zeros(self.size - 1), np.cumsum(rises, axis=0)])
        bends -= bends.mean(axis=0) + np.outer(line, line @ bends) / len(line)
        shapes, spreads, _ = np.linalg.svd(bends, full_matrices=False)
        # The signs are fixed, so that stored weights mean the same on any machine.
        shapes *= np.where(np.exp(np.linspace(0, 7, len(line))) @ shapes < 0, -1, 1)
        return np.vstack([line, (shapes * spreads / spreads[0]).T * np.sqrt(len(line))])

    @cached_property
    def _knots(self) -> Floats:
        return np.array(self.knots)

    @cached_property
    def _gaps(self) -> Floats:
        """The widths of the pieces, as shares of the whole, so that units cannot overflow."""
        gaps: Floats = np.diff(self._knots) / (self.knots[-1] - self.knots[0])
        return gaps

    @cached_property
    def _curvatures(self) -> Floats:
        """The matrix that turns heights into second derivatives at the knots."""
        count = len(self.knots)
        slopes = np.diff(np.eye(count), axis=0) / self._gaps[:, None]
        curvatures = np.zeros((count, count))
        curvatures[1:-1] = np.linalg.solve(_overlaps(self._gaps), np.diff(slopes, axis=0))
        return curvatures

    def _pieces(self, x: Floats) -> Indices:
        # For so few knots, counting is several times quicker than a binary search.
        passed = x >= self._knots[1:-1, None]
        counts = passed.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(self.size))
        pieces: Indices = counts.astype(np.intp)
        return pieces

    def _shares(self, x: Floats) -> Floats:
        """What the height and the curvature at each knot add to a curve at each x."""
        count, rows = len(self.knots), len(x)
        piece = self._pieces(x)
        right = (x - self._knots.take(piece)) / np.diff(self._knots).take(piece)
        reach = (self._gaps**2 / 6).take(piece)
        shares = np.zeros(2 * count * rows)
        places = piece * rows + np.arange(rows)
        for knot, share in enumerate((1 - right, right)):
            # Beyond the ends, dropping the cube leaves the tangent.
            inside = share.clip(0, 1)
            shares[knot * rows :][places] = share
            shares[(count + knot) * rows :][places] = (inside * inside * inside - share) * reach
        return shares.reshape(2 * count, rows)


class SplineParts:
    """The functions of a spline's basis on some rows, as variables that are read by stretches."""

    def __init__(self, spline: Spline, x: Floats) -> None:
        self._spline, self._x = spline, x
        self._last: tuple[slice | None, Floats] = None, np.empty(0)

    def variables(self) -> list["_Part"]:
        return [_Part(self, place) for place in range(self._spline.size)]

    def on(self, rows: slice) -> Floats:
        """The functions are read one after another for the same rows, so these are kept."""
        last = self._last
        if last[0] != rows:
            self._last = last = rows, self._spline.basis(self._x[rows])
        return last[1]


class _Part(Struct, frozen=True, eq=False):
    parts: SplineParts
    place: int

    def __getitem__(self, rows: slice) -> Floats:
        values: Floats = self.parts.on(rows)[self.place]
        return values


def knot_sample(values: Floats) -> Floats:
    """A few thousand of the distinct finite values, with the least and the greatest.

    They are chosen by a hash, so the sample of several samples is the sample of the whole.
    """
    distinct = np.unique(values[np.isfinite(values)]) + 0.0
    if len(distinct) <= _SAMPLE_VALUES + 2:
        return distinct
    hashes = distinct.view(np.uint64)
    for _ in range(2):
        hashes = (hashes ^ (hashes >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    chosen = hashes <= np.partition(hashes, _SAMPLE_VALUES)[_SAMPLE_VALUES]
    chosen[[0, -1]] = True
    sample: Floats = distinct[chosen]
    return sample


def _overlaps(weights: Floats) -> Floats:
    """The integrals of products of the inner knots' hat functions, given each piece's weight."""
    beside = np.diag(weights[1:-1], 1)[: len(weights) - 1, : len(weights) - 1] / 6
    overlaps: Floats = np.diag(weights[:-1] + weights[1:]) / 3 + beside + beside.T
    return overlaps


def _spread_out(knots: Floats) -> Floats:
    """Drop inner knots that all but coincide with a neighbour."""
    while len(knots) > 2:
        gaps = np.diff(knots)
        beside = np.minimum(np.append(gaps[1:], np.inf), np.append(np.inf, gaps[:-1]))
        crowded = (gaps < _CLOSEST * beside) | (gaps < _NARROWEST * gaps.sum())
        if not crowded.any():
            break
        knots = np.delete(knots, min(int(crowded.argmax()) + 1, len(knots) - 2))
    return knots
