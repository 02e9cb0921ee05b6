"""Excel Reader, on made-up workbooks written by openpyxl."""

import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from fitgraph.runtime.context import step
from fitgraph.sdk import InputError
from fitgraph_nodes.read.readers import read_excel
from tests.nodes.read.reading import cells

ROWS = [["x", "y"], [1.234, 20], [2.5, 35], [4.5, 10]]
XY = {"x": [1.234, 2.5, 4.5], "y": [20, 35, 10]}


@pytest.fixture
def workbook(tmp_path):
    def save(rows=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, content in (sheets or {"Data": rows}).items():
            sheet = book.create_sheet(title)
            for row in content:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Wear of tools"], ["Year:", 2021], [], *ROWS, [], ["Source: made up"]],
        [[], *([None, *row] for row in ROWS)],
        [ROWS[0], ["(mm)", "(kg)"], ROWS[1], [], *ROWS[2:]],
        [ROWS[0], ROWS[1], ["2,5", " 35 "], [4.5, "10"]],
    ],
)
def test_the_table_is_found_on_a_sheet(workbook, rows):
    assert cells(read_excel(workbook(rows))) == XY


def test_cells_keep_their_types(workbook):
    rows = [
        ["day", "at", "ok", "code", "mixed", "gap"],
        [date(2021, 2, 1), datetime(2021, 2, 1, 10, 30), True, "007", "a", "#N/A"],
        [date(2021, 2, 2), datetime(2021, 2, 2), False, "008", "b", 1],
        [None, None, None, "009", 1.5, "n/a"],
    ]
    assert cells(read_excel(workbook(rows))) == {
        "day": [date(2021, 2, 1), date(2021, 2, 2), None],
        "at": [datetime(2021, 2, 1, 10, 30), datetime(2021, 2, 2), None],
        "ok": [True, False, None],
        "code": ["007", "008", "009"],
        "mixed": ["a", "b", "1.5"],
        "gap": [None, 1, None],
    }


@pytest.mark.parametrize("cell", ["#DIV/0!", "pending", "2,104"])
def test_a_bad_cell_is_named_with_its_sheet_and_row(workbook, cell):
    table = read_excel(workbook([[], *ROWS, *[[0.5, 1]] * 300, [cell, 1]]))
    with pytest.raises(InputError, match=f'sheet "Data", row 306, column "x": "{cell}"'):
        table.usable("x")


def test_a_totals_row_is_never_data(workbook):
    with step() as said:
        assert cells(read_excel(workbook([*ROWS, ["Total", 65]]))) == XY
    assert "row 5 is a totals row" in said.warnings[0]


def test_a_cover_sheet_is_passed_over_and_any_sheet_can_be_named(workbook):
    path = workbook(Notes=[["About"], ["Made up"], ["Edition", 2]], Data=ROWS, More=[["z"], [1]])
    assert cells(read_excel(path)) == XY
    assert cells(read_excel(path, "more")) == {"z": [1]}
    with pytest.raises(InputError, match='Did you mean "Data"'):
        read_excel(path, "Dta")


def test_formulas_without_results_are_reported(workbook):
    table = read_excel(workbook([*ROWS, [1, "=B2*2"]]))
    with pytest.raises(InputError, match=r'row 5, column "y": .* never calculated'):
        table.usable("y")


def test_a_stray_cell_in_the_far_corner_is_refused(workbook):
    path = workbook(ROWS)
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match="stray cells"):
        read_excel(path)


def test_an_open_document_sheet(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p>'
        return f'<table:table-cell office:value-type="float" office:value="{value}">'

    rows = ("".join(f"{cell(value)}</table:table-cell>" for value in row) for row in ROWS)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{body}</table:table>')
    assert cells(read_excel(tmp_path / "book.ods")) == XY


def test_text_is_no_workbook(housing_csv):
    with pytest.raises(InputError, match="Use CSV Reader"):
        read_excel(housing_csv)
