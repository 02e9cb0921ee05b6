"""Means, spreads and ranges of columns, which merge across blocks without losing digits."""

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats


class Moments(Struct, frozen=True, eq=False):
    count: int
    mean: Floats
    squares: Floats
    """The sum of squared distances from the mean."""
    low: Floats
    high: Floats

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, block: Floats) -> "Moments":
        """For a block with a column to each array row. A data row with a NaN is left out."""
        totals = block.sum(1)
        if np.isnan(totals).any():
            block = block[:, ~np.isnan(block).any(0)]
            totals = block.sum(1)
        mean = totals / max(1, block.shape[1])
        away = block - mean[:, None]
        low, high = block.min(1, initial=np.inf), block.max(1, initial=-np.inf)
        return cls(block.shape[1], mean, np.einsum("ij,ij->i", away, away), low, high)

    @np.errstate(over="ignore", invalid="ignore")
    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        gap, share = other.mean - self.mean, other.count / max(1, count)
        return Moments(
            count,
            self.mean + gap * share,
            self.squares + other.squares + gap * (gap * (self.count * share)),
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )

    @property
    def sample_sd(self) -> Floats:
        return np.sqrt(self.squares / max(1, self.count - 1))
