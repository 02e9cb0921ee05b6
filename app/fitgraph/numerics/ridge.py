"""Penalised fits from a summary: its terms in standard units, and ridge regression on them."""

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import EPSILON, Floats, nonzero, norms
from fitgraph.numerics.summary import Summary


class Standardised(Struct, frozen=True, eq=False):
    """A few rows that have the cross-products of the centred, scaled terms and the target.

    The intercept's column is empty, so that it is never penalised.
    """

    design: Floats
    target: Floats
    summary: Summary
    terms: Floats
    spreads: Floats
    intercept: int | None
    means: Floats

    @classmethod
    def of(
        cls, summary: Summary, terms: Floats, intercept: int | None, spreads: Floats | None
    ) -> "Standardised":
        """`terms` is `Basis.terms_in_basis()`. Unless given, `spreads` are the terms' SDs."""
        centred = root = summary.square_root()
        means = np.zeros(root.shape[1])
        if intercept is not None:
            ones = root[:, intercept]
            means = ones @ root / (ones @ ones)
            centred = root - np.outer(ones, means)
            centred[:, norms(centred, 0) <= 1e3 * EPSILON * norms(root, 0)] = 0
        design = centred[:, :-1] @ terms
        if spreads is None:
            spreads = norms(design, 0) / np.sqrt(max(1, summary.rows - 1) * summary.mean_weight)
        spreads = nonzero(spreads)
        return cls(design / spreads, centred[:, -1], summary, terms, spreads, intercept, means)

    def weights(self, coefficients: Floats) -> Floats:
        """The weights on the basis, for each column of standardised coefficients."""
        weights = self.terms @ (coefficients / self.spreads[:, None])
        if self.intercept is not None:
            weights[self.intercept] = 0
            weights[self.intercept] = self.means[-1] - self.means[:-1] @ weights
        return weights


def rough_ridge_path(rows: Standardised, penalties: Floats) -> Floats:
    """Coefficients that are good enough to rank penalties, from the smaller of the two squares."""
    design = rows.design
    if len(design) >= design.shape[1]:
        squares, directions = np.linalg.eigh(design.T @ design)
        shares = (rows.target @ design) @ directions
    else:
        squares, left = np.linalg.eigh(design @ design.T)
        directions, shares = design.T @ left, rows.target @ left
    return np.asarray(directions @ (shares[:, None] / (squares.clip(0)[:, None] + penalties)))


def ridge_path(rows: Standardised, penalties: Floats) -> tuple[Floats, Floats]:
    """Minimise the squared errors + penalty × Σ coefficient², for many penalties at once.

    Returns a column of coefficients for each penalty, and its effective number of terms.
    """
    if rows.summary.stable:
        left, values, right = np.linalg.svd(rows.design, full_matrices=False)
        values = np.where(values > EPSILON * len(values) * values.max(initial=0.0), values, 0.0)
        squares, directions, shares = values**2, right.T, values * (rows.target @ left)
    else:
        # The summary is no more accurate than its cross-products, and this is much quicker.
        squares, directions = np.linalg.eigh(rows.design.T @ rows.design)
        squares, shares = squares.clip(0), (rows.target @ rows.design) @ directions
    gains = 1 / nonzero(squares[:, None] + penalties)
    return directions @ (gains * shares[:, None]), squares @ gains + (rows.intercept is not None)
