"""Parquet files, whole or in pieces, with the same column types as the other readers give."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

# pyarrow.parquet also loads every file system, which takes as long as reading a million rows.
from pyarrow._parquet import ParquetReader

from fitgraph.reading.sources import formats
from fitgraph.reading.sources.files import opening, require_unchanged
from fitgraph.reading.types.shapes import unpack
from fitgraph.runtime import memory
from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.files import fingerprint
from fitgraph.runtime.parallel import map_partitions, thread_count
from fitgraph.tables import codes, columns
from fitgraph.tables.building import from_coded
from fitgraph.tables.columns import FIRST_DAY, LARGEST_EXACT, LAST_DAY
from fitgraph.tables.table import Table

PIECE_ROWS = 2**18
_LARGEST_GROUP_ROWS = 2**21
_READ_BUFFER_BYTES = 2**20
_TASKS_PER_THREAD = 4
_TASK_CELLS = 500_000
# A column that takes more than this for each row is mostly distinct strings.
_CODE_BYTES = 3
_FEW_BYTES = 2**16
_LARGEST_TEXT_BYTES = 2**30
_LONGEST_CODED_BYTES = 200
_IDLE_SECONDS = 3
_USE_LESS = "Write it again with fewer rows or columns, or with smaller row groups."


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    with opening(path):
        try:
            yield
        except MemoryError as error:
            raise InputError(f"{path.name} does not fit in memory. {_USE_LESS}") from error
        except (pa.ArrowException, UnicodeError) as error:
            with path.open("rb") as file:
                formats.require_readable(path, file.read(1024), "a Parquet file", formats.PARQUET)
            raise InputError(
                f"{path.name} is not a Parquet file that can be read: {error} "
                "Check that it is whole, or use CSV Reader for text."
            ) from error


@contextmanager
def _reader(path: Path, coded: Sequence[int] = (), buffer_size: int = 0) -> Iterator[ParquetReader]:
    with pa.OSFile(str(path)) as file:
        reader = ParquetReader()
        reader.open(file, read_dictionary=coded or None, buffer_size=buffer_size, pre_buffer=False)
        yield reader


@dataclass(frozen=True)
class ParquetFile:
    """`leaves` gives the stored columns behind each of the table's.

    Those that are `coded` repeat a few strings. They are measured before they are spelled out.
    """

    path: Path
    stamp: str
    schema: pa.Schema
    leaves: dict[str, list[int]]
    coded: tuple[int, ...]


@dataclass(frozen=True)
class ParquetPiece:
    """Some row groups or, with `skip`, a stretch of one that is too large to hold."""

    file: ParquetFile
    groups: tuple[int, ...]
    n_rows: int
    skip: int | None = None

    def read(self, columns: Sequence[str]) -> pa.Table:
        file = self.file
        require_unchanged(file.path, file.stamp)
        schema = pa.schema([file.schema.field(name) for name in columns])
        leaves = [leaf for name in columns for leaf in file.leaves[name]]
        if not self.n_rows:
            return pa.Table.from_batches([], schema)
        memory.reserve(8 * self.n_rows * len(columns), f"A part of {file.path.name}", _USE_LESS)
        with _explained(file.path):
            if self.skip is None:
                with _reader(file.path, file.coded) as reader:
                    data = reader.read_row_groups(self.groups, leaves, use_threads=False)
            else:
                cursor = _cursor(file.path, file.stamp, file.coded, self.groups, tuple(leaves))
                data = cursor.stretch(self.skip // _stretch_rows())
            arrays = [_plain(data.column(field.name), field.type) for field in schema]
        return pa.Table.from_arrays(arrays, schema.names)


def _stretch_rows() -> int:
    return _LARGEST_GROUP_ROWS // 2


class _Cursor:
    """A place in some columns of a huge row group, which can only be decoded from its start.

    Threads ask for stretches nearly in order, so the last few are kept. An idle cursor lets go of
    them and of the file.
    """

    def __init__(self, start: Callable[[], Generator[pa.Table]]) -> None:
        self._start = start
        self._stretches = start()
        self._next = 0
        self._recent: dict[int, pa.Table] = {}
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def stretch(self, index: int) -> pa.Table:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            try:
                if index < self._next and index not in self._recent:
                    self._rewind()
                while self._next <= index:
                    checkpoint()
                    self._recent[self._next] = next(self._stretches)
                    self._recent.pop(self._next - thread_count() - 1, None)
                    self._next += 1
            except BaseException:
                self._rewind()
                raise
            self._timer = threading.Timer(_IDLE_SECONDS, self._rewind)
            self._timer.daemon = True
            self._timer.start()
            return self._recent[index]

    def _rewind(self) -> None:
        with self._lock:
            self._stretches.close()
            self._stretches, self._next, self._recent = self._start(), 0, {}


@lru_cache(maxsize=64)
def _cursor(
    path: Path, stamp: str, coded: tuple[int, ...], groups: tuple[int, ...], leaves: tuple[int, ...]
) -> _Cursor:
    def stretches() -> Generator[pa.Table]:
        size, held = _stretch_rows(), []
        with _reader(path, coded, _READ_BUFFER_BYTES) as reader:
            for batch in reader.iter_batches(size, groups, leaves, False):
                held.append(batch)
                if sum(map(len, held)) >= size:
                    rows = pa.Table.from_batches(held)
                    held = rows.slice(size).to_batches() if len(rows) > size else []
                    yield rows.slice(0, size)
        yield pa.Table.from_batches(held)

    return _Cursor(stretches)


def _plain(column: pa.ChunkedArray, type_: pa.DataType) -> pa.ChunkedArray:
    """A column as its table type. NaN and dates that no calendar shows become missing."""
    if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
        column = _within_calendar(column)
    if pa.types.is_dictionary(column.type) and type_ == pa.string():
        return _coded_text(column)
    if column.type != type_:
        if pa.types.is_decimal(column.type):  # Arrow's direct cast is not correctly rounded.
            column = column.cast(pa.string())
        return _plain(column.cast(type_, safe=False), type_)
    if type_ == pa.string():
        column.validate(full=True)  # The reader does not check that text is UTF-8.
    elif type_ == pa.float64():
        return pa.chunked_array(map(_without_nan, column.chunks), type_)
    return column


def _without_nan(numbers: pa.Array) -> pa.Array:
    if np.isnan(columns.stored_floats(numbers).min(initial=0)):
        return columns.from_numpy(columns.to_floats(numbers))
    return numbers


def _coded_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Short texts stay coded. Long ones are spelled out here, where their size can be refused."""
    chunks = []
    for chunk in column.chunks:
        strings = chunk.dictionary.cast(pa.string())
        strings.validate(full=True)
        lengths = np.diff(unpack(strings)[0])
        if (longest := int(lengths.max(initial=1))) <= _LONGEST_CODED_BYTES:
            chunks.append(codes.coded(strings, chunk.indices.cast(pa.int32())))
            continue
        size = int(lengths[codes.integers(chunk.indices.drop_null())].sum(dtype=np.int64))
        # Arrow's buffer doubles as it grows, and each thread may be filling one.
        memory.reserve(3 * size, "The text in this Parquet file", _USE_LESS)
        step = max(1, _LARGEST_TEXT_BYTES // longest)
        chunks += [strings.take(chunk.indices[i : i + step]) for i in range(0, len(chunk), step)]
    return codes.chunked(chunks, pa.string())


def _within_calendar(dates: pa.ChunkedArray) -> pa.ChunkedArray:
    """Databases export "infinity" as a date far beyond the year 9999."""
    margin = bool(getattr(dates.type, "tz", None))  # A zone moves a time by up to a day.
    days = columns.to_floats(dates)
    beyond = (days < FIRST_DAY + margin) | (days >= LAST_DAY + 1 - margin)
    if not beyond.any():
        return dates
    import pyarrow.compute as pc

    return pc.if_else(columns.from_numpy(beyond), pa.nulls(len(dates), dates.type), dates)


def _table_type(type_: pa.DataType, exact: bool) -> pa.DataType:
    kind = columns.kind_of(type_)
    if kind == "text" or not exact:
        return pa.string()
    if kind == "number":
        return pa.float64()
    type_ = type_.value_type if pa.types.is_dictionary(type_) else type_
    if pa.types.is_timestamp(type_):
        return pa.timestamp("us", type_.tz)
    return pa.date32() if kind == "date" else type_


def _fits_a_float(reader: ParquetReader, leaf: int) -> bool:
    """Whether 64-bit integers keep all their digits as floats. If not, they are ids."""
    for group in range(reader.num_row_groups):
        known = reader.metadata.row_group(group).column(leaf).statistics
        if known is not None and known.has_min_max:
            largest = max(abs(known.min), abs(known.max))
        else:
            values = columns.to_floats(reader.read_row_group(group, [leaf]).column(0))
            largest = np.fmax.reduce(np.abs(values), initial=0)
        if largest >= LARGEST_EXACT:
            return False
    return True


def _repeats_strings(reader: ParquetReader, leaf: int) -> bool:
    chunks = (reader.metadata.row_group(i).column(leaf) for i in range(reader.num_row_groups))
    return any(
        chunk.physical_type == "BYTE_ARRAY"
        and chunk.has_dictionary_page
        and chunk.total_compressed_size < _CODE_BYTES * chunk.num_values + _FEW_BYTES
        for chunk in chunks
    )


def pieces_of(path: Path, *, split: bool = True) -> list[ParquetPiece]:
    """At least one piece. With `split`, none holds a huge row group whole."""
    path = Path(path).absolute()
    with _explained(path), _reader(path) as reader:
        leaves: dict[str, list[int]] = {}
        for leaf, (name, *_) in enumerate(reader.column_paths):
            leaves.setdefault(name, []).append(leaf)
        fields = []
        for stored in reader.schema_arrow:
            long = stored.type in (pa.int64(), pa.uint64())
            exact = not long or _fits_a_float(reader, leaves[stored.name][0])
            field = pa.field(stored.name, _table_type(stored.type, exact), True, stored.metadata)
            is_index = long and stored.name.startswith("__index_level_")
            fields.append(columns.as_row_counter(field) if is_index else field)
        sizes = [reader.metadata.row_group(i).num_rows for i in range(reader.num_row_groups)]
        plain_text = (leaves[f.name][0] for f in fields if f.type == pa.string())
        coded = tuple(leaf for leaf in plain_text if _repeats_strings(reader, leaf))
    if len(leaves) != len(fields) or not fields:
        raise InputError(f"{path.name} has no columns, or two of one name. Write it again.")
    file = ParquetFile(path, fingerprint(path), pa.schema(fields), leaves, coded)
    pieces: list[ParquetPiece] = []
    for group, size in enumerate(sizes):
        if split and size > _LARGEST_GROUP_ROWS:
            step = _stretch_rows()
            pieces += [
                ParquetPiece(file, (group,), min(step, size - skip), skip)
                for skip in range(0, size, step)
            ]
        elif pieces and pieces[-1].skip is None and pieces[-1].n_rows + size <= PIECE_ROWS:
            pieces[-1] = ParquetPiece(file, (*pieces[-1].groups, group), pieces[-1].n_rows + size)
        else:
            pieces.append(ParquetPiece(file, (group,), size))
    return pieces or [ParquetPiece(file, (), 0)]


def read_whole(path: Path, source: str) -> Table:
    pieces = pieces_of(path, split=False)
    schema = pieces[0].file.schema
    # Columns are read apart where there are too few row groups to keep the cores busy.
    names, cells = schema.names, sum(piece.n_rows for piece in pieces) * len(schema)
    memory.reserve(8 * cells, Path(path).name, "Use Dataset Reader, which reads it in parts.")
    wanted = min(_TASKS_PER_THREAD * thread_count(), cells // _TASK_CELLS)
    count = max(1, min(len(names), wanted // len(pieces)))
    lots = [names[start::count] for start in range(count)]
    tasks = [(piece, lot) for piece in pieces for lot in lots]
    chunks: dict[str, list[pa.Array]] = {name: [] for name in schema.names}
    for part in map_partitions(lambda task: task[0].read(task[1]), tasks):
        for name, column in zip(part.column_names, part.columns, strict=True):
            chunks[name] += column.chunks
    arrays = [codes.chunked(chunks[field.name], field.type) for field in schema]
    return from_coded(pa.Table.from_arrays(arrays, names), schema, source)
