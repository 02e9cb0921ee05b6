"""Cut a text file into blocks of whole rows.

A line feed ends a row unless it lies inside quotes. Looking at every quote takes a sixth as long as
parsing, so a file that starts and ends plainly is presumed to be plain between. The blocks check
that when they are parsed, and raise `NotPlain` if it is not so.
"""

from typing import NamedTuple

from fitgraph.reading.layout import Layout
from fitgraph.reading.sources.dialect import Quoting, is_spaced, joins_rows, scan_quotes
from fitgraph.reading.sources.files import TextFile, encoding_of
from fitgraph.runtime import limits
from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.errors import InputError

BLOCK_BYTES = 2**22
EDGE_BYTES = 2**14
_BLOCK_BYTES_PER_COLUMN = 2**14


class NotPlain(Exception):
    """The file must be cut again, without presuming."""


class Span(NamedTuple):
    """Some whole rows. `quoting` is None if they are only presumed to be plain."""

    start: int
    stop: int
    quoting: Quoting | None


def cut(
    file: TextFile, start: int, separator: str, layout: Layout, encoding: str, *, presume: bool
) -> tuple[list[Span], str]:
    """The blocks from `start` on, the last one short, and the encoding that they show."""
    end = file.end_of_line(layout.last_line) if layout.last_line else file.size()
    usual = max(BLOCK_BYTES, len(layout.names) * _BLOCK_BYTES_PER_COLUMN)
    usual = min(usual, limits.ROW_BYTES // 2)
    size = usual // 4  # The first block is read twice, to improve the guess at the types.
    spans: list[Span] = []
    presume &= not is_spaced(separator)  # Such lines are decoded before pyarrow sees them.
    presumed = False
    while start < end:
        checkpoint()
        in_the_middle = spans and end - start > usual + 2 * EDGE_BYTES
        if presume and in_the_middle and (stop := _last_line_end(file, start, usual)):
            spans.append(Span(start, stop, None))
            start, size, presumed = stop, usual, True
            continue
        final = end - start <= 2 * EDGE_BYTES or (size > usual and end - start <= size)
        length = end - start if final else min(size, end - start - EDGE_BYTES)
        data = file.read(start, length)
        quoting = scan_quotes(data, separator, final=final or size > limits.ROW_BYTES)
        shows_encoding = not encoding and not data.isascii()
        if presumed and (shows_encoding or not quoting.plain):
            raise NotPlain
        require_closed(quoting, data, file, start, separator, layout)
        presume &= quoting.plain
        if not quoting.end:
            size *= 2
            continue
        limits.require_within(
            size, limits.ROW_BYTES, "bytes in one row", "Check that this is a table."
        )
        if shows_encoding:
            encoding = encoding_of(data[: quoting.end])
        spans.append(Span(start, start + quoting.end, quoting))
        start, size = start + quoting.end, usual
    return spans, encoding or ("utf-8" if presumed else "")


def _last_line_end(file: TextFile, start: int, length: int) -> int | None:
    tail = start + max(0, length - EDGE_BYTES)
    feed = file.read(tail, start + length - tail).rfind(b"\n")
    return None if feed < 0 else tail + feed + 1


def require_closed(
    quoting: Quoting, data: bytes, file: TextFile, start: int, separator: str, layout: Layout
) -> None:
    strays = (at for at in quoting.breaks if joins_rows(data, at, separator, layout))
    if (unclosed := next(strays, quoting.unclosed)) is not None:
        line = file.line_at(start + unclosed)
        raise InputError(
            f"{file.name}, line {line} has an unclosed quote, which would swallow the rows after "
            'it. Close the quote, or write a quote inside quoted text as "".'
        )
