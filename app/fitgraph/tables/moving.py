"""Move cells to other rows.

NumPy does it for cells of a fixed width. It is quicker than Arrow's `take`, which also needs the
import of all Arrow's functions.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitgraph.runtime.context import step
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables import codes
from fitgraph.tables.columns import from_numpy

Move = Callable[[NDArray[Any]], NDArray[Any]]

_THREADED_ROWS = 100_000


def taken(data: pa.Table, places: NDArray[np.intp]) -> pa.Table:
    """The rows at those places."""
    with step(quiet=True):
        many = len(places) >= _THREADED_ROWS
        arrays = list(map_partitions(partial(cells_at, places), data.columns, threads=many))
    return pa.Table.from_arrays(arrays, schema=data.schema)


def cells_at(
    places: NDArray[np.integer], cells: pa.Array | pa.ChunkedArray
) -> pa.Array | pa.ChunkedArray:
    """`taken`, for one column."""
    return rearranged(cells, lambda values: values.take(places))


def looked_up(values: pa.Array, places: pa.Array) -> pa.Array:
    """The value at each place. It is missing where the place is."""
    if places.null_count:
        return values.take(places)
    return cells_at(codes.integers(places), values)


def for_each_value(
    function: Callable[[pa.Array], pa.Array], cells: pa.Array | pa.ChunkedArray
) -> pa.Array:
    """Apply a function of single cells that keeps missing ones missing, once for each code."""
    array = codes.whole(cells)
    if not codes.is_coded(array):
        return function(array)
    if len(array.dictionary) > len(array):
        return function(array.dictionary_decode())
    return looked_up(function(array.dictionary), array.indices)


def rearranged(cells: pa.Array | pa.ChunkedArray, move: Move) -> pa.Array | pa.ChunkedArray:
    """The cells, arranged as `move` arranges a NumPy array."""
    type_ = cells.type
    if codes.is_coded(cells):
        array = codes.whole(cells)
        places = rearranged(array.indices, move)
        return pa.DictionaryArray.from_arrays(places, array.dictionary, safe=False)
    if not _has_plain_width(type_):
        return cells.take(from_numpy(move(np.arange(len(cells)))))
    array = codes.whole(cells)
    moved = move(codes.stored(array))
    result = pa.Array.from_buffers(type_, len(moved), [None, pa.py_buffer(moved)])
    return codes.masked(result, move(codes.known(array))) if array.null_count else result


def _has_plain_width(type_: pa.DataType) -> bool:
    tests = pa.types.is_floating, pa.types.is_integer, pa.types.is_date, pa.types.is_timestamp
    return any(test(type_) for test in tests)
