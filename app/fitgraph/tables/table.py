"""Tables: named columns over partitions, in memory or streamed from files."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa

from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables import columns, moving
from fitgraph.tables.base import Value
from fitgraph.tables.names import Names, clashing
from fitgraph.tables.partitions import ComputedPiece, MemoryPiece, Partition, Piece, Read, Store
from fitgraph.tables.rows import LEADING_ROWS, RowIds, RowMask
from fitgraph.tables.text import grid_lines, json_of
from fitgraph.tables.twins import NO_TWINS, Twins

if TYPE_CHECKING:
    from fitgraph.tables.steps import Origin
    from fitgraph.tables.vector import Vector

Result = TypeVar("Result")
Change = Callable[[pa.Table], pa.Table]

# Tables in memory are cut up too, without copying, so that threads and Stop have one unit.
# Smaller pieces would leave threads waiting for each other's Python code.
PARTITION_ROWS = 262_144
_PARTITION_CELLS = 4_000_000
_WIDE_PARTITION_ROWS = 32_768
_USUAL_PARTITIONS = 8
_PREVIEW_ROWS = 3
_PREVIEW_COLUMNS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Table(Value):
    """Read-only columns. Choosing, splitting and reordering rows copy no cells."""

    schema: pa.Schema
    row_ids: RowIds
    stored: Mapping[str, tuple[Store, str]]
    own_bytes: int = 0
    origins: Mapping[str, "Origin"] = dataclasses.field(default_factory=dict)
    """How each column that a step made came about. See `tables.steps`."""
    former_twins: Twins = NO_TWINS
    """Those of the tables that this one came from."""

    @classmethod
    def from_arrow(
        cls, data: pa.Table, *, source: str | None = None, row_ids: RowIds | None = None
    ) -> "Table":
        """Wrap Arrow data: as a new source, or as the rows `row_ids`, given in their order."""
        if row_ids is None:
            count = _partition_count(data.num_rows, data.num_columns)
            edges = [i * data.num_rows // count for i in range(count + 1)]
            row_ids = RowIds.new([stop - start for start, stop in pairwise(edges)], source)
        elif row_ids.keys is not None:
            data = moving.taken(data, row_ids.ranks())
        pieces = [MemoryPiece(data.slice(a, b - a)) for a, b in pairwise(row_ids.offsets)]
        return cls._over(data.schema, row_ids, Store.of(pieces), data.get_total_buffer_size())

    @classmethod
    def from_columns(cls, data: Mapping[str, Any], *, row_ids: RowIds | None = None) -> "Table":
        """Build a table from NumPy arrays, Arrow arrays or lists."""
        arrays = {
            name: columns.from_numpy(values) if isinstance(values, np.ndarray) else values
            for name, values in data.items()
        }
        return cls.from_arrow(pa.table(arrays), row_ids=row_ids)

    @classmethod
    def from_pieces(cls, schema: pa.Schema, pieces: Sequence[Piece], source: str) -> "Table":
        """A streamed table, which reads its pieces whenever it is used. It needs at least one."""
        row_ids = RowIds.new([piece.n_rows for piece in pieces], source)
        return cls._over(schema, row_ids, Store.of(pieces, streamed=True), 0)

    @classmethod
    def _over(cls, schema: pa.Schema, row_ids: RowIds, store: Store, size: int) -> "Table":
        _require_distinct(schema.names)
        stored = {name: (store, name) for name in schema.names}
        return cls(schema.remove_metadata(), row_ids, stored, size)

    @property
    def n_rows(self) -> int:
        return self.row_ids.n_rows

    @cached_property
    def names(self) -> list[str]:
        return list(self.stored)

    @cached_property
    def name_index(self) -> Names:
        return Names(self.stored)

    @cached_property
    def twins(self) -> Twins:
        """The names that differ only in case, here or before some were dropped or renamed."""
        if len(self.stored) > 1 and (alike := clashing(tuple(self.stored))):
            return Twins.of([self.former_twins, alike])
        return self.former_twins

    @cached_property
    def streamed(self) -> bool:
        return any(store.streamed for store, _ in self.stored.values())

    @property
    def nbytes(self) -> int:
        return self.own_bytes

    def find(self, name: str) -> str:
        """The column that a typed name means."""
        return name if name in self.stored else self.twins.find_in(self.name_index, name)

    def find_all(self, text: str) -> Names:
        """The columns that a comma-separated list means, each once."""
        return self.name_index.find_all(text, self.find)

    def usable(self, name: str) -> str:
        """Like `find`, for a column whose values are needed: a bad cell in it is raised now."""
        found = self.find(name)
        if problem := columns.problem_of(self.schema.field(found)):
            raise InputError(problem, remedies=columns.remedies_of(self.schema.field(found)))
        return found

    def kind(self, name: str) -> columns.Kind:
        return columns.kind_of(self.schema.field(name).type)

    def select(self, names: Iterable[str]) -> "Table":
        """Those columns, by exact name."""
        stored = {name: self.stored[name] for name in names}
        schema = pa.schema([self.schema.field(name) for name in stored])
        origins = {name: self.origins[name] for name in stored if name in self.origins}
        return Table(schema, self.row_ids, stored, 0, origins, self.twins)

    def renamed(self, new_names: Mapping[str, str]) -> "Table":
        names = [new_names.get(name, name) for name in self.names]
        _require_distinct(names)
        schema = pa.schema([f.with_name(n) for f, n in zip(self.schema, names, strict=True)])
        stored = dict(zip(names, self.stored.values(), strict=True))
        origins = {new_names.get(name, name): origin for name, origin in self.origins.items()}
        return Table(schema, self.row_ids, stored, 0, origins, self.twins)

    def beside(self, other: "Table", what: str = "The two inputs") -> "Table":
        """Add the columns of a table whose rows pair with these. A name that exists is replaced."""
        return self.beside_all([other], what)

    def beside_all(self, others: Sequence["Table"], what: str = "The inputs") -> "Table":
        """Like `beside` for each in turn, but the columns are gone through only once."""
        if not others:
            return self
        fields = dict(zip(self.names, self.schema, strict=True))
        stored, origins, size = dict(self.stored), dict(self.origins), 0
        for other in (other.paired_with(self.row_ids, what) for other in others):
            fields.update(zip(other.names, other.schema, strict=True))
            stored.update(other.stored)
            for name in other.names:
                origins.pop(name, None)
            origins.update(other.origins)
            size += other.own_bytes
        twins = Twins.of(table.former_twins for table in (self, *others))
        return Table(pa.schema(fields.values()), self.row_ids, stored, size, origins, twins)

    def extended(self, other: "Table") -> "Table":
        """Like `beside`, but a new column is renamed if its name is taken."""
        taken, new_names = {*self.names, *other.names}, {}
        for name in set(other.names) & set(self.names):
            options = (f"{name}_{number}" for number in range(2, len(taken) + 2))
            new_names[name] = next(option for option in options if option not in taken)
        return self.beside(other.renamed(new_names))

    def paired_with(self, row_ids: RowIds, what: str) -> "Table":
        """This table, partitioned like `row_ids`. Rows that do not correspond are an error."""
        mine = self.row_ids
        if mine is row_ids:
            return self
        if mine.source == row_ids.source:
            if mine.kept != row_ids.kept:
                raise InputError(
                    f"{what} come from different rows of one table ({row_ids.n_rows:,} and "
                    f"{mine.n_rows:,} rows). Take both from the same split or filter."
                )
            if not mine.same_order(row_ids):
                raise InputError(
                    f"{what} hold the same rows in a different order. "
                    "Take both from after the same shuffle or sort."
                )
        elif mine.n_rows != row_ids.n_rows:
            raise InputError(
                f"{what} have different lengths: {row_ids.n_rows:,} and {mine.n_rows:,} rows. "
                "Take both from the same table."
            )
        elif mine.keys or row_ids.keys or mine.offsets != row_ids.offsets:
            return Table.from_arrow(self.to_arrow(), row_ids=row_ids)
        else:
            # The steps' inputs belong to the other source's rows.
            return replace(self, row_ids=row_ids, origins={})
        return replace(self, row_ids=row_ids)

    def partitions(self) -> list[Partition]:
        by_store: dict[Store, dict[str, str]] = {}
        for name, (store, stored_name) in self.stored.items():
            by_store.setdefault(store, {})[name] = stored_name
        result, start = [], 0
        for i, kept in enumerate(self.row_ids.kept):
            reads = tuple(Read(s.pieces[i], s.kept[i], names) for s, names in by_store.items())
            result.append(Partition(i, self.schema, reads, start, kept))
            start += kept.size
        return result

    def map(self, function: Callable[[Partition], Result]) -> Iterator[Result]:
        """Apply a function to each partition, in parallel. Select the columns it needs first.

        For a streamed table it may run on a cluster, so it should capture nothing large.
        """
        return map_partitions(function, self.partitions(), portable=self.streamed)

    def scan(self, function: Callable[[Partition], Result]) -> Iterator[Result]:
        """Like `map`, for a function that only glances at each cell.

        Where the cells lie ready, threads would spend longer taking turns than they save.
        """
        partitions = self.partitions()
        if self.streamed or not all(partition.is_ready for partition in partitions):
            return self.map(function)
        return map_partitions(function, partitions, threads=False)

    def computed(
        self,
        field: pa.Field,
        function: Callable[[Partition], pa.Array | pa.ChunkedArray],
        *,
        on_demand: bool = False,
    ) -> "Table":
        """A one-column table over these rows: computed now, or on each read if streamed.

        `on_demand` chooses the latter in any case, for a cheap function that cannot fail.
        """
        if not (self.streamed or on_demand):
            return self.holding(field, list(self.map(function)))
        pieces = [ComputedPiece(partition, function) for partition in self.partitions()]
        store = Store.of(pieces, streamed=self.streamed)
        return self._over(pa.schema([field]), self.row_ids, store, 0)

    def holding(self, field: pa.Field, arrays: Sequence[pa.Array | pa.ChunkedArray]) -> "Table":
        """A one-column table over these rows, from an array for each partition."""
        schema = pa.schema([field])
        pieces = [MemoryPiece(pa.Table.from_arrays([array], schema=schema)) for array in arrays]
        size = sum(array.get_total_buffer_size() for array in arrays)
        return self._over(schema, self.row_ids, Store.of(pieces), size)

    def computed_together(
        self,
        names: Sequence[str],
        function: Callable[[Partition], Iterable[Floats]],
        found: Sequence[Iterable[Floats]] | None,
    ) -> "Table":
        """The numeric columns that one function gives: its results if `found`, or else lazily."""
        made = []
        for place, name in enumerate(names):
            field = pa.field(name, pa.float64())
            if found is None:
                column = self.computed(field, partial(_one_of, function, place))
            else:
                column = self.holding(field, [columns.from_numpy([*part][place]) for part in found])
            made.append(column)
        return self.select([]).beside_all(made)

    def where(self, selections: Sequence[RowMask]) -> "Table":
        """Keep the selected rows of each partition."""
        stores = {store for store, _ in self.stored.values()}
        narrowed = {store: store.narrowed(selections) for store in stores}
        stored = {name: (narrowed[store], was) for name, (store, was) in self.stored.items()}
        row_ids = self.row_ids.narrowed(selections)
        return replace(self, row_ids=row_ids, stored=stored, own_bytes=self.n_rows // 4)

    def cut(self, places: Sequence[int]) -> list["Table"]:
        """The stretches of rows before, between and after some rising places."""
        labels = self.row_ids.sections(places)
        return [
            self.where([RowMask.of(part == section) for part in labels])
            for section in range(len(places) + 1)
        ]

    def rows(self, start: int, stop: int) -> "Table":
        """The rows from place `start` up to place `stop`."""
        if start <= 0 and stop >= self.n_rows:
            return self
        labels = self.row_ids.sections([start, stop])
        return self.where([RowMask.of(part == 1) for part in labels])

    def shuffled(self, seed: int) -> "Table":
        return replace(self, row_ids=self.row_ids.shuffled(seed), own_bytes=0)

    def reordered(self, order: Indices) -> "Table":
        """Put the row that is now at `order[i]` in place i."""
        return replace(self, row_ids=self.row_ids.reordered(order), own_bytes=8 * self.n_rows)

    def require_in_memory(self) -> None:
        if self.streamed:
            raise InputError(
                f"This needs the whole table in memory, and the dataset ({self.n_rows:,} rows) "
                "is read in parts. Put Sample Rows before it."
            )

    def to_arrow(self) -> pa.Table:
        """All the rows, in order. A streamed table refuses, since it may not fit in memory."""
        self.require_in_memory()
        return self.collect()

    def collect(self) -> pa.Table:
        """All the rows, in order, even if streamed. The caller knows that they fit."""
        if not self.names:
            return pa.table({})
        data = pa.concat_tables(self.map(Partition.read))
        if self.row_ids.keys is None:
            return data
        return moving.taken(data, self.row_ids.order)

    def batches(self, change: Change | None = None) -> Iterator[pa.Table]:
        """All the rows, in order, a bounded number at a time: for writers.

        `change` is applied to each batch, in parallel where it can be.
        """
        if self.row_ids.keys is None:
            return self.map(partial(_changed, change) if change else Partition.read)
        if not self.streamed:
            return Table.from_arrow(self.collect()).batches(change)
        from fitgraph.tables.spill import ordered_batches

        batches = ordered_batches(self.map(Partition.read), self.schema, self.row_ids)
        return map(change, batches) if change else batches

    def sample(self, most_rows: int, most_partitions: int = 8) -> "Table":
        """Evenly spaced rows of a few evenly spaced partitions, in memory: for a quick look."""
        if self.n_rows <= most_rows and not self.streamed:
            return self
        filled = [p for p in self.partitions() if p.n_rows] or self.partitions()[:1]
        chosen = [filled[i] for i in _spaced(len(filled), most_partitions)]
        share = max(1, most_rows // len(chosen))

        def thin(partition: Partition) -> pa.Table:
            return moving.taken(partition.read(), _spaced(partition.n_rows, share))

        parts = map_partitions(thin, chosen, portable=self.streamed)
        return Table.from_arrow(pa.concat_tables(parts))

    def head(self, count: int) -> pa.Table:
        """The first rows; of a streamed table, a sample from its first partition."""
        if self.streamed:
            return self.sample(count, 1).to_arrow()
        if self.row_ids.keys is None and self.row_ids.offsets[1] >= min(count, self.n_rows):
            return self.partitions()[0].head(count).read()
        if len(self.row_ids.kept) == 1:
            return moving.taken(self.partitions()[0].read(), self.row_ids.order[:count])
        if self.row_ids.keys is None or not 0 < count <= LEADING_ROWS:
            return self.rows(0, count).collect()
        stored, offsets = self.row_ids.leaders[:count], self.row_ids.offsets
        rising = np.sort(stored)
        wanted = np.split(rising, np.searchsorted(rising, offsets[1:-1]))
        data = pa.concat_tables(
            partition.read().take(columns.from_numpy(rows - offsets[partition.index]))
            for partition, rows in zip(self.partitions(), wanted, strict=True)
            if len(rows)
        )
        return data.take(columns.from_numpy(np.searchsorted(rising, stored)))

    def headline(self) -> str:
        return f"{counted(self.n_rows, 'row')} × {counted(len(self.names), 'column')}"

    def preview(self) -> list[str]:
        head = self.select(self.names[:_PREVIEW_COLUMNS]).head(_PREVIEW_ROWS)
        rows = zip(*head.to_pydict().values(), strict=True)
        said = ["streamed; a sample:"] if self.streamed else []
        return [self.headline(), *said, *grid_lines([head.column_names, *rows])]

    def to_json(self) -> dict[str, list[object]]:
        data = self.to_arrow().to_pydict()
        return {name: [json_of(cell) for cell in cells] for name, cells in data.items()}

    def to_table(self) -> "Table":
        return self

    def __getitem__(self, name: str) -> "Vector":
        """One column, as in `table["price"]`."""
        from fitgraph.tables.vector import Vector

        if not isinstance(name, str):
            raise TypeError('Index a table by a column\'s name, as in table["price"].')
        found = self.usable(name)
        return Vector(self.select([found]), formula=found)

    def __contains__(self, name: object) -> bool:
        return name in self.stored

    def to_pandas(self) -> Any:
        """All the rows, in order, as a pandas frame."""
        return self.collect().to_pandas()

    def to_reader(self) -> pa.RecordBatchReader:
        """All the rows, in order, as an Arrow stream that can be read once."""
        batches = (batch for part in self.batches() for batch in part.to_batches())
        return pa.RecordBatchReader.from_batches(self.schema, batches)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets pyarrow, polars and other Arrow libraries take a table directly."""
        return self.to_reader().__arrow_c_stream__(requested_schema)


def _changed(change: Change, partition: Partition) -> pa.Table:
    return change(partition.read())


def _one_of(
    function: Callable[[Partition], Iterable[Floats]], place: int, partition: Partition
) -> pa.Array:
    return columns.from_numpy([*function(partition)][place])


def _partition_count(rows: int, width: int) -> int:
    for_threads = min(_USUAL_PARTITIONS, rows // (PARTITION_ROWS // 2 + 1))
    for_memory = min(rows * width // _PARTITION_CELLS, rows // _WIDE_PARTITION_ROWS)
    return max(1, -(-rows // PARTITION_ROWS), for_threads, for_memory)


def _spaced(size: int, most: int) -> Indices:
    return np.linspace(0, size - 1, min(size, most)).round().astype(np.intp)


def _require_distinct(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two columns are both named {listing(repeated)}. Rename one of them.")
