"""The middle of a large file is presumed to be plain, which must never change what is read."""

import csv
import io

import pytest

from fitgraph.reading.sources import cutting
from fitgraph.runtime.context import step
from fitgraph.sdk import InputError
from fitgraph_nodes.read.readers import read_csv
from tests.nodes.read.reading import cells

pytestmark = pytest.mark.usefixtures("small_blocks")

ROWS = 200
# More rows than a block holds, so that each place within a block has its turn.
PLACES = range(100, 140)


def content(place, cell, *, last, usual='"shop {}, north"'):
    rows = [[usual.format(row % 7), f"{row * 37 % 101}.5"] for row in range(ROWS)]
    rows[place][0] = cell
    lines = [["shop", "price"], *rows]
    return "".join(",".join(line[::-1] if last else line) + "\n" for line in lines)


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(
    "cell", ['"two\nlines"', '"a\r\n\r\nb, d\nc"', '5" pipe', '"say ""hi"""', ' "a, b"', "Müller"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_unusual_cell_anywhere_is_read_as_python_reads_it(tmp_path, cell, last, encoding):
    for place in PLACES if encoding == "utf-8" else PLACES[:3]:
        text = content(place, cell, last=last)
        (path := tmp_path / f"{place}.csv").write_bytes(text.encode(encoding))
        rows = list(csv.DictReader(io.StringIO(text, newline=""), skipinitialspace=True))
        with step():
            found = cells(read_csv(path))
        assert found["shop"] == [row["shop"] for row in rows]
        assert found["price"] == [float(row["price"]) for row in rows]


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize("cell", ['"open', '"'])
@pytest.mark.parametrize("usual", ['"shop {}, north"', "the northern shop {}"])
def test_an_unclosed_quote_anywhere_is_named(tmp_path, cell, last, usual):
    for place in PLACES:
        text = content(place, cell, last=last, usual=usual)
        (path := tmp_path / f"{place}.csv").write_bytes(text.encode())
        with pytest.raises(InputError, match=f"line {place + 2} has an unclosed quote"):
            read_csv(path)


def test_only_the_ends_of_a_plain_file_are_scanned(read, monkeypatch):
    sizes, scan = [], cutting.scan_quotes

    def counting(data, *rest, **named):
        sizes.append(len(data))
        return scan(data, *rest, **named)

    monkeypatch.setattr(cutting, "scan_quotes", counting)
    text = content(0, "shop", last=False)
    assert read(text).n_rows == ROWS
    assert 0 < sum(sizes) < len(text)


def test_a_late_western_letter_is_read_in_a_file_with_spaces_between_cells(read):
    names = ["Müller" if row == 120 else "Miller" for row in range(ROWS)]
    lines = [f"{name} {row * 37 % 101}.5\n" for row, name in enumerate(names)]
    with step():
        assert cells(read("".join(["name price\n", *lines]).encode("cp1252")))["name"] == names
