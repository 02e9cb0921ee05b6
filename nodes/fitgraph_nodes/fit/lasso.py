"""The lasso: scikit-learn's solvers, on a summary of the rows."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from fitgraph.sdk import (
    Features,
    Fit,
    FitMethod,
    Fitted,
    Floats,
    InputError,
    Range,
    Training,
    Vector,
    fit,
    fit_method,
    node,
    warn,
)
from fitgraph.sdk.linear import (
    LinearSystem,
    Standardised,
    choose_penalty,
    norms,
    settled_lasso,
    standardiser,
)
from fitgraph_nodes.fit._estimators import convergence_failures

_SHARES_OF_LARGEST = np.logspace(0, -4, 100)
# Least-angle regression is exact on correlated terms, where coordinate descent crawls. It takes
# a step for each term that enters, so beyond this many it is too slow to rank, or to fit.
_RANKED_TERMS, _FITTED_TERMS = 300, 2_000
# It stops within 1e-7 of the last penalty, so the target is put in units that make that nothing.
_TARGET_SIZE = 1e9


@node(
    "fit.lasso",
    title="Lasso",
    subtitle="Drops weak terms",
    keywords=("regularisation", "l1", "sparse", "selection"),
)
def lasso(
    features: Features, target: Vector, penalty: Annotated[float | None, Range(0, 1e300)] = None
) -> Fit:
    """Fit a linear model that sets the coefficients of weak terms to zero.

    It minimises J plus the penalty times the sum of the coefficients' sizes. Terms are
    standardised for the penalty unless Scale Features has scaled them.

    Parameters
    ----------
    features
        The terms. There may be more of them than rows.
    target
        The values to predict.
    penalty
        How hard to shrink. Left empty, it is chosen by 10-fold cross-validation.

    Returns
    -------
    model
        The fitted model.
    coefficients
        A number for each term, in the data's own units.
    """
    return Fit.of(fit(Lasso(penalty), features, target))


@fit_method("fit.lasso", name="Lasso")
class Lasso(FitMethod, frozen=True):
    penalty: Annotated[float, Meta(ge=0)] | None = None

    def fit(self, rows: Training) -> Fitted:
        if (penalty := self.penalty) == 0:
            message = "With no penalty this is least squares. Use Matrix.SolveLinearEquation."
            raise InputError(message, "penalty")
        system = LinearSystem.of(rows)
        totals = system.totals()
        scaled = standardiser(system)(totals.summary)
        if penalty is None:
            largest = float(abs(scaled.target @ scaled.design).max()) / totals.summary.rows or 1.0
            penalty = choose_penalty(rows, largest * _SHARES_OF_LARGEST, _path)
        found = _path(scaled, np.array([penalty]), final=True)
        intercepts = 0 if scaled.intercept is None else 1
        n_parameters = int(np.count_nonzero(found)) + intercepts
        result = system.result(totals, scaled.weights(found)[:, 0], n_parameters)
        # The way back from the solver's basis would leave rounding in place of the zeros.
        slopes = (found[:, 0] / scaled.spreads + 0.0).tolist()
        exact = dict(zip(rows.design.names[intercepts:], slopes[intercepts:], strict=True))
        return replace(result, coefficients={**result.coefficients, **exact})


def _path(rows: Standardised, penalties: Floats, final: bool = False) -> Floats:
    """A column of coefficients for each of some falling penalties.

    Paths that only rank penalties may be loose. A `final` one is checked, and polished if need be.
    """
    from sklearn.linear_model import lars_path, lasso_path

    design, unit = rows.design, float(norms(rows.target, 0)) / _TARGET_SIZE or 1.0
    # scikit-learn divides the squared errors by the rows that it is given.
    target, alphas = rows.target / unit, penalties * (rows.summary.rows / len(design) / unit)
    start = None
    if min(design.shape) <= (_FITTED_TERMS if final else _RANKED_TERMS):
        with convergence_failures():
            knots, _, at_knots = lars_path(
                design, target, method="lasso", alpha_min=alphas[-1], max_iter=10_000
            )
        found = np.array([np.interp(alphas, knots[::-1], term[::-1]) for term in at_knots])
        if not final:
            return np.asarray(found * unit)
        start = found[:, 0]
    options = {"tol": 1e-8, "max_iter": 10_000} if final else {}
    with convergence_failures() as failures:
        _, found, _ = lasso_path(design, target, alphas=alphas, coef_init=start, **options)
    settled = (
        settled_lasso(design, target, float(alphas[0]) * len(design), found[:, 0])
        if final
        else None
    )
    if settled is not None:
        found = settled[:, None]
    elif final and failures:
        warn("The fit did not converge. Use fewer correlated terms, or a larger penalty.")
    return np.asarray(found * unit)
