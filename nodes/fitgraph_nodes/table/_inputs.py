"""Checks that many table nodes make of their inputs."""

from collections.abc import Sequence
from typing import Annotated

from fitgraph.sdk import ColumnOf, InputError, Table
from fitgraph.tables.names import Names

Columns = Annotated[str, ColumnOf(several=True)]


def named(table: Table, columns: str, port: str) -> Names:
    """The columns in a typed list, which must not be empty."""
    if names := table.find_all(columns):
        return names
    raise InputError("Name a column, or several with commas between them.", port)


def comparable(table: Table, names: Sequence[str]) -> Names:
    """Those columns, once it is known that their values can be compared."""
    for name in names:
        if table.kind(table.usable(name)) == "other":
            raise InputError(
                f'"{name}" holds {table.schema.field(name).type}, which cannot be compared. '
                "Choose columns of numbers, text or dates."
            )
    return Names(names)


def require_rows(table: Table, port: str = "table") -> None:
    if not (table.n_rows and table.names):
        raise InputError("The table is empty. Check the reader or filter before this node.", port)
