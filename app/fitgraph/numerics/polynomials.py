"""Well-conditioned stand-ins for the powers of one variable."""

import math
from decimal import Decimal

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import EPSILON, Floats

# Up to this degree, powers of the centred variable are usually well conditioned, and quickest.
PLAIN_DEGREE = 3
# A variable this near to 1 in size needs no scaling at such degrees.
_HARMLESS_EXPONENT = 20
_ROUNDING = 16 * EPSILON


class Recurrence(Struct, frozen=True):
    """The polynomials P0 = 1 and P(k+1) = Pk * (x - roots[k]) * scales[k].

    The last root and scale repeat, so one root gives plain powers. A product keeps its relative
    accuracy everywhere, which recurrences such as Chebyshev's do not at an outlier.
    """

    roots: tuple[float, ...] = (0.0,)
    scales: tuple[float, ...] = (1.0,)

    @classmethod
    def chosen(cls, sample: Floats, degree: int, at_zero: int, careful: bool) -> "Recurrence":
        """Choose roots from some values. The first `at_zero` of them must be 0.

        Each `careful` root is the value where the last polynomial is largest: a Leja sequence.
        That is Gaussian elimination with pivoting, so it suits any spread of values.
        """
        if not len(sample):
            return cls()
        root = 0.0 if at_zero else middle(sample)
        if at_zero >= degree or not (at_zero or (careful and degree > 1)):
            return cls((root,), (_scale_for(sample - root, degree),))
        roots, scales, latest = [], [], np.ones_like(sample)
        for k in range(degree):
            if k >= at_zero:
                root = float(sample[abs(latest).argmax()]) if k > at_zero else middle(sample)
            gaps = np.where(abs(sample - root) > _ROUNDING * abs(root), sample - root, 0.0)
            if k >= max(1, at_zero) and not (latest * gaps).any():
                # The distinct values have run out. A column of rounding would look independent.
                root -= abs(root) or 1.0
                gaps = sample - root
            roots.append(root)
            scales.append(_scale_for(latest * gaps, degree))
            latest *= gaps * scales[-1]
        return cls(tuple(roots), tuple(scales))

    def step(self, k: int) -> tuple[float, float]:
        """The root and scale that lead from Pk to the next."""
        place = min(k, len(self.roots) - 1)
        return self.roots[place], self.scales[place]

    def about_first_root(self) -> "Recurrence":
        """The same polynomials, as functions of x less the first root."""
        return Recurrence(tuple(root - self.roots[0] for root in self.roots), self.scales)

    def in_powers(self, degree: int) -> list[list[Decimal]]:
        """Row k holds the coefficients of Pk on 1, x, x^2, ..., to the context's precision."""
        rows, nil = [[Decimal(1)]], Decimal(0)
        for k in range(degree):
            root, scale = map(Decimal, self.step(k))
            pairs = zip([nil, *rows[k]], [*rows[k], nil], strict=True)
            rows.append([(lower - root * same) * scale for lower, same in pairs])
        return rows

    def of_powers(self, degree: int) -> list[list[Decimal]]:
        """Row k holds the coefficients of x^k on P0, P1, P2, ..., to the context's precision."""
        steps = [tuple(map(Decimal, self.step(k))) for k in range(degree)]
        rows = [[Decimal(1)]]
        for k in range(degree):
            row = [Decimal(0)] * (k + 2)
            for j, (share, (root, scale)) in enumerate(zip(rows[k], steps, strict=False)):
                row[j] += share * root
                row[j + 1] += share / scale
            rows.append(row)
        return rows


def middle(sample: Floats) -> float:
    """A median that is one of the values, so that a constant column becomes exactly zero."""
    return float(np.partition(sample, len(sample) // 2)[len(sample) // 2])


def _scale_for(values: Floats, degree: int) -> float:
    """A power of two, so that scaling is exact."""
    exponent = math.frexp(float(abs(values).max()))[1]
    harmless = degree <= PLAIN_DEGREE and abs(exponent) <= _HARMLESS_EXPONENT
    return 1.0 if harmless else math.ldexp(1.0, -max(exponent, -1000))
