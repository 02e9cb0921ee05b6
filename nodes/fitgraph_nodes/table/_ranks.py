"""Compare rows, for sorting, grouping and finding duplicates.

Each key column becomes ranks, and a row's ranks and its place are packed into one integer. NumPy
sorts plain integers several times faster than any library compares rows.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Indices
from fitgraph.runtime.parallel import map_partitions
from fitgraph.sdk import checkpoint
from fitgraph.tables import codes, moving
from fitgraph.tables.columns import Mask, declared_levels, from_strings, kind_of, to_floats

Key = tuple[pa.Field, pa.ChunkedArray]

_BITS = 63
_FIRST_COLUMNS = 2


class Ranks(NamedTuple):
    """Each cell's place among the distinct values, all below `size`."""

    places: Indices
    size: int


class SortedRows(NamedTuple):
    """A stable order of rows, and which of them, in that order, differ from the one before."""

    order: Indices
    is_first: Mask


def keys_of(data: pa.Table) -> list[Key]:
    return list(zip(data.schema, data.columns, strict=True))


def sorted_rows(keys: Sequence[Key], *, descending: bool = False) -> SortedRows:
    """Order rows by their keys. Missing values are equal, and come last."""
    return _packed_sort(map_partitions(partial(_ranked, descending=descending), keys))


def repeated_rows(data: pa.Table) -> Indices:
    """The rows that equal an earlier one, in no particular order.

    A few columns tell most rows apart, so later ones are compared only in the rows that still tie.
    """
    rows, sets = np.arange(data.num_rows), Ranks(np.zeros(data.num_rows, np.intp), 1)
    start, stop = 0, _FIRST_COLUMNS
    while len(rows) and start < data.num_columns:
        lot = data.select(range(start, min(stop, data.num_columns)))
        keys = keys_of(moving.taken(lot, rows) if start else lot)
        ranks = map_partitions(partial(_ranked, in_order=False), keys)
        order, is_first = _packed_sort(chain([sets], ranks))
        tied = np.flatnonzero(~(is_first & np.append(is_first[1:], True)))
        rows, sets = rows.take(order.take(tied)), Ranks(np.cumsum(is_first[tied]), len(tied) + 1)
        start, stop = stop, 4 * stop
    return rows[~_changes(sets.places)]


def _packed_sort(keys: Iterator[Ranks]) -> SortedRows:
    packed, size = next(keys)
    rows = len(packed)
    for key in keys:
        checkpoint()
        if size * key.size >> _BITS:
            packed, size = _dense(packed)
        packed *= key.size
        packed += key.places
        size *= key.size
    row_bits = rows.bit_length()
    if size >> _BITS - row_bits:
        packed, size = _dense(packed)
    packed <<= row_bits
    packed |= np.arange(rows)
    packed.sort()
    order = packed & (1 << row_bits) - 1
    packed >>= row_bits
    return SortedRows(order, _changes(packed))


def _ranked(key: Key, *, descending: bool = False, in_order: bool = True) -> Ranks:
    field, cells = key[0], codes.whole(key[1])
    if kind_of(cells.type) == "text" or codes.repeats(cells):
        cells = cells.dictionary_encode()
    values = cells.dictionary if codes.is_coded(cells) else cells
    if kind_of(values.type) != "text":
        places, size = _dense(_numbers(values))
    elif in_order:
        places, size = _text_ranks(values, declared_levels(field))
    else:
        places, size = np.arange(len(values)), len(values)
    if descending:
        places = size - 1 - places
    if values.null_count:
        places[~codes.known(values)] = size
    if codes.is_coded(cells):
        places = np.append(places, size).take(codes.integers(cells.indices, missing=-1))
    return Ranks(places, size + 1)


def _numbers(values: pa.Array) -> NDArray[Any]:
    """Numbers in the values' order. Floats would confuse long identifiers, and close times."""
    if pa.types.is_signed_integer(values.type) or pa.types.is_temporal(values.type):
        return codes.integers(values)
    if pa.types.is_uint64(values.type):
        return codes.integers(values).view(np.uint64)
    floats = to_floats(values)
    # A NaN would send NumPy to its slow sort.
    return np.where(np.isnan(floats), 0, floats) if values.null_count else floats


def _text_ranks(values: pa.Array, levels: Sequence[str] | None) -> Ranks:
    """By code point, after any declared levels."""
    places = codes.integers(pc.rank(values, tiebreaker="dense")) - 1
    if not levels:
        return Ranks(places, len(values))
    declared = codes.integers(pc.index_in(values, from_strings(levels)), missing=-1)
    return Ranks(np.where(declared < 0, places + len(levels), declared), len(values) + len(levels))


def _dense(numbers: NDArray[Any]) -> Ranks:
    order = np.argsort(numbers)
    rising = np.cumsum(_changes(numbers.take(order))) - 1
    places = np.empty(len(numbers), np.intp)
    places[order] = rising
    return Ranks(places, int(rising[-1]) + 1 if len(rising) else 0)


def _changes(ordered: NDArray[Any]) -> Mask:
    changes = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes
