"""The table among preambles, notes and other tables. All data here is made up."""

import pytest

from fitgraph.reading.options import Options
from fitgraph.reading.preview import preview_of_text
from fitgraph.runtime.context import step
from fitgraph.sdk import InputError
from fitgraph_nodes.read.readers import read_csv, read_dataset, read_excel, read_parquet
from tests.nodes.read.reading import cells

X, Y = [1, 2, 4, 5, 7, 9], [0.5, 2.5, 1.5, 4.5, 3.5, 8.5]
BODY = "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))
SPACED = "".join(f" {x:4} {y:8}\n" for x, y in zip(X, Y, strict=True))
TWO = "\nNorth\n\nx,y\n1,4\n2,5\n3,7\n\nSouth\n\nx,y\n7,9\n8,8\n9,11\n"


@pytest.mark.parametrize(
    "text",
    [
        "% Monthly\n% Baseline:\n%   2.5  8.1  14.2\n% x y\n" + SPACED,
        "# Daily values\n# \n# x,   y\n# \n" + BODY,
        "".join(f"Setting {i},{i % 7}\n" for i in range(20)) + "x,y\n" + BODY,
        'Probe 5" long\n1,2,3,4,5\n\nx,y\nEnd of comments\n' + BODY,
        "x,y\n" + BODY + "\n[Extended]\nLamp,D2\nHours,1200\n",
        "x,y\n" + BODY + "1)　四番の地区は調べていない。,\n暫定値,\n",
        "% Model,beam\n% Nodes,6\n% Size,2\n% x,y\n" + BODY,
        "#Software: logger 1.0\n#Fields: x y\n" + SPACED,
        "-----,-----\nModel,E5\nSite,Dock\n-----,-----\nx,y\n" + BODY,
        "Unit:,Percent\nIdentifier:,H15/A\nx,y\n" + BODY,
        "x,y\n" + BODY + "Counted by Ann, and Bob\n",
        "x,y\n" + BODY + '\nFootnotes:\n1,"Provisional"\n2,"Revised"\n',
    ],
)
def test_whatever_lies_around_the_block_is_preamble_and_notes(read, text):
    with step():
        assert cells(read(text)) == {"x": X, "y": Y}


def test_a_preamble_may_be_longer_than_the_lines_that_are_sampled(read):
    settings = "".join(f"Setting{i};{i}\n" for i in range(400))
    table = read(settings + "t,x,y\n" + "".join(f"{i},{i}.25,{i % 9}.5\n" for i in range(900)))
    assert (table.names, table.n_rows) == (["t", "x", "y"], 900)


def test_a_first_line_of_station_codes_is_no_observation(read):
    with step() as said:
        assert list(cells(read("94255,2018\n" + BODY)).values()) == [X, Y]
    assert "Line 1" in said.warnings[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "# Gauge\n#           mean     peak\n#           level    flow rate\n"
            " 2019   1   2.31     48.5\n 2019   2   2.75     61.0\n 2019   3   3.02     77.4\n",
            ["column1", "column2", "mean level", "peak flow rate"],
        ),
        (
            "Trial,,\nentered,,later\ncheck,,\nPlot,Crop,Yield\nP1,oat,12\nP2,rye,14\n",
            ["Plot", "Crop", "Yield"],
        ),
        (
            "Sample,Before,,After,\n,Mass,Temp,Mass,Temp\na,1,20,2,30\nb,2,21,3,33\n",
            ["Sample", "Before Mass", "Before Temp", "After Mass", "After Temp"],
        ),
        (
            "Land,Men,,Women,\n,2019,2020,2019,2020\na,1,20,2,30\nb,2,21,3,33\n",
            ["Land", "Men 2019", "Men 2020", "Women 2019", "Women 2020"],
        ),
        ("unit,geo\t2018 \t2019 \nPC,11\t101 \t103\nPC,12\t: \t88\n", ["unit,geo", "2018", "2019"]),
        (
            "  May 2021\n\n              Hi    Low   Wind\n Day  Time  Temp   Temp    Run\n"
            "------------------------------\n   1    10  12.4   11.4   0.27\n"
            "   2    20  13.5   10.1   1.50\n   3    30  14.0   12.2   0.00\n",
            ["Day", "Time", "Hi Temp", "Low Temp", "Wind Run"],
        ),
        (
            "Values that are missing for a whole month are marked so in this file.\n"
            "   yyyy  mm   tmax    rain\n              degC      mm\n"
            + "".join(
                f"   2019   {x}    {y}    85.0{'  Provisional' * (x > 4)}\n"
                for x, y in zip(X, Y, strict=True)
            ),
            ["yyyy", "mm", "tmax degC", "rain mm", "column5"],
        ),
        (
            ",,Left,,,Right,\nId,X,Y,Z,X,Y,Z\n1,2.2,3,6,1,3,5\n2,3.8,7,5,0,7,5\n",
            ["Id", "Left X", "Left Y", "Left Z", "Right X", "Right Y", "Right Z"],
        ),
        (
            "Area,2022,2022,2023,2023\n,Men,Women,Men,Women\na,83.4,15,72,63\nb,46.9,41,82,80\n",
            ["Area", "2022 Men", "2022 Women", "2023 Men", "2023 Women"],
        ),
        (
            "Land,1990,2000,2010\na,1985,2010,2044\nb,1720,1890,2105\n",
            ["Land", "1990", "2000", "2010"],
        ),
        ("Time:,Mass:\ns,kg\n" + BODY, ["Time:", "Mass:"]),
        ("# from to by\n1 2.5 4\n2 3.5 7\n", ["from", "to", "by"]),
        ("time  mass\n\n(s)   (kg)\n1.5   2.5\n2.5   3.5\n3.5   7.5\n", ["time", "mass"]),
        ("# Results of run A\nx err y err\n1 2 3 4\n2 3 5 7\n", ["x", "err_1", "y", "err_2"]),
        ("Exported by,Ann\n\nCh1: Volt,Ch2: Amp\n" + BODY, ["Ch1: Volt", "Ch2: Amp"]),
        ("Report,Sales\n\nAge:,Height:\n" + BODY, ["Age:", "Height:"]),
        ("%Fat,Mass\n%,kg\n" + BODY, ["%Fat", "Mass"]),
        (
            ",Men,,Women,,Total\nid,count,%,number,%,all\n1,2,3,4,5,6.5\n2,5,3,7,1,2.5\n",
            ["id", "Men count", "Men %", "Women number", "Women %", "Total all"],
        ),
        (",name,town\n0,a,b\n1,c,d\n2,e,f\n", ["column1", "name", "town"]),
        ('"#","x","Stop"\n1,2,Logged\n' + "2,5\n" * 12, ["#", "x", "Stop"]),
    ],
)
def test_each_name_sits_on_its_own_column(read, text, names):
    with step():
        assert read(text).names == names


def test_fixed_columns_keep_their_spaces_and_gaps(read):
    text = (
        "Name          Age  City\nAnn Lee        34  New York\nBob            41  Oslo\n"
        "Cy de la Rue       Port Alder\nDi             29  Rome\n"
    )
    assert cells(read(text)) == {
        "Name": ["Ann Lee", "Bob", "Cy de la Rue", "Di"],
        "Age": [34, 41, None, 29],
        "City": ["New York", "Oslo", "Port Alder", "Rome"],
    }
    assert read(text, separator="at 18").names == ["Name Age", "City"]


def test_of_several_tables_the_user_chooses_one(read):
    with pytest.raises(InputError, match=r"second starts at line 9.*last_line to 7.*line to 11"):
        read(TWO)
    assert cells(read(TWO, last_line=7))["x"] == cells(read(TWO, header_line=4))["x"] == [1, 2, 3]
    assert cells(read(TWO, header_line=11))["x"] == [7, 8, 9]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_second_table_far_down_is_named_and_can_be_cut_off(read, small_blocks, end):
    text = ("x,y\n" + BODY * 100 + "\nSouth\nx,y\n" + BODY * 100).replace("\n", end)
    with pytest.raises(InputError, match=r"second starts at line 603.*last_line to 601"):
        read(text)
    assert cells(read(text, last_line=601))["x"] == X * 100


def test_tables_headed_by_years_are_told_apart(read):
    with pytest.raises(InputError, match=r"second starts at line 5"):
        read("North,,\nLand,2019,2020\na,1,20\nb,2,21\nSouth,,\nLand,2019,2020\nd,1,20\ne,2,21\n")


def test_a_guessed_encoding_is_named_with_what_it_gave(read):
    data = "Город;Цена\nТверь;3100\n".encode("cp1251")
    with step() as said:
        assert read(data, encoding="cp1251").names == ["Город", "Цена"] and not said.warnings
        read(data)
    assert all(part in said.warnings[0] for part in ("cp1252", "Ãîðîä", "Set encoding"))


@pytest.mark.parametrize("reader", [read_csv, read_dataset, read_excel, read_parquet])
@pytest.mark.parametrize(
    ("start", "named"),
    [
        (b"<stata_dta><header>", "Stata file.*CSV"),
        (b"\x72\x02\x01\x00", "Stata file"),
        (b"$FL2@(#) ", "SPSS file"),
        (bytes(12) + b"\xc2\xea\x81\x60", "SAS file"),
        (b"\xef\xbb\xbf\n<html><body><table>", "web page or XML"),
        ('<?xml version="1.0"?><Workbook>'.encode("utf-16"), "web page or XML"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, reader, start, named):
    (tmp_path / "data.xls").write_bytes(start + b"\0" * 20)
    with pytest.raises(InputError, match=named):
        reader(tmp_path / "data.xls")


def test_the_preview_of_a_long_file_has_its_ends_and_their_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("Title\nx,y\n" + BODY * 20_000 + "Source: none\n", "utf-8")
    lines = preview_of_text(tmp_path / "a.csv", Options()).lines
    assert lines[:3] == [(1, ["Title"], "skipped"), (2, ["x,y"], "names"), (3, ["1,0.5"], "")]
    assert lines[-2:] == [(120_002, ["9,8.5"], ""), (120_003, ["Source: none"], "skipped")]


STATEMENT = "day;text;kind;amount\n" + "".join(
    f"{13 + i}.03.2021;Shop {i}, town;card;{str(y).replace('.', ',')}\n" for i, y in enumerate(Y)
)


@pytest.mark.parametrize(
    "text",
    [
        'Account;"30 days";\nBalance;"16,94 EUR";\n\n' + STATEMENT + '\nBalance;"16,89 EUR";\n',
        "Prices, 2021\n" + STATEMENT + ";;;\nOld balance;16,89 EUR;;\n",
        "".join(f"Key {i};{i}\n" for i in range(12)) + STATEMENT + "\nModel;E5\nVersion;2.6.3\n",
    ],
)
def test_balances_and_settings_around_a_statement_are_no_rows(read, text):
    with step():
        assert cells(read(text))["amount"] == Y


def test_settings_do_not_outvote_the_separator_of_a_short_table(read):
    settings = "".join(f"Key {i},value\n" for i in range(9))
    rows = "".join(f"2024-12-09 13:41:3{x},384PP_AQ,A{x},{x},,ok\n" for x in X[:4])
    table = read(settings + "\nDate Time,Plate,Well,x,Sample,State\n" + rows)
    assert cells(table)["x"] == X[:4] and table.usable("Plate")


def test_lines_that_describe_a_series_are_no_rows_even_with_a_number(read):
    top = "Label;Deaths;Code\nid;000436;\nUpdated;27/01/2022 17:28;\nPeriod;;\n"
    with step() as said:
        table = read(top + "".join(f"2010-0{x};{x};A\n" for x in X))
    assert cells(table)["Deaths"] == X and "Left out 3 lines" in said.warnings[0]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Census;\n;People\n;Number\n", ["column1", "People Number"]),
        (";As at\n;31.12.2020\n", ["column1", "As at 31.12.2020"]),
    ],
)
def test_names_beside_an_empty_corner_go_on_below(read, top, names):
    assert read(top + "".join(f"town {'abcdefghij'[x]};{x}\n" for x in X)).names == names


def test_short_names_win_over_descriptions_above_them(read):
    described = "Number of the plot,What was sown there,Dry mass at harvest\n"
    assert read(described + "Plot,Crop,Yield\n1,oat,2.5\n2,rye,4\n").names == [
        "Plot",
        "Crop",
        "Yield",
    ]


def test_years_among_their_own_quarters_are_pointed_out(read):
    with step() as said:
        read("period,x\n2023,9.5\n2024,8.25\n2024 Q3,7\n2024 Q4,3\n2025 Q1,4\n2025 Q2,5\n")
    assert 'such as 2024, and parts of them, such as "2024 Q3"' in said.warnings[0]


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("t,x,,u,y\n1,2.5,,4,7\n2,3.5,,6,1\n3,1.5,,,\n", "u"),
        ("town,x,,shop,y\na,2.5,,d,7\nb,3.5,,e,1\nc,1.5,,f,3\n", "shop"),
        ("town,x,,u,y\na,2.5,,4,7\nb,3.5,,6,1\nc,1.5,,1,3\n", None),
    ],
)
def test_tables_side_by_side_are_told_from_a_spacer(read, text, second):
    with step() as said:
        read(text)
    assert [f'a second starts at "{second}"' in told for told in said.warnings[:1]] == [
        True
    ] * bool(second)


def test_a_closing_balance_in_the_column_of_amounts_is_left_out(read):
    marked = STATEMENT.replace("day;text;kind;amount", "#day;#text;#kind;#amount")
    with step() as said:
        assert cells(read(marked + ";;Closing;1 234,56\n"))["amount"] == Y
    assert "Closing" in said.warnings[0]


def test_names_beside_an_empty_corner_head_the_lines_that_describe_them(read):
    top = ",RATE,RATE_FLAGS\nUnit,percent,\nComment,,\nTime format,P1D,\nDecimals,5,\n"
    with step():
        table = cells(read(top + "".join(f"2010-0{x},{y},\n" for x, y in zip(X, Y, strict=True))))
    assert table["RATE"] == Y


def test_balances_with_one_of_two_dates_are_left_out_but_pending_entries_stay(read):
    entries = "booked;valued;text;amount\n" + "".join(
        f"1{x}.03.2021;1{x}.03.2021;Shop;{x}\n" for x in X
    )
    with step() as said:
        assert read(entries + "30.03.2021;;Shop;12\n").n_rows == 7 and not said.warnings
        assert (
            read(entries + "01.03.2021;;Opening balance;90\n30.03.2021;;Endsaldo;75\n").n_rows == 6
        )
    assert "Opening balance" in said.warnings[0]


def test_a_line_without_a_label_that_says_the_same_of_each_column_is_no_row(read):
    top = "time,x,y\nTS,m/s,m/s\n,Smp,Smp\n"
    with step():
        table = read(top + "".join(f"2021-03-1{x},{x},{y}\n" for x, y in zip(X, Y, strict=True)))
    assert cells(table)["y"] == Y


def test_last_rows_under_another_unit_are_left_out(read):
    ages = "".join(f"Aged {i},{900 + i * i},{950 + i**3}\n" for i in range(12))
    with step() as said:
        assert read(f"Age,Men,Women\n{ages},absent,\nOlder,940,980\n").n_rows == 14
        assert read(f"Age,Men,Women\n,Persons,\n{ages},Years,\nMedian,40.9,42.6\n").n_rows == 12
    assert "Years" in said.warnings[-1]


def test_a_lone_figure_above_the_notes_goes_with_them(read):
    rows = "".join(f" 195{x} {y} {-y} {x / 4}\n" for x, y in zip(X, Y, strict=True))
    assert read(rows + " -99.99\n Index of the sea's warmth\n").n_rows == 6


def test_a_last_row_with_its_date_is_data_whatever_else_it_holds(read):
    rows = "".join(f"2019-05-2{x} 18:06,Depth,{y},m\n" for x, y in zip(X, Y, strict=True))
    assert read(f"time,event,value,unit\n{rows}2019-05-30 14:16,Upload,log.vrl,\n").n_rows == 7


@pytest.mark.parametrize("padding", ["\xa0", "\t", "\u3000"])
def test_a_row_of_any_padding_is_blank(read, padding):
    assert cells(read(f"x,y\n{BODY}{padding},\n{BODY}"))["x"] == X * 2


def test_settings_as_wide_as_the_table_are_neither_names_nor_rows(read):
    with step():
        table = read("Name:,Light\n\nBinning:,Sum\nBins:,0\n\n" + BODY)
    assert cells(table) == {"column1": X, "column2": Y}


def test_a_second_return_at_each_line_end_sets_nothing_apart(read):
    text = "Sample,Before,,After,\n,Mass,Temp,Mass,Temp\na,1,20,2,30\nb,2,21,3,33\n"
    assert cells(read(text.replace("\n", "\r\r\n"))) == cells(read(text))


def test_the_dashes_under_aligned_names_show_the_columns(read):
    text = (
        "Product Name    Unit Price Units In Stock\n--------------- ---------- --------------\n"
        "Chai                 18.00             39\nAniseed Syrup        10.00             13\n"
        "Dried Red Pears      30.00             15\n"
    )
    assert read(text).names == ["Product Name", "Unit Price", "Units In Stock"]


def test_spaced_tables_under_titles_of_one_word_are_told_apart(read):
    nodes = "".join(f"{x} {y} {x + 1}\n" for x, y in zip(X, Y, strict=True))
    with pytest.raises(InputError, match="more than one table"):
        read(f"[NODES]\nid x y\n{nodes}[PIPES]\nid u v\n{nodes}")


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + BODY + "DNF,DNS\n",
        "name,x,y\n" + "".join(f"s{i},{i * i},{i % 7}.5\n" for i in range(20)) + ",DNF,\nt,3,4\n",
    ],
)
def test_last_rows_with_the_users_own_markers_are_data(read, text):
    assert read(text, missing="DNF;DNS").n_rows == text.count("\n") - 1
