"""Among readings that all fit, the coherent one wins, or the reader asks. The data is made up."""

from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from fitgraph.reading.alike import read_alike
from fitgraph.reading.conventions import convention_of
from fitgraph.runtime.context import step
from fitgraph.sdk import InputError
from fitgraph.tables.levels import recode
from fitgraph_nodes.read.readers import read_excel
from tests.nodes.read.reading import cells

MONTHLY = [date(year, month, 15) for year in range(2005, 2023) for month in range(1, 13)]
DAILY = [date(2022, 5, 20) + timedelta(day) for day in range(30)]


def column_of(written):
    return "x;n\n" + "".join(f"{cell};{7 * i % 5}\n" for i, cell in enumerate(written))


def values(table):
    return cells(table)[table.usable("x")]


@pytest.mark.parametrize(
    ("pattern", "dates"),
    [
        ("%y.%m.%d %H:%M", [datetime(2022, 6, 14, 23, 45), datetime(2022, 6, 15)]),
        ("%y/%m/%d", DAILY),
        ("%Y. %m. %d.", DAILY),
        ("%d-%m-%Y %H.%M.%S", [datetime(2023, 6, 21, 0, 0, 12), datetime(2023, 6, 21, 13, 5, 7)]),
        ("%y-%m-%d", DAILY),
        ("%d-%m-%y", DAILY),
        ("%d/%m/%y", DAILY),
        ("%d/%m/%y", MONTHLY),
        ("%d/%m/%y", [date(2021, 3, 13)]),
        ("%d/%m/%y", [date(year, 12, 31) for year in range(2010, 2024)]),
        ("%d/%m/%y", [date(1955, 3, 14), date(1968, 7, 22), date(1969, 1, 30), date(1984, 5, 15)]),
        ("%d %b %y", [date(1931, 3, 14), date(1952, 7, 22), date(1977, 1, 2), date(2001, 1, 30)]),
        ("%d.%m.%Y", [date(2021, 2, 1), date(2021, 3, 1)]),
    ],
)
def test_dates_are_read_so_as_to_lie_close_together(read, pattern, dates):
    with step():
        assert values(read(column_of(day.strftime(pattern) for day in dates))) == dates


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ([day.strftime("%y/%m/%d") for day in DAILY], "22/06/25", date(2022, 6, 25)),
        (["14/03/35", "22/07/48", "30/01/71"], "15/05/33", date(1933, 5, 15)),
        (["03/25/2021 08:00"], "01/02/2021 09:30:15.5", datetime(2021, 1, 2, 9, 30, 15, 500_000)),
        (["7:30", "30:00"], "8:15", 8.25),
    ],
)
def test_one_new_row_follows_the_reading_of_the_training_rows(read, training, new, expected):
    with step():
        convention = convention_of(read(column_of(training)).schema.field("x"))
        assert values(read_alike(read(column_of([new])), {"x": convention})) == [expected]


def test_versions_are_no_dates(read):
    versions = ["1.2.10", "1.2.11", "1.13.12", "2.1.10"]
    assert values(read(column_of(versions))) == versions


def test_durations_are_hours(read, tmp_path):
    assert values(read(column_of(["7:30", "23:00", "30:00:00", "50:15"]))) == [7.5, 23, 30, 50.25]
    book = openpyxl.Workbook()
    for cell in ("x", time(7, 30), timedelta(hours=30)):
        book.active.append([cell, 1 if cell != "x" else "n"])
    book.save(tmp_path / "book.xlsx")
    assert values(read_excel(tmp_path / "book.xlsx")) == [7.5, 30]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["4318 SF", "52.5 SF", "NA"], [4318, 52.5, None]),
        (["12,5 m²", "1.200,5 m²"], [12.5, 1200.5]),
        (['"3\' - 6"""', '"0\' - 4 1/2"""'], [3.5, 0.375]),
        (['"1/2"""', '"1 1/4"""', '"11/16"""', '"2"""'], [0.5, 1.25, 0.6875, 2]),
        (["51.3#", "4.5*", "7 [e]"], [51.3, 4.5, 7]),
        (["20º C", "21º C"], [20, 21]),
        (["25.5㎡", "40㎡"], [25.5, 40]),
        (["3.8", "3.9", "3.10"], [3.8, 3.9, 3.1]),
        (["7:30", "8:15"], [7.5, 8.25]),
        (["1.1", "1.10", "1.2"], [1.1, 1.1, 1.2]),
    ],
)
def test_quantities_and_codes_are_asked_about_and_number_columns_settles_them(
    read, written, expected
):
    with pytest.raises(InputError, match="number_columns") as asked:
        values(read(column_of(written)))
    assert {remedy.label for remedy in asked.value.remedies} == {"Read as numbers", "Keep as text"}
    assert values(read(column_of(written), number_columns="x")) == expected


@pytest.mark.parametrize("settings", [{}, {"number_columns": "x"}])
def test_several_units_are_never_dropped(read, settings):
    with pytest.raises(InputError, match='several units: "kg", "g"'):
        values(read(column_of(["2 kg", "500 g"]), **settings))


@pytest.mark.parametrize(
    "labels",
    [
        ["1A", "2B", "3A", "2A"],
        ["320i", "330i"],
        ["1A", "1C"],
        ["1*", "3*"],
        ["1.OG", "2.OG"],
        ["1º A", "2º A", "1º B"],
    ],
)
def test_labels_that_start_with_a_number_are_no_quantities(read, labels):
    assert values(read(column_of(labels))) == labels


def test_a_no_break_space_is_a_space_to_the_reader_and_to_a_model(read):
    table = read(column_of(["North\xa0End", "North End", "Càceres"]))
    assert values(table) == ["North End", "North End", "Càceres"]
    codes, unknown = recode(table.collect()["x"], {"Dock": 0, "North\xa0End": 1}, ())
    assert (codes[:2].tolist(), unknown) == ([1, 1], {"Càceres"})


def test_a_second_decimal_mark_in_a_file_may_be_a_list(read):
    table = read('x,score\n3,10.5\n"1,4",12.25\n')
    assert table.usable("score")
    with pytest.raises(InputError, match='"1,4" has another decimal mark'):
        values(table)


@pytest.mark.parametrize(
    ("written", "settings"),
    [
        (["01/02/2021"], [("date_order", "day first"), ("date_order", "month first")]),
        (["2.104"], [("decimal", "."), ("decimal", ",")]),
        (["1", "2", "soon"], [("missing", "?!;soon"), ("text_columns", "x")]),
    ],
)
def test_each_answer_to_a_question_settles_it(read, written, settings):
    with pytest.raises(InputError) as asked:
        values(read(column_of(written), missing="?!"))
    changes = [change for remedy in asked.value.remedies for change in remedy.changes]
    assert [(change.input, change.value) for change in changes] == settings
    for name, value in settings:
        assert values(read(column_of(written), **{name: value}))
