"""Nodes that keep rows for what they hold, or fill their gaps."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import pyarrow as pa

from fitgraph.expressions.syntax import Call, walk
from fitgraph.runtime.errors import counted, listing
from fitgraph.sdk import Formula, InputError, Table, node, note, warn
from fitgraph.tables.codes import known
from fitgraph.tables.columns import is_row_counter, kind_of, problem_of
from fitgraph.tables.names import Names
from fitgraph.tables.partitions import Partition
from fitgraph.tables.rows import RowMask
from fitgraph_nodes.table._inputs import Columns, comparable, require_rows

if TYPE_CHECKING:
    from fitgraph.tables.formulas import BoundFormula

FillMethod = Literal["mean", "median", "most common", "previous", "value"]


def _keep(table: Table, selections: Sequence[RowMask]) -> Table:
    kept = table.where(selections)
    note(f"{counted(table.n_rows - kept.n_rows, 'row')} removed")
    if not kept.n_rows:
        warn("No rows are left. Check the settings against the table.")
    return kept


def _matching(condition: "BoundFormula", partition: Partition) -> tuple[RowMask, int]:
    truth = condition.truth(partition, partition.read(coded=True))
    return RowMask.of(truth > 0), len(truth) - int(np.count_nonzero(truth))


@node("table.filter", keywords=("where", "condition", "subset", "query", "outliers"))
def filter_rows(table: Table, condition: Annotated[str, Formula()]) -> Table:
    """Keep the rows for which a condition is true.

    Parameters
    ----------
    table
        The rows to choose from.
    condition
        Such as `area > 1000 and rooms == 3`. A row for which it is missing is removed.
    """
    from fitgraph.expressions.parser import parse_formula
    from fitgraph.tables.aggregates import learn_aggregates
    from fitgraph.tables.formulas import bind

    require_rows(table)
    bound = bind(learn_aggregates(parse_formula(condition), table), table)
    if bound.kind != "boolean":
        raise InputError(
            "The condition must be true or false for each row. Compare something, as in "
            "area > 1000.",
            "condition",
        )
    inputs = table.select(bound.columns)
    calls_functions = any(isinstance(part, Call) for part in walk(bound.expression))
    each = inputs.map if calls_functions else inputs.scan
    found = list(each(partial(_matching, bound)))
    kept = _keep(table, [selection for selection, _ in found])
    if unknown := sum(count for _, count in found):
        note(f"{unknown:,} of them for a missing value")
    return kept


def _complete(partition: Partition) -> RowMask:
    complete = np.ones(partition.n_rows, np.bool_)
    for column in partition.read(coded=True).columns:
        if column.null_count:
            complete &= np.concatenate([known(chunk) for chunk in column.chunks])
    return RowMask.of(complete)


@node(
    "table.drop_missing",
    keywords=("gaps", "blanks", "dropna", "complete", "empty", "null", "clean"),
)
def drop_missing(table: Table, columns: Columns = "") -> Table:
    """Remove the rows that have a missing value.

    Parameters
    ----------
    table
        The table.
    columns
        The columns to look at, with commas between them. Empty means all.
    """
    require_rows(table)
    names = [table.usable(name) for name in table.find_all(columns)] or table.names
    return _keep(table, list(table.select(names).map(_complete)))


@node(
    "table.fill_missing",
    keywords=("gaps", "blanks", "impute", "fillna", "replace", "null", "clean"),
    version=2,
)
def fill_missing(
    table: Table, columns: Columns = "", method: FillMethod = "mean", value: str | float = ""
) -> Table:
    """Replace missing values.

    A model that uses a filled column remembers the value, and fills new rows with it. A target
    that was estimated here is neither fitted nor scored.

    Parameters
    ----------
    table
        The table.
    columns
        The columns to fill, with commas between them. Empty means all that the method suits.
    method
        The column's `mean`, `median` or `most common` value, the `previous` row's, or `value`.
    value
        The number or text for the method `value`.
    """
    require_rows(table)
    if (method == "value") != (value != ""):
        raise InputError(
            'The method "value" and a value go together. Set both or neither.', "value"
        )
    names = comparable(table, table.find_all(columns))
    suited = Names(field.name for field in table.schema if _suits(field, method, value))
    if unsuited := [name for name in names if name not in suited]:
        what = f'"{value}"' if method == "value" else f"a {method}"
        raise InputError(
            f'{listing(unsuited)} cannot be filled with {what}. Use "previous" or "most common".',
            "method",
        )
    from fitgraph_nodes.table._filling import filled, gaps_in

    gaps = gaps_in(table, names or suited)
    made = [
        filled(
            table.select([name]),
            name,
            method,
            value if table.kind(name) == "text" else _number(value),
            has_gaps=count > 0,
        )
        for name, count in gaps.items()
    ]
    result = table.beside_all(made)
    # Only a column that is empty, or starts with a gap, can have had nothing to be filled from.
    doubtful = 1 if method == "previous" else table.n_rows
    left = sum(gaps_in(result, [name for name in gaps if gaps[name] >= doubtful]).values())
    note(f"{counted(sum(gaps.values()) - left, 'cell')} filled")
    if left:
        warn(f"{counted(left, 'cell')} had nothing to be filled from, and stayed missing.")
    return result


def _number(value: str | float) -> float | None:
    from fitgraph.reading.types.spellings import number_in

    return number_in(value, ".") if isinstance(value, str) else value


def _suits(field: pa.Field, method: FillMethod, value: str | float) -> bool:
    kind = kind_of(field.type)
    if problem_of(field) or kind == "other":
        return False
    if method == "value":
        return kind == "text" or (kind == "number" and _number(value) is not None)
    return kind == "number" or method in ("most common", "previous")


@node("table.drop_duplicates", keywords=("unique", "distinct", "repeated", "clean"))
def drop_duplicates(table: Table, columns: Columns = "") -> Table:
    """Keep the first of each set of equal rows.

    Parameters
    ----------
    table
        The table.
    columns
        The columns to compare, with commas between them. Empty means all but a row counter.
    """
    from fitgraph.tables.building import gathered
    from fitgraph_nodes.table._ranks import repeated_rows

    require_rows(table)
    names = table.find_all(columns)
    compared = names or [field.name for field in table.schema if not is_row_counter(field)]
    # A column with a bad cell is compared as its text, unless it was asked for.
    comparable(table, [name for name in compared if names or table.kind(name) == "other"])
    keys = table.select(compared or table.names)
    keys.require_in_memory()
    first = np.ones(table.n_rows, np.bool_)
    first[repeated_rows(gathered(keys))] = False
    stored = first if table.row_ids.keys is None else first[table.row_ids.ranks()]
    return _keep(
        table, [RowMask.of(part) for part in np.split(stored, table.row_ids.offsets[1:-1])]
    )
