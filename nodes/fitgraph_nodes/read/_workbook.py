"""Lay out a sheet of a workbook, so that it is read by the same rules as a text file."""

import datetime
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fitgraph.runtime import limits
from fitgraph.runtime.errors import listing, suggest
from fitgraph.sdk import InputError, warn
from fitgraph.values.columns import fold_name, from_numpy, from_strings
from fitgraph_nodes.read._blocks import Parsed
from fitgraph_nodes.read._files import opening, require_unpackable
from fitgraph_nodes.read._forms import PADDING, Look, kind_in
from fitgraph_nodes.read._layout import Row, find_footer, find_layout
from fitgraph_nodes.read._options import Options
from fitgraph_nodes.read._rules import Rule
from fitgraph_nodes.read._survey import Sheet

_SAMPLE_ROWS = 200
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")

Cells = Sequence[Any]


@dataclass(frozen=True)
class SheetBlock:
    name: str
    columns: Mapping[str, Cells]
    row_numbers: Sequence[int]

    def parse(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> tuple["SheetBlock", dict[str, Parsed]]:
        return self, {name: _parsed(self.columns[name], rule) for name, rule in rules.items()}

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.row_numbers[row]}"


def _parsed(cells: Cells, rule: Rule) -> Parsed:
    types = set(map(type, cells))
    if rule.kind == "number" and types <= {float, int, type(None)}:
        return Parsed(from_numpy(np.array(cells, np.float64)), Look.UNMARKED)
    differs = rule.kind == "text" and float in types
    shown = from_strings(list(map(_shown, cells))) if differs else None
    return Parsed(from_strings(list(map(_spelled, cells))), shown=shown)


def _shown(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else cell.value if isinstance(cell, CellError) else str(cell)


def _spelled(cell: object) -> str:
    """Like `_shown`, with 1.234 as 1234e-3: a stored number says nothing of decimal marks."""
    text = _shown(cell)
    if not isinstance(cell, float) or "." not in text:
        return text
    negative, digits, exponent = Decimal(text).as_tuple()
    return f"{'-' * negative}{''.join(map(str, digits))}e{exponent}"


def workbook_sheet(path: Path, wanted: str, options: Options) -> Sheet:
    with opening(path):
        try:
            _inspect_archive(path)
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
                title, top, cells, others = _chosen_sheet(workbook, wanted, path.name)
        except PasswordError:
            raise InputError(f"{path.name} has a password. Save a copy without it.") from None
        except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(
                f"{path.name} is not a workbook that can be read ({error}). Use CSV Reader for "
                "text, or save it again as .xlsx.",
                "path",
            ) from error
    name = f'{path.name}, sheet "{title}"'
    filled = [i for i, row in enumerate(cells) if not _is_blank(row)]

    def rows(indexes: Sequence[int]) -> list[Row]:
        return [Row(top + i, list(map(_shown, cells[i])), i, top + i) for i in indexes]

    skipped = max(options.header_line or 0, options.data_line or 0)
    layout = find_layout(rows(filled[: skipped + _SAMPLE_ROWS]), options, name)
    layout.notes.insert(0, f'sheet "{title}"' + (f"; also {listing(others, 4)}" if others else ""))
    body = [i for i in filled if layout.body and i >= layout.body[0].start]
    footer = find_footer(rows(body[-_SAMPLE_ROWS - (options.footer_lines or 0) :]), layout, options)
    body = body[: len(body) - len(footer.rows)]
    columns = dict(zip(layout.names, zip(*(cells[i] for i in body), strict=True), strict=False))
    if not body:
        layout.body.clear()
    sample = {n: from_strings(list(map(_spelled, c[:_SAMPLE_ROWS]))) for n, c in columns.items()}
    block = SheetBlock(name, columns, [top + i for i in body])
    return Sheet(name, layout, footer, [block], sample, point_is_usual=False, line="row")


def _is_blank(row: Cells) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip(PADDING)) for cell in row)


def _chosen_sheet(
    workbook: CalamineWorkbook, wanted: str, file: str
) -> tuple[str, int, Sequence[Cells], list[str]]:
    """A sheet's title, first row number and cells, and the titles of the other sheets."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if wanted:
        candidates = [title for title in titles if fold_name(title) == fold_name(wanted)]
        if not candidates:
            raise InputError(f'{file} has no sheet "{wanted}". {suggest(wanted, titles)}', "sheet")
    found = None
    for title in candidates:
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        if sheet.start is None:
            continue
        _require_cells(sheet.height * sheet.width)
        cells = sheet.to_python(preserve_errors=True, empty_as_none=True)
        choice = (title, sheet.start[0] + 1, cells, [other for other in titles if other != title])
        # A cover sheet or notes may come before the data.
        valued = [row for row in cells[:_SAMPLE_ROWS] if any(map(_is_value, row))]
        if (
            valued
            and (len(valued) > 1 or len(cells) == 2)
            and 3 * len(valued) > min(len(cells), 30)
        ):
            return choice
        found = found or choice
    if found is None:
        raise InputError(f"{file} has no cells on {listing(candidates)}. Choose another sheet.")
    return found


def _is_value(cell: object) -> bool:
    return type(cell) in (float, int) or (isinstance(cell, str) and kind_in(cell) == "number")


def _require_cells(count: int) -> None:
    remedy = "Delete stray cells far from the table, or save the sheet as CSV."
    limits.require_within(count, limits.SHEET_CELLS, "cells on a sheet", remedy)


def _inspect_archive(path: Path) -> None:
    """Catch in an .xlsx what calamine does not report: sizes, and formulas without a result."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        require_unpackable(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]*\.xml", member):
                continue
            xml = archive.read(member)
            # calamine fills the whole rectangle of used cells, and aborts if that does not fit.
            last_row = re.match(rb'<row r="(\d{1,9})', xml[xml.rfind(b"<row r=") :])
            letters = max(
                re.findall(rb'<c r="([A-Z]{2,3})', xml), key=lambda x: (len(x), x), default=b"Z"
            )
            width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
            _require_cells(width * int(last_row[1]) if last_row else 0)
            for match in _UNCALCULATED.finditer(xml):
                cell = xml[xml.rfind(b"<c ", 0, match.start()) : match.start()]
                if b't="str"' not in cell:
                    warn(
                        f"{path.name} has formulas that were never calculated, which count as "
                        "missing. Open it in a spreadsheet program and save it."
                    )
                    break
