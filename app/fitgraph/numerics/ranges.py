"""The studentized range: that of some normal values, over an independent estimate of their SD.

SciPy's takes a hundredth of a second for each chance, and half a second to import. Both integrals
here are of smooth functions that vanish at their ends, for which evenly spaced points are best.
"""

import math
from functools import cached_property

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.special import log_ndtr, ndtr

from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import checkpoint

# From this range on, the chance that some pair is so far apart is the sum of the pairs' chances.
_FAR = 16.0
_DEGREE = 250
# An SD whose density is e to this power times the commonest adds nothing to a chance of 1e-10.
_NEGLIGIBLE = -45.0


class StudentizedRange:
    """For `count` values, and an SD with `df` degrees of freedom, which may be infinite."""

    def __init__(self, count: int, df: float) -> None:
        self._count, self._df = count, df

    def beyond(self, ranges: Floats) -> Floats:
        """The chance of exceeding each. It has about ten digits, down to chances of 1e-10."""
        checkpoint()
        if len(ranges) > _DEGREE + 1:
            places = np.log1p(ranges)
            curve = Chebyshev.interpolate(self._log_beyond, _DEGREE, [0, places.max() or 1])
            return np.asarray(np.exp(curve(places)))
        scales, weights = self._scales
        widths = ranges[:, None] * scales
        logs = self._log_share(widths.clip(max=_FAR)) + self._log_pairs(widths)
        return np.asarray(np.exp(logs) @ weights)

    def quantile(self, level: float) -> float:
        low, high = -20.0, 40.0
        for _ in range(11):
            logs = np.linspace(low, high, 33)
            above = int((self.beyond(np.exp(logs)) > 1 - level).sum().clip(1, 32))
            low, high = logs[above - 1 : above + 1]
        return math.exp(high)

    def _log_beyond(self, places: Floats) -> Floats:
        return np.asarray(np.log(self.beyond(np.expm1(places))))

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """Values of the estimated SD over the true one, and their chances."""
        df = self._df
        if math.isinf(df):
            return np.ones(1), np.ones(1)
        spread = 1 / math.sqrt(2 * df)
        logs = np.arange(_NEGLIGIBLE / df - 10 * spread, 10 * spread, min(spread / 2, 0.04))
        density = df * (logs - np.expm1(2 * logs) / 2)
        felt = density > _NEGLIGIBLE
        weights = np.exp(density[felt])
        return np.exp(logs[felt]), weights / weights.sum()

    def _log_pairs(self, widths: Floats) -> Floats:
        """For a known SD: the sum of each pair's chance of being that far apart."""
        pairs = self._count * (self._count - 1)
        return np.asarray(math.log(pairs) + log_ndtr(-widths / math.sqrt(2)))

    @cached_property
    def _log_share(self) -> Chebyshev:
        """The chance that any pair is that far apart, as a share of that sum."""

        def exactly(widths: Floats) -> Floats:
            highest, others = np.arange(-9, _FAR + 2, step := 0.08), self._count - 1
            below = ndtr(highest)
            far_below = ndtr(highest - widths[:, None]) / below
            any_far = -np.expm1(others * np.log1p(-far_below))
            density = self._count * np.exp(-(highest**2) / 2) * below**others
            chance = any_far @ density * step / math.sqrt(2 * math.pi)
            return np.asarray(np.log(chance) - self._log_pairs(widths))

        with np.errstate(divide="ignore"):
            return Chebyshev.interpolate(exactly, _DEGREE, [0, _FAR])
