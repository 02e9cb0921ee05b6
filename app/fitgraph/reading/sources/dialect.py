"""Separators and quotes: how lines of text divide into rows and cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

import numpy as np

from fitgraph.reading.layout import Layout
from fitgraph.reading.rows import Row, are_periods, kinds_of
from fitgraph.reading.sources.aligned import FIXED, fixed_cells
from fitgraph.reading.sources.quotes import breaks_in_tidy_quotes
from fitgraph.reading.types.spellings import PADDING, kind_in
from fitgraph.runtime import limits
from fitgraph.runtime.errors import InputError

SPACES = " "
WIDE_SPACES = "  "
NO_SEPARATOR = "\x1f"  # ASCII's unit separator, which text does not hold
NAMES = {
    "\t": "tab",
    ";": "semicolon",
    "|": "bar",
    ",": "comma",
    SPACES: "spaces",
    WIDE_SPACES: "wide spaces",
    NO_SEPARATOR: "none",
}
_BREAK = re.compile(rb"[\r\n]+")
_MOST_BREAKS = 200
_NEAR_BYTES = 2000
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_CELLS = {
    SPACES: re.compile(rf"{_QUOTED}|[^ \t\r\n]+"),
    WIDE_SPACES: re.compile(rf"{_QUOTED}|[^ \t\r\n]+(?: [^ \t\r\n]+)*+"),
}

csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))


def separator_named(text: str) -> str:
    by_name = {name: separator for separator, name in NAMES.items()} | {"\\t": "\t", "space": " "}
    separator = by_name.get(text.strip().lower(), text)
    if FIXED.fullmatch(separator):
        return separator
    if separator not in NAMES and (len(text) > 1 or not text.isascii() or text in '"\r\n\0'):
        raise InputError(
            f'"{text}" cannot be the separator. Type one character, or one of '
            f'{", ".join(NAMES.values())}, or the places of fixed columns, such as "at 8,20".',
            "separator",
        )
    return separator


def is_spaced(separator: str) -> bool:
    return separator in _CELLS or len(separator) > 2


def delimiter_of(separator: str) -> str:
    """The single character between cells, once `tabbed` has replaced runs of spaces."""
    return "\t" if is_spaced(separator) else separator


def tabbed(line: str, separator: str) -> str:
    if separator == SPACES and '"' not in line and line.isascii():
        return "\t".join(line.split()) + "\n"
    if separator not in _CELLS:
        return "\t".join(fixed_cells(line, separator)) + "\n"
    return "\t".join(_CELLS[separator].findall(line)) + "\n"


def split_rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """The cells of each row, after the indexes of its first and last lines."""
    source: Iterable[str] = lines
    if is_spaced(separator):
        source = (tabbed(line, separator) for line in lines)
    reader = csv.reader(source, delimiter=delimiter_of(separator), skipinitialspace=True)
    first = 0
    for cells in reader:
        yield first, reader.line_num - 1, cells
        first = reader.line_num


def rows_of(lines: Sequence[str], starts: Sequence[int], separator: str, line: int) -> list[Row]:
    """`starts` holds each line's byte offset, and `line` is the number of the first."""
    rows = []
    for first, last, cells in split_rows(lines, separator):
        # Programs on Windows often end lines with two returns, which is no blank line.
        doubled = lines[last].endswith("\r") and "".join(lines[last + 1 : last + 2]) == "\r\n"
        quoted = lines[first].startswith('"')
        rows.append(Row(line + first, cells, starts[first], line + last + doubled, quoted))
    return rows


class _Fit(NamedTuple):
    """The block that a separator gives: its rows, its values and their share, and its names."""

    rows: int = 0
    values: float = 0
    share: float = 0
    headed: bool = False

    @property
    def rank(self) -> tuple[bool, bool, int]:
        return self.headed, self.values > 0, 0 if self.values else self.rows


def _fit(lines: Sequence[str], separator: str) -> _Fit:
    rows = [cells for _, _, cells in split_rows(lines, separator) if cells]
    split = [i for i, cells in enumerate(rows) if len(cells) > 1]
    if not split:
        return _Fit()
    widths = Counter(len(rows[i]) for i in split)
    # Many short lines of settings must not outweigh a wide table.
    width = max(widths, key=lambda w: widths[w] * (w if widths[w] > 2 else 1))
    block = [cells[:50] for cells in rows if len(cells) == width]
    kinds = "".join(map(kinds_of, block[-10:]))
    values = kinds.count("n") + kinds.count("d")
    # Titles and notes may outnumber a short table, but they do not come between its rows.
    together = values and len(block) > 1 and 2 * len(split) > split[-1] - split[0] + 1
    if not (2 * len(split) > len(rows) or together or (split[0] == 0 and len(rows) == 2)):
        return _Fit()
    top = kinds_of(block[0])
    headed = values > 0 and (are_periods(block[0]) if top[0] == "t" else not {*top} & {*"nd"})
    share = values / max(1, values + kinds.count("t"))
    return _Fit(len(block), values * max(1, len(block) / 10), share, headed)


def find_separator(lines: Sequence[str]) -> str:
    """Of the separators that split most rows alike, the one that gives names over values."""
    lines = [line for line in lines if line.strip(PADDING)]
    lines = [line for line in lines if not line.startswith("#")] or lines
    text = "".join(lines)
    fits = {separator: _fit(lines, separator) for separator in "\t;|," if separator in text}
    most = _Fit(*map(max, zip(_Fit(), *fits.values(), strict=True)))
    rivals = [
        separator
        for separator, fit in fits.items()
        if fit.rows >= 0.8 * most.rows > 0 or (fit.headed and fit.values == most.values)
    ]
    # On a tie the rarer character wins, since commas also fill decimals and sentences.
    best = max(rivals, key=lambda separator: fits[separator].rank, default=NO_SEPARATOR)
    fit = fits.get(best, _Fit())
    if (
        fit.share < 1
        and not (fit.headed and fit.rows == len(lines))
        and (" " in text or "\t" in text)
    ):
        for spaces in _CELLS:
            aligned = _fit(lines, spaces)
            if _spaces_are_better(aligned, fit, best) and (
                spaces == SPACES or aligned.rows > fit.rows
            ):
                best, fit = spaces, aligned
    return NO_SEPARATOR if _one_column(lines, best) else best


def _spaces_are_better(aligned: _Fit, fit: _Fit, separator: str) -> bool:
    """Any text splits at spaces, so against a character they must give mostly values."""
    if separator in (NO_SEPARATOR, SPACES):
        return aligned.values > 0 and aligned.rows > fit.rows
    clearer = aligned.share == 1 or not fit.values or aligned.rows > fit.rows
    least = 0.5 if fit.values or aligned.rows == fit.rows else 0.3
    return clearer and aligned.share > max(least, fit.share) and aligned.rows >= fit.rows


def _one_column(lines: Sequence[str], separator: str) -> bool:
    """Whether the separator only occurs inside values, as in "1,5" or "10 March 2021"."""
    if separator not in (",", SPACES) or (separator == "," and kind_in(lines[-1]) == "text"):
        return False
    values = list(dropwhile(lambda line: kind_in(line) == "text", lines))
    kinds = Counter(map(kind_in, values))
    if len(values) == len(lines) and not kinds["date"]:
        return False
    header = lines[-len(values) - 1].strip() if 0 < len(values) < len(lines) else ""
    if separator == SPACES and not values:  # Such as "Room 1" or "12 kg", under a single word.
        columns = "  " in lines[-1] or kinds_of(lines[-1].split()).count("n") > 2
        return " " not in lines[0].strip() and "\t" not in lines[0] and not columns
    spaced_dates = separator == SPACES and kinds["date"] > 0
    return bool(values) and not kinds["text"] and (separator not in header or spaced_dates)


class Quoting(NamedTuple):
    """What the quotes are like in the whole rows at the start of some bytes, which `end` ends.

    `breaks` holds the places of some line breaks inside quotes. They are not `regular` if one
    opens after padding, where pyarrow would not see it.
    """

    end: int
    regular: bool = True
    breaks: Sequence[int] = ()
    unclosed: int | None = None

    @property
    def plain(self) -> bool:
        """Whether each line is a row that pyarrow splits rightly."""
        return self.regular and not self.breaks and self.unclosed is None


def scan_quotes(data: bytes, separator: str, *, final: bool) -> Quoting:
    """`data` starts with a row. Unless it is `final`, its last row may be cut short."""
    end = len(data) if final else _after_last_line(data, len(data))
    if data.find(b'"', 0, end) < 0:
        return Quoting(end)
    blanks = b" \t" if is_spaced(separator) else separator.encode()
    octets = np.frombuffer(data, np.uint8, end)
    line_ends = b"\r\n" if b"\r" in data else b"\n"
    if (breaks := breaks_in_tidy_quotes(octets, blanks, line_ends)) is not None:
        return Quoting(end, breaks=breaks[:_MOST_BREAKS].tolist())
    quotes = np.flatnonzero(octets == ord('"'))
    edge = re.escape(b"\r\n" + blanks)
    cell = re.compile(rb'(?<![^%b]) *+"[^"]*+(?:""[^"]*+)*+(")?' % edge)
    follows = re.compile(rb" *(?:[%b]|\Z)" % edge)
    spans: list[tuple[int, int]] = []
    inner, padded = [], False
    for match in _quoted_cells(data, cell, quotes.tolist(), end):
        broken = _BREAK.search(data, *match.span())
        if match[1] is None and not final:
            for start, stop in reversed([*spans, (match.start(), end + 1)]):
                if start < end < stop:
                    end = _after_last_line(data, start)
            return scan_quotes(data[:end], separator, final=True)
        if match[1] is None or (broken and not follows.match(data, match.end(), end)):
            return Quoting(end, unclosed=match.start())
        padded |= match[0].startswith(b" ")
        if broken:
            spans.append(match.span())
            inner.append(broken.start())
    return Quoting(end, regular=not padded, breaks=inner[:_MOST_BREAKS])


def _quoted_cells(
    data: bytes, cell: re.Pattern[bytes], quotes: list[int], end: int
) -> Iterator[re.Match[bytes]]:
    """Like `cell.finditer`, but trying only near quotes."""
    passed = 0
    for quote in quotes:
        if quote >= passed:
            start = passed + len(data[passed:quote].rstrip(b" "))
            match = cell.match(data, start, end) or cell.match(data, quote, end)
            passed = match.end() if match else quote + 1
            if match:
                yield match


def joins_rows(data: bytes, place: int, separator: str, layout: Layout) -> bool:
    """Whether a quoted line break has a whole row on each side: two stray quotes have paired."""
    before = _BREAK.split(data[max(0, place - _NEAR_BYTES) : place])[-1]
    after = _BREAK.split(data[place : place + _NEAR_BYTES])[1]
    return bool(layout.typed) and all(
        len(cells := line.decode("latin-1").split(separator)) == len(layout.names)
        and all(kinds_of(cells[i : i + 1]) == kind for i, kind in layout.typed.items())
        for line in (before, after)
    )


def _after_last_line(data: bytes, stop: int) -> int:
    feed = data.rfind(b"\n", 0, stop)
    # A return at the very end may be half of a Windows line end.
    return max(feed, data.rfind(b"\r", feed + 1, min(stop, len(data) - 1))) + 1
