"""Nodes that sum a table up."""

from fitgraph.runtime.errors import listing
from fitgraph.sdk import InputError, Table, node
from fitgraph.tables.columns import is_row_counter, meant_kind
from fitgraph.tables.names import split_names
from fitgraph_nodes.table._inputs import Columns, comparable, named, require_rows


@node(
    "table.group",
    title="Group Rows",
    subtitle="Totals and averages by group",
    keywords=("sum", "count", "aggregate", "groupby", "pivot", "summarise"),
    version=2,
)
def group_rows(table: Table, by: Columns, columns: Columns = "", statistics: str = "mean") -> Table:
    """Give one row for each group, with its size in `rows` and columns such as `price_mean`.

    Parameters
    ----------
    table
        The rows to group.
    by
        The columns whose values make a group, with commas between them. Groups come out sorted.
    columns
        The columns to sum up. Empty means all the other numeric ones.
    statistics
        Any of `mean, median, sum, min, max, sd, count, distinct, first, last`, with commas
        between them. They leave out missing values.
    """
    from fitgraph_nodes.table._groups import OF_ANY_COLUMN, STATISTICS, grouped

    require_rows(table)
    keys = comparable(table, named(table, by, "by"))
    names = table.find_all(columns) or [
        field.name
        for field in table.schema
        if meant_kind(field) == "number" and field.name not in keys and not is_row_counter(field)
    ]
    wanted = list(dict.fromkeys(split_names(statistics.lower())))
    if unknown := [statistic for statistic in wanted if statistic not in STATISTICS]:
        raise InputError(
            f"There is no statistic {listing(unknown)}. Choose from {', '.join(STATISTICS)}.",
            "statistics",
        )
    others = [name for name in comparable(table, names) if table.kind(name) in ("text", "date")]
    if others and (numeric := [s for s in wanted if s not in OF_ANY_COLUMN]):
        raise InputError(
            f"The {numeric[0]} needs numbers, which {listing(others)} does not hold. Choose from "
            f"{', '.join(OF_ANY_COLUMN)}.",
            "statistics",
        )
    return grouped(table, keys, names, wanted)


@node(
    "table.describe",
    keywords=("overview", "average", "summary", "statistics", "profile", "missing", "mean"),
)
def describe(table: Table) -> Table:
    """Give a row for each column: its type, its missing values, and its centre and spread.

    Quartiles need the whole column, so a streamed dataset has none.

    Parameters
    ----------
    table
        The table.
    """
    from fitgraph_nodes.table._description import description

    require_rows(table)
    return Table.from_arrow(description(table))
