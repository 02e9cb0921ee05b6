"""Ridge regression from a summary, for many penalties at the cost of one."""

import numpy as np

from fitgraph.numerics.arrays import EPSILON, Floats, nonzero, norms
from fitgraph.numerics.summary import Summary


def ridge_path(
    summary: Summary,
    terms: Floats,
    intercept: int | None,
    penalties: Floats,
    spreads: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Minimise the squared errors + penalty × Σ(spread × coefficient)², for each penalty.

    `terms` is `Basis.terms_in_basis()`. The intercept is not penalised, and `spreads` are the
    terms' standard deviations unless given. Returns the weights on the basis, a column for each
    penalty, and the effective number of terms for each.
    """
    root = summary.square_root()
    centred, free = root, terms
    if intercept is not None:
        ones = root[:, intercept]
        means = ones @ root / (ones @ ones)
        centred = root - np.outer(ones, means)
        centred[:, norms(centred, 0) <= 1e3 * EPSILON * norms(root, 0)] = 0
        free = terms.copy()
        free[intercept] = 0
    design = centred[:, :-1] @ free
    if spreads is None:
        spreads = norms(design, 0) / np.sqrt(max(1, summary.rows - 1))
    spreads = nonzero(spreads)
    design /= spreads
    if summary.stable:
        left, values, right = np.linalg.svd(design, full_matrices=False)
        values = np.where(values > EPSILON * len(values) * values.max(initial=0.0), values, 0.0)
        squares, directions, shares = values**2, right.T, values * (centred[:, -1] @ left)
    else:
        # The summary is no more accurate than its cross-products, and this is much quicker.
        squares, directions = np.linalg.eigh(design.T @ design)
        squares, shares = squares.clip(0), (centred[:, -1] @ design) @ directions
    gains = 1 / nonzero(squares[:, None] + penalties)
    weights = (free / spreads) @ (directions @ (gains * shares[:, None]))
    if intercept is not None:
        weights[intercept] = means[-1] - means[:-1] @ weights
    return weights, squares @ gains + (intercept is not None)
