"""Nodes that make one table from several, or change its shape."""

from typing import Annotated, Literal

from fitgraph.runtime import limits
from fitgraph.runtime.errors import counted, listing
from fitgraph.sdk import Advanced, ColumnOf, InputError, Table, node, note
from fitgraph.tables.names import Names
from fitgraph_nodes.table._inputs import Columns, comparable, named, require_rows


@node("table.stack", keywords=("concatenate", "append", "union", "rbind", "combine"))
def stack_tables(*table: Table, fill: bool = False) -> Table:
    """Put tables one below another, matching their columns by name.

    Parameters
    ----------
    table
        The tables, from top to bottom.
    fill
        Allow a table to lack columns, which are then missing in its rows.
    """
    from fitgraph.tables import steps
    from fitgraph_nodes.table._alike import one_below_another

    if not any(each.n_rows for each in table):
        raise InputError("There are no rows to stack. Wire a table that has some.")
    for each in table:
        each.require_in_memory()
    aligned = steps.spelt_alike(table)
    names = dict.fromkeys(name for each in aligned for name in each.names)
    cells = sum(each.n_rows for each in table) * len(names)
    limits.require_within(cells, limits.TABLE_CELLS, "cells", "Use Dataset Reader on a folder.")
    for i, each in enumerate(aligned):
        if not fill and len(each.names) < len(names):
            lacking = [name for name in names if name not in each.stored]
            raise InputError(
                f"Table {i + 1} lacks {listing(lacking)}. Rename or drop the columns that differ, "
                "or switch on fill."
            )
    return steps.stacked(one_below_another(aligned), aligned, one_below_another)


@node("table.join", keywords=("merge", "lookup", "vlookup", "match", "key", "combine"), version=2)
def join_tables(
    left: Table,
    right: Table,
    on: Annotated[str, ColumnOf("left", several=True)],
    keep: Literal["left", "matching", "all"] = "left",
    right_on: Annotated[str, ColumnOf("right", several=True), Advanced()] = "",
) -> Table:
    """Put the columns of another table beside the rows that have the same key.

    Parameters
    ----------
    left
        The main table, whose order is kept.
    right
        The table to look in, held in memory. Names that both tables use get `_right` added.
    on
        The key columns, with commas between them. A missing key matches nothing.
    keep
        Every `left` row, only the `matching` rows, or `all` rows of both tables.
    right_on
        The right table's names for the keys, if they differ.
    """
    from fitgraph_nodes.table._join import joined

    require_rows(left, "left")
    require_rows(right, "right")
    left_keys = comparable(left, named(left, on, "on"))
    right_keys = comparable(right, named(right, right_on.strip() or on, "right_on"))
    if len(left_keys) != len(right_keys):
        raise InputError("Name as many right columns as left ones.", "right_on")
    return joined(left, right, left_keys, right_keys, keep)


@node(
    "table.unpivot",
    subtitle="Wide to long",
    keywords=("melt", "long", "wide", "pivot", "gather", "reshape", "years"),
)
def unpivot(table: Table, columns: Columns = "", name: str = "", value: str = "value") -> Table:
    """Turn columns, such as one for each year, into rows. The other columns are repeated.

    Names that are all numbers or all dates become numbers or dates, and so do names that differ
    only in a year, such as `Y2020` and `Y2021`.

    Parameters
    ----------
    table
        The wide table.
    columns
        The columns to turn into rows, with commas between them. Empty means those that are named
        by years, months, dates or numbers.
    name
        The new column that holds their names. Empty means `year`, `month`, `date` or `name`.
    value
        The new column that holds their cells.
    """
    from fitgraph_nodes.table._unpivot import period_columns, unpivoted

    require_rows(table)
    if not (stacked := table.find_all(columns)):
        if not (stacked := Names(period_columns(table.names))):
            raise InputError(
                "The names do not show which columns to turn into rows. List them.", "columns"
            )
        note(f"{counted(len(stacked), 'column')}, from {stacked[0]} to {stacked[-1]}")
    return unpivoted(table, stacked, name.strip(), value.strip())
