"""One model's errors on each fold, when it is fitted without that fold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from fitgraph.modelling.fitting import refit, suitable_threads
from fitgraph.modelling.folds import Folds, by_fold, fold_labels
from fitgraph.modelling.inference import covariance_of
from fitgraph.modelling.method import FitMethod
from fitgraph.modelling.outcomes import is_yes_or_no, log_losses
from fitgraph.modelling.results import Fitted, Parametric
from fitgraph.modelling.training import HIDDEN, CaseReader, Extent, Training
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime import limits
from fitgraph.runtime.context import progress, step, warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables.columns import to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.rows import RowMask
from fitgraph.tables.table import Table

# What is summed for each fold. All but the rows are weighted. The last two are of the target.
# CASES and LOG_LOSS count each of a row's trials.
ROWS, WEIGHT, ABSOLUTE, SQUARED, CASES, LOG_LOSS, AWAY, AWAY_SQUARED = QUANTITIES = range(8)
ACTUAL, SCORE_WEIGHT = f"{HIDDEN}actual", f"{HIDDEN}score weight"
SCORE_TRIALS = f"{HIDDEN}score trials"

# Dividing a residual by 1 - leverage loses this many digits at most. Beyond it, refit.
_SAFE_LEVERAGE = 1 - 1e-6

Predict = Callable[[Partition, pa.Table], Floats]


@dataclass(frozen=True, eq=False)
class Trial:
    """Complete rows in folds, and those of them to score.

    `marks` has each row's fold, its ACTUAL value, and any SCORE_WEIGHT and SCORE_TRIALS.
    `middle` is a usual value.
    """

    folds: Folds
    marks: Table
    middle: float
    scored: Sequence[RowMask]


@dataclass(eq=False)
class Tally:
    """`sums[quantity, fold]`, over the rows that were `scored`."""

    sums: Floats
    scored: list[RowMask]
    ranked: list[Floats] = field(default_factory=list)
    """For a yes-or-no target, parts for `area_within_folds`."""

    def add(self, trial: Trial, rows: Sequence[RowMask], table: Table, predict: Predict) -> None:
        """Score some of the trial's rows. `table` is over just those, and serves `predict`."""
        table = table.beside(replace(trial.marks.where(rows), row_ids=table.row_ids))
        work = partial(_scored, predict, trial.folds.count, trial.middle)
        for place, (sums, predicted, ranked) in enumerate(table.map(work)):
            self.sums += sums
            self.ranked += ranked
            known = rows[place].narrowed(predicted).mask()
            self.scored[place] = RowMask.of(self.scored[place].mask() | known)


def held_out_errors(method: FitMethod, training: Training, trial: Trial) -> Tally:
    """A row that its fold's fit cannot predict is not scored."""
    folds = trial.folds
    nothing = [RowMask.of(np.zeros(rows.size, np.bool_)) for rows in trial.scored]
    tally = Tally(np.zeros((len(QUANTITIES), folds.count)), nothing)
    if method.fold_caution:
        warn(method.fold_caution)
    # What a step or a curve learnt from all the rows would leak through a shortcut.
    fixed = not training.design.learns
    each_row = folds.count == training.table.n_rows and not folds.forward
    if fixed and each_row and method.is_least_squares:
        _by_refitting(tally, method, training, trial, _by_leverage(tally, method, training, trial))
        return tally
    limits.require_within(folds.count, limits.FOLDS, "folds to fit", "Use k-fold with 10 folds.")
    with suitable_threads(training):
        fits = method.held_out(training, folds) if fixed else {}
        if fits:
            table = training.table.where(trial.scored)
            tally.add(trial, trial.scored, table, partial(_by_own_fold, training.reader, fits))
    _by_refitting(tally, method, training, trial, [f for f in folds.tested if f not in fits])
    return tally


@np.errstate(all="ignore")
def _scored(
    predict: Predict, count: int, middle: float, partition: Partition
) -> tuple[Floats, RowMask, list[Floats]]:
    data = partition.read(coded=True)
    predicted, actual = predict(partition, data), to_floats(data.column(ACTUAL))
    weights = to_floats(data.column(SCORE_WEIGHT)) if SCORE_WEIGHT in data.column_names else None
    folds = fold_labels(data).astype(np.intp)
    if not (known := np.isfinite(predicted)).all():
        predicted, actual, folds = predicted[known], actual[known], folds[known]
        weights = None if weights is None else weights[known]

    def by_folds(values: Floats) -> Floats:
        return np.asarray(
            np.bincount(folds, values if weights is None else values * weights, count)
        )

    sums = np.zeros((len(QUANTITIES), count))
    sizes, away = abs(predicted - actual), actual - middle
    sums[ROWS] = np.bincount(folds, minlength=count)
    sums[WEIGHT] = sums[ROWS] if weights is None else np.bincount(folds, weights, count)
    sums[ABSOLUTE], sums[SQUARED] = by_folds(sizes), by_folds(sizes * sizes)
    if len(folds):
        # Only their totals are used.
        weighted = away if weights is None else away * weights
        sums[[AWAY, AWAY_SQUARED], folds[0]] = weighted.sum(), (weighted * away).sum()
    ranked, has_trials = [], SCORE_TRIALS in data.column_names
    if has_trials or is_yes_or_no(actual):
        trials = to_floats(data.column(SCORE_TRIALS))[known] if has_trials else np.ones(len(folds))
        sums[CASES] = by_folds(trials)
        sums[LOG_LOSS] = by_folds(trials * log_losses(predicted, actual))
        cases = trials if weights is None else trials * weights
        ranked = [np.array([predicted, cases * actual, cases * (1 - actual), folds])]
    else:
        sums[LOG_LOSS] = np.nan
    return sums, RowMask.of(known), ranked


def _by_own_fold(
    reader: CaseReader, fits: Mapping[int, Fitted], partition: Partition, data: pa.Table
) -> Floats:
    cases = reader.read(partition, data).cases
    predicted = np.full(cases.n_rows, np.nan)
    for fold, rows in by_fold(data):
        if fold in fits:
            block = cases.taken(rows)
            predicted[rows] = fits[fold].predict(block)
            if (unsettled := fits[fold].undetermined(block)) is not None:
                predicted[rows[unsettled]] = np.nan
    return reader.scale.back(predicted) if reader.scale else predicted


def _by_leverage(tally: Tally, method: FitMethod, training: Training, trial: Trial) -> list[int]:
    """Leaving a row out divides its residual by 1 - leverage. Returns the folds still to fit."""
    with step():
        model = refit(method, training)
    if not isinstance(model.fitted, Parametric) or covariance_of(model) is None:
        return list(trial.folds.tested)
    table = training.table.where(trial.scored)
    tally.add(trial, trial.scored, table, partial(_left_out, training.reader, model.fitted))
    unscored = [
        RowMask.of(wanted.mask() & ~done.mask())
        for wanted, done in zip(trial.scored, tally.scored, strict=True)
    ]
    rest = trial.folds.attached(training.table).where(unscored)
    work = partial(_folds_with_known_levels, training.reader, model.extent)
    return [fold for part in rest.map(work) for fold in part]


def _left_out(reader: CaseReader, fit: Parametric, partition: Partition, data: pa.Table) -> Floats:
    assert fit.covariance is not None
    cases = reader.read(partition, data).cases
    mean = fit.predict(cases)
    leverage = fit.spread(cases, fit.covariance.root) * fit.working_weights(cases, mean)
    free = np.where(leverage > _SAFE_LEVERAGE, np.nan, 1 - leverage)
    predicted = cases.target - (cases.target - mean) / free
    return reader.scale.back(predicted) if reader.scale else predicted


def _folds_with_known_levels(reader: CaseReader, extent: Extent, partition: Partition) -> list[int]:
    """No fit could predict the only row of a level."""
    data = partition.read(coded=True)
    cases = reader.read(partition, data).cases
    shared = np.ones(cases.n_rows, np.bool_)
    for place, counts in extent.level_counts.items():
        shared &= counts[cases.factors[place].astype(np.intp)] > 1
    return list(fold_labels(data)[shared].tolist())


def _by_refitting(
    tally: Tally, method: FitMethod, training: Training, trial: Trial, folds: Sequence[int]
) -> None:
    said: list[str] = []
    for number, fold in enumerate(folds):
        pairs = zip(trial.folds.labels, trial.scored, strict=True)
        rows = [RowMask.of((labels == fold) & scored.mask()) for labels, scored in pairs]
        if not any(part.count for part in rows):
            continue
        try:
            with step(number, len(folds)) as fitting:
                model = refit(method, training.where(trial.folds.training_rows(fold)).rebuilt())
        except InputError as error:
            raise InputError(f"In fold {fold + 1 - trial.folds.tested[0]}: {error}") from error
        said += fitting.warnings[:1]
        with step(number, len(folds)):
            test = training.where(rows)
            roles = {name: test.roles[name] for name in model.fitted.needs}
            predicted = model.predictor(test.features.table, roles).predictions(judged=False)
            tally.add(trial, rows, predicted, _first_column)
        progress((number + 1) / len(folds))
    if said:
        warn(f"In {len(said):,} of the folds: {said[0]}")


def _first_column(_: Partition, data: pa.Table) -> Floats:
    return to_floats(data.column(0))
