"""Reading numbers, dates, codes and gaps. All data here is made up."""

from datetime import date, datetime

import pytest

from fitgraph.sdk import InputError
from fitgraph.tables import columns
from tests.nodes.read.reading import cells


def column_of(*values):
    return "x;n\n" + "".join(f"{value};1\n" for value in values)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1,234.5", "2,000", "12"], [1234.5, 2000, 12]),
        (["1.234,5", "2.000", "12"], [1234.5, 2000, 12]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["0.123", "1.234"], [0.123, 1.234]),
        (["1 234,5", "2\xa0000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200", "-$5", "($7)", "$ (8)", "9"], [1200, -5, -7, -8, 9]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["EUR 12", "EUR 1e2"], [12, 100]),
        (["12%", "0", "-1.5 %"], [12, 0, -1.5]),
        (["−3", "(4.5)", "+2", "6-"], [-3, -4.5, 2, -6]),
        (["3504.", "-.31", "1.5E-03", "-inf"], [3504, -0.31, 0.0015, float("-inf")]),
        (["0.10000000000000002", "007.5"], [0.10000000000000002, 7.5]),
        (["1", "", "NA", "n/A", "NaN", "null", "?", "-", "***", "#N/A"], [1] + [None] * 9),
        (["1.5", "NAN"], [1.5, None]),
        (["007", "123"], ["007", "123"]),
        (["12345678901234567891", "12345678901234567892"],) * 2,
        (["0x10", "0x11"],) * 2,
        (["1st", "2nd"],) * 2,
        (["18.00.00", "19.00.00"],) * 2,
        (["10:30", "11:45"],) * 2,
        (["TRUE", "false", ""], [True, False, None]),
        (["2021-03-10", "2021/3/9", "NA"], [date(2021, 3, 10), date(2021, 3, 9), None]),
        (["01/02/2021", "13/02/2021"], [date(2021, 2, 1), date(2021, 2, 13)]),
        (["1/2/21", "2/13/99"], [date(2021, 1, 2), date(1999, 2, 13)]),
        (["01.01.2020", "01.01.2021"], [date(2020, 1, 1), date(2021, 1, 1)]),
        (["10 Mar 2021", "10-MAR-21", "March 10th, 2021"], [date(2021, 3, 10)] * 3),
        (["2021-03", "Mar 2021", "3/2021"], [date(2021, 3, 1)] * 3),
        (["2020-02-29 10:30", "2020-03-01"], [datetime(2020, 2, 29, 10, 30), datetime(2020, 3, 1)]),
        (["3/13/2021 12:05 AM"], [datetime(2021, 3, 13, 0, 5)]),
        (["2021-03-10T01:00:00.25+02:00"], [datetime(2021, 3, 9, 23, 0, 0, 250_000)]),
    ],
)
def test_spellings(read, written, expected):
    table = read(column_of(*written))
    assert cells(table)[table.usable("x")] == expected


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["1", "2", "pending"], 'line 4, column "x": "pending" is not a number'),
        (["2.104", "852"], 'line 2, column "x": "2.104" could hold a decimal mark'),
        (["852", "2,104"], 'line 3, column "x": "2,104" could hold a decimal mark'),
        (["1.5", "2.5", "3,5"], '"3,5" is not a number with the decimal mark "."'),
        (["12 kg", "13 kg"], "has a unit"),
        (["<0.5", "<0.5", "1.2"], '"<0.5" is not a number'),
        (["$5", "€6"], "not in the same unit"),
        (["12%", "0.5"], "not in the same unit"),
        (["5"] * 30 + ["05"], "starts with a zero"),
        (["01/02/2021", "02/02/2021"], "Set date_order"),
        (["21-03-10", "22-04-11"], "year first"),
        (["13/02/2021", "14/02/2021", "02/15/2021"], '"02/15/2021" is not a date when read day'),
        (["2021-02-27", "2021-02-28", "2021-02-29"], '"2021-02-29" is not a date'),
    ],
)
def test_a_doubtful_column_stops_only_those_who_use_it(read, written, message):
    table = read(column_of(*written), footer_lines=0)
    assert cells(table)["x"] == written
    assert table.usable("n") == "n"
    with pytest.raises(InputError, match=message):
        table.usable("x")


def test_other_columns_settle_a_decimal_mark_and_a_date_order(read):
    table = read("x;y;d;e\n2.104;1,5;01/02/2021;13/02/2021\n")
    assert cells(table)["x"] == [2104]
    assert cells(table)["d"] == [date(2021, 2, 1)]
    assert cells(read("x,y\n2.104,1\n"))["x"] == [2.104]


@pytest.mark.parametrize("separator", ",; ")
def test_points_that_look_like_thousands_are_never_taken_for_decimals(read, separator):
    table = read("area,price\n2.400,399.900\n852,179.900\n".replace(",", separator))
    with pytest.raises(InputError, match="Set decimal"):
        table.usable("price")


def test_doubts_can_be_settled(read):
    text = "x;d;code;year\n2.104;01/02/2021;007;2020\n"
    settings = {"number_columns": "code", "text_columns": "Year"}
    assert cells(read(text, decimal=",", date_order="month first", **settings)) == {
        "x": [2104],
        "d": [date(2021, 1, 2)],
        "code": [7],
        "year": ["2020"],
    }


def test_the_users_markers_are_compared_as_numbers(read):
    table = read("x;t\n-200;a\n-200,0;gone\n2,5;b\ngone;c\n", missing="-200; gone")
    assert cells(table) == {"x": [None, None, 2.5, None], "t": ["a", None, "b", "c"]}


def test_a_marker_is_a_label_unless_the_file_uses_it_among_numbers(read):
    assert cells(read("t,x\nNA,1\nEU,?\n"))["t"] == ["NA", "EU"]
    table = read("t,x\nNA,1\nEU,NA\n")
    assert cells(table)["t"] == [None, "EU"]
    assert columns.markers_of(table.schema.field("t")) == ["NA"]


def test_a_column_of_only_a_marker_remembers_it_for_a_model_that_knows_the_level(read):
    assert columns.markers_of(read("t,x\nNA,1\n").schema.field("t")) == ["NA"]


@pytest.mark.usefixtures("small_blocks")
class TestFarDownALargeFile:
    ROWS = "".join(f"{i},{'NA' if i % 2 else 'EU'},{i}.5\n" for i in range(1, 1001))

    def with_row(self, read, row):
        return read(f"x,t,y\n{self.ROWS}{row}\n{self.ROWS}")

    def test_a_fraction_is_kept(self, read):
        assert cells(self.with_row(read, "120.5,EU,1"))["x"][1000] == 120.5

    @pytest.mark.parametrize("cell", ["pending", "0x10", "007"])
    def test_a_bad_cell_is_named_with_its_line(self, read, cell):
        with pytest.raises(InputError, match=f'line 1002, column "x": "{cell}"'):
            self.with_row(read, f"{cell},EU,1").usable("x")

    @pytest.mark.parametrize("stretch", [1, 2, 3, 5, 7])
    def test_a_leading_zero_is_seen_wherever_the_search_pauses(self, read, stretch, monkeypatch):
        monkeypatch.setattr("fitgraph.reading.sources.text_blocks._CACHED_BYTES", stretch)
        with pytest.raises(InputError, match='line 1002, column "x": "007"'):
            self.with_row(read, "007,EU,1").usable("x")

    def test_a_ragged_row_is_named_with_its_line(self, read):
        with pytest.raises(InputError, match="line 1002 has 2 cells"):
            self.with_row(read, "1,EU")

    def test_an_unclosed_quote_is_named_with_its_line(self, read):
        with pytest.raises(InputError, match="line 1002 has an unclosed quote"):
            self.with_row(read, '1,EU,"5')

    def test_a_marker_among_numbers_empties_the_labels_above(self, read):
        assert cells(self.with_row(read, "1,EU,NA"))["t"][:2] == [None, "EU"]

    def test_a_blank_row_is_dropped(self, read):
        assert self.with_row(read, ",,").n_rows == 2000

    def test_a_late_day_settles_the_date_order(self, read):
        table = read("d,x\n" + "01/02/2021,1\n" * 500 + "01/13/2021,1\n")
        assert cells(table)["d"][0] == date(2021, 1, 2)

    def test_numbers_that_outnumber_early_words_are_no_categories(self, read):
        table = read("x,y\n" + "pending,1\n" * 300 + "5,1\n" * 1000)
        with pytest.raises(InputError, match='line 2, column "x": "pending"'):
            table.usable("x")


@pytest.mark.parametrize("amounts", [(" $12.50 ", " $-   "), ("12,50 €", " -   € ")])
def test_a_dash_with_a_currency_sign_is_zero(read, amounts):
    assert cells(read("n;cost\n1;{}\n2;{}\n3;-\n".format(*amounts)))["cost"] == [12.5, 0, None]
