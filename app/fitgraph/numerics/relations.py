"""The ties among columns that made a fit leave some out, and the new rows that break them.

If b was twice a in every training row, the fit cannot share an effect between the two. It predicts
well enough where b is still twice a, and anywhere else its answer is arbitrary.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Floats, Indices, invert_triangle, nonzero, norms, triangle_of
from fitgraph.numerics.basis import Basis, Variable
from fitgraph.numerics.summary import Summary

_ROUNDING = 1e-9
_NOISE_MARGIN = 100.0


class Relations(Struct, frozen=True, eq=False):
    """In every training row, `multiples` times the basis's columns was within `slack` of zero."""

    basis: Basis
    multiples: Floats
    slack: Floats

    @classmethod
    def of(cls, summary: Summary, basis: Basis, kept: Indices, noise: Floats) -> "Relations | None":
        """`noise` is the share of each column that may be rounding."""
        if len(kept) == basis.size:
            return None
        left_out = np.delete(np.arange(basis.size), kept)
        matrix = summary.matrix[:, :-1]
        sizes = norms(matrix, 0) if summary.stable else np.sqrt(np.diag(matrix))
        multiples = np.zeros((len(left_out), basis.size))
        multiples[np.arange(len(left_out)), left_out] = 1
        # Cross-products are solved only where each column that is left out is empty.
        if (filled := np.flatnonzero(sizes[left_out])).size and len(kept):
            columns = np.concatenate([kept, left_out[filled]])
            upper = triangle_of(matrix[:, columns] / nonzero(sizes[columns]))[: len(kept)]
            shares = (invert_triangle(upper[:, : len(kept)]) @ upper[:, len(kept) :]).T
            shares[abs(shares) < _ROUNDING / 10] = 0
            multiples[np.ix_(filled, kept)] = -shares * sizes[left_out[filled], None] / sizes[kept]
        allowed = np.maximum(_ROUNDING, _NOISE_MARGIN * noise) * sizes
        slack = abs(multiples) @ allowed / np.sqrt(summary.mean_weight)
        used = np.flatnonzero(multiples.any(0))
        monomials = tuple(basis.monomials[column] for column in used)
        centres = tuple(basis.centres[column] for column in used) if basis.centres else ()
        return cls(Basis(monomials, basis.families, centres), multiples[:, used], slack)

    @np.errstate(over="ignore", invalid="ignore")
    def broken(self, variables: Sequence[Variable], n_rows: int) -> NDArray[np.bool_]:
        found = np.empty(n_rows, np.bool_)
        for rows, block in self.basis.blocks(variables, n_rows):
            allowed = self.slack[:, None] + _ROUNDING * (abs(self.multiples) @ abs(block))
            found[rows] = (abs(self.multiples @ block) > allowed).any(0)
        return found
