"""The small summary of rows that every linear fit comes from.

Summaries merge, so threads, folds, files and machines all use the same one.
"""

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats, Indices, triangle_of
from fitgraph.numerics.cross_products import cross_products
from fitgraph.runtime.copying import replace


class Summary(Struct, frozen=True, eq=False):
    """For columns F, the target last: F'F, or if `stable`, the triangle R of F = QR.

    Cross-products are several times quicker, but they square the condition number.
    """

    matrix: Floats
    rows: int
    stable: bool
    mean_weight: float = 1.0

    @classmethod
    def empty(cls, columns: int, stable: bool) -> "Summary":
        return cls(np.zeros((0 if stable else columns, columns)), 0, stable)

    @classmethod
    def of(cls, block: Floats, stable: bool) -> "Summary":
        """Summarise a block that has a column to each array row."""
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = triangle_of(block.T) if stable else cross_products(block)
        return cls(matrix, block.shape[1], stable)

    def __add__(self, other: "Summary") -> "Summary":
        if not (self.rows and other.rows):
            return self if self.rows else other
        if self.stable:
            matrix = triangle_of(np.vstack([self.matrix, other.matrix]))
        else:
            matrix = self.matrix + other.matrix
        rows = self.rows + other.rows
        weight = self.mean_weight * self.rows + other.mean_weight * other.rows
        return Summary(matrix, rows, self.stable, weight / rows)

    def narrowed(self, columns: Indices) -> "Summary":
        """Of some columns and the target. It must not be `stable`."""
        places = np.append(columns, -1)
        return replace(self, matrix=self.matrix[places][:, places])

    def square_root(self) -> Floats:
        """A small matrix with the same cross-products as the rows, so the same fits and costs."""
        if self.stable:
            return self.matrix
        sizes = np.sqrt(np.diag(self.matrix))
        sizes[sizes == 0] = 1
        normal = self.matrix / sizes / sizes[:, None]
        try:
            root = np.linalg.cholesky(normal).T
        except np.linalg.LinAlgError:
            values, vectors = np.linalg.eigh(normal)
            root = np.sqrt(values.clip(0))[:, None] * vectors.T
        scaled: Floats = root * sizes * (np.diag(self.matrix) > 0)
        return scaled

    def squared_errors(self, weights: Floats) -> Floats:
        """The residual sum of squares of each column of `weights`."""
        extended = np.vstack([weights, -np.ones(weights.shape[1])])
        product = self.matrix @ extended
        total: Floats = (product * (product if self.stable else extended)).sum(0)
        return total

    def errors_along(self, direction: Floats) -> float:
        """The residual sum of squares of the best multiple of some weights."""
        if self.stable:
            column, target = self.matrix[:, :-1] @ direction, self.matrix[:, -1]
            own = column @ column
            rest = target - column * (column @ target / own) if own else target
            return float(rest @ rest)
        own, shared = (
            direction @ self.matrix[:-1, :-1] @ direction,
            direction @ self.matrix[:-1, -1],
        )
        return max(0.0, float(self.matrix[-1, -1] - (shared / own * shared if own else 0.0)))


def training_summaries(folds: list[Summary], forward: bool = False) -> list[Summary]:
    """For each fold, the summary of all the others, or only of the earlier ones."""
    nothing = Summary.empty(folds[0].matrix.shape[1], folds[0].stable)
    before = [nothing]
    for fold in folds[:-1]:
        before.append(before[-1] + fold)
    if forward:
        return before
    after = nothing
    for place in reversed(range(len(folds))):
        before[place], after = before[place] + after, after + folds[place]
    return before
