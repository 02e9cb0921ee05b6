"""A table as an Excel workbook, in which every cell has the type that it has in the table."""

import datetime
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError, InvalidWorksheetName

from fitgraph.runtime import limits
from fitgraph.sdk import InputError, Table, progress

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_ELSEWHERE = "Use Write CSV or Write Parquet."
# Excel has no dates before 1900, and counts a 29 February in that year.
_FIRST_DATE = (1900, 3)


def require_room(table: Table) -> None:
    limits.require_within(table.n_rows, _MOST_ROWS, "rows on a sheet", _ELSEWHERE)
    limits.require_within(len(table.names), _MOST_COLUMNS, "columns on a sheet", _ELSEWHERE)


def write(table: Table, path: Path, title: str) -> None:
    with TemporaryDirectory(prefix="fitgraph-", ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "remove_timezone": True, "tmpdir": scratch}
        workbook = Workbook(path, options | {"use_zip64": True})
        # A fixed date makes the same table give the same bytes.
        workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})
        try:
            _fill(workbook, workbook.add_worksheet(title), table)
            workbook.close()
        except InvalidWorksheetName as error:
            raise InputError(f"{error} Choose another name for the sheet.", "sheet") from error
        except FileCreateError as error:
            raise error.args[0] from error


def _fill(workbook: Any, sheet: Any, table: Table) -> None:
    bold = workbook.add_format({"bold": True})
    formats = {
        datetime.date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
        datetime.datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    sheet.freeze_panes(1, 0)
    for i, name in enumerate(table.names):
        sheet.set_column(
            i, i, min(40, max(len(name) + 2, 19 if table.kind(name) == "date" else 12))
        )
        _write_text(sheet, 0, i, name, bold)
    row = 0
    for data in table.batches():
        for batch in data.to_batches(4096):
            progress(row / table.n_rows if row else 0)
            for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                row += 1
                for i, cell in enumerate(cells):
                    if type(cell) in (float, int) and math.isfinite(cell):
                        sheet.write_number(row, i, cell)
                    elif isinstance(cell, bool):
                        sheet.write_boolean(row, i, cell)
                    elif type(cell) in formats and (cell.year, cell.month) >= _FIRST_DATE:
                        sheet.write_datetime(row, i, cell, formats[type(cell)])
                    elif cell is not None:
                        _write_text(sheet, row, i, str(cell))


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if len(text) > _MOST_CHARACTERS:
        limits.require_within(len(text), _MOST_CHARACTERS, "characters in a cell", _ELSEWHERE)
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
