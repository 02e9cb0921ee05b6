"""Where a table's cells are stored, and the slice of them that one task works on."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from msgspec import Struct

from fitgraph.runtime.copying import replace
from fitgraph.tables.codes import is_coded
from fitgraph.tables.moving import taken
from fitgraph.tables.rows import RowMask

_Columns = dict[str, pa.ChunkedArray]

# Copying so few cells once is quicker than selecting them at each read.
_COPIED_CELLS = 2_000
# While computed columns are being read: the cells of the pieces that they draw on, by `id`.
_ready: ContextVar[dict[int, _Columns] | None] = ContextVar("fitgraph_ready", default=None)


class Piece(Protocol):
    """Some stored rows. Pieces of a streamed table must be small when pickled."""

    @property
    def n_rows(self) -> int: ...

    def read(self, columns: Sequence[str]) -> pa.Table:
        """Those columns, in that order. Text may be coded."""


class MemoryPiece(Struct, frozen=True, eq=False):
    data: pa.Table

    @property
    def n_rows(self) -> int:
        return int(self.data.num_rows)

    def read(self, columns: Sequence[str]) -> pa.Table:
        return self.data.select(columns)


class Store(Struct, frozen=True, eq=False):
    """Columns that were read or computed together: a piece and its kept rows per partition."""

    pieces: tuple[Piece, ...]
    kept: tuple[RowMask, ...]
    streamed: bool = False

    @classmethod
    def of(cls, pieces: Sequence[Piece], *, streamed: bool = False) -> "Store":
        return cls(tuple(pieces), tuple(RowMask.every(p.n_rows) for p in pieces), streamed)

    def narrowed(self, selections: Sequence[RowMask]) -> "Store":
        kept = tuple(a.narrowed(b) for a, b in zip(self.kept, selections, strict=True))
        match self.pieces:
            case [MemoryPiece(data)] if data.num_rows * data.num_columns <= _COPIED_CELLS:
                return Store.of(
                    [MemoryPiece(taken(data, kept[0].indices()))], streamed=self.streamed
                )
        return replace(self, kept=kept)


class Read(Struct, frozen=True, eq=False):
    """The columns to take from one piece, by the table's name for them."""

    piece: Piece
    kept: RowMask
    stored_names: dict[str, str]


class Partition(Struct, frozen=True, eq=False):
    """Some columns of one partition, in stored order. Nothing is read until `read`."""

    index: int
    schema: pa.Schema
    reads: tuple[Read, ...]
    source_start: int
    source_rows: RowMask

    @property
    def n_rows(self) -> int:
        return self.source_rows.count

    @property
    def is_ready(self) -> bool:
        """Whether `read` has no cells to compute, fetch or copy."""
        return all(isinstance(r.piece, MemoryPiece) and r.kept.bits is None for r in self.reads)

    def row_number(self, row: int) -> int:
        """The number, from 1, that a row of this partition has in its source."""
        return self.source_start + int(self.source_rows.indices()[row]) + 1

    def select(self, names: Sequence[str]) -> "Partition":
        """Only those columns."""
        wanted = dict.fromkeys(names)
        reads = (
            replace(read, stored_names={n: s for n, s in read.stored_names.items() if n in wanted})
            for read in self.reads
        )
        schema = pa.schema([self.schema.field(name) for name in wanted])
        return replace(self, schema=schema, reads=tuple(r for r in reads if r.stored_names))

    def head(self, count: int) -> "Partition":
        """The first stored rows alone, which are quick to read."""
        first = RowMask.of(np.arange(self.n_rows, dtype=np.uint32) < count)
        reads = tuple(replace(read, kept=read.kept.narrowed(first)) for read in self.reads)
        return replace(self, reads=reads, source_rows=self.source_rows.narrowed(first))

    def read(self, *, coded: bool = False) -> pa.Table:
        """The cells. With `coded`, text that is stored as a dictionary stays one."""
        ready = _ready.get() or {}
        waiting = (read.piece for read in self._needed() if id(read.piece) not in ready)
        if any(isinstance(piece, ComputedPiece) for piece in waiting):
            return self._read_computed(coded)
        return self._assembled(ready, coded)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle recurses, so a long chain of computed columns must reach it from the far end.
        return _unpickle_partition, (self._computed_pieces(), self._fields())

    def _fields(self) -> tuple[Any, ...]:
        return self.index, self.schema, self.reads, self.source_start, self.source_rows

    def _needed(self) -> tuple[Read, ...]:
        return self.reads if self.n_rows else ()

    def _assembled(self, ready: dict[int, _Columns], coded: bool) -> pa.Table:
        if not self.n_rows:
            return pa.Table.from_batches([], self.schema)
        found: _Columns = {}
        for read in self.reads:
            wanted = list(dict.fromkeys(read.stored_names.values()))
            stored = ready.get(id(read.piece), {})
            if not all(name in stored for name in wanted):
                stored = _columns_of(read.piece, wanted)
            if read.kept.bits is not None:
                places = read.kept.indices()
                data = pa.Table.from_arrays([stored[name] for name in wanted], wanted)
                data = taken(data.slice(0, places[-1] + 1), places)
                stored = dict(zip(wanted, data.columns, strict=True))
            found.update({name: stored[was] for name, was in read.stored_names.items()})
        arrays = [found[name] for name in self.schema.names]
        if coded and any(map(is_coded, arrays)):
            fields = (f.with_type(a.type) for f, a in zip(self.schema, arrays, strict=True))
            return pa.Table.from_arrays(arrays, schema=pa.schema(fields))
        return pa.Table.from_arrays(arrays, schema=self.schema)

    def _read_computed(self, coded: bool) -> pa.Table:
        """Read or compute each piece once, however many columns use it, and drop it after them."""
        computed = self._computed_pieces()
        uses: Counter[int] = Counter()
        columns: dict[int, dict[str, None]] = {}
        for partition in (self, *(piece.partition for piece in computed)):
            for read in partition._needed():
                uses[id(read.piece)] += 1
                wanted = columns.setdefault(id(read.piece), {})
                wanted.update(dict.fromkeys(read.stored_names.values()))
        ready: dict[int, _Columns] = {}
        token = _ready.set(ready)
        try:
            for piece in computed:
                if id(piece) not in columns:
                    continue
                sources = [read.piece for read in piece.partition._needed()]
                for source in (*sources, piece):
                    if id(source) not in ready:
                        ready[id(source)] = _columns_of(source, list(columns[id(source)]))
                for source in sources:
                    uses[id(source)] -= 1
                    if not uses[id(source)]:
                        del ready[id(source)]
            return self._assembled(ready, coded)
        finally:
            _ready.reset(token)

    def _computed_pieces(self) -> list["ComputedPiece"]:
        """Those that this draws on, directly or not, each after its own inputs."""
        ordered: list[ComputedPiece] = []
        seen: set[int] = set()
        stack = [(read.piece, False) for read in reversed(self.reads)]
        while stack:
            piece, inputs_done = stack.pop()
            if not isinstance(piece, ComputedPiece):
                continue
            if inputs_done:
                ordered.append(piece)
            elif id(piece) not in seen:
                seen.add(id(piece))
                stack.append((piece, True))
                stack.extend((read.piece, False) for read in piece.partition.reads)
        return ordered


class ComputedPiece(Struct, frozen=True, eq=False):
    """A column of a streamed table, computed again whenever it is read."""

    partition: Partition
    function: Callable[[Partition], pa.Array | pa.ChunkedArray]

    @property
    def n_rows(self) -> int:
        return self.partition.n_rows

    def read(self, columns: Sequence[str]) -> pa.Table:
        return pa.Table.from_arrays([self.function(self.partition)], list(columns))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_piece, (self.partition._fields(), self.function)


def _columns_of(piece: Piece, names: Sequence[str]) -> _Columns:
    return dict(zip(names, piece.read(names).columns, strict=True))


def _unpickle_partition(_inputs: list[ComputedPiece], fields: tuple[Any, ...]) -> Partition:
    return Partition(*fields)


def _unpickle_piece(fields: tuple[Any, ...], function: Any) -> ComputedPiece:
    return ComputedPiece(Partition(*fields), function)
