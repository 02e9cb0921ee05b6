"""Cross-validation of one model, and an honest choice among several."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import numpy as np

from fitgraph.sdk import (
    Advanced,
    ByName,
    ColumnOf,
    Floats,
    ForGroups,
    InputError,
    Items,
    Model,
    Range,
    Scheme,
    Table,
    counted,
    format_number,
    listing,
    node,
    note,
)

if TYPE_CHECKING:
    from fitgraph.sdk.trials import Metric, Outcome

FoldCount = Annotated[int, Range(2)]
Repeats = Annotated[int, Range(1, 1_000), Advanced()]
Seed = Annotated[int, Range(0), Advanced()]
SchemeColumn = Annotated[str, ColumnOf(), Advanced()]

_METRIC_NAMES = {"mae": "MAE", "rmse": "RMSE", "log_loss": "log loss"}
_CONFIDENCE = 0.95
# Differences below this share of the target's spread are rounding.
_ROUNDING = 1e-10


class Validated(NamedTuple):
    mae: float
    rmse: float
    r_squared: float
    rows: int
    by_fold: Table
    log_loss: Annotated[float, ByName()]
    auc: Annotated[float, ByName()]


def _require_own_rows(model: Items[Model], table: Table | None = None, **_: object) -> None:
    if table is not None:
        raise InputError(
            "Each group's model would be refitted on all of this table, and not on its group. "
            "Remove the wire, or wire the groups.",
            "table",
        )


@node(
    "score.cross_validate",
    title="Cross-Validate",
    subtitle="Accuracy on unseen rows",
    version=2,
    keywords=("k-fold", "leave-one-out", "loo", "cv", "validation", "time series", "holdout"),
)
def cross_validate(
    model: Annotated[Model, ForGroups(_require_own_rows)],
    table: Table | None = None,
    folds: FoldCount = 10,
    repeats: Repeats = 1,
    seed: Seed = 0,
    scheme: Scheme = "k-fold",
    column: SchemeColumn = "",
) -> Validated:
    """Estimate a model's error on new rows, by refitting its whole recipe without each fold.

    Steps, levels, scaling and all that the method chooses are learnt again in each fold, so
    nothing leaks from the rows being scored. The model's weights count in the scores.

    Parameters
    ----------
    model
        The model whose recipe is tried.
    table
        The rows to use. Unwired, they are the model's own.
    folds
        How many parts to cut the rows into.
    repeats
        How many different shuffles to pool.
    seed
        Fixes the shuffles.
    scheme
        "by group" keeps each group in one fold. "forward in time" trains only on earlier rows.
        "copies together" keeps equal rows in one fold.
    column
        The group, or the time. Without one, time is the order of the rows.

    Returns
    -------
    mae
        The mean size of the held-out errors.
    rmse
        The root of their mean square.
    r_squared
        The share of the target's variance that is explained on held-out rows.
    rows
        How many rows were scored.
    by_fold
        The rows, MAE and RMSE of each fold.
    log_loss
        For a yes-or-no target, the mean of minus the log of the chance given to what happened.
    auc
        For such a target, the chance that a yes is ranked above a no of the same fold.
    """
    from fitgraph.sdk.trials import try_models

    outcome = try_models(
        [model], table, scheme=scheme, folds=folds, repeats=repeats, seed=seed, column=column
    )
    by_fold = Table.from_columns(
        {
            "fold": np.arange(1, len(outcome.rows) + 1),
            "rows": outcome.rows.astype(np.int64),
            "mae": outcome.losses("mae")[0] / outcome.weights,
            "rmse": np.sqrt(outcome.losses("rmse")[0] / outcome.weights),
        }
    )
    rmse, variance = float(outcome.pooled("rmse")[0]), outcome.target_variance
    return Validated(
        mae=float(outcome.pooled("mae")[0]),
        rmse=rmse,
        r_squared=1 - rmse**2 / variance if variance else math.nan,
        rows=round(outcome.rows.sum() / outcome.repeats),
        by_fold=by_fold,
        log_loss=float(outcome.pooled("log_loss")[0]),
        auc=float(outcome.auc[0]),
    )


class Compared(NamedTuple):
    verdict: str
    ranking: Table
    model: Model


@node(
    "score.compare_models",
    title="Compare Models",
    version=2,
    keywords=("choose", "select", "rank", "best", "test and score", "one standard error"),
)
def compare_models(
    *model: Items[Model],
    table: Table | None = None,
    metric: Literal["mae", "rmse", "log_loss"] = "mae",
    folds: FoldCount = 10,
    repeats: Repeats = 1,
    seed: Seed = 0,
    scheme: Scheme = "k-fold",
    column: SchemeColumn = "",
) -> Compared:
    """Cross-validate models on the same rows and folds, and say whether one is really better.

    A difference's standard error comes from the paired folds, widened for the overlap of their
    training rows. A difference whose 95% limits hold zero is too close to call.

    Parameters
    ----------
    model
        A model, or a list of them. All must have the same target.
    table
        The rows to use. Unwired, they are the models' own.
    metric
        The error to rank by. `log_loss` is for a yes-or-no target.
    folds
        How many parts to cut the rows into.
    repeats
        How many different shuffles to pool.
    seed
        Fixes the shuffles.
    scheme
        "by group" keeps each group in one fold. "forward in time" trains only on earlier rows.
        "copies together" keeps equal rows in one fold.
    column
        The group, or the time. Without one, time is the order of the rows.

    Returns
    -------
    verdict
        The result in plain words.
    ranking
        Each model's errors, and its difference from the best with that difference's limits.
    model
        The simplest model within one standard error of the best.
    """
    from scipy.special import stdtrit

    from fitgraph.sdk.trials import try_models

    models = [item for items in model for item in items]
    if len(models) < 2:
        raise InputError("Comparing needs two models. Wire another, or use Cross-Validate.")
    names = _names(models, [label for items in model for label in items.labels])
    outcome = try_models(
        models, table, scheme=scheme, folds=folds, repeats=repeats, seed=seed, column=column
    )
    if len(outcome.rows) < 2:
        raise InputError("Only one fold could be scored. Use more folds or rows.", "folds")
    scores = outcome.pooled(metric)
    if metric == "log_loss" and np.isnan(scores).any():
        raise InputError('log_loss needs a yes-or-no target. Choose "mae" or "rmse".', "metric")
    order = np.argsort(scores, kind="stable")
    best = int(order[0])
    behind, errors = scores - scores[best], _standard_errors(outcome, metric, best)
    rounding = _ROUNDING * math.sqrt(outcome.target_variance)
    margins = errors * stdtrit(len(outcome.rows) - 1, (1 + _CONFIDENCE) / 2)
    close = behind <= margins + rounding
    within_one = [int(place) for place in order if behind[place] <= errors[place] + rounding]
    chosen = min(within_one, key=lambda place: round(models[place].fitted.n_parameters))
    results = np.where(close, "too close to call", "worse").tolist()
    results[best] = "lowest error"
    numbers = {
        "mae": outcome.pooled("mae"),
        "rmse": outcome.pooled("rmse"),
        **(
            {"log_loss": outcome.pooled("log_loss"), "auc": outcome.auc}
            if outcome.is_yes_or_no
            else {}
        ),
        "behind": behind,
        "std_error": errors,
        "low": behind - margins,
        "high": behind + margins,
    }
    ranking = Table.from_columns(
        {
            "model": [names[place] for place in order],
            **{name: values[order] for name, values in numbers.items()},
            "result": [results[place] for place in order],
            "chosen": order == chosen,
        }
    )
    note(f"{counted(round(outcome.rows.sum() / outcome.repeats), 'row')}, {scheme}")

    rivals = [names[place] for place in order[1:] if close[place]]
    nearest = order[1]
    lead = (
        f"{_METRIC_NAMES[metric]} {format_number(scores[best], 4)}, ahead by "
        f"{format_number(behind[nearest], 2)} ± {format_number(margins[nearest], 2)}"
    )
    if rivals:
        verdict = (
            f'Too close to call: "{names[best]}" has the lowest error ({lead}), but these rows '
            f'cannot tell it from {listing(rivals, 3)}. Chosen: "{names[chosen]}", the simplest '
            "within one standard error."
        )
    else:
        verdict = f'"{names[best]}" is clearly the best ({lead}).'
    return Compared(f"{verdict} {outcome.caution}".strip(), ranking, models[chosen])


def _standard_errors(outcome: "Outcome", metric: "Metric", best: int) -> Floats:
    """Nadeau and Bengio's corrected variance of each mean difference from the best."""
    losses, rows = outcome.losses(metric), outcome.weights_of(metric)
    differences = losses - losses[best]
    away = differences - differences.sum(1, keepdims=True) / rows.sum() * rows
    variance = (away**2).sum(1) / (len(rows) - 1) / rows.mean() ** 2
    overlap = 1 / max(1, len(rows) / outcome.repeats - 1)
    errors: Floats = np.sqrt(variance * (1 / len(rows) + overlap))
    if metric != "rmse":
        return errors
    roots = outcome.pooled("rmse")
    # a - b = (a² - b²) / (a + b)
    return errors / np.where(roots + roots[best], roots + roots[best], 1)


def _names(models: list[Model], labels: list[str]) -> list[str]:
    """The shortest kind of name that tells the models apart."""
    methods = [
        f"{model.method.name} of {model.target.fitted_name}"
        if model.target.scale
        else model.method.name
        for model in models
    ]
    labelled = [f"{m}, {label}" if label else m for m, label in zip(methods, labels, strict=True)]
    degrees = [
        f"{name}, degree {model.design.recipe.degree}" if methods.count(name) > 1 else name
        for name, model in zip(methods, models, strict=True)
    ]
    full = [model.label for model in models]
    for names in (labels, labelled, degrees, full):
        if all(names) and max(Counter(names).values()) == 1:
            return names
    return [f"{number}: {name}" for number, name in enumerate(full, 1)]
