"""Nodes that reorder rows, or choose them by their place."""

import math
from fractions import Fraction
from typing import Annotated, NamedTuple

from fitgraph.runtime.errors import counted
from fitgraph.sdk import InputError, Range, Table, node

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
    return table.shuffled(seed)


@node("table.split", title="Submatrix Split", keywords=("holdout", "train", "test", "partition"))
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
    cut = math.floor(table.n_rows * Fraction(str(fraction))) if 0 < fraction < 1 else 0
    if not cut:
        raise InputError(
            f"A fraction of {fraction:g} leaves one side of {counted(table.n_rows, 'row')} "
            "empty. Choose a fraction nearer 0.5, or add rows.",
            port="fraction",
        )
    return Split(*table.cut([cut]))
