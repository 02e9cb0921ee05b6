"""Nodes that pick, rename and add columns."""

from typing import Annotated

from fitgraph.runtime.errors import counted
from fitgraph.sdk import ColumnOf, Formula, InputError, Table, Vector, node, note, warn
from fitgraph.tables.names import split_names
from fitgraph_nodes.table._inputs import Columns, named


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


@node("table.select", keywords=("delete", "keep", "drop", "remove", "reorder", "subset"))
def select_columns(table: Table, columns: Columns, drop: bool = False) -> Table:
    """Keep some columns, in the order given, or drop them.

    Parameters
    ----------
    table
        The table.
    columns
        Names with commas between them. Backticks go around a name that holds a comma.
    drop
        Keep all the other columns instead.
    """
    names = named(table, columns, "columns")
    kept = [name for name in table.names if name not in names] if drop else names
    if not kept:
        raise InputError("That drops every column. Leave at least one.", "columns")
    return table.select(kept)


@node("table.rename", keywords=("name", "header", "label"))
def rename_columns(table: Table, to: str, columns: Columns = "") -> Table:
    """Give columns new names.

    Parameters
    ----------
    table
        The table.
    to
        The new names, with commas between them.
    columns
        The present names, in the same order. Empty means all, as for a file without a header.
    """
    old = named(table, columns, "columns") if columns.strip() else table.names
    new = split_names(to)
    if len(new) != len(old) or not all(new):
        raise InputError(
            f"There are {counted(len(old), 'column')} to rename and "
            f"{counted(len(new), 'new name')}. Give one name for each, or list the columns.",
            "to",
        )
    return table.renamed(dict(zip(old, new, strict=True)))


@node(
    "table.add_column",
    keywords=(
        "new column",
        "transform",
        "ratio",
        "formula",
        "compute",
        "derive",
        "mutate",
        "calculate",
    ),
    version=2,
)
def add_column(table: Table, formula: Annotated[str, Formula()], name: str = "value") -> Table:
    """Compute a column from the others, row by row.

    A model that uses the column remembers the formula, and any `mean` or the like that it took
    from these rows. So Predict takes raw rows, and Cross-Validate learns it again in each fold.

    Parameters
    ----------
    table
        The table.
    formula
        Such as `price / area` or `area - mean(area)`.
    name
        The new column's name. A column that already has it is replaced.
    """
    from fitgraph.expressions.parser import parse_formula
    from fitgraph.tables.steps import derived

    if not (name := name.strip()):
        raise InputError("The new column needs a name. Type one.", "name")
    if name in table.names:
        note(f'replaced "{name}"')
    return table.beside(derived(table, name, parse_formula(formula)))


@node("table.attach", title="Attach Column", keywords=("vector", "predictions", "append", "bind"))
def attach_column(table: Table, vector: Vector, name: str = "") -> Table:
    """Put a vector, such as predictions, beside the rows that it belongs to.

    Parameters
    ----------
    table
        The table.
    vector
        A value for each row.
    name
        The new column's name, which replaces a column that has it. Empty means the vector's own
        name, numbered if that is taken.
    """
    chosen = name.strip()
    if not chosen:
        numbered = (f"{vector.name}_{n}" for n in range(2, len(table.names) + 3))
        chosen = next(new for new in (vector.name, *numbered) if new not in table.names)
        if chosen != vector.name:
            warn(f'The table has a column "{vector.name}" already, so the new one is "{chosen}".')
    elif chosen in table.names:
        note(f'replaced "{chosen}"')
    return table.beside(vector.table.renamed({vector.name: chosen}), "The table and the vector")
