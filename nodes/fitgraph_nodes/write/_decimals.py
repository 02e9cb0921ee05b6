"""Spell days, counts and measured numbers, which have few decimals, from short lists of texts.

The text is the same as Arrow's, which takes five times as long to search for the shortest digits.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Floats
from fitgraph.tables import codes
from fitgraph.tables.columns import from_numpy, from_strings, stored_floats

_MOST_DECIMALS = 5
_PROBED_CELLS = 100


def in_steps(cells: pa.Array) -> pa.Array | None:
    """Days or whole numbers from a short range, coded by their places in it without any hashing."""
    if cells.type not in (pa.int64(), pa.date32()) or len(cells) <= codes.SAMPLE_CELLS:
        return None
    known = codes.known(cells)
    numbers = codes.integers(cells, missing=codes.stored(cells)[known.argmax()])
    low, high = int(numbers.min()), int(numbers.max())
    if not cells.null_count < len(cells) or high - low > len(cells) / 16:
        return None
    values = from_numpy(np.arange(high - low + 1, dtype=numbers.dtype) + low).view(cells.type)
    places = codes.masked(from_numpy((numbers - low).astype(np.int32)), known)
    return pa.DictionaryArray.from_arrays(places, values, safe=False)


class Half(NamedTuple):
    """Each number's text on one side of its point: a place in `texts(digits)`, or -1 for none."""

    texts: Callable[[int], pa.Array]
    digits: int
    places: NDArray[np.int32]


def split_at_point(cells: pa.Array) -> tuple[Half, Half] | None:
    """The text before each number's point, and from there on, if both lists are short."""
    if cells.type != pa.float64() or len(cells) <= codes.SAMPLE_CELLS:
        return None
    numbers = stored_floats(cells)
    if cells.null_count:
        numbers = np.where(codes.known(cells), numbers, 0)
    sizes = np.abs(numbers)
    if not (largest := sizes.max()) < len(cells) / 4:
        return None
    probed = sizes[:_PROBED_CELLS]
    decimals = next((d for d in range(_MOST_DECIMALS) if _has(probed, d)), _MOST_DECIMALS)
    if 10**decimals > len(cells) or not _has(sizes, decimals):
        return None
    binary_digits = int(largest).bit_length()
    wholes = sizes.astype(np.int32)
    fractions = np.rint((sizes - wholes) * 10**decimals).astype(np.int32)
    wholes += np.signbit(numbers) * np.int32(2**binary_digits)
    if cells.null_count:
        wholes[~codes.known(cells)] = -1
    return Half(_wholes, binary_digits, wholes), Half(_fractions, decimals, fractions)


def _wholes(binary_digits: int) -> pa.Array:
    """From 0 up, and then from -0 down."""
    nothing, minus = from_strings(["", "-"]).cast(pa.large_string())
    plain = from_numpy(np.arange(2**binary_digits)).cast(pa.large_string())
    return pa.concat_arrays([plain, pc.binary_join_element_wise(minus, plain, nothing)])


def _fractions(decimals: int) -> pa.Array:
    # With a leading 1 in place of the point, the digits keep their zeros.
    digits = from_numpy(np.arange(10**decimals, 2 * 10**decimals)).cast(pa.large_string())
    return pc.ascii_rtrim(pc.binary_replace_slice(digits, 0, 1, "."), "0.")


def _has(sizes: Floats, decimals: int) -> bool:
    """Whether so many decimals read back as exactly these numbers."""
    return bool((np.rint(sizes * 10**decimals) / 10**decimals == sizes).all())
