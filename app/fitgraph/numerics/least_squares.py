"""Least squares from a summary: find dependent columns, solve, and refine."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import (
    EPSILON,
    Floats,
    Indices,
    invert_triangle,
    largest_singular_value,
    largest_singular_values,
    nonzero,
    norms,
    triangle_of,
)
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.double_double import DoubleDouble
from fitgraph.numerics.summary import Summary
from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.copying import replace

# Up to this many rows × terms, the most accurate route costs only milliseconds.
SMALL_CELLS = 100_000
# Cross-products lose the square of the condition number: 5 digits here, and 8 at the limit.
_UNREFINED_CONDITION = 300.0
_CROSS_PRODUCT_CONDITION = 1e4
_EXACT_CONDITION = 1e6
# Below this share of the target's size, a residual found by subtraction has few digits left.
_CLOSE_FIT = 1e-6
# A triangle this well conditioned, of rows this noisy, has no digit left for refinement to find.
_EASY, _NOISY_FIT, _MANY_ROWS = 10.0, 1e-3, 300
_FACTORING_NOISE = 1e-14
_NOISE_MARGIN = 8.0
_MOST_REFINEMENTS = 5
_SETTLED = 1e-22


class Solution(Struct, frozen=True, eq=False):
    """Weights are zero for the columns not `kept`. `inverse` is R⁻¹ of the kept ones."""

    weights: DoubleDouble
    kept: Indices
    inverse: Floats
    residual_squares: float
    condition: float


class ResidualSums(Struct, frozen=True, eq=False):
    """F'r and r'r for the residuals r of some rows."""

    gradient: DoubleDouble
    squares: float

    @classmethod
    def of(cls, block: Any, weights: DoubleDouble, row_weights: Floats | None) -> "ResidualSums":
        scale = 1.0 if row_weights is None else row_weights
        if isinstance(block, DoubleDouble):
            residuals = block[-1] - (block[:-1] * weights[:, None]).sum()
            gradient = (block[:-1] * (residuals * scale)).transposed().sum()
            return cls(gradient, float(residuals.high * scale @ residuals.high))
        plain = block[-1] - weights.high @ block[:-1]
        return cls(DoubleDouble.of(block[:-1] @ (plain * scale)), float(plain * scale @ plain))

    def __add__(self, other: "ResidualSums") -> "ResidualSums":
        return ResidualSums(self.gradient + other.gradient, self.squares + other.squares)


def column_noise(basis: Basis, low: Floats, high: Floats) -> Floats:
    """The share of each column that may be rounding, given each variable's range.

    283.25 is known to 16 digits, so its distance from 285 is known to only 14. A stack of ranges
    gives a row for each.
    """
    size, spread = np.maximum(abs(low), abs(high)), high / 2 - low / 2
    moved = np.array(
        [bool(basis.centres) or any(family.roots) for family in basis.families], np.bool_
    )
    loss = np.where(moved & (spread > 0), size / nonzero(spread), 1.0)
    columns, variables, powers = basis.factor_table
    shares = np.zeros((*loss.shape[:-1], basis.size))
    np.add.at(shares.T, columns, (loss[..., variables] * powers).T)
    return _FACTORING_NOISE + EPSILON * shares


def solve(summary: Summary, basis: Basis, noise: Floats) -> Solution | None:
    """The fit, or None if cross-products are not accurate enough and a stable summary is needed."""
    if summary.stable:
        return _solve_triangle(summary.matrix, basis, noise)
    if not np.isfinite(products := summary.matrix).all():
        return None
    kept = np.flatnonzero(np.diag(products)[:-1])
    sizes = np.sqrt(np.diag(products)[kept])
    normal = products[:-1, :-1] if len(kept) == basis.size else products[np.ix_(kept, kept)]
    try:
        upper = np.asarray(np.linalg.cholesky(normal / sizes / sizes[:, None]).T, np.float64)
    except np.linalg.LinAlgError:
        return None
    inverse = invert_triangle(upper)
    condition = largest_singular_value(upper) * largest_singular_value(inverse)
    if not condition < _CROSS_PRODUCT_CONDITION or _doubtful(inverse, noise[kept]):
        return None
    projected = (products[kept, -1] / sizes) @ inverse
    squares = max(0.0, float(products[-1, -1] - projected @ projected))
    inverse /= sizes[:, None]
    weights = _in_place(inverse @ projected, kept, basis)
    return Solution(weights, kept, inverse, squares, condition)


@np.errstate(over="ignore", invalid="ignore")
def solve_triangles(triangles: Floats, noise: Floats) -> list[Solution | None]:
    """The fit for each of a stack of stable summaries, or None where a column may be dependent."""
    count, height, size = len(triangles), triangles.shape[1], triangles.shape[2] - 1
    if height < size:
        return [None] * count
    sizes = nonzero(norms(triangles[:, :, :-1], 1))
    upper = triangles[:, :size, :-1] / sizes[:, None]
    sound = (abs(upper.diagonal(0, 1, 2)) > noise).all(1)
    # One singular matrix would stop LAPACK for the whole stack.
    upper[~sound] = np.eye(size)
    inverse = invert_triangle(upper)
    sound &= ~_doubtful(inverse, noise)
    inverse[~sound] = 0
    conditions = largest_singular_values(upper) * largest_singular_values(inverse)
    inverse /= sizes[:, :, None]
    weights = (inverse @ triangles[:, :size, -1:])[:, :, 0]
    squares = (triangles[:, size:, -1] ** 2).sum(1)
    kept, exactly = np.arange(size), np.zeros(size)
    found = zip(sound, weights, inverse, squares.tolist(), conditions.tolist(), strict=True)
    return [
        Solution(DoubleDouble(own, exactly), kept, root, residual, condition) if solved else None
        for solved, own, root, residual, condition in found
    ]


def _solve_triangle(triangle: Floats, basis: Basis, noise: Floats) -> Solution:
    (solution,) = solve_triangles(triangle[None], noise)
    if solution is not None:
        return solution
    # Of two dependent columns, the simpler one stays, and then the earlier one.
    order = np.argsort([sum(p for _, p in m) for m in basis.monomials], kind="stable")
    columns = triangle[:, :-1]
    kept = _independent(columns / nonzero(norms(columns, 0)), noise, order.tolist())
    (solution,) = solve_triangles(triangle_of(triangle[:, [*kept, -1]])[None], np.zeros(len(kept)))
    assert solution is not None
    return replace(solution, weights=_in_place(solution.weights.high, kept, basis), kept=kept)


def _in_place(weights: Floats, kept: Indices, basis: Basis) -> DoubleDouble:
    whole = np.zeros(basis.size)
    whole[kept] = weights
    return DoubleDouble.of(whole)


def _doubtful(inverse: Floats, noise: Floats) -> Any:
    """Whether what any column adds to the earlier ones could be their rounding."""
    return ~(_NOISE_MARGIN * (noise[..., None, :] @ abs(inverse)) < 1).all((-2, -1))


def _independent(columns: Floats, noise: Floats, order: Sequence[int]) -> Indices:
    """Gram-Schmidt, passing over each column that adds no more than rounding could."""
    directions = np.zeros((min(columns.shape), len(columns)))
    inverse = np.zeros((len(directions), len(directions)))
    kept: list[int] = []
    for column in order:
        checkpoint()
        count = len(kept)
        if count == len(directions):
            break
        rest, shares = columns[:, column], np.zeros(count)
        for _ in range(2):
            along = directions[:count] @ rest
            rest, shares = rest - along @ directions[:count], shares + along
        multiples = inverse[:count, :count] @ shares
        length = float(np.linalg.norm(rest))
        if length > _NOISE_MARGIN * (noise[column] + noise[kept] @ abs(multiples)):
            directions[count] = rest / length
            inverse[: count + 1, count] = np.append(-multiples, 1.0) / length
            kept.append(column)
    return np.sort(np.array(kept, np.intp))


def refine(
    solution: Solution, summary: Summary, misfit: Callable[[DoubleDouble, bool], ResidualSums]
) -> Solution:
    """Correct the weights from the rows' residuals, where that is cheap or needed.

    `misfit(weights, exact)` makes a pass over the rows, in double-double if `exact`.
    """
    columns = summary.matrix.shape[1] - 1
    small = summary.rows * columns <= SMALL_CELLS
    exact = small or solution.condition > _EXACT_CONDITION
    target_squares = float(summary.squared_errors(np.zeros((columns, 1)))[0])
    close = solution.residual_squares < _CLOSE_FIT * target_squares
    unexplained = solution.residual_squares > _NOISY_FIT * target_squares
    if summary.stable and unexplained and summary.rows >= _MANY_ROWS and solution.condition < _EASY:
        return solution
    if not exact and (summary.stable or not (close or solution.condition > _UNREFINED_CONDITION)):
        return solution
    best, last_size = solution, np.inf
    for _ in range(_MOST_REFINEMENTS):
        found = misfit(solution.weights, exact)
        projected = found.gradient.high[solution.kept] @ solution.inverse
        size = float(projected @ projected)
        if not size < last_size:
            return best
        correction = np.zeros(columns)
        correction[solution.kept] = solution.inverse @ projected
        best, last_size = replace(solution, residual_squares=found.squares), size
        squares = max(0.0, found.squares - size)
        solution = replace(
            solution, weights=solution.weights + correction, residual_squares=squares
        )
        shrinkage = _FACTORING_NOISE * solution.condition ** (1 if summary.stable else 2)
        if size * shrinkage**2 <= (_SETTLED**2 if small else _SETTLED) * target_squares:
            break
    return solution
