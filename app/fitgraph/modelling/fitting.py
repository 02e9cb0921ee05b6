"""From a method and some rows to a model."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np

from fitgraph.expressions.syntax import Name
from fitgraph.modelling.block import Cases
from fitgraph.modelling.features import Features
from fitgraph.modelling.labels import as_yes_or_no, is_label
from fitgraph.modelling.method import FitMethod
from fitgraph.modelling.model import Model
from fitgraph.modelling.results import Fitted, Squares
from fitgraph.modelling.roles import Role, say_success, without_estimates
from fitgraph.modelling.training import Training
from fitgraph.numerics.arrays import EPSILON, Floats
from fitgraph.runtime.context import note, step
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, listing
from fitgraph.runtime.parallel import one_blas_thread
from fitgraph.tables.vector import Vector

# In rows times terms squared. Below this range BLAS starts no threads. Within it they mostly wait
# for one another, which makes a fit six times slower while other programs are busy.
_LEAST_THREADED, _LEAST_WORTH_THREADS = 10**6, 10**9
# Partitions have threads already. Between passes, BLAS's gain only on matrices as wide as this.
_WIDE_TERMS = 1_000


def fit(method: FitMethod, features: Features, target: Vector, **roles: Vector | None) -> Model:
    """Fit a model. `roles` are further columns, such as `weights=`, and None is left out."""
    training = training_for(method, features, target, **roles)
    model = refit(method, training)
    return (
        model if model.fitted.squares else replace(model, squares=_squares(model.fitted, training))
    )


def training_for(
    method: FitMethod, features: Features, target: Vector, **roles: Vector | None
) -> Training:
    """The rows as the method takes them, or the reason why it cannot."""
    given = {name: vector for name, vector in roles.items() if vector is not None}
    features = _suited(features, method, target, [vector.name for vector in given.values()])
    training = Training(features, _taken_by(method, without_estimates(target)), given)
    refuse_target_as_term(features, target)
    return training


def refit(method: FitMethod, training: Training) -> Model:
    """A model that predicts, and may not yet know how well it fits."""
    if not hasattr(method, "id"):
        raise TypeError(f"{type(method).__name__} needs the decorator @fit_method.")
    if training.design.has_smooths and not method.takes_smooths:
        raise InputError(
            f"{method.name} cannot choose the stiffness of smooth(). Use "
            "Matrix.SolveLinearEquation, or give the column as a plain term.",
            "features",
        )
    with suitable_threads(training):
        fitted = method.fit(training)
    return model_of(method, training, fitted)


def suitable_threads(training: Training) -> AbstractContextManager[None]:
    """Keep BLAS to one thread, unless a fit of these rows gains by more."""
    ids, terms = training.features.table.row_ids, len(training.design.names)
    work = ids.n_rows * terms**2
    gains = work >= _LEAST_WORTH_THREADS and (len(ids.kept) == 1 or terms >= _WIDE_TERMS)
    return nullcontext() if gains or work <= _LEAST_THREADED else one_blas_thread()


def model_of(method: FitMethod, training: Training, fitted: Fitted) -> Model:
    training.report_gaps()
    table = training.features.table
    return Model(
        design=replace(training.design, unused=frozenset(fitted.unused_factors))
        if fitted.unused_factors
        else training.design,
        method=method,
        fitted=fitted,
        target=Role.of(training.target, table),
        roles={name: Role.of(vector, table) for name, vector in training.roles.items()},
        extent=training.extent,
        squares=fitted.squares or Squares(np.nan, np.nan),
        training=training,
    )


def _suited(features: Features, method: FitMethod, target: Vector, roles: list[str]) -> Features:
    """Weights and the like are no terms, unless the user typed them there."""
    recipe = wanted = features.design.recipe
    taken = [name for name in roles if Name(name) in recipe.terms] if recipe.by_default else []
    if taken and len(taken) < len(recipe.terms):
        note(f"{listing(taken)} is not a term")
        wanted = replace(
            recipe, terms=tuple(t for t in recipe.terms if t not in [*map(Name, taken)])
        )
    if wanted.keeps_gaps != method.keeps_gaps:
        wanted = replace(wanted, keeps_gaps=method.keeps_gaps)
    if wanted is recipe:
        return features
    # The builder has given the warnings.
    with step():
        return Features.build(wanted, features.table)


def _taken_by(method: FitMethod, target: Vector) -> Vector:
    target = as_yes_or_no(target) if target.kind == "text" else target
    if target.labels and not method.takes_labels:
        failure, success = target.labels
        raise InputError(
            f'"{target.name}" holds the labels "{failure}" and "{success}", and {method.name} '
            "predicts numbers. Use Logistic Regression. To fit them as 0 and 1 all the same, "
            f"make the target {is_label(target, success)}.",
            "target",
        )
    say_success(target)
    return target


def refuse_target_as_term(features: Features, target: Vector) -> None:
    stored = features.table.stored
    for name in features.reader.columns:
        recoded = target.labels is not None and name == target.name
        if recoded or stored[name] == target.table.stored[target.name]:
            raise InputError(
                f'"{name}" is both the target and a term, or part of one, so the fit would be '
                "useless. Name it as the builder's target, and leave it out of the terms."
            )


def _squares(fitted: Fitted, training: Training) -> Squares:
    low, high = training.extent.low[-1], training.extent.high[-1]
    weight, residual, first, second = training.reduce(partial(_sums, fitted, low / 2 + high / 2))
    total = max(0.0, second - first / weight * first) if high - low > EPSILON * abs(high) else 0.0
    return Squares(float(residual), float(total))


@np.errstate(over="ignore", invalid="ignore")
def _sums(fitted: Fitted, middle: float, cases: Cases) -> Floats:
    weights = np.ones(cases.n_rows) if cases.weights is None else cases.weights
    errors, away = cases.target - fitted.predict(cases), cases.target - middle
    return np.array([weights.sum(), weights @ errors**2, weights @ away, weights @ away**2])
