"""A table as one table for each level of a column."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.runtime import limits, memory
from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.copying import replace
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables import levels, steps
from fitgraph.tables.codes import stacked
from fitgraph.tables.columns import declared_levels
from fitgraph.tables.moving import cells_at
from fitgraph.tables.partitions import MemoryPiece, Partition, Store
from fitgraph.tables.rows import RowIds, RowMask
from fitgraph.tables.table import PARTITION_ROWS, Table

# Choosing rows keeps their identity, but each group then costs a pass over all of them.
_CHOSEN_CELLS = 20_000_000


def level_codes(table: Table, column: str) -> tuple[list[str], list[Indices]]:
    """The levels in order, and for each partition its rows' places among them, or -1 for none."""
    parts = list(table.select([column]).map(_encoded))
    known = {v for codes, values in parts for v in levels.present(codes[~np.isnan(codes)], values)}
    limits.require_within(len(known), limits.LIST_ITEMS, "groups", "Choose another column.")
    names = levels.in_order(known, declared_levels(table.schema.field(column)))
    places = {name: place for place, name in enumerate(names)}
    found = []
    for codes, values in parts:
        lookup = np.array([*(places.get(levels.label_of(v), -1) for v in values), -1], np.intp)
        found.append(lookup.take(np.fmax(codes, -1).astype(np.intp)))
    return names, found


def sorted_by_code(codes: Indices, count: int) -> tuple[Indices, list[int]]:
    """The places that have a code, by code and then rising, and the edges between the codes."""
    shifted = codes + 1
    ends = np.bincount(shifted, minlength=count + 1).cumsum()
    order = np.argsort(shifted.astype(np.min_scalar_type(count)), kind="stable")
    return order[ends[0] :], (ends - ends[0]).tolist()


def split_by_code(table: Table, column: str, codes: list[Indices], count: int) -> Iterator[Table]:
    """A table for each code, with its rows in the table's order."""
    split_by = (*table.row_ids.split_by, column)
    if table.streamed or count * table.n_rows <= _CHOSEN_CELLS:
        memory.reserve(count * table.n_rows // 4, "These groups", "Use fewer groups or rows.")
        for code in range(count):
            checkpoint()
            rows = table.where([RowMask.of(part == code) for part in codes])
            yield replace(rows, row_ids=replace(rows.row_ids, split_by=split_by))
        return
    owners = np.concatenate(codes)
    order, edges = sorted_by_code(
        owners if table.row_ids.keys is None else owners[table.row_ids.order], count
    )
    copy = _moved(order, table)
    whole = steps.carried(copy, table, partial(_moved, order), {n: n for n in table.origins})
    data = copy.to_arrow()
    for start, stop in pairwise(edges):
        # The groups are slices of one copy, which counts once.
        part = _slice_of(data, copy.schema, start, stop)
        ids = replace(part.row_ids, split_by=split_by)
        size = 0 if start else copy.nbytes
        part = Table(part.schema, ids, part.stored, size, former_twins=table.twins)
        if whole.origins:
            move = partial(_sliced, start, stop)
            part = steps.carried(part, whole, move, {n: n for n in whole.origins})
        yield part


def _moved(rows: Indices, table: Table) -> Table:
    """Text is moved as codes, where it has them, and spelt out afterwards."""
    data = stacked([partition.read(coded=True) for partition in table.partitions()])
    memory.reserve(data.nbytes, "A copy of the rows in groups", "Select fewer columns first.")
    places = rows if table.row_ids.keys is None else table.row_ids.order[rows]
    columns = map_partitions(partial(cells_at, places), data.columns)
    return Table.from_arrow(pa.Table.from_arrays(list(columns), schema=table.schema))


def _encoded(partition: Partition) -> tuple[Floats, list[object]]:
    return levels.encode(partition.read(coded=True).column(0))


def _sliced(start: int, stop: int, table: Table) -> Table:
    data = pa.concat_tables(partition.read() for partition in table.partitions())
    return _slice_of(data, table.schema, start, stop)


def _slice_of(data: pa.Table, schema: pa.Schema, start: int, stop: int) -> Table:
    cells = data.slice(start, stop - start)
    if stop - start > PARTITION_ROWS // 8:
        return Table.from_arrow(cells)
    # Thousands of small groups share one schema, whose names need no second check.
    ids = RowIds.new([stop - start])
    store = Store((MemoryPiece(cells),), ids.kept)
    return Table(schema, ids, {name: (store, name) for name in schema.names})


def one_after_another(tables: Sequence[Table], names: list[str]) -> Table:
    """Some columns of tables that have them alike, as one partition. Rows are in stored order."""
    schema = pa.schema([tables[0].schema.field(name) for name in names])
    data = stacked([part for table in tables for part in _parts(table, names)]).combine_chunks()
    whole = pa.Table.from_arrays(data.columns, schema=schema)
    return Table.from_arrow(whole, row_ids=RowIds.new([whole.num_rows]))


def _parts(table: Table, names: list[str]) -> list[pa.Table]:
    store = table.stored[names[0]][0]
    is_whole = len(store.pieces) == 1 and store.kept[0].bits is None
    if is_whole and all(table.stored[name] == (store, name) for name in names):
        return [store.pieces[0].read(names)]
    return [partition.read() for partition in table.select(names).partitions()]
