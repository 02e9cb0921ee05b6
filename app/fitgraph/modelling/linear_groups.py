"""Least squares for many small tables at once, such as the groups of Split by Group.

A small fit is mostly fixed cost. So tables with the same terms are read as one, on one basis, and
their triangles are solved as a stack. Any that needs more than that, such as refinement, a term
left out or an error message, is left to be fitted alone.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from fitgraph.modelling.features import Features
from fitgraph.modelling.headings import columns_of
from fitgraph.modelling.linear_system import (
    SMALLEST_RANGE,
    LinearSystem,
    PassTotals,
    Solved,
    weighted_blocks,
)
from fitgraph.modelling.training import Extent, Stretches, Training
from fitgraph.numerics.arrays import Floats, triangle_of
from fitgraph.numerics.basis import BLOCK_CELLS, Basis
from fitgraph.numerics.least_squares import Solution, solve_triangles
from fitgraph.numerics.summary import Summary
from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.parallel import one_blas_thread
from fitgraph.tables.groups import one_after_another
from fitgraph.tables.table import PARTITION_ROWS
from fitgraph.tables.vector import Vector

_FEWEST_TABLES = 5
# The most that rounding may be magnified in a fit that is not refined, which leaves 11 digits.
_MOST_MAGNIFIED = 1e4


def solved_in_stacks(trainings: Mapping[int, Training]) -> dict[int, Solved]:
    """For those of some small trainings that need no refinement, by the same keys."""
    alike: dict[Hashable, dict[int, Training]] = defaultdict(dict)
    for place, training in trainings.items():
        if _can_join(training):
            alike[_kind_of(training)][place] = training
    found: dict[int, Solved] = {}
    for members in alike.values():
        for places in _batches(members) if len(members) >= _FEWEST_TABLES else ():
            with one_blas_thread():
                solved = _solved([members[place] for place in places])
            found |= {places[number]: each for number, each in solved.items()}
    return found


def _can_join(training: Training) -> bool:
    features = training.features
    has_rows = features.table.n_rows > len(features.design.names)
    return has_rows and bool(features.reader.columns) and not features.table.streamed


def _kind_of(training: Training) -> Hashable:
    """The same for tables that one `CaseReader` can read, whatever their steps learnt."""
    vectors = [training.target, *training.roles.values()]
    columns = tuple([(columns_of(vector.table), vector.scale) for vector in vectors])
    design = training.design
    return design.factors, design.monomials, columns_of(training.features.table), columns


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
