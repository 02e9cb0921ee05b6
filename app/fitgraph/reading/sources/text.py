"""Lay out a text file as a sheet: its dialect, its header and footer, and its blocks of rows."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, groupby, takewhile, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from fitgraph.reading.footer import find_footer
from fitgraph.reading.layout import Layout, find_layout
from fitgraph.reading.options import Options
from fitgraph.reading.rows import Row
from fitgraph.reading.sources import cutting
from fitgraph.reading.sources import dialect as _dialect
from fitgraph.reading.sources.aligned import fixed_separator, with_names_in_place
from fitgraph.reading.sources.cutting import Span
from fitgraph.reading.sources.dialect import NO_SEPARATOR, SPACES, WIDE_SPACES, Quoting
from fitgraph.reading.sources.encodings import tell_of_assumed_encoding
from fitgraph.reading.sources.files import TextFile, encoding_of
from fitgraph.reading.sources.text_blocks import TextBlock, TextFormat, decoded_lines
from fitgraph.reading.survey import Sheet, Survey, survey
from fitgraph.runtime import limits
from fitgraph.runtime.errors import InputError
from fitgraph.tables.columns import from_strings

_SAMPLE_LINES = 200
_FEWEST_SAMPLE_LINES = 12
_HEADER_LINES = 5
_MANY_SHORT_ROWS = 10
_OTHER_COMMENTS = ("%", "!")
# Loggers name a last column like this, and leave it out of the rows that have nothing to say.
_REMARKS = r"(?i)comment|komment|note|remark|bemerk|annotation|event|marker"

_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789\n"))


def survey_files(
    paths: Sequence[Path],
    options: Options,
    check: Callable[[Path, Sheet, Sheet], None] | None = None,
    *,
    keep: bool = True,
) -> Survey:
    """Read files that have the same columns. `check` sees each, and the first, before parsing."""

    def attempt(*, presume: bool) -> Survey:
        sheets: list[Sheet] = []
        for path in paths:
            sheet = _sheet(
                *TextFile.open(Path(path), options.encoding, hold=keep), options, presume=presume
            )
            if check and sheets:
                check(path, sheet, sheets[0])
            if sheets and sheets[0].layout.body:
                # Only the first file's sample is used, and a folder may hold thousands.
                sheet.sample, sheet.layout.body = {}, []
            sheets.append(sheet)
        return survey(sheets, options, keep=keep)

    with suppress(cutting.NotPlain):
        return attempt(presume=True)
    return attempt(presume=False)


def typed_sheet(text: str, options: Options) -> Sheet:
    return _sheet(TextFile("The table", held=text.encode(errors="replace")), "utf-8", options)


class Head(NamedTuple):
    """The first lines of a file as rows. They end at the byte offset `stop`."""

    rows: list[Row]
    separator: str
    encoding: str
    stop: int


def head_of(file: TextFile, encoding: str, options: Options) -> Head:
    origin = len(codecs.BOM_UTF8) * (file.read(0, 3) == codecs.BOM_UTF8)
    raw, preamble = _first_lines(file, origin, options)
    head = b"".join(raw)
    encoding = encoding or encoding_of(head)
    lines = decoded_lines(head, encoding, file, origin)
    starts = list(accumulate(map(len, raw), initial=origin))
    first = "".join(lines[:1]).lower().rstrip("\r\n").strip('"')
    declared = first[4] if len(first) == 5 and first.startswith("sep=") and first.isascii() else ""
    if declared:
        lines[0] = "\n"
    remarks = list(takewhile(lambda line: line.startswith(_OTHER_COMMENTS), lines))
    if len(remarks) < len(lines) and sum(line[1:2] == " " for line in remarks) > 1:
        lines[: len(remarks)] = [f"#{line[1:]}" for line in remarks]
    if options.separator:
        separator = _dialect.separator_named(options.separator)
    else:
        separator = declared or _dialect.find_separator(lines[preamble:])
    rows = _rows(lines, starts, separator, preamble)
    spaced = separator in (SPACES, WIDE_SPACES, NO_SEPARATOR) and not options.separator
    if spaced and (fixed := fixed_separator([row for row in rows if row.cells], lines)):
        separator, rows = fixed, _rows(lines, starts, fixed, preamble)
    if starts[-1] < file.size() and len(rows) > 2 and len(lines) != options.last_line:
        rows.pop()  # It may end inside a quoted cell.
    if _dialect.is_spaced(separator):
        rows = with_names_in_place(rows, lines)
    return Head(rows, separator, encoding, starts[-1])


def _sheet(file: TextFile, encoding: str, options: Options, *, presume: bool = False) -> Sheet:
    rows, separator, encoding, head_stop = head = head_of(file, encoding, options)
    layout = find_layout(rows, options, file.name, separator)
    body = layout.body[0].start if layout.body else head_stop
    if layout.header and len(layout.names) == 1 and not options.data_line:
        gaps = (row for row in rows if row.quoted and not row.filled)
        body = min([body, *(row.start for row in gaps if row.line > layout.header.line)])
    top = layout.header.start if layout.header else body
    above = file.read(top, body - top)
    quoting = _dialect.scan_quotes(above, separator, final=True)
    cutting.require_closed(quoting, above, file, top, separator, layout)
    spans, encoding = cutting.cut(file, body, separator, layout, encoding, presume=presume)
    if encoding == "cp1252" and not options.encoding:
        parts = (file.read(start, stop - start) for start, stop, _ in [(0, body, None), *spans])
        tell_of_assumed_encoding(layout, parts)
    spans = _without_footer(file, spans, head._replace(encoding=encoding), layout, options)
    described = _dialect.NAMES.get(separator, f'"{separator}"')
    layout.notes.insert(0, f"separator: {described}; {file.wide or encoding or 'ascii'}")
    required = max((i for i, n in enumerate(layout.names, 1) if n not in layout.unnamed), default=0)
    required = required or max((row.used for row in layout.body[:1]), default=0)
    sample = [row for row in layout.body if spans and row.start < spans[-1][1]]
    widths = Counter(len(row.cells) for row in sample)
    usual, many = widths.most_common(1)[0] if widths else (0, 0)
    remarks = usual == len(layout.names) - 1 and re.match(_REMARKS, layout.names[-1])
    if (widths[len(layout.names)] and many >= _MANY_SHORT_ROWS) or (remarks and many > 1):
        required = min(required, usual)  # Loggers leave out the columns of rare events.
    sample = [row for row in sample if len(row.cells) >= required]
    fields = Counter(len(row.cells) for row in sample).most_common(1)[0][0] if sample else required
    if layout.header is None:
        required = min(len(layout.names), max((row.used for row in sample), default=0))
    form = TextFormat(file, encoding, separator, tuple(layout.names), required, fields)
    cells = zip_longest(*(row.cells for row in sample), fillvalue="")
    absent = [""] * len(sample)
    return Sheet(
        file.name,
        layout,
        [TextBlock.of(form, span) for span in spans],
        {name: from_strings(next(cells, absent)) for name in layout.names},
        point_is_usual=separator in (",", NO_SEPARATOR) or _dialect.is_spaced(separator),
    )


def _rows(lines: list[str], starts: list[int], separator: str, preamble: int) -> list[Row]:
    """A stray quote in the preamble must not reach into the table."""
    above = _dialect.rows_of(lines[:preamble], starts, separator, 1)
    return above + _dialect.rows_of(lines[preamble:], starts[preamble:], separator, preamble + 1)


def _first_lines(file: TextFile, origin: int, options: Options) -> tuple[list[bytes], int]:
    """Enough lines to judge by, and how many of them are surely preamble."""
    skipped = max(options.header_line or 0, options.data_line or 0)
    size = 4 * cutting.EDGE_BYTES
    while True:
        data = file.read(origin, size)
        lines = data.splitlines(keepends=True)[: -1 if len(data) == size else None]
        counting = [
            i for i, line in enumerate(lines) if i >= skipped and line.strip()[:1] not in b"#"
        ]
        if len(data) < size or len(counting) >= _FEWEST_SAMPLE_LINES:
            break
        size *= 4
        limits.require_within(
            size, limits.ROW_BYTES, "bytes before the first rows", "Check that this is a table."
        )
    if skipped:
        preamble, first = (options.header_line or options.data_line or 1) - 1, 0
    else:
        within = [lines[i] for i in counting if i < (options.last_line or len(lines))]
        first = _start_of_regular_lines(within)
        preamble = counting[first - _HEADER_LINES] if first > _HEADER_LINES else 0
    stop = min(counting[first + _SAMPLE_LINES :], default=len(lines))
    return lines[: min(stop, options.last_line or stop)], min(preamble, stop)


def _start_of_regular_lines(lines: Sequence[bytes]) -> int:
    """The first line that is built like those in the run of lines with the most digits."""

    def build(line: bytes) -> tuple[int, ...]:
        starts_with_value = line.lstrip(b' \t"-+.')[:1].isdigit()
        return starts_with_value, *map(line.count, (b"\t", b";", b",", b"|"))

    if not lines or build(lines[-len(lines) // 4]) in map(build, lines[: _HEADER_LINES + 1]):
        return 0
    builds = list(map(build, lines))
    runs = []
    for kind, run in groupby(zip(builds, lines, strict=True), itemgetter(0)):
        text = b"".join(line for _, line in run)
        runs.append((len(text) - len(text.translate(None, b"0123456789")), kind))
    return builds.index(max(runs)[1])


def _without_footer(
    file: TextFile, spans: list[Span], head: Head, layout: Layout, options: Options
) -> list[Span]:
    if not spans:
        return []
    *others, (start, stop, quoting) = spans
    assert quoting is not None
    if head.stop == file.size() and not others:
        tail = [row for row in head.rows if start <= row.start < stop]
        find_footer(tail, layout, options)
    else:
        data = file.read(start, stop - start)
        starts = list(accumulate(map(len, data.splitlines(keepends=True)), initial=start))
        lines = decoded_lines(data, head.encoding, file, start)
        tail = _dialect.rows_of(lines[-1:], starts[-2:], head.separator, 0)
        # Notes and further tables show in the last row, or in a line without digits.
        digits = data.translate(None, _NOT_DIGITS)
        ends_well = layout.body and tail[0].kinds == layout.body[-1].kinds and tail[0].valued
        if not ends_well or b"\n\n" in digits or quoting.breaks or options.footer_lines:
            tail = _dialect.rows_of(lines, starts, head.separator, 0)
        find_footer(tail, layout, options, lambda: file.line_at(start))
    if len(layout.footer) < (options.footer_lines or 0) and others:
        raise InputError(
            f"At most {len(layout.footer):,} lines can be left out at the end of {file.name}. "
            "Lower footer_lines, or use Filter Rows.",
            "footer_lines",
        )
    for row in reversed(tail):
        in_footer = layout.footer and row.start >= layout.footer[0].start
        if (row.quoted or row.used) and not in_footer:
            break
        stop = row.start
    if others and (before := others[-1].quoting) is not None:
        start, regular = others.pop().start, before.regular and quoting.regular
        quoting = Quoting(stop, regular, [*before.breaks, *quoting.breaks])
    return [*others, Span(start, stop, quoting)] if stop > start else others
