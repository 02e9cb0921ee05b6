"""Sums of errors: of predictions against actual values, and over folds."""

import math

import numpy as np
from msgspec import Struct

from fitgraph.numerics.moments import Moments
from fitgraph.runtime.errors import InputError
from fitgraph.tables.columns import to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.vector import Vector

_SMALLEST_SQUARE = 1e-305


class Errors(Struct, frozen=True, eq=False):
    """Sums over the rows that have both values. `unpredicted` rows have only the actual one."""

    absolute: float
    squared: float
    relative: float
    actual: Moments
    unpredicted: int

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(
            self.absolute + other.absolute,
            self.squared + other.squared,
            self.relative + other.relative,
            self.actual + other.actual,
            self.unpredicted + other.unpredicted,
        )

    @property
    def rows(self) -> int:
        return self.actual.count

    @property
    def r_squared(self) -> float:
        spread = float(self.actual.squares[0])
        varies = self.actual.high[0] > self.actual.low[0] and spread > 0
        return 1 - self.squared / spread if varies else math.nan

    @property
    def mean_square(self) -> float:
        if self.absolute and not _SMALLEST_SQUARE < self.squared < math.inf:
            raise InputError(
                "The errors are infinite, or too large or small to square. Check the values, "
                "or use other units."
            )
        return self.squared / self.rows

    @classmethod
    def of(cls, predicted: np.ndarray, actual: np.ndarray) -> "Errors":
        with np.errstate(all="ignore"):
            sizes, unpredicted = abs(predicted - actual), 0
            if np.isnan(sizes.sum()):
                both = ~np.isnan(sizes)
                unpredicted = int(np.count_nonzero(~both & ~np.isnan(actual)))
                sizes, actual = sizes[both], actual[both]
            sums = map(float, (sizes.sum(), sizes @ sizes, (sizes / abs(actual)).sum()))
            absolute, squared, relative = sums
            return cls(absolute, squared, relative, Moments.of(actual[None]), unpredicted)


def total_errors(predicted: Vector, actual: Vector) -> Errors:
    pair = predicted.numbers_as("predicted").beside(
        actual.numbers_as("actual"), "The predicted and actual values"
    )
    first, *rest = pair.map(_errors)
    return sum(rest, first)


def _errors(partition: Partition) -> Errors:
    return Errors.of(*map(to_floats, partition.read().columns))
