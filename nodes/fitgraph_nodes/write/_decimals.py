"""Spell days, counts and measured numbers, which have few decimals, from short lists of texts.

The text is the same as Arrow's, which takes five times as long to search for the shortest digits.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitgraph.numerics.arrays import Floats
from fitgraph.tables import codes
from fitgraph.tables.columns import from_numpy, from_strings, to_floats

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


def split_at_point(cells: pa.Array) -> tuple[pa.Array, pa.Array] | None:
    """Each number's text before its point and from there on, coded, if both lists are short."""
    if cells.type != pa.float64() or len(cells) <= codes.SAMPLE_CELLS:
        return None
    known = codes.known(cells)
    numbers = np.where(known, to_floats(cells), 0) if cells.null_count else to_floats(cells)
    sizes = np.abs(numbers)
    if not (largest := sizes.max()) < len(cells) / 4:
        return None
    places = next(
        (p for p in range(_MOST_DECIMALS) if _has(sizes[:_PROBED_CELLS], p)), _MOST_DECIMALS
    )
    if 10**places > len(cells) or not _has(sizes, places):
        return None
    scale, count = 10**places, int(largest) + 1
    wholes = sizes.astype(np.int32)
    fractions = np.rint((sizes - wholes) * scale).astype(np.int32)
    wholes += np.signbit(numbers) * np.int32(count)
    nothing, minus = from_strings(["", "-"]).cast(pa.large_string())
    plain = from_numpy(np.arange(count)).cast(pa.large_string())
    before = pa.concat_arrays([plain, pc.binary_join_element_wise(minus, plain, nothing)])
    # With a leading 1 in place of the point, the digits keep their zeros.
    digits = from_numpy(np.arange(scale, 2 * scale)).cast(pa.large_string())
    after = pc.ascii_rtrim(pc.binary_replace_slice(digits, 0, 1, "."), "0.")
    return (
        pa.DictionaryArray.from_arrays(codes.masked(from_numpy(wholes), known), before, safe=False),
        pa.DictionaryArray.from_arrays(from_numpy(fractions), after, safe=False),
    )


def _has(sizes: Floats, places: int) -> bool:
    """Whether so many decimals read back as exactly these numbers."""
    return bool((np.rint(sizes * 10**places) / 10**places == sizes).all())
