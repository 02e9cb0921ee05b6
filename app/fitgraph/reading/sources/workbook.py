"""Lay out a sheet of a workbook, so that it is read by the same rules as a text file."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fitgraph.reading.blocks import Parsed
from fitgraph.reading.footer import find_footer
from fitgraph.reading.layout import find_layout
from fitgraph.reading.options import Options
from fitgraph.reading.rows import Row
from fitgraph.reading.sources import formats
from fitgraph.reading.sources.binary_sheets import require_small_xls, require_small_xlsb
from fitgraph.reading.sources.files import opening
from fitgraph.reading.sources.xlsx import (
    Inspection,
    inspect_sheet,
    repacked,
    require_cells,
    require_small_archive,
)
from fitgraph.reading.survey import Sheet
from fitgraph.reading.types.rules import Rule
from fitgraph.reading.types.spellings import PADDING, UNCALCULATED, Look, kind_in, unmarked
from fitgraph.runtime.errors import InputError, listing, suggest
from fitgraph.tables.columns import from_numpy, from_strings
from fitgraph.tables.names import fold_name

_SAMPLE_ROWS = 200
_HEAD_BYTES = 1024

Cells = Sequence[Any]


class SheetBlock(NamedTuple):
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
    if types <= {str, datetime.date}:
        return Parsed(from_strings(list(map(str, cells))))
    differs = rule.kind == "text" and float in types
    shown = from_strings(list(map(_shown, cells))) if differs else None
    return Parsed(from_strings(list(map(_spelled, cells))), shown=shown)


def _shown(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if type(cell) in (int, datetime.date):
        return str(cell)
    if isinstance(cell, datetime.timedelta):
        return _shown(_in_hours(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else cell.value if isinstance(cell, CellError) else str(cell)


def _spelled(cell: object) -> str:
    """Like `_shown`, with 1.234 as 1234e-3: a stored number says nothing of decimal marks."""
    cell = _in_hours(cell) if isinstance(cell, datetime.timedelta) else cell
    return unmarked(cell) if isinstance(cell, float) else _shown(cell)


class Grid(NamedTuple):
    """A sheet's cells, with the number of each row and the titles of the other sheets."""

    title: str
    cells: Sequence[Cells]
    numbers: Sequence[int]
    others: list[str]

    def rows(self, indexes: Iterable[int]) -> list[Row]:
        cells, numbers = self.cells, self.numbers
        return [Row(numbers[i], list(map(_shown, cells[i])), i, numbers[i]) for i in indexes]


def grid_of(path: Path, wanted: str) -> Grid:
    with opening(path), path.open("rb") as file, ExitStack() as closing:
        head = file.read(_HEAD_BYTES)
        formats.require_readable(path, head, "a workbook", formats.WORKBOOK, formats.ZIPPED)
        try:
            archive = closing.enter_context(ZipFile(path)) if is_zipfile(file) else None
            if archive:
                require_small_archive(archive, path)
            elif head.startswith(b"\xd0\xcf"):
                require_small_xls(path)
            with _opened(file, archive) as workbook:
                return _chosen_sheet(workbook, archive, wanted, path.name)
        except PasswordError:
            raise InputError(f"{path.name} has a password. Save a copy without it.") from None
        except (CalamineError, BadZipFile, NotImplementedError, ValueError, SyntaxError) as error:
            raise InputError(
                f"{path.name} is not a workbook that can be read ({error}). Use CSV Reader for "
                "text, or save it again as .xlsx.",
                "path",
            ) from error


def workbook_sheet(path: Path, wanted: str, options: Options) -> Sheet:
    title, cells, numbers, others = grid = grid_of(path, wanted)
    name = f'{path.name}, sheet "{title}"'
    filled = [i for i, row in enumerate(cells) if not _is_blank(row)]
    skipped = max(options.header_line or 0, options.data_line or 0)
    layout = find_layout(grid.rows(filled[: skipped + _SAMPLE_ROWS]), options, name)
    layout.notes.insert(0, f'sheet "{title}"' + (f"; also {listing(others, 4)}" if others else ""))
    last = layout.last_line or numbers[-1]
    body = [i for i in filled if layout.body and i >= layout.body[0].start and numbers[i] <= last]
    find_footer(grid.rows(body[-_SAMPLE_ROWS - (options.footer_lines or 0) :]), layout, options)
    body = body[: len(body) - len(layout.footer)]
    columns = dict(zip(layout.names, zip(*(cells[i] for i in body), strict=True), strict=False))
    if durations := [
        n for n, c in columns.items() if datetime.timedelta in map(type, c[:_SAMPLE_ROWS])
    ]:
        layout.notes.append(f"durations, in hours: {listing(durations, 4)}")
        columns |= {name: tuple(map(_in_hours, columns[name])) for name in durations}
    if not body:
        layout.body.clear()
    sample = {n: from_strings(list(map(_spelled, c[:_SAMPLE_ROWS]))) for n, c in columns.items()}
    block = SheetBlock(name, columns, [numbers[i] for i in body])
    return Sheet(name, layout, [block], sample, point_is_usual=False)


def _in_hours(cell: object) -> object:
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return cell / datetime.timedelta(hours=1) if isinstance(cell, datetime.timedelta) else cell


def _opened(file: IO[bytes], archive: ZipFile | None) -> CalamineWorkbook:
    try:
        file.seek(0)
        return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        if archive is None:
            raise
    return CalamineWorkbook.from_filelike(repacked(archive, {}))


def _inspected(archive: ZipFile | None, title: str) -> Inspection:
    # A part is missing in another format, or with damage that calamine will name.
    if archive:
        with suppress(LookupError):
            require_small_xlsb(archive, title)
        with suppress(LookupError):
            return inspect_sheet(archive, title)
    return Inspection()


def _is_blank(row: Cells) -> bool:
    for cell in row:
        if cell is not None and (type(cell) is not str or cell.strip(PADDING)):
            return False
    return True


def _chosen_sheet(
    workbook: CalamineWorkbook, archive: ZipFile | None, wanted: str, file: str
) -> Grid:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if wanted:
        candidates = [title for title in titles if fold_name(title) == fold_name(wanted)]
        if not candidates:
            raise InputError(f'{file} has no sheet "{wanted}". {suggest(wanted, titles)}', "sheet")
    found = None
    for title in candidates:
        uncalculated, squeezed, numbers = _inspected(archive, title)
        source = CalamineWorkbook.from_filelike(squeezed) if squeezed else workbook
        sheet = source.get_sheet_by_name(title, load_merged_cells=False)
        if sheet.end is None:
            continue
        require_cells(sheet.end[0] + 1, sheet.end[1] + 1)
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        _mark(cells, uncalculated)
        choice = Grid(
            title,
            cells,
            numbers or range(1, len(cells) + 1),
            [other for other in titles if other != title],
        )
        top = list(islice(filterfalse(_is_blank, cells), _SAMPLE_ROWS))
        # A cover sheet or notes may come before the data.
        valued = [row for row in top if any(map(_is_value, row))]
        if valued and (len(valued) > 1 or len(top) == 2) and 3 * len(valued) > min(len(top), 30):
            return choice
        found = found or choice
    if found is None:
        raise InputError(f"{file} has no cells on {listing(candidates)}. Choose another sheet.")
    return found


def _is_value(cell: object) -> bool:
    return type(cell) in (float, int) or (isinstance(cell, str) and kind_in(cell) == "number")


def _mark(cells: list[list[Any]], uncalculated: Sequence[tuple[int, int]]) -> None:
    """calamine gives a formula without a result as empty, which would pass for missing."""
    if not uncalculated:
        return
    height, width = (max(sizes) + 1 for sizes in zip(*uncalculated, strict=True))
    require_cells(max(height, len(cells)), width := max(width, len(cells[0])))
    cells += [[] for _ in range(height - len(cells))]
    for row in cells:
        row += [None] * (width - len(row))
    for top, left in uncalculated:
        cells[top][left] = UNCALCULATED
