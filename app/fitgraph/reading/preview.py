"""The first and last lines of a file as they are written, and what a reader takes each for."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from fitgraph.reading.footer import find_footer
from fitgraph.reading.layout import find_layout
from fitgraph.reading.options import Options
from fitgraph.reading.rows import Row
from fitgraph.reading.sources.dialect import rows_of
from fitgraph.reading.sources.files import TextFile
from fitgraph.reading.sources.text import head_of
from fitgraph.runtime.errors import InputError

_FIRST_LINES, _LAST_LINES = 1000, 200
_EDGE_BYTES = 2**19
_WIDEST, _MOST_CELLS = 1000, 100

Role = Literal["names", "skipped", ""]


class Line(NamedTuple):
    """A line of text has one cell. Lines without a `role` are rows, unless they are summaries."""

    number: int
    cells: list[str]
    role: Role = ""


class Preview(NamedTuple):
    """The middle of a long file is left out. A sheet has no `separator`."""

    lines: list[Line]
    separator: str | None = None


def preview_of_text(source: Path | str, options: Options) -> Preview:
    """For a file, or for typed text. What stops the reader does not stop this."""
    if isinstance(source, str):
        file, encoding = TextFile("The table", held=source.encode(errors="replace")), "utf-8"
    else:
        file, encoding = TextFile.open(source, options.encoding)
    top: list[Row] = []
    separator = ""
    with suppress(InputError):
        top, separator, encoding, _ = head_of(file, encoding, options)

    def decoded(lines: Sequence[bytes]) -> list[str]:
        return [x.decode(encoding or "utf-8", "replace").lstrip("\ufeff") for x in lines]

    first = file.read(0, _EDGE_BYTES).splitlines(keepends=True)[:_FIRST_LINES]
    start = max(sum(map(len, first)), file.size() - _EDGE_BYTES)
    # Reading from one byte earlier shows whether the first of these lines is whole.
    last = file.read(max(0, start - 1), _EDGE_BYTES + 1).splitlines(keepends=True)[1:]
    last = last[-_LAST_LINES:]
    resumed = file.line_at(file.size() - sum(map(len, last))) if last else len(first) + 1
    texts = dict(enumerate(decoded(first), 1)) | dict(enumerate(decoded(last), resumed))
    end, number = (first + last, 1) if resumed == len(first) + 1 else (last, resumed)
    starts = list(accumulate(map(len, end), initial=0))
    bottom = rows_of(decoded(end), starts, separator, number) if separator else []
    lines = [Line(n, [text.rstrip("\r\n")[:_WIDEST]]) for n, text in texts.items()]
    return Preview(_with_roles(lines, top, bottom, options, separator), separator)


def preview_of_sheet(path: Path, sheet: str, options: Options) -> Preview:
    from fitgraph.reading.sources.workbook import grid_of

    grid = grid_of(path, sheet)
    places = range(len(grid.cells))
    top, bottom = grid.rows(places[:_FIRST_LINES]), grid.rows(places[_FIRST_LINES:][-_LAST_LINES:])
    lines = [Line(row.line, [c[:_WIDEST] for c in row.cells[:_MOST_CELLS]]) for row in top + bottom]
    return Preview(_with_roles(lines, top, top + bottom, options, ""))


def _with_roles(
    lines: list[Line], top: list[Row], bottom: list[Row], options: Options, separator: str
) -> list[Line]:
    try:
        layout = find_layout(top, options, "", separator)
        first = layout.body[0].line if layout.body else lines[-1].number + 1
        last = layout.last_line or lines[-1].number
        body = [row for row in bottom if first <= row.line <= last]
        find_footer(body, layout, options)
    except InputError:
        return lines
    last = layout.footer[0].line - 1 if layout.footer else last

    def role(number: int) -> Role:
        if number in layout.header_lines:
            return "names"
        return "" if first <= number <= last else "skipped"

    return [line._replace(role=role(line.number)) for line in lines]
