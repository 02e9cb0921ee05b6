import numpy as np
import pytest

from fitgraph.workspace.viewing import Rows, cells_as_text
from tests.support import table_of

ROWS = 200_000


@pytest.mark.parametrize("count", [3, 1000])
def test_the_first_rows_of_a_large_shuffled_split_are_those_of_a_full_sort(count):
    order = np.argsort(np.random.PCG64(5).random_raw(ROWS), kind="stable")
    _, test = table_of(row=np.arange(ROWS)).shuffled(5).cut([50_000])

    assert test.head(count)["row"].to_pylist() == order[50_000:][:count].tolist()


def test_the_first_rows_may_all_come_from_the_last_partition():
    backwards = table_of(row=np.arange(ROWS)).reordered(np.arange(ROWS)[::-1]).rows(0, 70_000)

    assert backwards.head(2)["row"].to_pylist() == [ROWS - 1, ROWS - 2]


def test_copied_text_cannot_become_a_spreadsheet_formula():
    rows = Rows(table_of(**{"=name": ["=1+1", "plain"], "x": [-1.0, 2.5]}))

    copied = cells_as_text(rows, None, range(2), range(2))

    assert copied.split() == ["'=name", "x", "'=1+1", "-1", "plain", "2.5"]
