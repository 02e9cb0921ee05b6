"""A byte range of a text file, parsed by pyarrow if it is tidy and row by row if not."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
from msgspec import Struct
from pyarrow import csv

from fitgraph.reading.blocks import Parsed
from fitgraph.reading.rows import Row, sections, several_tables
from fitgraph.reading.sources.aligned import fixed_separator
from fitgraph.reading.sources.cutting import NotPlain, Span
from fitgraph.reading.sources.dialect import (
    NAMES,
    delimiter_of,
    is_spaced,
    rows_of,
    scan_quotes,
    split_rows,
    tabbed,
)
from fitgraph.reading.sources.encodings import ENCODINGS
from fitgraph.reading.sources.files import TextFile
from fitgraph.reading.types.rules import Rule
from fitgraph.reading.types.shapes import unpack
from fitgraph.reading.types.spellings import PADDING, Look
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.tables import codes
from fitgraph.tables.columns import FIRST_DAY, Mask, from_strings, stored_floats

_RETRIES = 3
_NEAR_LINES = 30
# The looks that are not parsed as floats, and so need no decimal mark.
_TYPES = {Look.WHOLE: pa.int64(), Look.DATE: pa.date32()}
_CODED = pa.dictionary(pa.int32(), pa.string())
_LARGEST_WHOLE = 1e15
_SMALL_BYTES = 2**17
_CACHED_BYTES = 2**18  # Several passes over so few stay in the processor's cache.


def decoded_lines(data: bytes, encoding: str, file: TextFile, start: int) -> list[str]:
    lines = data.splitlines(keepends=True)
    try:
        return [line.decode(encoding or "utf-8") for line in lines]
    except UnicodeError as error:
        bad = getattr(error, "object", None)
        line = file.line_at(start) + (lines.index(bad) if bad in lines else 0)
        raise InputError(
            f"{file.name}, line {line} is not text in the encoding {encoding or 'utf-8'}. Set "
            "encoding (such as cp1250, cp1251 or shift_jis), or save the file as UTF-8.",
            remedies=ENCODINGS[1:],
        ) from None


class TextFormat(Struct, frozen=True):
    """Rows need `required` fields. Most have `fields`, of which any beyond `names` are empty."""

    file: TextFile
    encoding: str
    separator: str
    names: tuple[str, ...]
    required: int
    fields: int


class TextBlock(Struct, frozen=True):
    """Some whole rows, and what is known of how to parse them.

    `mended` has blank rows, comments and uneven trailing separators taken out before pyarrow sees
    them. `tidy` is false once the block is known to hold what pyarrow would still get wrong.
    For `presumed`, see `cutting`.
    """

    format: TextFormat
    start: int
    stop: int
    tidy: bool = True
    line_breaks: bool = False
    mended: bool = False
    presumed: bool = False

    @classmethod
    def of(cls, form: TextFormat, span: Span) -> "TextBlock":
        start, stop, quoting = span
        if quoting is None:
            return cls(form, start, stop, presumed=True)
        return cls(form, start, stop, tidy=quoting.regular, line_breaks=bool(quoting.breaks))

    def parse(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> tuple["TextBlock", dict[str, Parsed]]:
        parsed = self._parse_quickly(rules, markers) if self.tidy else None
        surveying = len(rules) == len(self.format.names)
        if self.presumed and not (parsed and surveying and _is_plain(parsed)):
            self._require_plain()
        if parsed is not None and (self.mended or not (surveying and _may_have_blank_row(parsed))):
            return replace(self, presumed=False), parsed
        if self.tidy and not (self.mended or self.line_breaks):
            return replace(self, mended=True, presumed=False).parse(rules, markers)
        rows = [cells for _, cells in self._rows()]
        positions = {name: i for i, name in enumerate(self.format.names)}
        return replace(self, tidy=False), {
            name: Parsed(from_strings([cells[positions[name]] for cells in rows])) for name in rules
        }

    def place(self, row: int) -> str:
        return f"{self.format.file.name}, line {_lines_of(self)[row]}"

    def _require_plain(self) -> None:
        data = self._bytes()
        try:
            data.decode(self.format.encoding)
        except UnicodeError:
            raise NotPlain from None
        if not scan_quotes(data, self.format.separator, final=True).plain:
            raise NotPlain

    def _bytes(self) -> bytes:
        return self.format.file.read(self.start, self.stop - self.start)

    def _lines(self, data: bytes) -> list[str]:
        return decoded_lines(data, self.format.encoding, self.format.file, self.start)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row of data after the index of its line, without blank rows and comments."""
        form, width = self.format, len(self.format.names)
        for index, _, cells in split_rows(self._lines(self._bytes()), form.separator):
            # In a single column, only a quoted empty cell tells a gap from a blank line.
            if not "".join(cells).strip(PADDING) and not (width == 1 and cells == [""]):
                continue
            if len(cells) != width:
                row = Row(0, cells, 0, 0)
                if len(cells) < form.required or row.used > width:
                    if row.comment or row.ruled:
                        continue
                    raise self._ragged(index, row)
                cells += [""] * (width - len(cells))
            yield index, cells

    def _ragged(self, index: int, row: Row) -> InputError:
        form = self.format
        found = row.used if row.used > len(form.names) else len(row.cells)
        separator = NAMES.get(form.separator, form.separator)
        top, first = max(0, index - _NEAR_LINES), form.file.line_at(self.start)
        lines = self._lines(self._bytes())[top : index + _NEAR_LINES]
        near = rows_of(lines, [0] * len(lines), form.separator, first + top)
        if len(tables := sections([other for other in near if other.filled])) > 1:
            return several_tables(tables, form.file.name, "line")
        remedies = [Remedy("End the table above it", Change("last_line", first + index - 1))]
        advice = (
            "Mend the row, putting quotes around any text that holds the separator, or set "
            "separator, header_line, data_line or last_line."
        )
        spaced = rows_of(lines, [0] * len(lines), " ", 1) if is_spaced(form.separator) else []
        if fixed := fixed_separator([other for other in spaced if other.cells], lines):
            remedies.insert(0, Remedy("Fixed columns", Change("separator", fixed)))
            advice = f'Its columns line up, so set separator to "{fixed}", or mend the row.'
        return InputError(
            f"{form.file.name}, line {first + index} has {counted(found, 'cell')} where the table "
            f"has {counted(form.required, 'column')} (separator: {separator}). {advice}",
            remedies=remedies,
        )

    def _parse_quickly(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> dict[str, Parsed] | None:
        form, data = self.format, self._utf8()
        data = _evened(_without_blank_rows(data, form), form) if self.mended else data
        names = [
            *form.names[: form.fields],
            *(f"\n{i}" for i in range(len(form.names), form.fields)),
        ]
        whole_rows = len(rules) == len(form.names)
        wanted = names if whole_rows else [name for name in names if name in rules]
        looks = {name: look for name in wanted if name in rules and (look := rules[name].usual)}
        marks = Counter(rules[name].decimal for name in looks if looks[name] not in _TYPES)
        decimal = marks.most_common(1)[0][0] if marks else "."
        looks = {n: x for n, x in looks.items() if x in _TYPES or rules[n].decimal == decimal}
        if len(data) < _SMALL_BYTES:  # So few dates may as well all be judged.
            looks = {name: look for name, look in looks.items() if look is not Look.DATE}
        if Look.WHOLE in looks.values() and _has_leading_zero(data, delimiter_of(form.separator)):
            looks = {name: look for name, look in looks.items() if look is not Look.WHOLE}
        types = dict.fromkeys(wanted, pa.string())
        types |= {name: _CODED for name in wanted if name in rules and rules[name].repeats}
        for attempt in range(_RETRIES + 2):
            looks = looks if attempt <= _RETRIES else {}
            try:
                typed = {name: _TYPES.get(look, pa.float64()) for name, look in looks.items()}
                table = self._read_csv(data, names, types | typed, decimal, markers)
            except pa.ArrowInvalid as error:
                failed = re.match(r"In CSV column #(\d+)", str(error))
                if not (failed and looks.pop(names[int(failed[1])], None)):
                    return None
                continue
            parsed = {n: _checked(table.column(n), looks.get(n)) for n in wanted}
            if all(parsed.values()):
                break
            looks = {name: look for name, look in looks.items() if parsed.get(name)}
        columns = {name: column for name, column in parsed.items() if column}
        if any(len(unpack(columns[name].cells)[1]) for name in columns.keys() - rules.keys()):
            return None  # A cell beyond the last column is filled.
        absent = [name for name in rules if name not in columns]
        return columns | {name: Parsed(from_strings([""] * table.num_rows)) for name in absent}

    def _utf8(self) -> bytes:
        form, data = self.format, self._bytes()
        if delimiter_of(form.separator) != form.separator:
            return "".join(tabbed(line, form.separator) for line in self._lines(data)).encode()
        if form.encoding not in ("", "utf-8") and not data.isascii():
            try:
                data = data.decode(form.encoding).encode()
            except UnicodeError:
                self._lines(data)  # It raises the message that names the line.
        return data if data.endswith((b"\n", b"\r")) else data + b"\n"

    def _read_csv(
        self,
        data: bytes,
        names: Sequence[str],
        types: Mapping[str, pa.DataType],
        decimal: str,
        markers: Sequence[str],
    ) -> pa.Table:
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=delimiter_of(self.format.separator), newlines_in_values=self.line_breaks
            ),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types) or names[:1],
                null_values=markers,
                decimal_point=decimal,
            ),
        )


@lru_cache(maxsize=4)
def _lines_of(block: TextBlock) -> list[int]:
    first = block.format.file.line_at(block.start)
    return [first + index for index, _ in block._rows()]


def _checked(column: pa.ChunkedArray, look: Look | None) -> Parsed | None:
    """A parsed column, unless it holds a NaN, the year 0 or a whole number too long for a float."""
    cells = codes.whole(column)
    if look is None:
        return Parsed(cells)
    if not len(cells):
        return None
    if look is Look.DATE:
        return Parsed(cells, look) if codes.integers(cells).min() >= FIRST_DAY else None
    values = stored_floats(cells)
    if look is not Look.WHOLE:
        return None if math.isnan(values.min()) else Parsed(cells, look)
    values[:] = values.view(np.int64)  # In place, since nothing else has seen the buffer.
    if max(values.max(), -values.min()) >= _LARGEST_WHOLE:
        return None
    return Parsed(pa.Array.from_buffers(pa.float64(), len(cells), cells.buffers()), look)


def _without_blank_rows(data: bytes, form: TextFormat) -> bytes:
    mark = delimiter_of(form.separator)
    cell = b"(?:%b)*+" % b"|".join(each.encode() for each in PADDING if each not in f"\r\n{mark}")
    cell += b'(?:"")?' if len(form.names) > 1 else b""
    delimiter = re.escape(mark.encode())
    return re.sub(rb"[\r\n](?:%b%b)*+%b(?=[\r\n])" % (cell, delimiter, cell), b"", b"\n" + data)


def _evened(data: bytes, form: TextFormat) -> bytes:
    """Drop short comments, and give each row the usual number of trailing separators.

    Separators inside quotes are miscounted, but pyarrow then refuses the row.
    """
    delimiter = delimiter_of(form.separator)
    mark = delimiter.encode()

    def even(line: bytes) -> bytes:
        if line.count(mark) + 1 < form.required:
            cells = line.decode(errors="replace").split(delimiter)
            return b"" if Row(0, cells, 0, 0).comment else line
        line = line.rstrip(mark)
        return line + mark * (usual - line.count(mark)) if line else line

    usual = form.fields - 1
    return b"\n".join([x if x.count(mark) == usual else even(x) for x in data.splitlines()]) + b"\n"


def _is_plain(columns: Mapping[str, Parsed]) -> bool:
    """A quote out of place ends up in some cell's text, or makes that swallow a line end."""
    texts = (cells for cells, look, _ in columns.values() if look is None)
    contents = ((text.dictionary if codes.is_coded(text) else text).buffers()[2] for text in texts)
    joined = b"".join(filter(None, contents))
    return not any(mark in joined for mark in b'"\r\n')


def _may_have_blank_row(columns: Mapping[str, Parsed]) -> bool:
    if any(look and not cells.null_count for cells, look, _ in columns.values()):
        return False
    blank = np.ones(1, np.bool_)
    for cells, look, _ in columns.values():
        blank = blank & (~codes.known(cells) if look else _may_be_blank(cells))
        if not blank.any():
            return False
    return True


def _may_be_blank(texts: pa.Array) -> Mask:
    if codes.is_coded(texts):
        return _may_be_blank(texts.dictionary).take(codes.integers(texts.indices))
    edges, data = unpack(texts)
    firsts = data.take(edges[:-1], mode="clip") if len(data) else np.uint8(0)
    return np.asarray((np.diff(edges) == 0) | (firsts.view(np.int8) <= ord(" ")))


def _has_leading_zero(data: bytes, delimiter: str) -> bool:
    """Whether a cell may start like 007 or 0x1F, which pyarrow would take for a whole number."""
    if re.match(rb"0[0-9xX]", data):
        return True
    for start in range(0, len(data), _CACHED_BYTES):
        octets = np.frombuffer(data, np.uint8)[start : start + _CACHED_BYTES + 2]
        before, after = octets[:-2], octets[2:]
        starts = before <= ord('"')
        starts |= before == ord(delimiter)
        starts &= octets[1:-1] == ord("0")
        starts &= after >= ord("0")
        if starts.any() and (after[starts] != ord(delimiter)).any():
            return True
    return False
