"""One type for columns that end up one below another, or are compared."""

from collections.abc import Sequence

import pyarrow as pa

from fitgraph.sdk import InputError, Table
from fitgraph.tables import codes
from fitgraph.tables.building import chained, from_coded, gathered
from fitgraph.tables.columns import kind_of, meant_kind, problem_of
from fitgraph.tables.partitions import Partition

_WIDEST = {"number": pa.float64(), "date": pa.timestamp("us")}


def common_field(columns: Sequence[tuple[Table, str]]) -> pa.Field:
    """A field that suits all those columns. If one has a bad cell, so has the whole."""
    fields = [table.schema.field(name) for table, name in columns]
    if len({(field.type, meant_kind(field)) for field in fields}) > 1:
        # A column without values has no kind of its own.
        filled = (any(table.select([name]).map(_has_value)) for table, name in columns)
        fields = [field for field, kept in zip(fields, filled, strict=True) if kept] or fields[:1]
    types = {field.type for field in fields}
    first = fields[0]
    for other in fields:
        ours, theirs = meant_kind(first), meant_kind(other)
        if ours != theirs or (ours == "other" and other.type != first.type):
            clash = f'and "{other.name}" a {theirs} column'
            if other.name == first.name:
                clash = f"in one table and a {theirs} column in another"
            raise InputError(
                f'"{first.name}" is a {ours} column {clash}. Make them alike with the readers\' '
                "text_columns or number_columns."
            )
    field = next(filter(problem_of, fields), fields[0])
    if len(types) == 1:
        return field
    return field.with_type(_WIDEST.get(kind_of(field.type), pa.string()))


def as_type(cells: pa.ChunkedArray, type_: pa.DataType) -> pa.ChunkedArray:
    """The cells in a type that `common_field` chose. Coded text stays coded."""
    if cells.type == type_ or (codes.is_coded(cells) and cells.type.value_type == type_):
        return cells
    if cells.null_count == len(cells):
        return pa.chunked_array([pa.nulls(len(cells), type_)])
    try:
        return cells.cast(type_)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"Columns of unlike types cannot be combined without changing a value ({error}). "
            "Give them one type first, such as text for long identifiers."
        ) from error


def one_below_another(tables: Sequence[Table]) -> Table:
    """All their rows, in memory. A column that a table lacks is missing in its rows."""
    if (shared := chained(tables)) is not None:
        return shared
    names = dict.fromkeys(name for table in tables for name in table.names)
    schema = pa.schema(
        common_field([(table, name) for table in tables if name in table.stored]) for name in names
    )
    parts = []
    for table in tables:
        data = gathered(table)
        arrays = [
            as_type(data.column(field.name), field.type)
            if field.name in table.stored
            else pa.nulls(table.n_rows, field.type)
            for field in schema
        ]
        parts.append(pa.Table.from_arrays(arrays, schema.names))
    return from_coded(codes.stacked(parts), schema)


def _has_value(partition: Partition) -> bool:
    return bool(partition.read(coded=True).column(0).null_count < partition.n_rows)
