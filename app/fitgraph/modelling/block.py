"""Some rows as plain arrays: what a fit method learns from, and what its result predicts for."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from fitgraph.modelling.design import Design
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis, Variable
from fitgraph.runtime.copying import replace


class Block(Struct, frozen=True, eq=False, kw_only=True, dict=True):
    """`factors` has an array for each of the design's factors, and must not be changed.

    A date is in days, a category is the place of each row's level, and NaN is missing. `roles`
    holds any further columns that the method was given, such as an exposure.
    """

    design: Design
    n_rows: int
    factors: list[Floats]
    weights: Floats | None = None
    roles: Mapping[str, Floats]

    @cached_property
    def variables(self) -> list[Variable]:
        """The factors as a `Basis` takes them, with an indicator for each level."""
        return self.design.variables(self.factors)

    def columns(self) -> Floats:
        """The terms as typed: a row for each row, and a column for each of `design.names`."""
        matrix = np.empty((len(self.design.names), self.n_rows))
        for rows, values in self.stretches(self.design.plain_basis):
            matrix[:, rows] = values
        return matrix.T

    def stretches(self, basis: Basis) -> Iterator[tuple[slice, Floats]]:
        """A basis's columns, a few thousand rows at a time. See `Basis.blocks`."""
        return basis.blocks(self.variables, self.n_rows)

    def taken(self, rows: NDArray[Any]) -> Self:
        """The rows at those places."""
        return replace(self, **self._taken(rows))

    def _taken(self, rows: NDArray[Any]) -> dict[str, Any]:
        return {
            "n_rows": len(rows),
            "factors": [column.take(rows) for column in self.factors],
            "weights": None if self.weights is None else self.weights.take(rows),
            "roles": {name: column.take(rows) for name, column in self.roles.items()},
        }


class Cases(Block, frozen=True, eq=False, kw_only=True):
    """Complete training rows. `target` is on the scale that is fitted, such as log(price)."""

    target: Floats

    def _taken(self, rows: NDArray[Any]) -> dict[str, Any]:
        return {**super()._taken(rows), "target": self.target.take(rows)}
