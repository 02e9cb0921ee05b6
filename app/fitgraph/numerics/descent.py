"""Gradient descent on J = the sum of squared errors / 2m.

`design` and `target` are the rows themselves, or the square root of their summary. Both give
the same steps, and the second costs nothing per row.
"""

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats, largest_singular_value
from fitgraph.runtime.context import progress

_REPORT_CELLS = 2_000_000
_ROUNDING = 1e-12
_SETTLED = 3e-14


class Descent(Struct, frozen=True, eq=False):
    """Where a descent ended, and the cost after each step."""

    weights: Floats
    costs: Floats
    diverged: bool = False


def largest_stable_rate(design: Floats, rows: int) -> float:
    return 2 * rows / largest_singular_value(design, steps=60) ** 2


def batch_descent(
    design: Floats,
    target: Floats,
    rows: int,
    start: Floats,
    rate: float,
    iterations: int,
    tolerance: float | None,
) -> Descent:
    """The textbook update. It stops early only if J rises, or falls by less than `tolerance`."""
    weights, costs = start.copy(), np.empty(iterations)
    errors = design @ weights - target
    cost = float(errors @ errors) / (2 * rows)
    allowance = _ROUNDING * max(cost, float(target @ target) / (2 * rows))
    report_every = max(1, min(1000, _REPORT_CELLS // design.size))
    with np.errstate(over="ignore", invalid="ignore"):
        for step in range(iterations):
            if not step % report_every:
                progress(step / iterations)
            weights -= (rate / rows) * (errors @ design)
            errors = design @ weights - target
            costs[step] = latest = float(errors @ errors) / (2 * rows)
            # On a quadratic, J can rise only if the rate is past the stable limit.
            diverged = not latest <= cost + allowance
            if diverged or (tolerance is not None and cost - latest < tolerance):
                return Descent(weights, costs[: step + 1], diverged)
            cost = latest
    return Descent(weights, costs)


def conjugate_descent(
    design: Floats, target: Floats, rows: int, start: Floats, iterations: int
) -> Descent:
    """Descent that takes the best step along each direction, and keeps directions conjugate."""
    weights = start.copy()
    errors = design @ weights - target
    direction = np.zeros_like(weights)
    floor = _SETTLED**2 * float(target @ target)
    costs: list[float] = []
    last_size, last_gradient = np.inf, direction
    for step in range(iterations):
        progress(step / iterations)
        gradient = errors @ design
        size = float(gradient @ gradient)
        if size <= floor:
            break
        carried = max(0.0, size - float(gradient @ last_gradient)) / last_size
        direction = direction * carried - gradient
        change = design @ direction
        length = -float(gradient @ direction) / float(change @ change)
        weights += length * direction
        errors = design @ weights - target
        costs.append(float(errors @ errors) / (2 * rows))
        last_size, last_gradient = size, gradient
    return Descent(weights, np.array(costs or [float(errors @ errors) / (2 * rows)]))
