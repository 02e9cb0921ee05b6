"""smooth(x) as a term."""

import datetime
import sqlite3

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from fitgraph.export.model_formulas import sql_expression
from fitgraph.modelling import storage
from fitgraph.modelling.inference import intervals
from fitgraph.modelling.term_tables import term_table
from fitgraph.sdk import InputError, Table
from fitgraph.tables.partitions import MemoryPiece
from fitgraph_nodes.features import build_features
from fitgraph_nodes.fit.ridge import ridge
from fitgraph_nodes.score.validation import cross_validate
from tests.fitting import column, fitted, warnings_given
from tests.support import table_of


def wavy(rows=400, seed=0):
    chance = np.random.default_rng(seed)
    x, z = chance.uniform(0, 3, (2, rows))
    kind = chance.integers(0, 2, rows)
    y = np.sin(3 * x) * (1 + kind) + 2 * z + chance.normal(0, 0.2, rows)
    return table_of(x=x, z=z + 100, kind=["pq"[code] for code in kind], y=y)


def predicted(model, table):
    with warnings_given():
        return model.predict(table).to_numpy()


def test_a_curve_is_followed_and_its_limits_hold_the_truth():
    grid = table_of(x=(x := np.linspace(0.05, 2.95, 100)))
    errors, held = [], []
    for seed in range(20):
        at, noise = np.random.default_rng(seed).uniform(0, 3, (2, 300))
        model = fitted(table_of(x=at, y=np.sin(3 * at) + (noise - 1.5) / 3), terms="smooth(x)")
        limits = intervals(model, grid)
        errors.append(column(limits, "predicted") - np.sin(3 * x))
        held.append(
            abs(errors[-1]) < column(limits, "confidence_high") - column(limits, "predicted")
        )

    assert np.std(errors) < 0.06
    assert 0.93 <= np.mean(held) <= 0.99


def test_a_straight_truth_stays_the_least_squares_line():
    x = np.arange(60.0)
    table = table_of(x=x, y=2 * x + np.tile([1.0, -1, -1, 1], 15))

    model = fitted(table, terms="smooth(x)")

    assert_allclose(predicted(model, table), predicted(fitted(table, terms="x"), table), atol=1e-4)
    assert_allclose(model.fitted.n_parameters, 2, atol=0.01)


def test_it_goes_on_straight_beyond_the_data():
    model = fitted(wavy(), terms="smooth(x), z")

    beyond = predicted(model, table_of(x=[3.0, 4, 5, 6], z=[100.0] * 4))

    assert_allclose(np.diff(beyond, 2), 0, atol=1e-9)


def test_a_summary_has_one_row_for_a_curve_and_the_slopes_of_the_rest():
    model = fitted(wavy(), terms="smooth(x)*kind, kind, z")

    terms = term_table(model)

    assert terms.to_json()["term"] == ["intercept", "kind=q", "z", "smooth(x)*kind"]
    assert column(terms, "low")[2] < 2 < column(terms, "high")[2] < 2.06
    assert_allclose(column(terms, "df").sum(), model.fitted.n_parameters)
    assert model.equation().endswith("× z + smooth(x)*kind")


def test_a_weight_of_two_is_a_row_twice_as_precise():
    table = wavy()
    weights = table_of(w=np.full(400, 2.0))["w"]

    plain, weighted = (fitted(table, weights=w, terms="smooth(x), z") for w in (None, weights))

    assert_allclose(predicted(weighted, table), predicted(plain, table), atol=1e-5)


@pytest.mark.parametrize(
    "terms", ["smooth(x), z", "smooth(x)*kind, kind", "smooth(x), smooth(x)*z, z", "smooth(log(z))"]
)
def test_streamed_saved_and_sql_models_predict_the_same(terms):
    table = wavy(9000)
    data, model = table.to_arrow(), fitted(table, terms=terms)
    pieces = [MemoryPiece(data.slice(start, 4400)) for start in range(0, 9000, 4400)]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (x, z, kind, y)")
    database.executemany(
        "INSERT INTO t VALUES (?, ?, ?, ?)", zip(*table.to_json().values(), strict=True)
    )

    streamed = fitted(Table.from_pieces(data.schema, pieces, "made up"), terms=terms)
    loaded = storage.decode(storage.encode(model), "saved")
    by_sql = np.ravel(database.execute(f"SELECT {sql_expression(model)} FROM t").fetchall())

    expected = predicted(model, table)
    assert_allclose(predicted(streamed, table), expected, atol=1e-5)
    assert_allclose(predicted(loaded, table), expected, atol=1e-12)
    assert_allclose(by_sql, expected, atol=1e-8)
    assert term_table(loaded).to_json() == term_table(model).to_json()


def test_each_fold_learns_its_own_knots_and_stiffness():
    table = wavy(24)
    data, y = table.to_arrow(), column(table, "y")
    by_hand = []
    for row in range(24):
        model = fitted(Table.from_arrow(data.filter(np.arange(24) != row)), terms="smooth(x), z")
        by_hand.append(predicted(model, table)[row] - y[row])

    outcome = cross_validate(fitted(table, terms="smooth(x), z"), folds=24)

    assert_allclose(outcome.rmse, np.sqrt(np.mean(np.square(by_hand))), rtol=1e-6)


def test_a_date_can_be_smoothed_and_a_missing_one_has_no_prediction():
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in range(200)]
    y = np.sin(np.arange(200) / 30)

    model = fitted(table_of(day=days, y=y), terms="smooth(day)")

    assert_allclose(
        predicted(model, table_of(day=pa.array([days[50], None]))), [y[50], np.nan], atol=1e-3
    )


@pytest.mark.parametrize("terms", ["x, smooth(x)", "smooth(x), smooth(same)"])
def test_a_line_that_adds_nothing_is_left_out_and_named(terms):
    table = Table.from_arrow(wavy().to_arrow().append_column("same", pa.array([7.0] * 400)))

    with warnings_given() as said:
        model = fitted(table, terms=terms)

    assert len(said) == 1 and ".line" in said[0]
    assert_allclose(
        predicted(model, table), predicted(fitted(table, terms="smooth(x)"), table), atol=1e-4
    )


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("smooth(kind)", "needs numbers or dates"),
        ("smooth(x, 5)", "takes one column"),
        ("smooth(x)^2", "Remove its power"),
        ("log(smooth(x))", "can only be a term"),
        ("s(x)", r"Write smooth\(x\)"),
    ],
)
def test_a_misused_smooth_is_explained(terms, message):
    with pytest.raises(InputError, match=message):
        build_features(wavy(), "y", terms)


def test_a_method_that_would_not_penalise_the_bends_refuses_them():
    with pytest.raises(InputError, match="cannot choose the stiffness"):
        ridge(*build_features(wavy(), "y", "smooth(x)"))


def test_one_row_is_too_few():
    with warnings_given(), pytest.raises(InputError, match="cannot settle 2 terms"):
        fitted(table_of(x=[1.0], y=[2.0]), terms="smooth(x)")
