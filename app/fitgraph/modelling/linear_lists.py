"""Least squares for a list of features, whose fits can share their work.

Small tables, such as groups, are solved in stacks. Large fits of the same rows, such as a sweep of
degrees, take their cross-products from one pass for the widest of them.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from fitgraph.modelling.features import Features
from fitgraph.modelling.fitting import model_of, refit, suitable_threads, training_for
from fitgraph.modelling.linear_system import LinearSystem, Solved, Wider
from fitgraph.modelling.method import FitMethod
from fitgraph.modelling.model import Fit
from fitgraph.modelling.training import Extent, Training
from fitgraph.numerics.least_squares import SMALL_CELLS
from fitgraph.runtime.context import step
from fitgraph.runtime.errors import InputError
from fitgraph.tables.vector import Vector


def least_squares_together(
    method: FitMethod, runs: Sequence[Mapping[str, Any]]
) -> dict[int, Callable[[], Fit]]:
    """For `Together`. Each run has `features`, `target` and `weights`."""
    small: dict[int, Training] = {}
    large: dict[Hashable, dict[int, Training]] = defaultdict(dict)
    for place, run in enumerate(runs):
        if (training := _plain_training(method, **run)) is None:
            continue
        if training.features.table.n_rows * len(training.design.names) <= SMALL_CELLS:
            small[place] = training
        else:
            large[_rows_of(training)][place] = training
    finishers: dict[int, Callable[[], Fit]] = {}
    for trainings in large.values():
        _share_a_pass(list(trainings.values()))
        finishers |= {place: partial(_fitted, method, each) for place, each in trainings.items()}
    if len(small) > 1:
        from fitgraph.modelling.linear_groups import solved_in_stacks

        found = solved_in_stacks(small)
        finishers |= {place: partial(_finished, method, each) for place, each in found.items()}
    return finishers


def _fitted(method: FitMethod, training: Training) -> Fit:
    return Fit.of(refit(method, training))


def _finished(method: FitMethod, solved: Solved) -> Fit:
    return Fit.of(model_of(method, solved.system.training, solved.unrefined()))


def _plain_training(
    method: FitMethod, features: object, target: object, weights: object
) -> Training | None:
    """None if anything must be converted or paired, or if there is anything to say of it."""
    if not isinstance(features, Features) or features.design.has_smooths:
        return None
    if not (isinstance(target, Vector) and (weights is None or isinstance(weights, Vector))):
        return None
    vectors = [target] if weights is None else [target, weights]
    if any(vector.row_ids is not features.table.row_ids for vector in vectors):
        return None
    try:
        with step() as said:
            training = training_for(method, features, target, weights=weights)
    except InputError:
        return None
    return None if said.warnings or said.notes else training


def _rows_of(training: Training) -> Hashable:
    """The same for trainings that read the very same cases."""
    vectors = [training.target, *training.roles.values()]
    columns = [(vector.table.stored[vector.name], vector.scale) for vector in vectors]
    return training.features.table, training.design.factors, *columns


def _share_a_pass(trainings: Sequence[Training]) -> None:
    widest = max(trainings, key=lambda training: len(training.design.names))
    place_of = {monomial: place for place, monomial in enumerate(widest.design.monomials)}
    nested = [each for each in trainings if place_of.keys() >= {*each.design.monomials}]
    if len(nested) < 2 or widest.features.table.n_rows < len(place_of):
        return
    try:
        with suitable_threads(widest):
            # A copy, lest the widest training and its `Wider` keep each other in memory.
            system = LinearSystem.of(Training(widest.features, widest.target, widest.roles))
            totals = system.totals()
    except InputError:
        return
    for training in nested:
        columns = [place_of[monomial] for monomial in training.design.monomials]
        others = {*place_of.values()} - {*columns}
        # A shifted term has a share of its lower powers, and the target's shift needs a constant.
        if system.basis.intercept in others or (others and system.basis.involves(columns, others)):
            continue
        basis = system.basis.narrowed(columns)
        training.found[Wider] = Wider(system, totals, np.array(columns), basis)
        training.found[Extent] = system.training.found[Extent]
