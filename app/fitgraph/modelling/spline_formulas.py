"""A spline written in the formula language, for export."""

import math

import numpy as np

from fitgraph.expressions.syntax import Binary, Call, Expression, Number
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.splines import Spline

# Within this factor of 1, the cube of a curve's width is safe to fold into its coefficients.
_PLAIN_WIDTH = 1e30


def curve_formula(
    spline: Spline, heights: Floats, x: Expression, *, drifts: bool = False
) -> Expression:
    """The curve through those heights. If it `drifts`, its ends have its average slope."""
    width = spline.knots[-1] - spline.knots[0]
    closest = float(np.diff(spline.knots).min())
    pieces = spline.polynomials(heights)
    if drifts:
        pieces[[0, -1], 2] = heights[-1] - heights[0]

    def among(first: int, last: int) -> Expression:
        if first == last:
            return _polynomial(pieces[first], width, x, closest)
        # Halving the pieces keeps the nesting shallow.
        middle = (first + last) // 2
        below = Binary("<", x, Number(spline.knots[middle]))
        return Call("if", (below, among(first, middle), among(middle + 1, last)))

    return among(0, len(pieces) - 1)


def line_formula(spline: Spline, heights: Floats, x: Expression) -> Expression:
    """The same, for heights that lie on a line."""
    piece = np.array([spline.knots[0], heights[0], heights[-1] - heights[0]])
    width = spline.knots[-1] - spline.knots[0]
    return _polynomial(piece, width, x, width)


def _polynomial(piece: Floats, width: float, x: Expression, reach: float) -> Expression:
    """Taken about a short number within a hundredth of `reach` from the piece's own origin.

    That number is written three times in each piece, and a spreadsheet's formula has a limit.
    """
    origin, *weights = piece.tolist()
    while len(weights) > 1 and not weights[-1]:
        weights.pop()
    short = round(origin, 2 - math.floor(math.log10(reach)))
    unit = 1.0 if 1 / _PLAIN_WIDTH < width < _PLAIN_WIDTH else width
    moved = np.poly1d(weights[::-1])(np.poly1d([unit / width, (short - origin) / width]))
    highest, *lower = np.poly1d(moved).coeffs.tolist()
    distance: Expression = Binary("-" if short > 0 else "+", x, Number(abs(short))) if short else x
    distance = distance if unit == 1 else Binary("/", distance, Number(unit))
    total: Expression = Number(highest)
    for weight in lower:
        total = Binary("+", Number(weight), Binary("*", distance, total))
    return total
