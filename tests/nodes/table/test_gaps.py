"""Columns with missing cells, which are summed up and filled without a copy."""

import math
import pickle

import pytest

from fitgraph import nodes


@pytest.mark.parametrize("cells", [[math.inf, math.inf], [math.inf, -math.inf], [math.inf, 1.0]])
def test_an_infinite_cell_leaves_the_sd_unknown(cells):
    found = nodes.describe({"x": [*cells, None]}).to_arrow()

    assert found["sd"].to_pylist() == [None]


def test_a_filled_table_and_its_model_can_be_pickled():
    table = nodes.fill_missing({"x": [1.0, None, 3.0, 8.0], "y": [3.0, 9.0, 7.0, 17.0]})
    model = nodes.solve(*nodes.build_features(table, "y", "x")).model

    table, model = pickle.loads(pickle.dumps((table, model)))

    assert table.to_arrow()["x"].to_pylist() == [1, 4, 3, 8]
    assert model.predict(table).to_numpy() == pytest.approx([3, 9, 7, 17])
