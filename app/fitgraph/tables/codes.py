"""Text that repeats, held as Arrow dictionaries: a small number for each cell.

A table's schema says `string` either way. Only code that asks for `Partition.read(coded=True)`
meets dictionaries, and each chunk may have its own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitgraph.tables.columns import Mask, from_numpy

SAMPLE_CELLS = 4096
_MOST_DISTINCT = 0.9


def is_coded(cells: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pa.types.is_dictionary(cells.type))


def repeats(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether there are many cells, and so few distinct ones that codes for them save work."""
    if len(cells) <= SAMPLE_CELLS:
        return False
    sample = cells.slice(0, SAMPLE_CELLS)
    if cells.type == pa.float64():  # Sorting them takes a quarter of the time of hashing.
        distinct = int(np.count_nonzero(np.diff(np.sort(integers(whole(sample))))))
    else:
        distinct = len(sample.unique())
    return bool(distinct < _MOST_DISTINCT * SAMPLE_CELLS)


def known(cells: pa.Array) -> Mask:
    """Which cells are not missing."""
    if cells.null_count in (0, len(cells)):
        return np.full(len(cells), not cells.null_count)
    bits = np.frombuffer(cells.buffers()[0], np.uint8)
    start, skipped = divmod(cells.offset, 8)
    flags = np.unpackbits(bits[start:], count=skipped + len(cells), bitorder="little")
    return flags[skipped:].view(np.bool_)


def masked(values: pa.Array, valid: Mask) -> pa.Array:
    """A fresh array without nulls, made missing wherever it is not `valid`."""
    if valid.all():
        return values
    validity = from_numpy(valid).buffers()[1]
    return pa.Array.from_buffers(values.type, len(values), [validity, *values.buffers()[1:]])


def integers(cells: pa.Array, missing: int = 0) -> NDArray[Any]:
    """Integers or times as signed integers. Arrow's own `to_numpy` would import pandas."""
    data = stored(cells)
    if pa.types.is_unsigned_integer(cells.type):
        data = data.view(f"u{data.itemsize}").astype(np.int64)
    return np.where(known(cells), data, missing) if cells.null_count else data


def stored(cells: pa.Array) -> NDArray[Any]:
    """The bits of cells of a fixed width, as integers. A missing cell may hold anything."""
    width = cells.type.bit_width // 8
    if not len(cells):  # Its offset may lie beyond its buffer.
        return np.empty(0, f"i{width}")
    return np.frombuffer(cells.buffers()[1], f"i{width}", len(cells), cells.offset * width)


def coded(values: pa.Array, places: pa.Array) -> pa.Array:
    """`values.take(places)` without copying the values."""
    known = values.dictionary_encode()
    if len(known.dictionary) < len(values):  # Equal values share a code, and missing ones get none.
        values, places = known.dictionary, known.indices.take(places)
    return pa.DictionaryArray.from_arrays(places, values, safe=False)


def whole(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, with one dictionary if it is coded."""
    if isinstance(cells, pa.Array):
        return cells
    if not cells.num_chunks:
        return pa.nulls(0, cells.type)
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def chunked(chunks: Sequence[pa.Array], type_: pa.DataType) -> pa.ChunkedArray:
    """A column of that type, which is coded if any of its chunks is."""
    if not any(map(is_coded, chunks)):
        return pa.chunked_array(chunks, type_)
    return pa.chunked_array([chunk.dictionary_encode() for chunk in chunks])


def stacked(parts: Sequence[pa.Table]) -> pa.Table:
    """Tables one below another, which differ at most in whether their text is coded."""
    if all(part.schema == parts[0].schema for part in parts):
        return pa.concat_tables(parts)
    arrays = [
        chunked([chunk for part in parts for chunk in part.column(i).chunks], field.type)
        for i, field in enumerate(parts[0].schema)
    ]
    return pa.Table.from_arrays(arrays, parts[0].column_names)
