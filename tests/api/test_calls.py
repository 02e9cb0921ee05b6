import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fitgraph
from fitgraph import nodes
from tests.support import registry


def test_every_node_has_a_function_of_its_own_with_its_help():
    assert len(registry().function_names) == len(registry().types)
    assert set(registry().function_names) <= set(dir(nodes))
    assert "fraction" in inspect.signature(nodes.split_rows).parameters
    assert nodes.split_rows.__doc__ == registry()["table.split"].function.__doc__


def test_plain_arrays_can_be_solved():
    chance = np.random.default_rng(0)
    design, target = chance.normal(size=(20, 3)), chance.normal(size=20)
    fit = fitgraph.plain(nodes.solve(design, target))
    expected = np.linalg.lstsq(design, target)[0]
    np.testing.assert_allclose(list(fit.coefficients.values()), expected)
    np.testing.assert_allclose(nodes.predict(fit.model, design), design @ expected)


@pytest.mark.parametrize("library", [pd, pl])
def test_categories_dates_and_series_come_through(library):
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(list("abab")),
            "day": pd.to_datetime(["2020-01-01", "2020-01-01", "2020-01-03", "2020-01-04"]),
            "y": [0.0, 10.0, 2.0, 13.0],
        }
    )
    frame = frame if library is pd else pl.from_pandas(frame)
    fit = nodes.solve(nodes.build_features(frame, terms="kind, day").features, frame["y"])
    assert [fit.coefficients[name] for name in ("kind=b", "day")] == pytest.approx([10, 1])
    assert fitgraph.plain(nodes.column(frame, "kind")).tolist() == list("abab")


def test_a_table_goes_straight_into_other_libraries():
    table = nodes.enter_table("x,y\n1,2")
    assert pa.table(table).to_pydict() == pl.DataFrame(table).to_dict(as_series=False)
    assert fitgraph.plain(table, "pandas").to_dict("list") == {"x": [1], "y": [2]}


def test_lists_map_with_lacing_and_rows_keep_their_identity(housing_csv):
    parts = nodes.split_rows(
        nodes.shuffle_rows(nodes.read_csv(housing_csv), [0, 1]), [0.5, 0.8], lacing="cross"
    )
    assert [table.n_rows for table in parts.train] == [23, 37, 23, 37]
    with pytest.raises(fitgraph.FitgraphError, match="different rows"):
        nodes.abs_error_sum(*(nodes.column(table, "price") for table in parts.train[::2]))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: nodes.split_rows(), 'needs "table"'),
        (lambda: nodes.split_rows({"a": [1]}, fracton=1), 'Did you mean "fraction"'),
        (lambda: nodes.number(1, 2), "takes only"),
        (lambda: nodes.number(1, value=2), "twice"),
        (lambda: nodes.number(object()), "cannot take this object"),
        (lambda: nodes.number(1, lacing="zip"), "lacing cannot be"),
        (lambda: nodes.write_csv({"a": [1]}, "run.sh"), "writes only"),
        (lambda: nodes.code_block("1 +"), "ends too soon"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(attempt, words):
    with pytest.raises(fitgraph.FitgraphError, match=words):
        attempt()


def test_a_misspelt_node_is_offered_the_nearest():
    with pytest.raises(AttributeError, match='"read_csv"'):
        nodes.read_cvs  # noqa: B018


def test_a_mixed_column_of_a_frame_stops_only_the_nodes_that_use_it():
    frame = pd.DataFrame({"x": [1, 2, 4], "y": [3, 5, 9], "size": [1.5, "unknown", None]})
    fit = nodes.solve(*nodes.build_features(frame, target="y", terms="x"))
    assert fit.coefficients["x"] == pytest.approx(2)
    with pytest.raises(fitgraph.FitgraphError, match='"size" mixes text'):
        nodes.build_features(frame, target="y", terms="size")
