"""Writers on made-up data, checked with other readers than ours where there are some."""

import csv
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from fitgraph.runtime.context import step
from fitgraph.sdk import InputError, Table
from fitgraph_nodes.read.readers import read_csv, read_dataset, read_excel, read_parquet
from fitgraph_nodes.table.order import shuffle_rows
from fitgraph_nodes.table.rows import filter_rows
from fitgraph_nodes.write.writers import write_csv, write_excel, write_parquet
from tests.nodes.read.reading import cells
from tests.support import table_of

EVERY_KIND = {
    "x, y": [-1.234, None, 1e300],
    "text": ['é "a"\nb', "007", None],
    "day": [date(2021, 2, 1), None, date(1850, 1, 1)],
    "at": [datetime(2021, 2, 1, 10, 30), None, datetime(2021, 2, 1)],
    "ok": [True, False, None],
}
FORMULAS = {"=name": ["=1+1", "@SUM(A1)", "-2+3", "-5", "<r>a</r>"], "x": [-1.5] * 5}
FORMATS = [
    (write_csv, read_csv, "out.csv"),
    (write_parquet, read_parquet, "out.parquet"),
    (write_excel, read_excel, "out.xlsx"),
]


@pytest.mark.parametrize(("write", "read", "name"), FORMATS)
def test_every_kind_of_column_reads_back(tmp_path, write, read, name):
    assert cells(read(write(table_of(**EVERY_KIND), tmp_path / name))) == EVERY_KIND


@pytest.mark.parametrize(("write", "read", "name"), FORMATS)
def test_a_shuffled_dataset_is_written_in_its_order(tmp_path, write, read, name):
    source = write_parquet(table_of(x=np.arange(500.0)), tmp_path / "source.parquet")
    written = read(write(shuffle_rows(read_dataset(source), 1), tmp_path / name))
    assert cells(written)["x"] == np.argsort(np.random.PCG64(1).random_raw(500)).tolist()


def test_csv_keeps_every_digit_and_the_gaps_of_a_single_column(tmp_path):
    values = [None, *np.random.default_rng(0).normal(size=50).tolist(), None]
    assert cells(read_csv(write_csv(table_of(x=values), tmp_path / "out.csv")))["x"] == values


def test_formulas_stay_text_in_csv_and_negative_numbers_stay_numbers(tmp_path):
    with write_csv(table_of(**FORMULAS), tmp_path / "out.csv").open(newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert texts == ("'=name", "'=1+1", "'@SUM(A1)", "'-2+3", "-5", "<r>a</r>")
    assert numbers == ("x", *["-1.5"] * 5)


def test_excel_is_told_of_utf8_only_where_it_matters(tmp_path, monkeypatch):
    monkeypatch.setattr("fitgraph.tables.table.PARTITION_ROWS", 2)
    monkeypatch.setattr("fitgraph_nodes.write._csv._COPY_BYTES", 4)

    def written(names, **settings):
        return write_csv(table_of(town=names), tmp_path / "out.csv", **settings).read_bytes()

    towns, text = ["Bonn", "Kiel", "Ulm", "Köln"], 'town\n"Bonn"\n"Kiel"\n"Ulm"\n"Köln"\n'
    assert written(towns) == text.encode("utf-8-sig")
    assert written(towns, byte_order_mark=False) == text.encode()
    assert written(towns[:1]) == b'town\n"Bonn"\n'


def test_repeated_values_are_written_like_any_others(tmp_path, monkeypatch):
    monkeypatch.setattr("fitgraph_nodes.write._csv._GATHERED_PIECES", 1000)
    rows = [('say "hi", =', 1.5, 123456789012.0), ("=1", None, 2.0), (None, -0.25, None)] * 2000
    table = table_of(**dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True)))
    with step() as said:
        path = write_csv(table, tmp_path / "out.csv")
    lines = '"say ""hi"", =",1.5,123456789012\n"\'=1",,2\n,-0.25,\n'
    assert path.read_text(encoding="utf-8") == "a,b,c\n" + lines * 2000
    assert "2,000 texts" in said.notes[0]


@pytest.mark.parametrize("decimals", [1, 3, 4, 9])
def test_measured_numbers_are_spelled_as_pyarrow_spells_them(tmp_path, decimals):
    values = np.random.default_rng(0).normal(0, 900, 30_000).round(decimals).tolist()
    values[200:206] = None, -0.5, 0.0, 100.0, -0.0, 10.0**-decimals
    table = table_of(x=values, y=values[::-1])
    expected = pa.BufferOutputStream()
    pyarrow.csv.write_csv(
        table.to_arrow(), expected, pyarrow.csv.WriteOptions(include_header=False)
    )
    written = write_csv(table, tmp_path / "out.csv").read_bytes()
    assert written.splitlines()[1:] == expected.getvalue().to_pybytes().splitlines()


def test_days_and_counts_from_a_short_range_are_written_like_any_others(tmp_path):
    counts = [None if row % 11 == 0 else row % 40 - 7 for row in range(6000)]
    days = [None if n is None else date(1970, 1, 1) + timedelta(n) for n in counts]
    table = table_of(count=[n if n is None else float(n) for n in counts], day=days)
    lines = ["," if n is None else f"{n},{day}" for n, day in zip(counts, days, strict=True)]
    assert write_csv(table, tmp_path / "out.csv").read_text("utf-8").splitlines()[1:] == lines


def test_formulas_stay_text_in_a_workbook(tmp_path):
    sheet = openpyxl.load_workbook(write_excel(table_of(**FORMULAS), tmp_path / "out.xlsx")).active
    assert [cell.value for cell in sheet["A"]] == ["=name", *FORMULAS["=name"]]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert (sheet["B2"].value, sheet["B2"].data_type) == (-1.5, "n")


def test_parquet_keeps_repeated_text_as_text_and_holds_none_that_was_left_out(tmp_path):
    (tmp_path / "in.csv").write_text("who,n\n" + "Ann,1\nSecret,2\n,3\nBo,4\n" * 9000, "utf-8")
    kept = filter_rows(read_csv(tmp_path / "in.csv"), "n != 2")
    path = write_parquet(shuffle_rows(kept), tmp_path / "out.parquet")

    assert pq.read_table(path).equals(shuffle_rows(kept).collect())
    assert pq.read_schema(path).field("n").metadata == kept.schema.field("n").metadata
    stored = pq.read_table(path, read_dictionary=["who"])["who"].combine_chunks()
    assert sorted(stored.dictionary.to_pylist()) == ["Ann", "Bo"]


def test_parquet_is_readable_by_pyarrow(tmp_path):
    path = write_parquet(table_of(**EVERY_KIND), tmp_path / "out.parquet")
    assert pq.read_table(path).to_pydict() == EVERY_KIND


@pytest.mark.parametrize(
    ("table", "sheet", "message"),
    [
        (table_of(t=["a" * 40_000]), "Data", "characters in a cell"),
        (table_of(x=np.zeros(2**20)), "Data", "rows on a sheet"),
        (table_of(x=[1.0]), "a/b", "another name"),
    ],
)
def test_a_failed_write_leaves_the_old_file_alone(tmp_path, table, sheet, message):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match=message):
        write_excel(table, path, sheet)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_csv_writes_long_whole_numbers_without_an_exponent(tmp_path):
    table = table_of(id=[123456789012.0, 1e14, None], size=[1e10 + 0.5, 1, 2])
    _, *rows = csv.reader(write_csv(table, tmp_path / "out.csv").read_text().splitlines())
    assert [(a, float(b)) for a, b in rows] == [
        ("123456789012", 1e10 + 0.5),
        ("100000000000000", 1),
        ("", 2),
    ]


def test_columns_of_like_and_unlike_numbers_keep_their_own_digits_and_gaps(tmp_path):
    random = np.random.default_rng(0)
    columns = [
        pa.array(random.normal(0, size, 5000).round(decimals), mask=random.random(5000) < gaps)
        for size in (0.2, 3, 200)
        for decimals in (1, 2, 3)
        for gaps in (0.1, 0)
    ]
    for chosen in (columns, columns[:1]):
        data = pa.table(chosen, [f"x{i}" for i in range(len(chosen))])
        with write_csv(Table.from_arrow(data), tmp_path / "out.csv").open(encoding="utf-8") as file:
            _, *rows = csv.reader(file)
        read = [
            [float(cell) if cell else None for cell in cells] for cells in zip(*rows, strict=True)
        ]
        assert read == [column.to_pylist() for column in chosen]
