"""Arrays of about 32 digits, each number the unevaluated sum of two float64.

`longdouble` would be shorter, but it is plain float64 on Windows and Apple silicon.
"""

from typing import Any

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats

_SPLITTER = 2.0**27 + 1


class DoubleDouble(Struct, frozen=True, eq=False):
    """Takes part in `np.add`, `np.subtract` and `np.multiply`, so one routine serves both kinds."""

    high: Floats
    low: Floats

    @classmethod
    def of(cls, values: Any) -> "DoubleDouble":
        if isinstance(values, DoubleDouble):
            return values
        high = np.asarray(values, np.float64)
        return cls(high, np.zeros_like(high))

    def __getitem__(self, key: Any) -> "DoubleDouble":
        return DoubleDouble(self.high[key], self.low[key])

    def __setitem__(self, key: Any, values: Any) -> None:
        given = DoubleDouble.of(values)
        self.high[key], self.low[key] = given.high, given.low

    def __add__(self, other: Any) -> "DoubleDouble":
        other = DoubleDouble.of(other)
        total, error = _two_sum(self.high, other.high)
        return DoubleDouble(*_two_sum(total, error + (self.low + other.low)))

    def __sub__(self, other: Any) -> "DoubleDouble":
        other = DoubleDouble.of(other)
        return self + DoubleDouble(-other.high, -other.low)

    def __mul__(self, other: Any) -> "DoubleDouble":
        other = DoubleDouble.of(other)
        product = self.high * other.high
        (a, a_rest), (b, b_rest) = _halves(self.high), _halves(other.high)
        error = ((a * b - product) + a * b_rest + a_rest * b) + a_rest * b_rest
        error += self.high * other.low + self.low * other.high
        high = product + error
        return DoubleDouble(high, error - (high - product))

    def __array_ufunc__(
        self, ufunc: np.ufunc, _method: str, left: Any, right: Any, out: Any = None
    ) -> "DoubleDouble":
        operation = {"add": "__add__", "subtract": "__sub__", "multiply": "__mul__"}[ufunc.__name__]
        result: DoubleDouble = getattr(DoubleDouble.of(left), operation)(right)
        if out is not None:
            out[0][...] = result
        return result

    def transposed(self) -> "DoubleDouble":
        return DoubleDouble(self.high.T, self.low.T)

    def sum(self) -> "DoubleDouble":
        """Add along the first axis, in pairs."""
        rest = self
        while (count := len(rest.high)) > 1:
            paired = rest[: count // 2] + rest[count // 2 : count // 2 * 2]
            if count % 2:
                paired[0] = paired[0] + rest[-1]
            rest = paired
        return rest[0]


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _halves(a: Floats) -> tuple[Floats, Floats]:
    lifted = _SPLITTER * a
    upper = lifted - (lifted - a)
    return upper, a - upper
