"""Join by looking each left partition's keys up in the right table, which is held in memory.

The join itself only finds row numbers. A right column is gathered when something reads it.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fitgraph.numerics.arrays import Indices
from fitgraph.runtime import limits
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import counted
from fitgraph.runtime.parallel import map_partitions, thread_count
from fitgraph.sdk import Table, note, warn
from fitgraph.tables import codes, moving
from fitgraph.tables.building import gathered, in_stored_order, remade
from fitgraph.tables.columns import from_numpy, kind_of
from fitgraph.tables.partitions import Partition
from fitgraph.tables.rows import RowMask
from fitgraph_nodes.table._alike import as_type, common_field
from fitgraph_nodes.table._lookup import Lookup
from fitgraph_nodes.table._origins import keeping_origins

# The column of right rows, while the join is built. No user's column has such a name.
_MATCH = pa.field("\0match", pa.int32())
# Each look-up hashes the right keys again, so past this size partitions share one.
_SMALL_ROWS = 50_000
_MULTIPLIED = "Join on columns that tell rows apart, or use Drop Duplicates first."


class _Sets(NamedTuple):
    """The right rows with equal keys, by the first of them: `rows[start : start + size]`."""

    sizes: Indices
    starts: Indices
    rows: Indices


class _Tally(NamedTuple):
    """What a left partition matched. `used` holds first right rows, and `uses` how often."""

    matched: RowMask
    used: Indices | None = None
    uses: Indices | None = None


def joined(
    left: Table, right: Table, left_keys: Sequence[str], right_keys: Sequence[str], keep: str
) -> Table:
    """The left table's columns, then the right one's other than its keys."""
    join = partial(_joined, left_keys=left_keys, right_keys=right_keys, keep=keep)
    result = join(left, right)
    if result.row_ids.source != left.row_ids.source:
        result = keeping_origins(
            result,
            left,
            {name: name for name in left.names},
            left_keys,
            lambda table, others: join(table, right.select(right_keys)).select(others),
        )
    added = [name for name in right.names if name not in right_keys]
    return keeping_origins(
        result,
        right,
        dict(zip(added, result.names[len(left.names) :], strict=True)),
        right_keys,
        lambda table, others: join(left.select(left_keys), table).select(others),
    )


def _joined(
    left: Table, right: Table, left_keys: Sequence[str], right_keys: Sequence[str], keep: str
) -> Table:
    key_fields = [
        common_field([(left, ours), (right, theirs)]).with_name(ours)
        for ours, theirs in zip(left_keys, right_keys, strict=True)
    ]
    if right.streamed:
        remedy = "The right table is held in memory. Put the larger table on the left."
        cells = right.n_rows * len(right.names)
        limits.require_within(cells, limits.JOINED_DATASET_CELLS, "cells", remedy)
    data = gathered(right)
    keys = [
        codes.whole(as_type(data.column(name), field.type)).cast(field.type)
        for name, field in zip(right_keys, key_fields, strict=True)
    ]
    lookup = Lookup.of(left_keys, keys)
    firsts = codes.integers(lookup.find(keys), missing=-1)
    sizes = np.bincount(firsts[firsts >= 0], minlength=len(firsts))
    repeated = bool(sizes.max() > 1)
    rows = left.beside(_matches(left.select(left_keys), lookup))
    count = partial(_tally, sizes if repeated or keep == "all" else None)
    tallies = list(rows.select([_MATCH.name]).map(count))
    uses = np.zeros(len(sizes) + 1, np.intp)  # The last entry stands for missing keys.
    for tally in tallies:
        if tally.used is not None and tally.uses is not None:
            uses[tally.used] += tally.uses
    _report(left, tallies, multiplied=bool(((sizes > 1) & (uses[:-1] > 1)).any()))
    alone = np.flatnonzero(uses[firsts] == 0) if keep == "all" else np.empty(0, np.intp)
    if keep == "matching":
        rows = rows.where([tally.matched for tally in tallies])
    if len(alone) or uses[:-1][sizes > 1].any():
        order = np.argsort(firsts, kind="stable")[np.count_nonzero(firsts < 0) :]
        sets = _Sets(sizes, np.cumsum(sizes) - sizes, order)
        lone_keys = [key.take(from_numpy(alone)) for key in keys]
        rows = _expanded(rows, sets, key_fields, lone_keys, alone)
    return _with_right_columns(rows, right, data, right_keys)


def _matches(keys: Table, lookup: Lookup) -> Table:
    if keys.streamed or len(lookup.keys[0]) <= _SMALL_ROWS:
        return keys.computed(_MATCH, lookup.matches)
    data = codes.stacked(list(keys.map(partial(Partition.read, coded=True))))
    share = -(-data.num_rows // thread_count())
    lots = [data.slice(start, share) for start in range(0, data.num_rows, share)]
    found = pa.chunked_array(map_partitions(lookup.matches_of, lots))
    return keys.holding(_MATCH, [found[a:b] for a, b in pairwise(keys.row_ids.offsets)])


def _tally(sizes: Indices | None, partition: Partition) -> _Tally:
    matches = codes.whole(partition.read().column(0))
    matched = RowMask.of(codes.known(matches))
    if sizes is None:
        return _Tally(matched)
    used, uses = map(codes.integers, matches.drop_null().value_counts().flatten())
    return _Tally(matched, used=used, uses=uses)


def _report(left: Table, tallies: Sequence[_Tally], *, multiplied: bool) -> None:
    unmatched = left.n_rows - sum(tally.matched.count for tally in tallies)
    if unmatched == left.n_rows:
        warn("No key is in both tables. Check that they are spelled alike.")
    elif unmatched:
        note(f"{counted(unmatched, 'left row')} without a match")
    if multiplied:
        warn("Some keys repeat in both tables, so their rows are multiplied. Check the keys.")


def _expanded(
    rows: Table,
    sets: _Sets,
    key_fields: Sequence[pa.Field],
    lone_keys: Sequence[pa.Array],
    lone_rows: Indices,
) -> Table:
    """Each left row once for each of its matches, and then the right rows that matched none."""
    rows = in_stored_order(rows, "A join that adds rows")
    keys = {field.name: field for field in key_fields}
    schema = pa.schema(keys.get(field.name, field) for field in rows.schema)
    filled = {**dict(zip(keys, lone_keys, strict=True)), _MATCH.name: _as_matches(lone_rows)}
    last = [filled.get(field.name, pa.nulls(len(lone_rows), field.type)) for field in schema]
    return remade(
        rows,
        schema,
        partial(_repeated_rows, sets, schema),
        list(rows.select([_MATCH.name]).map(partial(_joined_rows, sets.sizes))),
        remedy=_MULTIPLIED,
        last_rows=pa.Table.from_arrays(last, schema.names) if len(lone_rows) else None,
    )


def _as_matches(rows: Indices) -> pa.Array:
    return codes.masked(from_numpy(rows.astype(np.int32)), rows >= 0)


def _repeats(sizes: Indices, matches: pa.ChunkedArray) -> tuple[Indices, Indices]:
    firsts = codes.integers(codes.whole(matches), missing=-1)
    return firsts, np.where(firsts < 0, 1, sizes[firsts])


def _joined_rows(sizes: Indices, partition: Partition) -> int:
    return int(_repeats(sizes, partition.read().column(0))[1].sum())


def _repeated_rows(
    sets: _Sets, schema: pa.Schema, partition: Partition, names: Sequence[str]
) -> pa.Table:
    data = partition.select([*names, _MATCH.name]).read(coded=True)
    firsts, repeats = _repeats(sets.sizes, data.column(_MATCH.name))
    lefts = np.repeat(np.arange(len(firsts)), repeats)
    places = np.arange(len(lefts)) + (sets.starts[firsts] - (np.cumsum(repeats) - repeats))[lefts]
    rights = np.where(firsts[lefts] < 0, -1, np.append(sets.rows, -1).take(places, mode="clip"))
    arrays = [
        _as_matches(rights)
        if name == _MATCH.name
        else as_type(data.column(name), schema.field(name).type).take(from_numpy(lefts))
        for name in names
    ]
    return pa.Table.from_arrays(arrays, list(names))


def _with_right_columns(rows: Table, right: Table, data: pa.Table, keys: Sequence[str]) -> Table:
    matches = rows.select([_MATCH.name])
    result = rows.select(name for name in rows.names if name != _MATCH.name)
    taken, added = set(result.names), []
    for field in (field for field in right.schema if field.name not in keys):
        name = field.name
        while name in taken or (name != field.name and name in right):
            name += "_right"
        taken.add(name)
        cells = codes.whole(data.column(field.name))
        if kind_of(field.type) == "text" and len(cells) <= _SMALL_ROWS:
            cells = cells.dictionary_encode()
        added.append(
            matches.computed(field.with_name(name), partial(_gather, cells), on_demand=True)
        )
    return replace(result.beside_all(added), own_bytes=rows.nbytes + data.nbytes)


def _gather(cells: pa.Array, matches: Partition) -> pa.Array:
    return moving.looked_up(cells, codes.whole(matches.read().column(0)))
