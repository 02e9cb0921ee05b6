"""The viewer, terminal, reports and notebooks show a value alike, with its numbers lined up."""

import numpy as np
import pytest

from fitgraph import nodes
from fitgraph.display.presentation import Grid, Label, blocks_of
from fitgraph.display.previews import preview
from fitgraph.sdk import Items, Matrix, Record
from fitgraph.tables.alignment import with_plain_spaces
from fitgraph.tables.text import column_texts
from fitgraph.workspace.viewing import view_of
from fitgraph_nodes.model.predict import predict_intervals
from fitgraph_nodes.model.summary import summarize_model
from tests.fitting import fitted
from tests.support import housing, table_of

MODEL = fitted(housing(), "price")
SWEEP = Items(
    [fitted(housing(), "price", terms="area", degree=d) for d in (1, 2)], ["degree=1", "degree=2"]
)


def grid_of(value):
    return next(block for block in blocks_of(value) if isinstance(block, Grid))


def in_viewer(value):
    rows = view_of(value).rows
    places = range(rows.loaded.num_columns)
    return [[rows.text(row, place) for place in places] for row in range(rows.count)]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([89597.9095, 139.21067, -8738.0191], ["89,597.91", "139.21", "-8,738.02"]),
        ([1.5, 2.0, None, 10.25], ["1.50", "2.00", "–", "10.25"]),
        ([1999, 2021], ["1999", "2021"]),
        ([950, 12000], ["950", "12,000"]),
        ([1234.5678, 0.0123456], ["1,234.5678", "0.0123"]),
        ([1234.5678, 3e-11], ["1,234.567800", "3.0e-11"]),
        ([2.5e-9, 1e20, float("inf")], ["2.5e-09", "1e+20", "inf"]),
    ],
)
def test_a_column_has_one_number_of_decimals_and_no_small_number_becomes_zero(cells, texts):
    assert column_texts("x", cells, ["x"]) == texts


@pytest.mark.parametrize("seed", range(20))
def test_a_written_number_is_never_far_from_its_cell(seed):
    chance = np.random.default_rng(seed)
    cells = (
        chance.normal(size=6) * 10.0 ** chance.integers(-9, 9) * 10.0 ** chance.integers(0, 7, 6)
    ).tolist()

    written = [float(text.replace(",", "")) for text in column_texts("x", cells, ["x"])]

    assert written == pytest.approx(cells, rel=0.05, abs=0)


def test_p_is_cut_off_only_where_it_is_a_tests():
    assert column_texts("p", [3e-12, 0.0449], ["term", "t", "p"]) == ["<0.001", "0.045"]
    assert column_texts("p", [0.0004, 0.0449], ["volume", "p"]) == ["0.0004", "0.0449"]


def test_a_cell_far_down_a_column_of_whole_numbers_keeps_its_fraction():
    rows = view_of(table_of(x=[*np.arange(2000.0), 2.5])).rows
    rows.whole()

    assert (rows.text(3, 0), rows.text(2000, 0)) == ("3", "2.5")


@pytest.mark.parametrize("value", [MODEL, summarize_model(MODEL).terms, SWEEP, MODEL.coefficients])
def test_the_viewer_shows_the_cells_that_the_terminal_prints(value):
    assert in_viewer(value) == grid_of(value).rows


def test_a_records_numbers_line_up_on_their_points():
    rows = grid_of(Record({"rows": 47, "r_squared": 0.73, "f": 60.4, "f_p": 1e-13})).rows

    assert [with_plain_spaces(cell) for _, cell in rows] == ["47    ", "0.73 ", "60.4  ", "<0.001"]


def test_a_list_of_summaries_is_one_table_and_a_list_of_data_is_not():
    summaries = Items([summarize_model(model).terms for model in SWEEP], SWEEP.labels)

    (grid,) = blocks_of(summaries)

    assert grid.header[:3] == ["degree", "term", "coefficient"]
    assert [row[0] for row in grid.rows] == ["1", "1", "2", "2", "2"]
    assert in_viewer(summaries) == grid.rows
    assert Label("2") in list(blocks_of(Items([housing(), housing()])))


def test_a_preview_shows_a_summarys_terms_and_the_columns_that_a_node_added():
    query = table_of(area=[1650.0], rooms=[3.0])

    terms = preview(summarize_model(MODEL).terms)
    answer = preview(predict_intervals(MODEL, query), query.names)

    assert terms[0] == "3 terms: coefficient, p" and terms[2].split() == ["area", "139", "<0.001"]
    assert answer[0].split() == ["predicted", "293,081.46"]
    assert len({line.split()[0] for line in answer}) == 5


def test_a_notebook_gets_a_table_in_which_text_stays_text():
    html = nodes.enter_table("name,x\n<script>,1.5\nb,2")._repr_html_()

    assert "&lt;script&gt;" in html and "<script>" not in html and ">2.0</td>" in html


def test_a_very_wide_matrix_shows_its_first_columns_and_says_so():
    view = view_of(Matrix(np.arange(200_000.0).reshape(2, -1)))
    assert view.text == "2 × 100,000 matrix: the first 1,000 columns"
    assert view.rows.loaded.column(999).to_pylist() == [999, 100_999]
    assert view.rows.loaded.num_columns == 1_000
