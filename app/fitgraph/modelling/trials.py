"""Try several models on the same rows and the same folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from fitgraph.modelling import held_out
from fitgraph.modelling.copies import count_copies, folds_of_copies
from fitgraph.modelling.features import Features
from fitgraph.modelling.folds import Folds, Scheme
from fitgraph.modelling.held_out import Tally, Trial, held_out_errors
from fitgraph.modelling.model import Model
from fitgraph.modelling.outcomes import area_within_folds
from fitgraph.modelling.roles import TRIALS, WEIGHTS, terms_made_from
from fitgraph.modelling.scores import total_errors
from fitgraph.modelling.training import Training
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import note, step, warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.tables import levels
from fitgraph.tables.columns import to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.rows import RowMask
from fitgraph.tables.table import Table
from fitgraph.tables.twins import Twins
from fitgraph.tables.vector import Vector

Metric = Literal["mae", "rmse", "log_loss"]

_QUANTITY = {"mae": held_out.ABSOLUTE, "rmse": held_out.SQUARED, "log_loss": held_out.LOG_LOSS}
_MARKS = {WEIGHTS: held_out.SCORE_WEIGHT, TRIALS: held_out.SCORE_TRIALS}
_ROWS_SEARCHED_FOR_COPIES = 30_000


@dataclass(frozen=True, eq=False)
class Outcome:
    """`sums[model, quantity, fold]` holds each of `held_out.QUANTITIES`, repeat by repeat."""

    sums: Floats
    repeats: int
    auc: Floats
    caution: str
    """Why the errors may be too low, if they may."""

    @property
    def rows(self) -> Floats:
        return np.asarray(self.sums[0, held_out.ROWS])

    @property
    def weights(self) -> Floats:
        return np.asarray(self.sums[0, held_out.WEIGHT])

    @property
    def is_yes_or_no(self) -> bool:
        return bool(np.isfinite(self.losses("log_loss")).all())

    def weights_of(self, metric: Metric) -> Floats:
        """What each fold's `losses` are a sum over."""
        return np.asarray(self.sums[0, held_out.CASES]) if metric == "log_loss" else self.weights

    def losses(self, metric: Metric) -> Floats:
        """Each model's weighted sum for each fold. For "rmse" it is of the squares."""
        return self.sums[:, _QUANTITY[metric]]

    def pooled(self, metric: Metric) -> Floats:
        """Each model's score over the errors of all folds."""
        means: Floats = self.losses(metric).sum(1) / (self.weights_of(metric).sum() or np.nan)
        return np.sqrt(means) if metric == "rmse" else means

    @property
    def target_variance(self) -> float:
        first, second = self.sums[0, [held_out.AWAY, held_out.AWAY_SQUARED]].sum(1)
        total = self.weights.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            return max(0.0, float(second / total - (first / total) ** 2))


def try_models(
    models: Sequence[Model],
    table: Table | None = None,
    *,
    scheme: Scheme = "k-fold",
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    column: str = "",
) -> Outcome:
    _require_one_target(models)
    wired, table = table, _own_rows(models) if table is None else table
    key = _scheme_column(table, scheme, column)
    with step():
        trainings = [_training(model, wired).paired_with(table.row_ids) for model in models]
    for training in trainings:
        _require_honest_steps(training, scheme)
    _require_same_values([training.target for training in trainings], "target")
    _require_same_values([t.weights for t in trainings if t.weights is not None], "weights")
    masks = [training.complete_rows() for training in trainings]
    masks += [list(table.select([key]).map(_known))] if key else []
    complete = _in_all(masks)
    given, table = table.n_rows, table.where(complete)
    if table.n_rows < 3:
        raise InputError(f"Only {table.n_rows} rows are complete, and folds need 3. Add rows.")
    if table.n_rows < given:
        warn(f"Left out {given - table.n_rows:,} of {given:,} rows as incomplete.")
        with step():
            trainings = [training.where(complete).rebuilt() for training in trainings]

    rounds = 1 if scheme in ("leave-one-out", "forward in time") else repeats
    marks = _marks(trainings)
    usual = to_floats(next(p for p in marks.partitions() if p.n_rows).head(99).read().column(0))
    sums, ranked, unscored = [], [], 0
    for repeat in range(rounds):
        division = _divide(table, trainings, scheme, folds, seed + repeat, key)
        tested = [RowMask.of(part >= division.tested[0]) for part in division.labels]
        trial = Trial(
            division, division.attached(marks), float(np.sort(usual)[len(usual) // 2]), tested
        )
        with step(repeat, rounds) as said:
            tallies = _on_the_same_rows(models, trainings, trial, own_rows=wired is None)
        for message in said.warnings:
            warn(message)
        unscored = max(unscored, _count(tested) - _count(tallies[0].scored))
        found = np.array([tally.sums for tally in tallies])
        sums.append(found[:, :, found[0, held_out.ROWS] > 0])
        yes_or_no = np.isfinite(found[:, held_out.LOG_LOSS]).all()
        ranked.append(
            [area_within_folds(t.ranked) if yes_or_no and t.ranked else math.nan for t in tallies]
        )
    caution = _caution(trainings) if scheme in ("k-fold", "leave-one-out") else ""
    outcome = Outcome(np.concatenate(sums, axis=2), rounds, np.mean(ranked, axis=0), caution)
    if not len(outcome.rows):
        raise InputError(
            "No held-out row can be predicted, since each has a level that its training rows "
            "lack. Leave that category out of the terms."
        )
    if unscored:
        warn(
            f"Not scored: {counted(unscored, 'row')} with a level, or a combination of values, "
            "that no training row had."
        )
    if scheme == "leave-one-out" and outcome.is_yes_or_no:
        return replace(outcome, auc=_auc_by_shuffled_folds(models, wired, table.n_rows, seed))
    if outcome.is_yes_or_no and np.isnan(outcome.auc).all():
        note("no AUC, since no fold has both outcomes")
    return outcome


def _auc_by_shuffled_folds(
    models: Sequence[Model], table: Table | None, rows: int, seed: int
) -> Floats:
    """A fold of one row has no pair to rank."""
    folds = max(2, min(10, rows // 4))
    try:
        with step(quiet=True):
            auc = try_models(models, table, folds=folds, seed=seed).auc
    except InputError:
        return np.full(len(models), np.nan)
    note(f"the AUC is from {folds} folds")
    return auc


def _on_the_same_rows(
    models: Sequence[Model], trainings: Sequence[Training], trial: Trial, *, own_rows: bool
) -> list[Tally]:
    """No model is scored on a row that another cannot predict."""
    tallies: dict[int, Tally] = {}
    counted_roles = {role for role, mark in _MARKS.items() if mark in trial.marks.stored}
    while waiting := [
        place
        for place in range(len(models))
        if place not in tallies or _count(tallies[place].scored) > _count(trial.scored)
    ]:
        place = waiting[0]
        model, training = models[place], trainings[place]
        # Compare Models and then Cross-Validate would repeat a whole search in each fold.
        own = own_rows and model.training is not None and counted_roles <= {*model.roles}
        known = model.training.found if own and model.training else {}
        key = _question(model, trial)
        if known.get(Tally, (None,))[0] != key:
            with step(place, len(models)) as said:
                tally = held_out_errors(model.method, training, trial)
            known[Tally] = key, tally, list(said.warnings)
        _, tallies[place], warnings = known[Tally]
        for message in warnings:
            warn(message if len(models) == 1 else f"{model.label}: {message}")
        trial = replace(trial, scored=tallies[place].scored)
    return [tallies[place] for place in range(len(models))]


def _question(model: Model, trial: Trial) -> object:
    """All that held-out errors depend on, besides the model's own rows."""
    folds = trial.folds
    labels = [hash(part.tobytes()) for part in folds.labels]
    return (
        model.method,
        trial.marks.row_ids.kept,
        list(trial.scored),
        labels,
        folds.forward,
        trial.middle,
    )


def _marks(trainings: Sequence[Training]) -> Table:
    """If one model has weights or trials, they count for all, or errors could not be compared."""
    rows = trainings[0].table.select([])
    marks = rows.beside(trainings[0].target.numbers_as(held_out.ACTUAL))
    for role, mark in _MARKS.items():
        if given := [training.roles[role] for training in trainings if role in training.roles]:
            marks = marks.beside(given[0].numbers_as(mark))
    return marks


def _caution(trainings: Sequence[Training]) -> str:
    widest = _widest(trainings)
    first = next(partition for partition in widest.table.partitions() if partition.n_rows)
    if not count_copies(widest.reader.read(first.head(_ROWS_SEARCHED_FOR_COPIES)).cases):
        return ""
    caution = (
        "Copies of rows sit in several folds, so a flexible model is tested on rows that it has "
        'seen, and looks better than it is. Choose the scheme "copies together".'
    )
    warn(caution, [Remedy("Keep copies together", Change("scheme", "copies together"))])
    return caution


def _widest(trainings: Sequence[Training]) -> Training:
    return max(trainings, key=lambda training: len(training.design.factors))


def _require_honest_steps(training: Training, scheme: Scheme) -> None:
    design = training.design
    if made := terms_made_from(training.target, training.features.table, design.columns):
        raise InputError(
            f'{listing(made)} was made from the target "{training.target.name}", so each held-out '
            "row would carry its own answer. Leave it out of the terms. For a mean by group, use "
            "the group itself as a term."
        )
    filled = [made.name for made in design.replay.made if made.step.kind == "previous"]
    if filled and scheme != "forward in time":
        raise InputError(
            f"{listing(filled)} was filled from the row above, which may be a held-out row. "
            'Choose the scheme "forward in time", or fill with the mean or the median.',
            "scheme",
            [Remedy("Validate in time", Change("scheme", "forward in time"))],
        )


def _require_one_target(models: Sequence[Model]) -> None:
    key = Twins.of(model.twins for model in models).key
    if len({key(model.target.name) for model in models}) > 1:
        targets = listing(dict.fromkeys(model.target.name for model in models))
        raise InputError(
            f"The models predict different things ({targets}), so their errors cannot be "
            'compared. Give them the same target, and set each builder\'s units to "column".'
        )


def _require_same_values(vectors: Sequence[Vector], role: str) -> None:
    for other in vectors[1:]:
        first = vectors[0]
        if other.table.stored != first.table.stored and total_errors(other, first).absolute:
            raise InputError(
                f'The models have different values for "{first.name}", so their errors cannot be '
                f"compared. Give them the same {role}."
            )


def _own_rows(models: Sequence[Model]) -> Table:
    """The training rows, with the columns of every model."""
    tables = [model.training.features.table for model in models if model.training]
    if len(tables) < len(models):
        raise InputError("A loaded model does not keep its rows. Wire a table.", "table")
    try:
        return reduce(lambda a, b: b.beside(a, "The models' rows"), tables)
    except InputError:
        raise InputError(
            "The models were fitted on different rows. Wire the table to try them on.", "table"
        ) from None


def _scheme_column(table: Table, scheme: Scheme, column: str) -> str | None:
    if not column.strip():
        if scheme == "by group":
            raise InputError("Choose the column that holds each row's group.", "column")
        return None
    if scheme == "by group":
        return table.find(column)
    if scheme == "forward in time":
        return table.usable(column)
    raise InputError(
        f'The scheme "{scheme}" takes no column. Clear it, or choose "by group" or '
        '"forward in time".',
        "column",
    )


def _training(model: Model, table: Table | None) -> Training:
    """A model's own rows are used as they are, since a name may mean another column elsewhere."""
    own = model.training
    if table is None or (own is not None and own.features.table is table):
        assert own is not None
        return own
    design = replace(model.design, unused=frozenset())
    stepped = design.replay.apply(table, design.columns, relearn=True)
    features = Features.build(design.recipe, stepped)
    try:
        roles = {name: model.role_for(name, table) for name in model.roles}
        return Training(features, model.target_for(table), roles)
    except InputError as error:
        raise InputError(str(error), "table", error.remedies) from None


def _divide(
    table: Table,
    trainings: Sequence[Training],
    scheme: Scheme,
    folds: int,
    seed: int,
    key: str | None,
) -> Folds:
    if scheme == "forward in time":
        return Folds.in_time(table, key, folds)
    if scheme == "copies together":
        return folds_of_copies(_widest(trainings), folds, seed)
    if key is not None:
        return Folds.by_group(table, key, folds, seed)
    return Folds.random(table, folds if scheme == "k-fold" else table.n_rows, seed)


def _count(selections: Sequence[RowMask]) -> int:
    return sum(selection.count for selection in selections)


def _in_all(choices: Sequence[Sequence[RowMask]]) -> list[RowMask]:
    found = []
    for selections in zip(*choices, strict=True):
        masks = [selection.mask() for selection in selections if selection.bits is not None]
        found.append(RowMask.of(np.logical_and.reduce(masks)) if masks else selections[0])
    return found


def _known(partition: Partition) -> RowMask:
    return RowMask.of(~np.isnan(levels.encode_partition(partition)[0]))
