"""The reweighting loop: Newton's method, with halved steps and a watch for separation."""

from dataclasses import dataclass, field

import numpy as np

from fitgraph.modelling.generalized.passes import Rows, Sums, Sweep
from fitgraph.modelling.generalized.separation import FAR, Moves, Separation, find_separation
from fitgraph.numerics.arrays import (
    Floats,
    Indices,
    invert_triangle,
    largest_singular_value,
    nonzero,
)
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.families import Family
from fitgraph.runtime.errors import InputError

_MOST_STEPS = 200
_MOST_HALVINGS = 60
_MOST_TURNS = 3
# Cross-products lose the square of the condition number.
_WORST_CONDITION = 1e5
_RESCUE_RIDGE = 1e-13
# Rises in the deviance below this share of it are rounding.
_ROUNDING = 1e-11
# A step that would gain less than this, in average rows, yet moves some row far, is suspect.
_SUSPECT_GAIN = 1e-2
# Below this, a gain that has stopped shrinking is rounding.
_STALLED_GAIN = 1e-6
# Enough, where something else is about to change the best weights.
_ROUGH_GAIN = 1e-3
# So many steps along a separating direction leave its rows certain to the last digit.
_LEAP = 40.0


@dataclass(frozen=True, eq=False)
class Step:
    """Newton's step from some weights."""

    change: Floats
    gain: float
    """The fall in deviance that it promises, which is its squared length in standard errors."""
    root: Floats
    """S, where SS' is the inverse of the curvature in the moving columns."""


@dataclass(eq=False, kw_only=True)
class Newton:
    """`converge` moves `weights` to the best fit. Call it again after changing the family."""

    rows: Rows
    family: Family
    basis: Basis
    moving: Indices
    """The columns whose weights are fitted."""
    noise: Floats
    """The share of each column that may be rounding."""
    unit: float
    """The weight of an average row. Gains are judged in this unit."""
    sizes: Floats
    """The largest size of each column."""
    settled: float
    """The `move` of a step that is the last."""
    enough: float = 0.0
    """A gain at which to stop, although the weights have not settled."""
    weights: Floats | None = None
    penalty: Floats | None = None
    """A matrix S, for which w'Sw is added to the deviance."""
    separations: list[Separation] = field(default_factory=list)
    _turn: Floats | None = None

    def converge(self, *, roughly: bool = False) -> tuple[Sums, Step]:
        """The last sums, and the small step that was then taken."""
        if self.weights is None:
            self.weights = self._measured(None, expected=True)[1].change
        enough = max(self.enough, _ROUGH_GAIN) if roughly else self.enough
        sums, step = self._first(self.weights)
        last_gain = np.inf
        for _ in range(_MOST_STEPS):
            gain = step.gain / self.unit
            # With separation, each step gains 1 / e of what the last one did.
            suspect = gain < _SUSPECT_GAIN or last_gain / 3 < gain < last_gain / 2.5
            if suspect and (moves := self._long_moves(sums, step)):
                if found := self._separation(moves, step.change):
                    self.weights = self.weights + _LEAP * found.direction
                    self.moving, self._turn = found.still_moving, None
                    self.separations.append(found)
                    (sums, step), last_gain = self._first(self.weights), np.inf
                    continue
            elif (
                gain < enough
                or self.move(step.change) < self.settled
                or last_gain / 2 < gain < _STALLED_GAIN
            ):
                self.weights = self.weights + step.change
                return sums, step
            self.weights, sums, step = self._descended(self.weights, sums, step.change)
            last_gain = gain
        raise InputError(
            f"The fit did not settle in {_MOST_STEPS} steps. Look for wild values, or use fewer "
            "terms."
        )

    def move(self, change: Floats) -> float:
        """The most that a change in one weight moves any row's predictor."""
        return float((abs(change) * self.sizes).max())

    def at_rest(self) -> tuple[Sums, Step]:
        """The sums at the present weights, with the curvature that standard errors need."""
        return self._measured(self.weights, expected=True)

    def _first(self, weights: Floats) -> tuple[Sums, Step]:
        """A start that overflows is drawn towards zero, in place."""
        for _ in range(_MOST_HALVINGS):
            if _is_finite(sums := self._sweep(weights)):
                return self._measured(weights, sums=sums)
            weights /= 2
        raise _overflow()

    def _descended(self, weights: Floats, sums: Sums, change: Floats) -> tuple[Floats, Sums, Step]:
        highest = self._loss(weights, sums)
        highest += _ROUNDING * (abs(highest) + float(sums.products.diagonal()[:-1].max(initial=0)))
        for _ in range(_MOST_HALVINGS):
            trial = self._sweep(weights + change)
            if _is_finite(trial) and self._loss(weights + change, trial) <= highest:
                return weights + change, *self._measured(weights + change, sums=trial)
            change = change / 2
        raise _overflow()

    def _loss(self, weights: Floats, sums: Sums) -> float:
        cost = 0.0 if self.penalty is None else float(weights @ self.penalty @ weights)
        return sums.deviance + cost

    def _long_moves(self, sums: Sums, step: Step) -> Moves | None:
        # A row of curvature c that moves by d accounts for c × d² of the gain.
        if step.gain < sums.least_curvature * FAR**2:
            return None
        moves = Moves.of(self.rows, self.family, self.basis, step.change)
        return moves if any(moves) else None

    def _separation(self, moves: Moves, change: Floats) -> Separation | None:
        if moves.straying:
            return None
        return find_separation(
            self.rows,
            self.family,
            self.basis,
            change,
            moving=self.moving,
            noise=self.noise,
            penalty=self.penalty,
        )

    def _sweep(self, weights: Floats | None, expected: bool = False) -> Sums:
        return self.rows.reduce(
            Sweep(
                family=self.family,
                basis=self.basis,
                weights=weights,
                expected=expected,
                turn=self._turn,
            )
        )

    def _measured(
        self, weights: Floats | None, *, expected: bool = False, sums: Sums | None = None
    ) -> tuple[Sums, Step]:
        """Columns that are too alike are turned apart by the rough answer, and summed again."""
        for turns_left in reversed(range(_MOST_TURNS)):
            sums = sums or self._sweep(weights, expected)
            if not _is_finite(sums):
                raise _overflow()
            step, condition = self._step(weights, sums)
            if condition < _WORST_CONDITION or not turns_left:
                break
            self._turn, sums = np.zeros((self.basis.size, len(self.moving))), None
            self._turn[self.moving] = step.root
        assert sums is not None
        return sums, step

    def _step(self, weights: Floats | None, sums: Sums) -> tuple[Step, float]:
        curvature, gradient = sums.products[:-1, :-1], sums.products[:-1, -1]
        turn = None if self._turn is None else self._turn[self.moving]
        if turn is None and len(self.moving) < self.basis.size:
            curvature, gradient = curvature[np.ix_(self.moving, self.moving)], gradient[self.moving]
        if self.penalty is not None:
            stiffness = self.penalty[np.ix_(self.moving, self.moving)]
            curvature = curvature + (stiffness if turn is None else turn.T @ stiffness @ turn)
            if weights is not None:
                pull = self.penalty[self.moving] @ weights
                gradient = gradient - (pull if turn is None else pull @ turn)
        root, condition = _inverse_root(curvature)
        whitened = gradient @ root
        root = root if turn is None else turn @ root
        change = np.zeros(self.basis.size)
        change[self.moving] = root @ whitened
        return Step(change, float(whitened @ whitened), root), condition


def _inverse_root(curvature: Floats) -> tuple[Floats, float]:
    """An upper triangle S where SS' is the inverse, and at least the condition number."""
    sizes = nonzero(np.sqrt(curvature.diagonal()))
    scaled = curvature / sizes / sizes[:, None]
    try:
        lower = np.linalg.cholesky(scaled)
    except np.linalg.LinAlgError:
        lower = np.linalg.cholesky(scaled + _RESCUE_RIDGE * len(sizes) * np.eye(len(sizes)))
    upper = np.asarray(lower.T, np.float64)
    inverse = invert_triangle(upper)
    # A bound is far quicker, and usually shows that all is well.
    condition = float(np.sqrt(len(upper) * np.vdot(inverse, inverse)))
    if not condition < _WORST_CONDITION:
        condition = largest_singular_value(upper) * largest_singular_value(inverse)
    return inverse / sizes[:, None], condition


def _is_finite(sums: Sums) -> bool:
    return bool(np.isfinite(sums.deviance + sums.squares) and np.isfinite(sums.products[:-1]).all())


def _overflow() -> InputError:
    return InputError("The numbers overflow in the fit. Look for wild values, or use larger units.")
