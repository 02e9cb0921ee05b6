"""A large fit starts from that of a sample, which saves about half of its passes."""

from collections import defaultdict
from functools import partial

import numpy as np

from fitgraph.modelling.block import Cases
from fitgraph.modelling.design import Design
from fitgraph.modelling.generalized.newton import Newton
from fitgraph.modelling.generalized.passes import Held, Rows, offset_of, prior_weights
from fitgraph.modelling.training import Training, drawn, joined
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.families import Family
from fitgraph.numerics.indicators import ByLevel, by_level
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError

_SAMPLE_ROWS, _SAMPLE_CELLS = 60_000, 3_000_000
_SAMPLE_TOLERANCE = 1.0
# One curvature serves for some steps if each is at most this share of the one before.
_WORST_CUT, _MOST_STEPS = 0.5, 4
# In `Newton.move`s. The first makes a curvature worth finding, and the second may be separation.
_NEAR, _ASTRAY = 0.05, 1.0


def sample_of(training: Training, rows: Rows) -> Held | None:
    """None if the rows are too few to gain by one."""
    wanted = min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(training.design.factors))
    if (share := wanted / training.extent.rows) > 0.5:
        return None
    parts = rows.reduce(partial(_drawn, share))
    # Two blocks let two threads work, and more would be too short to gain by it.
    return Held([joined(half) for half in (parts[::2], parts[1::2]) if half])


def _drawn(share: float, cases: Cases) -> list[Cases]:
    return [drawn(share, 0, cases)]


def rough_weights(newton: Newton, sample: Held, training: Training) -> Floats | None:
    """None if the sample cannot be fitted."""
    ridge = _ridge_on_levels(training.design, newton.basis)
    rough = replace(
        newton,
        rows=sample,
        enough=_SAMPLE_TOLERANCE,
        penalty=newton.unit * ridge,
        separations=[],
    )
    try:
        _, last = rough.converge()
    except InputError:
        return None
    if rough.separations or rough.weights is None:
        return None
    variables, count = sample.blocks[0].variables, sum(cases.n_rows for cases in sample.blocks)
    # With many levels in memory, the gradient costs a third of a pass that has the curvature too.
    if isinstance(newton.rows, Held) and (quicker := by_level(newton.basis, variables)):
        root = last.root * np.sqrt(count / training.extent.rows)
        return _improved(newton, quicker, rough.weights, root)
    return rough.weights


def _ridge_on_levels(design: Design, basis: Basis) -> Floats:
    """It draws a level that the sample has too few of towards the mean of its term's levels."""
    terms: dict[object, list[int]] = defaultdict(list)
    for column, monomial in enumerate(basis.monomials):
        if any(variable in design.indicators for variable, _ in monomial):
            terms[design.product_of(monomial)].append(column)
    ridge = np.zeros((basis.size, basis.size))
    for columns in terms.values():
        # The baseline is one more level, whose weight is 0.
        ridge[np.ix_(columns, columns)] = np.eye(len(columns)) - 1 / (len(columns) + 1)
    return ridge


def _improved(newton: Newton, columns: ByLevel, start: Floats, root: Floats) -> Floats:
    """By the sample's curvature until near the answer, and from there by that of all the rows."""
    near = _by_gradients(newton, columns, start, root, _NEAR)
    if near is None:
        return start
    try:
        _, step = replace(newton, weights=near).at_rest()
    except InputError:
        return start
    move = newton.move(step.change)
    if move > _ASTRAY:
        return near
    nearer = near + step.change
    if move**2 / 2 < newton.settled:
        return nearer
    # The curvature is off by at most about as much as the weights were.
    best = _by_gradients(newton, columns, nearer, step.root, newton.settled, move)
    return nearer if best is None else best


@np.errstate(all="ignore")
def _by_gradients(
    newton: Newton, columns: ByLevel, start: Floats, root: Floats, goal: float, cut: float = 1.0
) -> Floats | None:
    """Steps with one curvature, until the next would move less than `goal`. None if they stray.

    Each step is expected to be `cut` times the one before.
    """
    weights, last_move = start.copy(), 0.0
    for _ in range(_MOST_STEPS):
        gradient = newton.rows.reduce(partial(_gradient, newton.family, columns, weights))
        change = np.zeros(len(weights))
        change[newton.moving] = root @ (gradient[newton.moving] @ root)
        move = newton.move(change)
        cut = move / last_move if last_move else cut
        if not move < _ASTRAY or (last_move and cut > _WORST_CUT):
            return None
        weights, last_move = weights + change, move
        if move * cut < goal:
            break
    return weights


@np.errstate(all="ignore")
def _gradient(family: Family, columns: ByLevel, weights: Floats, cases: Cases) -> Floats:
    prior, offset = prior_weights(cases), offset_of(cases)

    def score(rows: slice, predictor: Floats) -> Floats:
        predictor = predictor if offset is None else predictor + offset[rows]
        found = family.rough_score(predictor, cases.target[rows])
        return found if prior is None else found * prior[rows]

    return columns.gradient(cases.variables, cases.n_rows, weights, score)
