"""What calamine does not report about a zipped workbook, and the repairs that it needs.

calamine fills the whole rectangle around a sheet's cells, and copies a shared string into each
cell that uses it. It ends the process if that does not fit, so a sheet is measured first.
"""

import io
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from fitgraph.reading.sources.files import require_unpackable
from fitgraph.runtime import limits, memory

_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_PLACE = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'(<(?:\w+:)?c [^>]*?\br=")([A-Z]{1,3})(\d{1,9})(?=[^>]*+(?<!/)>)')
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d[^>]*+(?<!/)>')
_ROW = re.compile(rb' r="[A-Z]{1,3}(\d{1,9})"[^>]*+(?<!/)>')
_SHARED = re.compile(rb't="s"[^>]*+>\s*+<(?:\w+:)?v>(\d{1,9})')
# What an empty cell and a byte of text take, over all their copies on the way to a table.
_BYTES_PER_CELL = 56
_COPIES_OF_TEXT = 10
_SMALL_SHEET_CELLS = 1_000_000
_SPARSE = 4
_REMEDY = "Delete stray cells far from the table, or save the sheet as CSV."


class Inspection(NamedTuple):
    """`uncalculated` has the row and column, from 0, of each formula without a result.

    A sparse sheet is read from a `squeezed` copy of the workbook, without its long stretches of
    empty rows and columns. `rows` then gives the number that each row had.
    """

    uncalculated: Sequence[tuple[int, int]] = ()
    squeezed: io.BytesIO | None = None
    rows: Sequence[int] = ()


def require_cells(rows: int, columns: int) -> None:
    limits.require_within(rows * columns, limits.SHEET_CELLS, "cells on a sheet", _REMEDY)
    memory.reserve(rows * columns * _BYTES_PER_CELL, "This sheet", _REMEDY)


def require_text(size: int) -> None:
    remedy = "Delete the cells that repeat a long text, or save fewer rows."
    memory.reserve(size * _COPIES_OF_TEXT, "The text of this sheet", remedy)


def require_small_archive(archive: ZipFile, path: Path) -> None:
    size = sum(member.file_size for member in archive.infolist())
    require_unpackable(path, size)
    memory.reserve(3 * size, path.name, "Save the sheet as CSV.")
    if "content.xml" in archive.namelist():
        _require_small_repeats(archive.read("content.xml"))


def _require_small_repeats(content: bytes) -> None:
    """An OpenDocument sheet writes a run of equal rows or cells once, and all load at once."""

    def repeats(xml: bytes) -> int:
        found = re.match(rb'[^>]*-repeated="(\d{1,9})', xml)
        return int(found[1]) if found else 1

    if b"-repeated=" not in content:
        return
    for sheet in content.split(b"</table:table>"):
        row = height = width = text = 0
        for xml in sheet.split(b"<table:table-row")[1:]:
            times, column = repeats(xml), 0
            row += times
            for cell in re.split(rb"<table:(?:covered-)?table-cell", xml)[1:]:
                column += (run := repeats(cell))
                if b"value-type" in cell:
                    height, width = row, max(width, column)
                    text += (times * run - 1) * len(cell) * (b'value-type="string"' in cell)
        require_cells(height, width)
        require_text(text)


def repacked(archive: ZipFile, changed: Mapping[str, bytes]) -> io.BytesIO:
    """A copy in memory with some members changed. Its headers agree, as calamine demands."""
    copy = io.BytesIO()
    with ZipFile(copy, "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            target.writestr(name, changed.get(name) or archive.read(name))
    copy.seek(0)
    return copy


def inspect_sheet(archive: ZipFile, title: str) -> Inspection:
    """Refuse an .xlsx sheet that would not fit."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    sheets = (sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == title)
    member = linked(archive, "xml", [link for sheet in sheets for link in sheet.attrib.values()])
    xml = archive.read(member)
    _require_shared_text(xml, shared_strings(archive, "xml"))
    height = _last_row(xml)
    width = max(map(_column_number, set(_FAR_COLUMN.findall(xml))), default=26)
    squeezed = None
    rows: list[int] = []
    if height * width > _SMALL_SHEET_CELLS:
        if width == 26:
            used = (n for n in range(26, 0, -1) if b' r="%b' % _letters(n) in xml)
            width = next(used, 1)
        if height * width > max(_SMALL_SHEET_CELLS, _SPARSE * xml.count(b"c>")):
            xml, rows, width = _squeezed(xml)
            height, squeezed = len(rows), repacked(archive, {member: xml})
        require_cells(height, width)
    places, end = [], 0
    for match in _NO_RESULT.finditer(xml):
        cell, end = xml[max(end, xml.rfind(b"<c ", end, match.start())) : match.end()], match.end()
        if b't="str"' not in cell and (place := _PLACE.match(cell)):
            places.append((int(place[2]) - 1, _column_number(place[1]) - 1))
    return Inspection(places, squeezed, rows)


def _last_row(xml: bytes) -> int:
    end = xml.rfind(b"c>")
    last = _ROW.match(xml, max(0, xml.rfind(b' r="', 0, end)))
    return int(last[1]) if last else max(map(int, _ROW.findall(xml)), default=0)


def _require_shared_text(xml: bytes, strings: bytes) -> None:
    lengths = list(map(len, re.split(rb"<(?:\w+:)?si\b", strings)[1:]))
    if max(lengths, default=0) * xml.count(b't="s"') > len(xml) + memory.SMALL_BYTES:
        used = map(int, _SHARED.findall(xml))
        require_text(sum(lengths[i] for i in used if i < len(lengths)))


def _squeezed(xml: bytes) -> tuple[bytes, list[int], int]:
    """A sheet in which every gap is one row or column wide, its rows' numbers, and its width."""

    def with_short_gaps(filled: set[int]) -> list[int]:
        return sorted((filled | {place - 1 for place in filled}) - {0})

    cells = _FILLED.findall(xml)
    rows = with_short_gaps({int(row) for _, _, row in cells})
    columns = with_short_gaps(set(map(_column_number, {letters for _, letters, _ in cells})))
    new_rows = {row: b"%d" % i for i, row in enumerate(rows, 1)}
    new_columns = {_letters(column): _letters(i) for i, column in enumerate(columns, 1)}
    xml = _FILLED.sub(lambda cell: cell[1] + new_columns[cell[2]] + new_rows[int(cell[3])], xml)
    # The stated size and the merged cells would now be in the wrong place.
    return re.sub(rb"<(?:\w+:)?(?:dimension|mergeCell) [^>]*/>", b"", xml), rows, len(columns)


def _column_number(letters: bytes) -> int:
    return int(sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(letters[::-1])))


def _letters(column: int) -> bytes:
    before, last = divmod(column - 1, 26)
    return (_letters(before) if before else b"") + bytes([ord("A") + last])


def linked(archive: ZipFile, ending: str, ids: Sequence[str]) -> str:
    """The member that the workbook links to by one of those ids."""
    links = ElementTree.fromstring(archive.read(f"xl/_rels/workbook.{ending}.rels"))
    targets = [link.attrib["Target"] for link in links if link.get("Id") in ids]
    return posixpath.join("xl", targets[0]).lstrip("/")


def shared_strings(archive: ZipFile, ending: str) -> bytes:
    names = (name for name in archive.namelist() if name.lower() == f"xl/sharedstrings.{ending}")
    return b"".join(map(archive.read, names))
