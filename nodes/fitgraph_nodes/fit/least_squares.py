"""Ordinary and weighted least squares."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, ClassVar

from fitgraph.sdk import (
    Advanced,
    Features,
    Fit,
    FitMethod,
    Fitted,
    Folds,
    Together,
    Training,
    Vector,
    fit,
    fit_method,
    node,
)
from fitgraph.sdk.linear import LinearSystem, least_squares_folds, least_squares_together


@fit_method("fit.least_squares", name="Least squares")
class LeastSquares(FitMethod, frozen=True):
    takes_smooths: ClassVar[bool] = True

    def fit(self, rows: Training) -> Fitted:
        if rows.design.has_smooths:
            from fitgraph.sdk.smooths import smooth_least_squares

            return smooth_least_squares(rows)
        return LinearSystem.of(rows).independent().refined()

    def held_out(self, rows: Training, folds: Folds) -> Mapping[int, Fitted]:
        return least_squares_folds(rows, folds)

    @property
    def is_least_squares(self) -> bool:
        return True


@node(
    "matrix.solve_linear_equation",
    title="Matrix.SolveLinearEquation",
    subtitle="Linear regression",
    category="Fit",
    keywords=("linear regression", "least squares", "ols", "fit", "normal equation", "lstsq"),
)
def solve(
    features: Annotated[Features, Together(partial(least_squares_together, LeastSquares()))],
    target: Vector,
    weights: Annotated[Vector | None, Advanced()] = None,
) -> Fit:
    """Fit a linear model by least squares, to nearly every digit the data allows.

    Incomplete rows are left out and counted. A term that is constant, or that follows from the
    others, is left out and named. The stiffness of each `smooth(x)` term is chosen by REML.

    Parameters
    ----------
    features
        The terms, or a plain matrix.
    target
        The values to predict.
    weights
        How much each row's squared error counts. Rows of weight 0 are left out.

    Returns
    -------
    model
        The fitted model, for Predict, Model Summary and Cross-Validate.
    coefficients
        A number for each term, in the data's own units.
    """
    return Fit.of(fit(LeastSquares(), features, target, weights=weights))
