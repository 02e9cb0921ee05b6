"""One model's errors on each fold, when it is refitted without that fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.least_squares import solve
from fitgraph.numerics.ridge import ridge_path
from fitgraph.numerics.summary import training_summaries
from fitgraph.runtime.context import step
from fitgraph.sdk import InputError, Model, checkpoint, progress, warn
from fitgraph.values.columns import to_floats
from fitgraph.values.inference import diagnostics
from fitgraph.values.model import Linear
from fitgraph.values.partitions import Partition
from fitgraph.values.rows import Selection
from fitgraph.values.training import CaseReader, Training
from fitgraph_nodes.fit import ridge
from fitgraph_nodes.fit._folds import Folds, by_fold, fold_labels, fold_summaries
from fitgraph_nodes.fit._problem import Problem
from fitgraph_nodes.fit.least_squares import fit_least_squares
from fitgraph_nodes.score.metrics import total_errors

# Dividing a residual by 1 - leverage loses this many digits at most. Beyond it, refit.
_SAFE_LEVERAGE = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class Trial:
    """Complete rows in folds, and those of them that every model can predict."""

    folds: Folds
    scored: Sequence[Selection]


def held_out_errors(model: Model, training: Training, trial: Trial) -> Floats:
    """Three sums for each fold: rows, absolute errors and squared errors."""
    folds, least_squares = trial.folds, model.inference is not None
    if least_squares and folds.count == training.table.n_rows and not folds.forward:
        return _by_leverage(model, training, trial)
    penalty = cast(float | None, model.method.settings.get("penalty"))
    fixed_ridge = model.method.name == ridge.NAME and penalty is not None
    if not least_squares and (not fixed_ridge or model.design.recipe.scaling):
        return _by_refitting(model, training, trial, folds.tested)
    problem = Problem(training)
    weights = _ridge(problem, folds, penalty) if penalty is not None else _solved(problem, folds)
    table = folds.attached(training.table).where(trial.scored)
    work = partial(_fold_errors, training.reader, problem.basis, weights)
    return sum(table.map(work), np.zeros((3, folds.count)))


def _solved(problem: Problem, folds: Folds, stable: bool | None = None) -> Floats:
    summaries, extent = fold_summaries(problem, folds, problem.small if stable is None else stable)
    noise, trained_on = problem.noise(extent), training_summaries(summaries, folds.forward)
    weights = np.zeros((folds.count, problem.basis.size))
    for fold in folds.tested:
        checkpoint()
        _require_rows(problem, trained_on[fold].rows)
        if (solution := solve(trained_on[fold], problem.basis, noise)) is None:
            problem.take_care()
            return _solved(problem, folds, stable=True)
        weights[fold] = solution.weights.high
    return weights


def _ridge(problem: Problem, folds: Folds, penalty: float) -> Floats:
    summaries, _ = fold_summaries(problem, folds, ridge.needs_stable_summary(problem, penalty))
    basis, trained_on = problem.basis, training_summaries(summaries, folds.forward)
    terms, weights = basis.terms_in_basis(), np.zeros((folds.count, basis.size))
    for fold in folds.tested:
        checkpoint()
        path, _ = ridge_path(trained_on[fold], terms, basis.intercept, np.array([penalty]))
        weights[fold] = path[:, 0]
    return weights


def _require_rows(problem: Problem, rows: int) -> None:
    if rows < len(problem.design.names):
        raise InputError(
            f"A fold has {rows:,} training rows for {len(problem.design.names):,} terms. "
            "Use fewer terms, another number of folds, or Ridge."
        )


def _fold_errors(reader: CaseReader, basis: Basis, weights: Floats, partition: Partition) -> Floats:
    sums = np.zeros((3, len(weights)))
    for fold, cases in by_fold(reader, partition):
        variables, rows = reader.design.variables(cases.factors), len(cases.target)
        sizes = abs(Linear(basis, weights[fold])(variables, rows) - cases.target)
        sums[:, fold] = rows, sizes.sum(), sizes @ sizes
    return sums


def _by_leverage(model: Model, training: Training, trial: Trial) -> Floats:
    """Leaving a row out divides its residual by 1 - leverage, so one fit serves every row."""
    _require_rows(Problem(training), training.table.n_rows - 1)
    with step():
        found = diagnostics(fit_least_squares(training)).select(["residual", "leverage"])
    sums = np.zeros((3, trial.folds.count))
    unsafe: list[int] = []
    for data in trial.folds.attached(found).where(trial.scored).map(Partition.read):
        residuals, leverage, folds = *map(to_floats, data.columns[:2]), fold_labels(data)
        sizes = abs(residuals) / (1 - leverage.clip(max=_SAFE_LEVERAGE))
        sums[:, folds] = np.ones_like(sizes), sizes, sizes**2
        unsafe += folds[leverage > _SAFE_LEVERAGE].tolist()
    sums[:, unsafe] = _by_refitting(model, training, trial, unsafe)[:, unsafe]
    return sums


def _by_refitting(model: Model, training: Training, trial: Trial, folds: Sequence[int]) -> Floats:
    sums = np.zeros((3, trial.folds.count))
    scored, scored_folds = training.where(trial.scored), trial.folds.narrowed(trial.scored)
    said: list[str] = []
    for number, fold in enumerate(folds):
        test = scored.where(scored_folds.test_rows(fold))
        if not test.table.n_rows:
            continue
        try:
            with step(number, len(folds)) as fitting:
                rows = training.where(trial.folds.training_rows(fold))
                refitted = model.method.fit(rows.rebuilt())
        except InputError as error:
            raise InputError(f"In fold {fold + 1 - trial.folds.forward}: {error}") from error
        said += fitting.warnings[:1]
        with step(number, len(folds)):
            errors = total_errors(refitted.predict(test.features.table), test.target)
        sums[:, fold] = errors.rows, errors.absolute, errors.squared
        progress((number + 1) / len(folds))
    if said:
        warn(f"In {len(said):,} of the folds: {said[0]}")
    return sums
