"""A formula with parameters to be found."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fitgraph.expressions.derivatives import (
    WITH_CORNERS,
    Slopes,
    differentiate,
    is_linear_in,
    operation_of,
)
from fitgraph.expressions.syntax import Expression, children, free_names, walk
from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.runtime.copying import replace


@dataclass(frozen=True, eq=False)
class Curve:
    """A numeric formula whose names are either `parameters` or columns.

    Each parameter lies from `low` to `high`, and is held if the two are equal. An array of values
    has the parameters along its last axis: (parameters,) or (candidates, parameters).
    """

    formula: Expression
    parameters: tuple[str, ...]
    low: Floats
    high: Floats
    linear: Indices
    """As many free parameters as can be solved for directly, given the others."""

    @classmethod
    def of(
        cls,
        formula: Expression,
        parameters: Collection[str],
        bounds: Mapping[str, tuple[float, float]] | None = None,
    ) -> "Curve":
        ends = [(bounds or {}).get(name, (-np.inf, np.inf)) for name in parameters]
        low, high = np.array(ends, np.float64).reshape(-1, 2).T
        free = [name for name, moves in zip(parameters, low < high, strict=True) if moves]
        linear = np.flatnonzero(np.isin(list(parameters), _most_linear(formula, free)))
        return cls(formula, tuple(parameters), low, high, linear)

    @cached_property
    def free(self) -> Indices:
        return np.flatnonzero(self.low < self.high)

    @cached_property
    def nonlinear(self) -> Indices:
        """The free parameters that have to be searched for."""
        return np.array([place for place in self.free if place not in self.linear], np.intp)

    @cached_property
    def groups(self) -> list[list[int]]:
        """The nonlinear parameters of each term of a sum, such as one peak's centre and width."""
        searched = dict(zip(self.names(self.nonlinear), self.nonlinear.tolist(), strict=True))
        found = [
            tuple(searched[name] for name in free_names(term) if name in searched)
            for part in walk(self.formula)
            if operation_of(part) in ("+", "-")
            for term in children(part)
            if operation_of(term) not in ("+", "-")
        ]
        return [list(group) for group in dict.fromkeys(found) if 0 < len(group) < len(searched)]

    @cached_property
    def angles(self) -> list[Expression]:
        """The arguments of sines and cosines that depend on a free parameter."""
        free = set(self.names(self.free))
        return [
            children(part)[0]
            for part in walk(self.formula)
            if operation_of(part) in ("sin", "cos") and free.intersection(free_names(part))
        ]

    @cached_property
    def has_corners(self) -> bool:
        return any(operation_of(part) in WITH_CORNERS for part in walk(self.formula))

    def names(self, places: Collection[int] | Indices) -> list[str]:
        return [self.parameters[place] for place in places]

    def holding(self, place: int, value: float) -> "Curve":
        low, high = self.low.copy(), self.high.copy()
        low[place] = high[place] = value
        return replace(self, low=low, high=high, linear=self.linear[self.linear != place])

    def within_bounds(self, values: Floats) -> Floats:
        return np.minimum(np.maximum(values, self.low), self.high)

    def by_name(self, values: Floats) -> dict[str, Any]:
        """Shaped so that each candidate's parameters broadcast along a row of the result."""
        split = values if values.ndim == 1 else values.T[:, :, None]
        return dict(zip(self.parameters, split, strict=True))

    def evaluate(
        self, values: Floats, columns: Mapping[str, Floats], places: Collection[int] | Indices = ()
    ) -> tuple[Any, Slopes]:
        """The curve, and its derivatives by the parameters at `places`, not yet broadcast."""
        return differentiate(self.formula, {**columns, **self.by_name(values)}, self.names(places))

    @np.errstate(all="ignore")
    def linearise(
        self, values: Floats, columns: Mapping[str, Floats], rows: int, places: Indices
    ) -> Floats:
        """A line for each derivative and then one for the curve: (places + 1, ..., rows)."""
        fitted, slopes = self.evaluate(values, columns, places)
        lines = np.empty((len(places) + 1, *values.shape[:-1], rows))
        for line, name in zip(lines, self.names(places), strict=False):
            line[...] = slopes.get(name, 0.0)
        # Where a curve has reached its limit, as at a dose of 0, the chain rule meets 0 × infinity.
        np.copyto(lines[:-1], 0.0, where=~np.isfinite(lines[:-1]))
        lines[-1] = fitted
        return lines


def _most_linear(formula: Expression, free: list[str]) -> list[str]:
    """Greedy from each parameter in turn: in a*b + a*c, taking a first would shut out two."""
    alone = [name for name in free if is_linear_in(formula, {name})]
    best: list[str] = []
    for first in range(len(alone)):
        chosen: list[str] = []
        for name in alone[first:] + alone[:first]:
            if is_linear_in(formula, {*chosen, name}):
                chosen.append(name)
        best = max(best, chosen, key=len)
        if len(best) == len(alone):
            break
    return best
