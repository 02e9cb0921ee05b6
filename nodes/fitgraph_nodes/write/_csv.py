"""A table as CSV that is safe to open in a spreadsheet.

Arrow spells each distinct value once and gathers the pieces into lines, which on everyday tables is
several times as quick as its own CSV writer.
"""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitgraph.runtime import context
from fitgraph.runtime.files import write_ahead
from fitgraph.runtime.parallel import map_partitions
from fitgraph.sdk import InputError, Table
from fitgraph.tables import codes
from fitgraph.tables.building import in_stored_order
from fitgraph.tables.columns import LARGEST_EXACT, from_numpy, from_strings, kind_of, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.spreadsheets import guard_formulas
from fitgraph_nodes.write._decimals import Half, in_steps, split_at_point

_PROBED_CELLS = 100
_GATHERED_PIECES = 400_000  # few enough to stay in the processor's cache
_OWN_LIST_ROWS = 65_536
_COPY_BYTES = 2**22


class _Lines(NamedTuple):
    data: Sequence[bytes | pa.Buffer]
    guarded: int
    ascii: bool


def write(table: Table, file: IO[bytes], *, guard: bool, mark: bool) -> int:
    """Write to a file that can also be read. Returns how many texts were guarded.

    With `mark`, a file that holds more than ASCII starts with a byte-order mark.
    """
    names = from_strings(table.names)
    names, guarded = guard_formulas(names) if guard else (names, 0)
    header = io.StringIO()
    # With Windows line ends, the writer quotes both kinds of break inside a name.
    csv.writer(header).writerow(names.to_pylist())
    first = header.getvalue().removesuffix("\r\n").encode() + b"\n"
    parts: Iterator[_Lines]
    if table.streamed and table.row_ids.keys is not None:
        parts = (_lines(batch, guard) for batch in table.batches())
    else:
        parts = in_stored_order(table, "Writing").map(partial(_partition_lines, guard))
    for part in chain([_Lines([first], 0, first.isascii())], parts):
        if mark and not part.ascii:
            _put_first(file, codecs.BOM_UTF8)
            mark = False
        write_ahead(file, part.data)
        guarded += part.guarded
    return guarded


def _put_first(file: IO[bytes], start: bytes) -> None:
    """Move what has been written along, to make room."""
    for stop in range(file.tell(), 0, -_COPY_BYTES):
        place = file.seek(max(0, stop - _COPY_BYTES))
        data = file.read(stop - place)
        file.seek(place + len(start))
        file.write(data)
    file.seek(0)
    file.write(start)
    file.seek(0, io.SEEK_END)


def _partition_lines(guard: bool, partition: Partition) -> _Lines:
    return _lines(partition.read(coded=True), guard)


def _lines(data: pa.Table, guard: bool) -> _Lines:
    if not data.num_rows:
        return _Lines([], 0, ascii=True)
    # In a table of one column, an empty line would be skipped as blank.
    gap = '""' if data.num_columns == 1 else ""
    text, guarded, plain = _Text(data.num_rows), 0, True
    for i, (name, column) in enumerate(zip(data.column_names, data.columns, strict=True), 1):
        cells = codes.whole(_plain(name, column))
        ending = "," if i < data.num_columns else "\n"
        if (steps := in_steps(cells)) is not None:
            cells = steps
        elif not _earns_own_list(cells) and (halves := split_at_point(cells)):
            text.add_half(halves[0], gap, "")
            text.add_half(halves[1], "", ending)
            continue
        elif codes.repeats(cells):
            cells = cells.dictionary_encode()
        values = cells.dictionary if codes.is_coded(cells) else cells
        spelled = values.cast(pa.large_string())
        if kind_of(values.type) == "text":
            safe, count = guard_formulas(spelled) if guard else (spelled, 0)
            if count:
                guarded += _in_rows(pc.not_equal(safe, spelled), cells).true_count
            if (is_ascii := pc.string_is_ascii(safe)).false_count:
                plain = plain and not _in_rows(is_ascii, cells).false_count
            spelled = _quoted(safe)
        text.add(spelled, cells, gap, ending)
    return _Lines(text.joined(), guarded, plain)


def _earns_own_list(cells: pa.Array) -> bool:
    """One piece for a number is quicker to gather than two, but each must first be spelled."""
    return len(cells) >= _OWN_LIST_ROWS and codes.repeats(cells)


class _Text:
    """Pieces of text, and for each slot in a line the piece that each row puts there."""

    def __init__(self, n_rows: int) -> None:
        self._n_rows = n_rows
        self._pieces: list[pa.Array] = []
        self._count = 0
        self._slots: list[NDArray[np.integer]] = []
        self._shared: dict[object, int] = {}

    def add(self, spelled: pa.Array, cells: pa.Array, gap: str, ending: str) -> None:
        """Add a column, given the spelling of each of its codes or else of each cell."""
        if codes.is_coded(cells):
            first = self._keep_list(spelled, gap, ending)
            self._slots.append(codes.integers(cells.indices, missing=-1) + np.int32(first))
        else:
            blank, first = self._keep(pa.repeat(_large(gap), 1)), self._keep(spelled)
            rows = np.arange(first, first + len(cells), dtype=np.int32)
            end = np.int32(self._keep(pa.repeat(_large(ending), 1)))
            self._slots += [
                np.where(codes.known(cells), rows, blank),
                np.broadcast_to(end, len(cells)),
            ]

    def add_half(self, half: Half, gap: str, ending: str) -> None:
        """Columns share their lists, which then stay in the processor's cache."""
        key = half.texts, half.digits, gap, ending
        if key not in self._shared:
            self._shared[key] = self._keep_list(half.texts(half.digits), gap, ending)
        self._slots.append(half.places + self._shared[key])

    def joined(self) -> list[pa.Buffer]:
        """A gather makes whole lines, three times as fast as joining columns of strings."""
        pieces, step = pa.concat_arrays(self._pieces), max(1, _GATHERED_PIECES // len(self._slots))
        slots = [slot[:, None] for slot in self._slots]

        def lines_from(start: int) -> pa.Buffer:
            places = np.empty((min(step, self._n_rows - start), len(slots)), np.int32)
            rows = slice(start, start + step)
            np.concatenate([slot[rows] for slot in slots], axis=1, out=places)
            taken = pc.take(pieces, from_numpy(places.ravel()), boundscheck=False)
            _, offsets, text = taken.buffers()
            return text[: int(np.frombuffer(offsets, np.int64)[len(taken)])]

        # A wide table may have only one partition, and would leave the other cores idle.
        with context.step(quiet=True):
            return list(map_partitions(lines_from, range(0, self._n_rows, step)))

    def _keep_list(self, texts: pa.Array, gap: str, ending: str) -> int:
        """The place of the first. The text of a missing cell comes just before it."""
        self._keep(pa.repeat(_large(gap + ending), 1))
        return self._keep(pc.binary_join_element_wise(texts, _large(ending), _large("")))

    def _keep(self, pieces: pa.Array) -> int:
        self._pieces.append(pieces)
        self._count += len(pieces)
        return self._count - len(pieces)


@cache
def _large(text: str) -> pa.Scalar:
    """Lines are made of large strings, since a partition's text may pass 2 GB."""
    return from_strings([text]).cast(pa.large_string())[0]


def _in_rows(results: pa.Array, cells: pa.Array) -> pa.Array:
    return results.take(cells.indices) if codes.is_coded(cells) else results


def _quoted(text: pa.Array) -> pa.Array:
    if b'"' in (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
        text = pc.replace_substring(text, '"', '""')
    return pc.binary_join_element_wise(_large('"'), text, _large('"'), _large(""))


def _plain(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column in the type whose text is the plainest that loses nothing."""
    if kind_of(column.type) == "other":
        try:
            return column.cast(pa.string())
        except pa.ArrowException as error:
            raise InputError(
                f'"{name}" holds {column.type}, which is not text. Use Write Parquet.'
            ) from error
    if pa.types.is_timestamp(column.type):
        return _in_seconds(column)
    return _whole_if_exact(column) if pa.types.is_floating(column.type) else column


def _whole_if_exact(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """Integers are quicker to spell, and Arrow would write 123456789012.0 as 1.23456789012e+11."""
    for cells in (numbers[:_PROBED_CELLS], numbers):
        values = to_floats(cells)
        if np.count_nonzero(values != np.floor(values)) > cells.null_count:
            return numbers
    exact = np.fmax.reduce(np.abs(values), initial=0) < LARGEST_EXACT
    return numbers.cast(pa.int64(), safe=False) if exact else numbers


def _in_seconds(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without a row of zeros after the seconds, where that loses nothing."""
    try:
        return times.cast(pa.timestamp("s", times.type.tz))
    except pa.ArrowInvalid:
        return times
