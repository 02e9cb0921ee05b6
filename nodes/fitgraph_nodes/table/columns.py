"""Nodes that pick, rename and add columns."""

from typing import Annotated

from fitgraph.sdk import ColumnOf, Table, Vector, node


@node("table.column", keywords=("pick", "get", "field", "target", "vector"))
def column(table: Table, name: Annotated[str, ColumnOf()]) -> Vector:
    """Take one column of a table as a vector.

    Parameters
    ----------
    table
        The table.
    name
        The column's name.
    """
    found = table.usable(name)
    return Vector(table.select([found]), formula=found)
