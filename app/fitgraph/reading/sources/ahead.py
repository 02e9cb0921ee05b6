"""Scan the quotes of a file's blocks on several threads, by guessing where the blocks start."""

from collections.abc import Generator
from typing import NamedTuple

from fitgraph.reading.sources.dialect import Quoting, scan_quotes
from fitgraph.reading.sources.files import TextFile
from fitgraph.runtime.parallel import map_partitions

_TAIL_BYTES = 2**14


class Scanned(NamedTuple):
    start: int
    quoting: Quoting
    ascii: bool


def scanned(file: TextFile, start: int, size: int, separator: str, *, final: bool) -> Scanned:
    data = file.read(start, size)
    return Scanned(start, scan_quotes(data, separator, final=final), data.isascii())


def scanned_ahead(
    file: TextFile, within: range, first_size: int, size: int, separator: str
) -> Generator[Scanned, None, None]:
    """Full-sized blocks, each taken to start after the last line feed of the one before.

    That is wrong where the line feed lies inside quotes, so check each `start`.
    """
    spans = []
    start, length = within.start, first_size
    while start + length <= within.stop:
        spans.append((start, length))
        tail = max(start, start + length - _TAIL_BYTES)
        if (feed := file.read(tail, start + length - tail).rfind(b"\n")) < 0:
            break
        start, length = tail + feed + 1, size

    yield from map_partitions(lambda span: scanned(file, *span, separator, final=False), spans)
