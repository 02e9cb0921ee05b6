"""F'F for a long block of columns, which is most of the work of a linear fit."""

import numpy as np

from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.parallel import blas_kernels

# These kernels of OpenBLAS multiply small matrices without first copying them. Strips then take
# half to nine tenths of the time of one symmetric product. On other kernels they take longer.
_DIRECT_KERNELS = {"SkylakeX", "Cooperlake", "SapphireRapids"}
_STRIP_COLUMNS, _STRIP_ROWS = 8, 1024
_MOST_COLUMNS = 56
_FEWEST_CELLS = 250_000


def cross_products(block: Floats) -> Floats:
    """For a block that has a column to each array row."""
    suits_strips = _STRIP_COLUMNS < len(block) <= _MOST_COLUMNS and block.size >= _FEWEST_CELLS
    if suits_strips and blas_kernels() & _DIRECT_KERNELS:
        return in_strips(block)
    # For a small result, `@` would keep other threads waiting, and `dot` does not.
    return np.asarray(np.dot(block, block.T))


def in_strips(block: Floats) -> Floats:
    """The lower triangle from many small products, mirrored."""
    columns, rows = block.shape
    stretches, spare = divmod(rows, _STRIP_ROWS)
    stack = block[:, spare:].reshape(columns, stretches, _STRIP_ROWS).swapaxes(0, 1)
    products = np.zeros((stretches, columns, columns))
    for first in range(0, columns, _STRIP_COLUMNS):
        last = first + _STRIP_COLUMNS
        # With the very same columns on both sides, NumPy would call the symmetric product.
        partners = max(last, _STRIP_COLUMNS + 1)
        out = products[:, first:last, :partners]
        np.matmul(stack[:, first:last], stack[:, :partners].mT, out=out)
    lower = products.sum(0) + np.dot(block[:, :spare], block[:, :spare].T)
    return np.asarray(np.where(np.tri(columns, dtype=np.bool_), lower, lower.T))
