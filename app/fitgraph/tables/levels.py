"""Categories: the levels in a column, and each row's level."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from fitgraph.numerics.arrays import Floats
from fitgraph.tables.columns import to_floats
from fitgraph.tables.partitions import Partition

MIDNIGHT = " 00:00:00"


def label_of(value: object) -> str:
    """A level's name, the same whether the column was read as text or as numbers."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    if isinstance(value, datetime):
        # One file holds a day as a date, and another as its midnight.
        return str(value).removesuffix(MIDNIGHT)
    # An accent may be stored within its letter or after it, and looks the same.
    return unicodedata.normalize("NFC", str(value))


def encode(column: pa.Array | pa.ChunkedArray) -> tuple[Floats, list[object]]:
    """Each row's place among the column's distinct values, or NaN, and those values."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    codes, values = to_floats(array.indices), array.dictionary.to_pylist()
    if gaps := [code for code, value in enumerate(values) if value is None or value != value]:
        codes = np.where(np.isin(codes, gaps), np.nan, codes)
    return codes, values


def encode_partition(partition: Partition) -> tuple[Floats, list[object]]:
    """`encode`, for a partition of one column."""
    return encode(partition.read().column(0))


def present(codes: Floats, values: list[object]) -> list[object]:
    """The values that some row has. The codes must not be missing."""
    counts = np.bincount(codes.astype(np.intp), minlength=len(values))
    return [values[code] for code in np.flatnonzero(counts)]


def recode(
    column: pa.Array | pa.ChunkedArray, places: Mapping[str, int], markers: Collection[str]
) -> tuple[Floats, set[str]]:
    """Each row's place among a model's levels, or NaN, and the levels that the model lacks.

    `markers` are the spellings that the reader took as missing. If there is just one and the
    model was trained on it as a level, it stays a level.
    """
    codes, values = encode(column)
    labels = [label_of(value) for value in values]
    if not places.keys() >= {*labels}:
        # A text file's no-break spaces are read as plain ones, and those of other data are not.
        known = {level.replace("\xa0", " "): level for level in places}
        labels = [x if x in places else known.get(x.replace("\xa0", " "), x) for x in labels]
    blank = places.get(next(iter(markers)), np.nan) if len(markers) == 1 else np.nan
    lookup = np.array([*(places.get(label, np.nan) for label in labels), blank], np.float64)
    rows = np.fmin(codes, len(labels)).astype(np.intp)
    if (strange := np.isnan(lookup[:-1])).any():
        strange &= np.bincount(rows, minlength=len(lookup))[:-1] > 0
    return lookup.take(rows), {labels[code] for code in np.flatnonzero(strange)}


def in_order(
    values: Collection[Any], declared: Sequence[str] | None, first: str | None = None
) -> list[str]:
    """The labels of some values: `first`, and then as declared or else sorted."""
    labels = dict.fromkeys(map(label_of, sorted(values)))
    places = {level: place for place, level in enumerate(declared or ())}
    return sorted(labels, key=lambda label: (label != first, places.get(label, len(places))))
