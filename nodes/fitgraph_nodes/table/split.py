"""Divide a table by the levels of a column."""

from typing import Annotated

from fitgraph.sdk import ColumnOf, InputError, Items, Table, counted, node, warn
from fitgraph.tables.items import Group
from fitgraph_nodes.table._inputs import comparable, require_rows


@node(
    "table.split_by",
    title="Split by Group",
    output="groups",
    keywords=("by", "each", "per group", "segment", "stratify", "subgroups", "separate models"),
)
def split_by_group(table: Table, column: Annotated[str, ColumnOf()]) -> Items[Table]:
    """Give a list of tables, one for each level of a column, so that later nodes run for each.

    A group for which a later node fails is named and left out. Model Summary stacks the groups'
    coefficients, and Predict sends each row to its own group's model.

    Parameters
    ----------
    table
        The rows.
    column
        The column whose levels are the groups.
    """
    from fitgraph.tables.groups import level_codes, split_by_code

    require_rows(table)
    (name,) = comparable(table, [table.find(column)])
    levels, codes = level_codes(table, name)
    if not levels:
        raise InputError(f'"{name}" has no values. Choose another column.', "column")
    if lost := sum(int((part < 0).sum()) for part in codes):
        warn(f'Left out {counted(lost, "row")} in which "{name}" is missing.')
    labels = [f"{name}={level}" for level in levels]
    groups = [Group(name, level) for level in levels]
    return Items(split_by_code(table, name, codes, len(levels)), labels, groups)
