"""Make tables from other tables, copying as few cells as possible and keeping text coded."""

from collections.abc import Callable, Sequence
from functools import partial

import pyarrow as pa
from msgspec import Struct

from fitgraph.runtime import limits, memory
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables import codes, moving
from fitgraph.tables.partitions import MemoryPiece, Partition, Piece, Store
from fitgraph.tables.rows import RowIds
from fitgraph.tables.table import Table

Maker = Callable[[Partition, Sequence[str]], pa.Table]

_SHARED_CELLS = 100_000


def from_coded(data: pa.Table, schema: pa.Schema, source: str | None = None) -> Table:
    """A new table with that schema, whose text columns may be dictionaries in `data`."""
    return replace(Table.from_arrow(data, source=source), schema=schema)


def gathered(table: Table) -> pa.Table:
    """Like `Table.collect`, but text may be coded."""
    data = codes.stacked(list(table.map(partial(Partition.read, coded=True))))
    return data if table.row_ids.keys is None else moving.taken(data, table.row_ids.order)


def in_stored_order(table: Table, doing: str) -> Table:
    """The same rows, stored in the order in which they show."""
    if table.row_ids.keys is None:
        return table
    if table.streamed:
        raise InputError(
            f"{doing} follows the order of the rows, and this dataset is shuffled and read in "
            "parts. Move Shuffle Rows after this node, or put Sample Rows before it."
        )
    return from_coded(gathered(table), table.schema)


def chained(tables: Sequence[Table]) -> Table | None:
    """Tables one below another, sharing their cells. None unless they are stored alike.

    Small ones are better copied, since each would stay a partition of its own.
    """
    first, sizes = tables[0], [kept.count for table in tables for kept in table.row_ids.kept]
    if sum(sizes) * len(first.stored) < _SHARED_CELLS * len(sizes) or any(
        table.row_ids.keys or not table.schema.equals(first.schema, check_metadata=True)
        for table in tables
    ):
        return None
    merged: dict[tuple[Store, ...], Store] = {}
    stored = {}
    for name in first.stored:
        stores, names = zip(*[table.stored[name] for table in tables], strict=True)
        if len(set(names)) > 1:
            return None
        if stores not in merged:
            pieces = tuple(piece for store in stores for piece in store.pieces)
            merged[stores] = Store(pieces, tuple(kept for store in stores for kept in store.kept))
        stored[name] = merged[stores], names[0]
    return Table(first.schema, RowIds.new(sizes), stored)


class _MadePiece(Struct, frozen=True, eq=False):
    partition: Partition
    make: Maker
    n_rows: int

    def read(self, columns: Sequence[str]) -> pa.Table:
        return self.make(self.partition, columns)


def remade(
    table: Table,
    schema: pa.Schema,
    make: Maker,
    sizes: Sequence[int],
    *,
    remedy: str,
    last_rows: pa.Table | None = None,
) -> Table:
    """New rows, which `make` gives for each stored partition. They stream if the table does.

    `sizes` counts them beforehand, and `remedy` says what to do if they are too many.
    """
    held = max(sizes) if table.streamed else sum(sizes)
    limits.require_within(held * len(schema), limits.TABLE_CELLS, "cells", remedy)
    pieces: list[Piece] = [
        _MadePiece(partition, make, size)
        for partition, size in zip(table.partitions(), sizes, strict=True)
    ]
    if last_rows is not None:
        pieces.append(MemoryPiece(last_rows))
    if table.streamed:
        return Table.from_pieces(schema, pieces, "")
    memory.reserve(8 * held * len(schema), "The new table", remedy)
    parts = map_partitions(lambda piece: piece.read(schema.names), pieces)
    return from_coded(codes.stacked(list(parts)), schema)
