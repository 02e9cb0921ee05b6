"""Carry the record of how columns were derived through a node that makes new rows."""

from collections.abc import Callable, Mapping, Sequence

from fitgraph.runtime.context import step
from fitgraph.runtime.copying import replace
from fitgraph.sdk import Table
from fitgraph.tables import steps


def keeping_origins(
    result: Table,
    source: Table,
    names: Mapping[str, str],
    keys: Sequence[str],
    again: Callable[[Table, list[str]], Table],
) -> Table:
    """`names` gives the result's name for the source's columns that were copied into it.

    `again(table, others)` repeats the node on a table of the source's `keys` and some other
    columns, and gives those others.
    """

    def move(inputs: Table) -> Table:
        aliases = {name: f"\0input {i}" for i, name in enumerate(inputs.names)}
        table = replace(source.select(keys), origins={}).beside(inputs.renamed(aliases))
        with step():  # The node has given its notes and warnings already.
            moved = again(table, list(aliases.values()))
        return moved.renamed(dict(zip(moved.names, aliases, strict=True)))

    return steps.carried(result, source, move, names)
