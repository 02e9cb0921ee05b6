"""Measure the sheets of .xls and .xlsb workbooks before calamine loads them, as `xlsx` does."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from fitgraph.reading.sources.xlsx import linked, require_cells, require_text, shared_strings
from fitgraph.runtime import memory

# The record that states a sheet's first and last rows and columns in an .xls file.
_DIMENSIONS = rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00.\x00.[\x00\x01])\x00\x00"
_BYTES_PER_LOADED_CELL = 32
# Kinds of record in an .xlsb file.
_ROW, _SHARED_CELL, _SHARED_TEXT, _SHEET = 0, 7, 19, 156
_FILLED_CELLS = range(2, 12)


def require_small_xls(path: Path) -> None:
    """All sheets load when the file is opened. Each holds the rectangle that it states."""
    stated = (
        struct.unpack("<IIHH", found) for found in re.findall(_DIMENSIONS, path.read_bytes(), re.S)
    )
    cells = sum(max(0, bottom - top) * max(0, right - left) for top, bottom, left, right in stated)
    remedy = "Delete stray cells far from the tables, or save the sheet as .xlsx or CSV."
    memory.reserve(cells * _BYTES_PER_LOADED_CELL, path.name, remedy)


def require_small_xlsb(archive: ZipFile, title: str) -> None:
    """Refuse a sheet whose filled cells span too much, or repeat too much text."""
    sheet = archive.read(linked(archive, "bin", list(_links_to(archive, title))))
    strings = shared_strings(archive, "bin")
    lengths = [len(data) for kind, data in _records(strings) if kind == _SHARED_TEXT]
    row = height = width = text = 0
    for kind, data in _records(sheet):
        if kind == _ROW:
            row = _number(data, 0) + 1
        elif kind in _FILLED_CELLS:
            height, width = max(height, row), max(width, _number(data, 0) + 1)
            if kind == _SHARED_CELL and (index := _number(data, 8)) < len(lengths):
                text += lengths[index]
    require_cells(height, width)
    require_text(text // 2)  # It is stored as UTF-16.


def _links_to(archive: ZipFile, title: str) -> Iterator[str]:
    for kind, data in _records(archive.read("xl/workbook.bin")):
        end = 12 + 2 * _number(data, 8)  # The link's id and the title each follow their length.
        if kind == _SHEET and data[end + 4 :].decode("utf-16-le", "replace") == title:
            yield data[12:end].decode("utf-16-le", "replace")


def _number(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """A record starts with its kind and its size, each in groups of seven bits."""
    head = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{,3}[\0-\x7f])").match
    at = 0
    while found := head(data, at):
        kind, size = found.groups()
        at = found.end() + (size[0] if len(size) == 1 else _from_groups(size))
        yield kind[0] if len(kind) == 1 else _from_groups(kind), data[found.end() : at]


def _from_groups(groups: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(groups))
