"""Single Arrow columns: their kinds, their marks, and conversion to and from NumPy."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, cast

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.remedies import Remedy

Mask = NDArray[np.bool_]
Kind = Literal["number", "text", "date", "boolean", "other"]

FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999, in days since 1970
LARGEST_EXACT = 2**53  # Beyond it, floats skip whole numbers.

_PROBLEM = b"fitgraph.problem"
_MEANT = b"fitgraph.meant"
_REMEDIES = b"fitgraph.remedies"
_MARKERS = b"fitgraph.markers"
_LEVELS = b"fitgraph.levels"
_ROW_COUNTER = b"fitgraph.row_counter"
_FLOAT = pa.float64()
# For each byte of flags, what to multiply its eight cells by. Gaps at random places make
# `numpy.where` several times slower than arithmetic.
_ONE_OR_NAN = np.where(np.arange(256)[:, None] >> np.arange(8) & 1, 1.0, np.nan)
_IS_MISSING = np.isnan(_ONE_OR_NAN)
_ALL_OR_NO_BITS = -(_ONE_OR_NAN == 1).astype(np.int64)
_TICKS_PER_DAY = {"s": 86_400.0, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


@lru_cache(maxsize=64)
def kind_of(type_: pa.DataType) -> Kind:
    """Sort an Arrow type into the kinds that users see."""
    types = pa.types
    if types.is_dictionary(type_):
        return kind_of(type_.value_type)
    if types.is_floating(type_) or types.is_integer(type_):
        return "number"
    if types.is_decimal(type_) or types.is_null(type_):
        return "number"
    if types.is_string(type_) or types.is_large_string(type_) or types.is_string_view(type_):
        return "text"
    if types.is_date(type_) or types.is_timestamp(type_):
        return "date"
    return "boolean" if types.is_boolean(type_) else "other"


def with_problem(
    field: pa.Field, message: str, kind: Kind = "number", remedies: Sequence[Remedy] = ()
) -> pa.Field:
    """Mark a text column that could not be read as `kind`. Using it raises the message."""
    marks = {_PROBLEM: message.encode(), _MEANT: kind.encode()}
    if remedies:
        marks[_REMEDIES] = msgspec.json.encode(remedies)
    return field.with_metadata({**(field.metadata or {}), **marks})


def remedies_of(field: pa.Field) -> list[Remedy]:
    """The settings that would settle a column's problem."""
    try:
        return msgspec.json.decode((field.metadata or {})[_REMEDIES], type=list[Remedy])
    except (KeyError, msgspec.DecodeError):
        return []


def meant_kind(field: pa.Field) -> Kind:
    """The kind of a column or, if it has a problem, the kind that most of its cells are."""
    meant = (field.metadata or {}).get(_MEANT)
    return kind_of(field.type) if meant is None else cast(Kind, meant.decode())


def as_row_counter(field: pa.Field) -> pa.Field:
    """Mark an unnamed column that only numbers the rows."""
    return field.with_metadata({**(field.metadata or {}), _ROW_COUNTER: b"1"})


def is_row_counter(field: pa.Field) -> bool:
    """Whether a column only numbers the rows, as R's row names and pandas' index do."""
    return _ROW_COUNTER in (field.metadata or {})


def problem_of(field: pa.Field) -> str | None:
    """Why a column cannot be used, if it cannot."""
    message = (field.metadata or {}).get(_PROBLEM)
    return None if message is None else str(message.decode())


def with_markers(field: pa.Field, markers: Sequence[str]) -> pa.Field:
    """Record the spellings that became missing in a text column, "" included.

    A model that was trained on the level "NA" can then still recognise it.
    """
    return field.with_metadata({**(field.metadata or {}), _MARKERS: json.dumps(list(markers))})


def markers_of(field: pa.Field) -> list[str]:
    """The spellings that became missing in a text column."""
    return list(json.loads((field.metadata or {}).get(_MARKERS, b"[]")))


def with_levels(field: pa.Field, levels: Sequence[str]) -> pa.Field:
    """Record the order that the owner of a text column gave its levels."""
    return field.with_metadata({**(field.metadata or {}), _LEVELS: json.dumps(list(levels))})


def declared_levels(field: pa.Field) -> list[str] | None:
    """A text column's levels in their declared order, if it has one. Some may be in no row."""
    levels = (field.metadata or {}).get(_LEVELS)
    return None if levels is None else list(json.loads(levels))


def to_floats(column: pa.Array | pa.ChunkedArray) -> Floats:
    """Numbers, booleans or dates (in days since 1970) as float64, with NaN where missing.

    The result may share the column's memory. Arrow's own `to_numpy` would import pandas.
    """
    type_ = column.type
    if pa.types.is_dictionary(type_):
        return to_floats(column.cast(type_.value_type))
    if pa.types.is_date(type_):
        return to_floats(column.cast(pa.date32()).cast(pa.int32()))
    if pa.types.is_timestamp(type_):
        return to_floats(column.cast(pa.int64())) / _TICKS_PER_DAY[type_.unit]
    if type_ != _FLOAT:
        column = column.cast(pa.float64(), safe=False)
    if not len(column):
        return np.empty(0)
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    if not column.null_count:
        return stored_floats(chunks[0] if len(chunks) == 1 else column.combine_chunks())
    result, stop = np.empty(len(column)), 0
    with np.errstate(invalid="ignore"):
        for chunk in chunks:
            start, stop = stop, stop + len(chunk)
            factors = _by_validity(_ONE_OR_NAN, chunk) if chunk.null_count else 1.0
            np.multiply(factors, stored_floats(chunk), out=result[start:stop])
    return result


def total_of(floats: pa.ChunkedArray) -> float:
    """The sum of the cells that are not missing, in a third of the time of going through NaN."""
    total = 0.0
    for chunk in floats.chunks:
        bits = stored_floats(chunk).view(np.int64)
        # The readers leave zeros in missing cells, which can be added as they are.
        if chunk.null_count and (_by_validity(_IS_MISSING, chunk) & (bits != 0)).any():
            kept = _by_validity(_ALL_OR_NO_BITS, chunk)
            bits = np.bitwise_and(kept, bits, out=kept)
        total += float(bits.view(np.float64).sum())
    return total


def stored_floats(floats: pa.Array) -> Floats:
    """The values in a float64 array's own memory. A missing cell may hold anything."""
    if not len(floats):  # Its offset may lie beyond its buffer.
        return np.empty(0)
    return np.frombuffer(floats.buffers()[1], np.float64, len(floats), floats.offset * 8)


def _by_validity(for_each_byte: NDArray[Any], chunk: pa.Array) -> NDArray[Any]:
    start, skipped = divmod(chunk.offset, 8)
    flags = np.frombuffer(chunk.buffers()[0], np.uint8, (skipped + len(chunk) + 7) // 8, start)
    return for_each_byte.take(flags, axis=0).ravel()[skipped : skipped + len(chunk)]


def filled(values: Floats, filler: float) -> Floats:
    """Numbers with `filler` in place of NaN."""
    result = np.full(np.shape(values), filler, np.float64)
    return np.fmin(np.fmax(values, result, out=result), values, out=result)


def from_numpy(values: NDArray[Any]) -> pa.Array:
    """An Arrow array in which NaN is missing. For numbers it does not import pandas."""
    if values.dtype == np.bool_:
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, _bits(values)])
    if values.dtype.kind not in "fiu":
        return pa.array(values)
    gaps = values.dtype.kind == "f" and np.isnan(values.min(initial=0))
    validity = _bits(~np.isnan(values)) if gaps else None
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def from_strings(cells: Sequence[str]) -> pa.Array:
    """An Arrow array of text, made without importing pandas."""
    encoded = [cell.encode(errors="replace") for cell in cells]
    edges = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def _bits(mask: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))
