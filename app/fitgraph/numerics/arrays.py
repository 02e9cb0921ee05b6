"""Names and small helpers for the arrays that numerics passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

EPSILON = float(np.finfo(np.float64).eps)

_POWER_STEPS = 12
_DIRECT_CELLS = 2_500


def norms(matrix: Floats, axis: int) -> Floats:
    """Euclidean lengths that neither overflow nor underflow in the squares."""
    largest = np.abs(matrix).max(axis, keepdims=True, initial=0.0)
    scaled = matrix / nonzero(largest)
    lengths: Floats = np.sqrt((scaled * scaled).sum(axis)) * largest.squeeze(axis)
    return lengths


def distinct(places: Indices) -> Indices:
    """Like `numpy.unique`, whose first call takes 7 ms to import `numpy.ma`."""
    rising = np.sort(places)
    return rising[np.diff(rising, prepend=-1) > 0]


def nonzero(divisors: Floats) -> Floats:
    """Put 1 for 0, so that dividing leaves an empty column as it is."""
    return np.where(divisors == 0, 1.0, divisors)


def largest_singular_value(matrix: Floats, steps: int = _POWER_STEPS) -> float:
    """For a large matrix, an estimate from below by power iteration."""
    if matrix.size <= _DIRECT_CELLS:
        return float(np.linalg.svd(matrix, compute_uv=False).max(initial=0.0))
    # Irrational steps give a start that no tidy matrix is orthogonal to.
    vector = np.sin(np.arange(1.0, matrix.shape[1] + 1)) + 0.3
    size = 0.0
    for _ in range(steps):
        image = matrix @ (vector / (np.linalg.norm(vector) or 1.0))
        size = float(np.linalg.norm(image))
        vector = (image / (size or 1.0)) @ matrix
    return size


def largest_singular_values(matrices: Floats) -> Floats:
    """For each of a stack of matrices."""
    if matrices[0].size <= _DIRECT_CELLS:
        return np.asarray(np.linalg.svd(matrices, compute_uv=False).max(-1, initial=0.0))
    return np.array([largest_singular_value(matrix) for matrix in matrices])


def triangle_of(matrix: Floats) -> Floats:
    """R of the QR factors of a matrix, or of each in a stack."""
    return np.asarray(np.linalg.qr(matrix, mode="r"), np.float64)


def invert_triangle(upper: Floats) -> Floats:
    """The inverse of an upper triangle, or of each in a stack.

    NumPy's general inverse does six times the work.
    """
    half = upper.shape[-1] // 2
    if half < 64:
        return np.linalg.inv(upper).astype(np.float64, copy=False)
    inverse = np.zeros_like(upper)
    inverse[..., :half, :half] = first = invert_triangle(upper[..., :half, :half])
    inverse[..., half:, half:] = last = invert_triangle(upper[..., half:, half:])
    inverse[..., :half, half:] = -(first @ upper[..., :half, half:]) @ last
    return inverse
