"""Tables and vectors from the frames of pandas, polars and Arrow."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from fitgraph.runtime.errors import InputError
from fitgraph.tables import codes
from fitgraph.tables.building import from_coded
from fitgraph.tables.columns import from_numpy, from_strings, to_floats, with_levels, with_problem
from fitgraph.tables.levels import label_of
from fitgraph.tables.table import Table
from fitgraph.tables.vector import Vector

Frames = Literal["arrow", "pandas", "polars"]


def frames_of(given: object) -> Frames | None:
    """The library of a frame or a series. Neither library is imported to find out."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    return "pandas" if "pandas" in libraries else "polars" if "polars" in libraries else None


def table_of_frame(given: Any) -> Table:
    """From a frame or a dict of columns."""
    if isinstance(given, Mapping):
        return table_of_arrow(pa.table({str(name): _cells(cells) for name, cells in given.items()}))
    try:
        return value_of_frame(given).to_table()
    except TypeError:
        kind = type(given).__name__
        raise InputError(f"A {kind} is no table. Give a data frame or a dict of columns.") from None


def _cells(cells: Any) -> Any:
    return [cells] if np.isscalar(cells) else cells


def value_of_frame(given: Any) -> Table | Vector:
    library = frames_of(given)
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return Vector(table_of_arrow(pa.table({"value": given})))
    if library and hasattr(given, "to_frame"):
        name = "value" if given.name in (None, "") else str(given.name)
        if library == "polars":
            return Vector(_from_polars(given.to_frame(name)))
        return Vector(table_of_arrow(pa.table({name: _cells(given)})))
    if library == "pandas":
        return _from_pandas(given)
    if library == "polars":
        return _from_polars(given)
    if hasattr(given, "__arrow_c_stream__"):
        return table_of_arrow(pa.table(given))
    raise TypeError("give a number, text, a list, a dict, an array or a data frame")


def _from_polars(frame: Any) -> Table:
    import polars

    # Only an Enum declares an order. A Categorical lists its levels as it happened to meet them.
    as_text = polars.col(polars.Categorical).cast(polars.String)
    return table_of_arrow(frame.lazy().with_columns(as_text).collect().to_arrow())


def _from_pandas(frame: Any) -> Table:
    # A named index is data, such as the dates of a time series.
    named = all(name is not None and name not in frame.columns for name in frame.index.names)
    frame = (frame.reset_index() if named else frame).rename(columns=str)
    mixed = [name for name, cells in frame.items() if cells.dtype == object and _is_mixed(cells)]
    frame = frame.astype(dict.fromkeys(mixed, "string")) if mixed else frame
    data = pa.Table.from_pandas(frame, preserve_index=False)
    # As in a file, such a column stops only the nodes that use it.
    problems = {
        name: f'Column "{name}" mixes text with other values. Convert it to one type first, '
        "as pandas.to_numeric and astype(str) do."
        for name in mixed
    }
    return table_of_arrow(data, problems)


def _is_mixed(cells: Any) -> bool:
    return len({isinstance(cell, str) for cell in cells.dropna()}) > 1


def table_of_arrow(data: pa.Table, problems: Mapping[str, str] | None = None) -> Table:
    """Give outside data the forms that readers give: plain text, and NaN as missing."""
    columns, fields = [], []
    for name, column in zip(data.column_names, data.columns, strict=True):
        levels = None
        if pa.types.is_dictionary(column.type):
            column, levels = _category(column)
        if pa.types.is_string_view(column.type) or pa.types.is_large_string(column.type):
            column = column.cast(pa.string())
        elif pa.types.is_floating(column.type):
            numbers = to_floats(column)
            if np.count_nonzero(np.isnan(numbers)) > column.null_count:
                column = from_numpy(numbers)
        field = pa.field(name, column.type if levels is None else pa.string())
        if levels is not None:
            field = with_levels(field, levels)
        if problems and name in problems:
            field = with_problem(field, problems[name], "number")
        columns.append(column)
        fields.append(field)
    return from_coded(pa.Table.from_arrays(columns, data.column_names), pa.schema(fields))


def _category(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, list[str]]:
    """A column of codes as text, even if its levels are numbers, and those levels in order."""
    chunks: list[pa.Array] = []
    levels: dict[str | None, None] = {}
    known, names = None, from_strings([])
    for chunk in column.chunks:
        if known is None or not chunk.dictionary.equals(known):
            known = chunk.dictionary
            labels = _labels(known)
            levels.update(dict.fromkeys(labels))
            names = pa.array(labels, pa.string())
        chunks.append(codes.coded(names, chunk.indices.cast(pa.int32())))
    return codes.chunked(chunks, pa.string()), [name for name in levels if name is not None]


def _labels(levels: pa.Array) -> list[str | None]:
    # Only pandas can spell its own types, such as the intervals of pandas.cut.
    values = levels.to_pandas() if isinstance(levels, pa.ExtensionArray) else levels.to_pylist()
    return [None if value is None or value != value else label_of(value) for value in values]
