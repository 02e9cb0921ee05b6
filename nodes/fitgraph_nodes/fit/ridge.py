"""Ridge regression."""

from typing import Annotated, NamedTuple

import numpy as np

from fitgraph.numerics.double_double import DoubleDouble
from fitgraph.numerics.ridge import ridge_path
from fitgraph.numerics.summary import training_summaries
from fitgraph.runtime.errors import InputError
from fitgraph.sdk import Advanced, Features, Model, Range, Record, Vector, node, note, progress
from fitgraph.values.display import format_number
from fitgraph.values.model import Method
from fitgraph.values.training import Training
from fitgraph_nodes.fit._folds import Folds, complete_rows, fold_summaries
from fitgraph_nodes.fit._problem import Fit, Problem

NAME = "Ridge"
_FOLDS = 10
# Rows simulated with NumPy from a seed are sorted by a shuffle with that seed, so avoid small ones.
_SEED = 2_718_281_828
_PENALTIES_PER_ROW = np.logspace(-8, 3, 67)
# A smaller penalty than this does not make up for the digits that cross-products lose.
_FAINT_PENALTY = 1e-8


class RidgeFit(NamedTuple):
    model: Model
    coefficients: Record
    penalty: float


@node("fit.ridge", title="Ridge", keywords=("regularisation", "regularization", "l2", "shrink"))
def ridge(
    features: Features,
    target: Vector,
    penalty: Annotated[float | None, Range(0, 1e300)] = None,
    weights: Annotated[Vector | None, Advanced()] = None,
) -> RidgeFit:
    """Fit a linear model whose coefficients are shrunk, for many or correlated terms.

    It minimises the squared errors plus the penalty times the squared coefficients. Terms are
    standardised for the penalty unless Scale Features has scaled them. The intercept is free.

    Parameters
    ----------
    features
        The terms. There may be more of them than rows.
    target
        The values to predict.
    penalty
        How hard to shrink. Left empty, it is chosen by 10-fold cross-validation.
    weights
        How much each row's squared error counts.

    Returns
    -------
    model
        The fitted model.
    coefficients
        A number for each term, in the data's own units.
    penalty
        The penalty that was used.
    """
    model, used = _fit(Training(features, target, weights), penalty)
    return RidgeFit(*Fit.of(model), used)


def fit_ridge(training: Training, penalty: float | None = None) -> Model:
    return _fit(training, penalty)[0]


def needs_stable_summary(problem: Problem, penalty: float) -> bool:
    return problem.small or penalty < _FAINT_PENALTY * problem.table.n_rows


def _fit(training: Training, penalty: float | None) -> tuple[Model, float]:
    problem = Problem(training)
    tally = problem.tally(None if penalty is None else needs_stable_summary(problem, penalty))
    scaling = training.features.scaling
    spreads = scaling.spreads if scaling else None
    used = _choose_penalty(training, spreads) if penalty is None else penalty
    basis = problem.basis
    weights, sizes = ridge_path(
        tally.summary, basis.terms_in_basis(), basis.intercept, np.array([used]), spreads
    )
    method = Method(NAME, fit_ridge, {"penalty": penalty})
    model = problem.linear_model(method, tally, DoubleDouble.of(weights[:, 0]), size=sizes[0])
    return model, used


def _choose_penalty(training: Training, spreads: np.ndarray | None) -> float:
    problem = Problem(training.where(complete_rows(training)))
    rows, basis = problem.table.n_rows, problem.basis
    if rows < 3:
        raise InputError("Choosing a penalty needs 3 complete rows. Type a penalty, or add rows.")
    held_out, _ = fold_summaries(problem, Folds.random(problem.table, _FOLDS, _SEED), problem.small)
    penalties, terms = rows * _PENALTIES_PER_ROW, basis.terms_in_basis()
    if (weights := training.weights) is not None:
        penalties *= np.nanmean(np.asarray(Vector(weights.table.sample(10_000))))
    errors = np.zeros(len(penalties))
    for fold, (test, train) in enumerate(zip(held_out, training_summaries(held_out), strict=True)):
        progress(fold / len(held_out))
        errors += test.squared_errors(
            ridge_path(train, terms, basis.intercept, penalties, spreads)[0]
        )
    chosen = float(penalties[errors.argmin()])
    note(f"penalty {format_number(chosen, 3)}, by cross-validation")
    return chosen
