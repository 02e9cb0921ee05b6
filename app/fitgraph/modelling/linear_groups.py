"""Least squares for many small tables at once, such as the groups of Split by Group.

A small fit is mostly fixed cost. So tables with the same terms are read as one, on one basis, and
their triangles are solved as a stack. Any that needs more than that, such as refinement, a term
left out or an error message, is left to be fitted alone.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from fitgraph.modelling.features import Features
from fitgraph.modelling.fitting import model_of, training_for
from fitgraph.modelling.headings import heading_of
from fitgraph.modelling.linear_system import (
    SMALLEST_RANGE,
    LinearSystem,
    PassTotals,
    Solved,
    weighted_blocks,
)
from fitgraph.modelling.method import FitMethod
from fitgraph.modelling.model import Fit
from fitgraph.modelling.training import Extent, Stretches, Training
from fitgraph.numerics.arrays import Floats, triangle_of
from fitgraph.numerics.basis import BLOCK_CELLS, Basis
from fitgraph.numerics.least_squares import SMALL_CELLS, Solution, solve_triangles
from fitgraph.numerics.summary import Summary
from fitgraph.runtime.context import checkpoint, step
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.parallel import one_blas_thread
from fitgraph.tables.groups import one_after_another
from fitgraph.tables.table import PARTITION_ROWS
from fitgraph.tables.vector import Vector

_FEWEST_TABLES = 5
# The most that rounding may be magnified in a fit that is not refined, which leaves 12 digits.
_MOST_MAGNIFIED = 1e4


def least_squares_together(
    method: FitMethod, runs: Sequence[Mapping[str, Any]]
) -> dict[int, Callable[[], Fit]]:
    """For `Together`. Each run has `features`, `target` and `weights`."""
    alike: dict[Hashable, dict[int, Training]] = defaultdict(dict)
    for place, run in enumerate(runs):
        if (training := _small_training(method, **run)) is not None:
            alike[_kind_of(training)][place] = training
    finishers: dict[int, Callable[[], Fit]] = {}
    with one_blas_thread():
        for trainings in alike.values():
            for places in _batches(trainings) if len(trainings) >= _FEWEST_TABLES else ():
                found = _solved([trainings[place] for place in places])
                finishers |= {places[i]: partial(_fit, method, each) for i, each in found.items()}
    return finishers


def _fit(method: FitMethod, solved: Solved) -> Fit:
    return Fit.of(model_of(method, solved.system.training, solved.unrefined()))


def _small_training(
    method: FitMethod, features: object, target: object, weights: object
) -> Training | None:
    """None also if there is anything to say of it."""
    if not (isinstance(features, Features) and isinstance(target, Vector)):
        return None
    if not (weights is None or isinstance(weights, Vector)):
        return None
    if not features.reader.columns:
        return None
    table, terms = features.table, len(features.design.names)
    if features.design.has_smooths or not terms < table.n_rows <= SMALL_CELLS // terms:
        return None
    vectors = [target] if weights is None else [target, weights]
    if table.streamed or any(vector.row_ids is not table.row_ids for vector in vectors):
        return None
    try:
        with step() as said:
            training = training_for(method, features, target, weights=weights)
    except InputError:
        return None
    return None if said.warnings or said.notes else training


def _kind_of(training: Training) -> Hashable:
    """The same for tables that one `CaseReader` can read."""
    vectors = [training.target, *training.roles.values()]
    columns = tuple([(heading_of(vector.table), vector.scale) for vector in vectors])
    return training.design, training.features.reader, columns


def _batches(trainings: Mapping[int, Training]) -> Iterator[list[int]]:
    """Tables of about the same length, since each is padded to that of the longest."""
    lengths = {place: training.features.table.n_rows for place, training in trainings.items()}
    width = len(next(iter(trainings.values())).design.names) + 1
    most_rows = min(BLOCK_CELLS // width, PARTITION_ROWS // 2)
    batch: list[int] = []
    for place in sorted(lengths, key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[place] > most_rows:
            yield batch
            batch = []
        batch.append(place)
    yield batch


def _solved(trainings: Sequence[Training]) -> dict[int, Solved]:
    """By place among the tables, the solutions that are as good as those found alone."""
    checkpoint()
    edges = np.cumsum([0, *(training.features.table.n_rows for training in trainings)])
    try:
        whole = _joined(trainings)
        (partition,) = whole.table.partitions()
        rows = whole.reader.read_stretches(partition, edges)
    except InputError:
        return {}
    system = LinearSystem.around(whole, rows.cases)
    triangles = _triangles(system.basis, rows)
    low, high = np.array([(extent.low, extent.high) for extent in rows.extents]).swapaxes(0, 1)
    solutions = solve_triangles(triangles, system.noise_within(low, high))
    with np.errstate(over="ignore", invalid="ignore"):
        squares = (triangles**2).sum(1)
        usable = np.isfinite(squares.sum(1)) & (high[:, -1] - low[:, -1] >= SMALLEST_RANGE)
    found = {}
    for place in np.flatnonzero(usable).tolist():
        if (solution := solutions[place]) and _is_accurate(solution, squares.item(place, -1)):
            training = trainings[place]
            training.found[Extent] = rows.extents[place], rows.gaps[place]
            totals = _totals(triangles[place], rows, place)
            found[place] = Solved(LinearSystem(training, system.basis), totals, solution, None)
    return found


def _joined(trainings: Sequence[Training]) -> Training:
    def joined(vectors: list[Vector]) -> Vector:
        table = one_after_another([vector.table for vector in vectors], [vectors[0].name])
        return replace(vectors[0], table=table)

    first = trainings[0]
    tables = [training.features.table for training in trainings]
    return Training(
        Features(one_after_another(tables, first.features.reader.columns), first.design),
        joined([training.target for training in trainings]),
        {name: joined([training.roles[name] for training in trainings]) for name in first.roles},
    )


@np.errstate(over="ignore", invalid="ignore")
def _triangles(basis: Basis, rows: Stretches) -> Floats:
    columns, done = np.empty((basis.size + 1, rows.cases.n_rows)), 0
    for block in weighted_blocks(basis, rows.cases):
        columns[:, done : done + block.shape[1]] = block
        done += block.shape[1]
    # Rows of zeros change no triangle.
    longest = max(np.diff(rows.edges).max(), basis.size + 1)
    stack = np.zeros((len(rows.extents), basis.size + 1, longest))
    for padded, (start, stop) in zip(stack, pairwise(rows.edges.tolist()), strict=True):
        padded[:, : stop - start] = columns[:, start:stop]
    return triangle_of(stack.mT)


def _is_accurate(solution: Solution, target_squares: float) -> bool:
    """The basis is centred on all the rows, so a group far from the others may be ill served."""
    return solution.condition**2 * target_squares < _MOST_MAGNIFIED**2 * solution.residual_squares


def _totals(triangle: Floats, rows: Stretches, place: int) -> PassTotals:
    count = rows.extents[place].rows
    if rows.cases.weights is None:
        return PassTotals(Summary(triangle, count, stable=True))
    weights = rows.cases.weights[rows.edges[place] : rows.edges[place + 1]]
    return PassTotals(Summary(triangle, count, True, weights.mean()), float(np.log(weights).sum()))
