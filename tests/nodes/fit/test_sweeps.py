"""Fits of the same rows that share their passes give what each gives alone. Rows are made up."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fitgraph import nodes
from fitgraph.modelling import storage
from fitgraph.modelling.linear_system import Wider
from fitgraph.runtime.context import Context, running_in

pytestmark = pytest.mark.filterwarnings("ignore::fitgraph.FitgraphWarning")


@pytest.fixture(scope="module")
def table():
    chance, rows = np.random.default_rng(0), 60_000
    a, b, w = chance.uniform(1, 3, (3, rows))
    frame = pd.DataFrame({"a": a + 50, "b": b, "w": w, "few": chance.integers(3, size=rows)})
    frame["y"] = np.sin(a * b) + chance.normal(size=rows)
    return nodes.filter_rows(frame, "w > 0")


@pytest.mark.parametrize(
    ("name", "values", "terms", "shared"),
    [
        ("degree", [2, 1, 5], "a, b", 3),
        ("degree", [1, 2, 4], "few", 3),
        ("degree", [1, 2], "b, category(few)", 2),
        ("terms", ["a, b, a*b, a^2", "a, a*b", "a, b"], None, 2),
        ("intercept", [True, False], "a, b", 1),
        ("target", ["y", "w"], "a, b", 0),
    ],
)
def test_each_model_of_a_sweep_is_the_one_fitted_alone(table, name, values, terms, shared):
    def fitted(value):
        built = nodes.build_features(table, **{"target": "y", "terms": terms, name: value})
        return nodes.solve(*built, table["w"]).model

    models = fitted(values)

    assert sum(Wider in model.training.found for model in models) == shared
    for model, alone in zip(models, map(fitted, values), strict=True):
        found, expected = (nodes.summarize_model(m).terms.to_pandas() for m in (model, alone))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-7, atol=1e-12)
        loaded = storage.decode(storage.encode(model), "model")
        assert_allclose(loaded.predict(table), alone.predict(table), atol=1e-9)
        for seed in 0, 1:
            scores = [nodes.cross_validate(m, folds=3, seed=seed).mae for m in (model, alone)]
            assert scores[0] == pytest.approx(scores[1], rel=1e-10)


def test_each_model_of_a_sweep_reports_the_rows_that_it_lost(table):
    gappy = nodes.add_column(table, "if(w < 1.1, missing, b)", "b")
    built = nodes.build_features(gappy, "y", "a, b", [1, 2])

    with running_in(Context()) as said:
        nodes.solve(*built)

    assert [text[:18] for text in said.warnings] == ["degree=1: Left out", "degree=2: Left out"]
