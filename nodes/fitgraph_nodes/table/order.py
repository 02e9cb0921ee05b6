"""Nodes that reorder rows, or choose them by their place."""

import math
from decimal import Decimal
from typing import Annotated, NamedTuple

from fitgraph.runtime import limits
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import counted
from fitgraph.sdk import InputError, Range, Table, node, note
from fitgraph.tables.rows import RowMask
from fitgraph_nodes.table._inputs import Columns, comparable, named, require_rows

Seed = Annotated[int, Range(0)]


class Split(NamedTuple):
    train: Table
    test: Table


@node("table.shuffle_rows", keywords=("random", "permute", "order", "mix"))
def shuffle_rows(table: Table, seed: Seed = 0) -> Table:
    """Put the rows in a random order, the same one each time for a given seed.

    Parameters
    ----------
    table
        The rows to shuffle.
    seed
        Picks the order. Give a list of seeds to repeat an experiment.
    """
    require_rows(table)
    return table.shuffled(seed)


@node(
    "table.split",
    title="Submatrix Split",
    subtitle="Train and test rows",
    keywords=("split data", "holdout", "train", "test", "partition"),
)
def split_rows(table: Table, fraction: Annotated[float, Range(0, 1)] = 0.8) -> Split:
    """Cut a table into training rows and test rows, keeping their order.

    Parameters
    ----------
    table
        The rows to divide. Shuffle sorted data first.
    fraction
        The share used for training, rounded down to whole rows.

    Returns
    -------
    train
        The first rows.
    test
        The rest.
    """
    # Through its text, so that 0.29 of 100 is 29 and not the float product's 28.
    cut = math.floor(table.n_rows * Decimal(str(fraction))) if 0 < fraction < 1 else 0
    if not cut:
        raise InputError(
            f"A fraction of {fraction:g} leaves one side of {counted(table.n_rows, 'row')} "
            "empty. Choose a fraction nearer 0.5, or add rows.",
            port="fraction",
        )
    return Split(*table.cut([cut]))


@node("table.sort", keywords=("order", "arrange", "rank"))
def sort_rows(table: Table, by: Columns, descending: bool = False) -> Table:
    """Order the rows by some columns. Ties keep their order, and missing values come last.

    Parameters
    ----------
    table
        The rows to sort.
    by
        The columns to compare, with commas between them. Later ones break ties.
    descending
        Put the largest first.
    """
    from fitgraph.tables.building import gathered
    from fitgraph_nodes.table._ranks import keys_of, sorted_rows

    require_rows(table)
    keys = table.select(comparable(table, named(table, by, "by")))
    keys.require_in_memory()
    return table.reordered(sorted_rows(keys_of(gathered(keys)), descending=descending).order)


@node("table.sample", keywords=("random", "subset", "subsample", "memory", "collect"))
def sample_rows(table: Table, rows: Annotated[int, Range(1)] = 10_000, seed: Seed = 0) -> Table:
    """Draw rows at random, keeping their order. A streamed dataset becomes a table in memory.

    Parameters
    ----------
    table
        The rows to draw from.
    rows
        How many to draw, none of them twice. A smaller table is kept whole.
    seed
        Picks the rows: they are the first ones after Shuffle Rows with this seed.
    """
    require_rows(table)
    if rows < table.n_rows:
        drawn = table.shuffled(seed).row_ids.sections([rows])
        note(f"{rows:,} of {table.n_rows:,} rows")
        table = table.where([RowMask.of(section == 0) for section in drawn])
    if not table.streamed:
        return table
    cells = table.n_rows * len(table.names)
    limits.require_within(cells, limits.TABLE_CELLS, "cells", "Draw fewer rows.")
    return replace(Table.from_arrow(table.collect(), row_ids=table.row_ids), origins=table.origins)
