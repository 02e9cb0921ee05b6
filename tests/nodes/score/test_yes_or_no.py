"""Targets of two labels, and how their predictions are judged."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from fitgraph import nodes
from fitgraph.charts.chart import Curve, Estimates
from fitgraph.modelling import outcomes, storage
from fitgraph.runtime.context import step
from fitgraph.runtime.errors import InputError
from fitgraph.sdk import Vector
from tests.support import table_of


def customers(no="No", yes="Yes", rows=400):
    chance = np.random.default_rng(0)
    x = chance.normal(size=rows).round(1)
    return table_of(x=x, left=[yes if gone else no for gone in chance.logistic(size=rows) < x])


def model_of(table, **more):
    return nodes.logistic(*nodes.build_features(table, target="left"), **more).model


@pytest.mark.parametrize(
    ("no", "yes"), [("No", "Yes"), ("no", "Yes"), ("benign", "malignant"), (1, 2), (2, 10), (-1, 1)]
)
def test_the_later_label_is_the_success_and_the_node_says_so(no, yes):
    table = customers(no, yes)
    with step() as said:
        model = storage.decode(storage.encode(model_of(table)), "model")
    expected = model_of(customers(False, True))

    assert f'"{yes}" is the success' in said.notes
    assert model.coefficients == expected.coefficients
    assert model.equation().startswith(f"logit(left={yes})")
    assert_allclose(model.target_for(table), expected.training.target)
    scores = nodes.score(model.predict(table), nodes.column(table, "left"))
    assert scores.auc == nodes.score(expected.predict(table), expected.training.target).auc
    assert scores.confusion.names == ["actual", f"predicted {no}", f"predicted {yes}"]


def test_a_text_column_can_be_wired_straight_to_the_fit():
    table = customers()
    features = nodes.build_features(table, terms="x").features

    assert (
        nodes.logistic(features, nodes.column(table, "left")).coefficients
        == model_of(table).coefficients
    )


def test_new_rows_are_coded_as_in_training():
    model = model_of(customers())

    only_noes = table_of(x=[1, 2, 3], left=["No", None, "No"])
    assert_allclose(model.target_for(only_noes), [0, np.nan, 0])
    strange = table_of(x=[1, 2], left=["No", "Maybe"])
    for judge in (
        lambda: nodes.score(model.predict(strange), nodes.column(strange, "left")),
        lambda: nodes.score(model.predict(strange), nodes.build_features(strange, "left").target),
        lambda: nodes.roc_plot(model, rows=strange),
        lambda: nodes.cross_validate(model, strange),
    ):
        with pytest.raises(InputError, match='holds "Maybe" here'):
            judge()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "b", "c", "a"], 'with 3 labels.*left == "a"'),
        (["Yes", "yes ", "No", "No"], r"lower\(trim\(left\)\)"),
        (["Yes"] * 4, 'is "Yes" in every row'),
    ],
)
def test_other_text_is_refused(labels, message):
    with pytest.raises(InputError, match=message):
        nodes.build_features(table_of(x=[1, 2, 3, 4], left=labels), target="left")


@pytest.mark.parametrize("method", ["solve", "ridge", "huber", "boosted_trees"])
def test_a_method_for_numbers_refuses_labels(method):
    with pytest.raises(InputError, match=r'Use Logistic Regression.*left == "Yes"'):
        getattr(nodes, method)(*nodes.build_features(customers(), target="left"))


def test_the_labels_cannot_also_be_a_term():
    with pytest.raises(InputError, match="both the target and a term"):
        nodes.logistic(*nodes.build_features(customers(), target="left", terms="x, left"))


@pytest.mark.parametrize("exact_rows", [10**9, 1_000])
def test_scores_agree_with_scikit_learn(monkeypatch, exact_rows):
    monkeypatch.setattr(outcomes, "_EXACT_ROWS", exact_rows)
    chance = np.random.default_rng(0)
    chances = chance.uniform(0.01, 0.99, 300_000).round(4)
    actual = chance.random(300_000) < chances
    found = nodes.score(Vector.of(chances), Vector.of(actual), threshold=0.3)

    assert found.log_loss == pytest.approx(metrics.log_loss(actual, chances), rel=1e-12)
    assert found.auc == pytest.approx(metrics.roc_auc_score(actual, chances), rel=1e-12)
    _, *counts = found.confusion.to_json().values()
    assert (
        np.transpose(counts).tolist() == metrics.confusion_matrix(actual, chances >= 0.3).tolist()
    )


def test_scores_of_numbers_unpack_into_five_and_have_no_auc():
    found = nodes.score(Vector.of([1, 0.2]), Vector.of([1, 0.5]))
    mae, _, _, _, rows = found

    assert (mae, rows, found.confusion) == (0.15, 2, None)
    assert np.isnan([found.auc, found.log_loss]).all()


def test_numbers_that_are_no_chances_have_no_log_loss():
    found = nodes.score(Vector.of([-0.2, 0.4, 1.3]), Vector.of([0, 1, 1]))

    assert np.isnan(found.log_loss)
    assert found.auc == 1


def test_cross_validation_gives_log_loss_and_auc_near_the_fits_own():
    table = customers()
    model = model_of(table)
    held_out, own = (
        nodes.cross_validate(model),
        nodes.score(model.predict(table), model.training.target),
    )

    assert own.log_loss < held_out.log_loss < own.log_loss + 0.02
    assert held_out.auc == pytest.approx(own.auc, abs=0.02)


@pytest.mark.parametrize("scheme", ["k-fold", "leave-one-out"])
def test_held_out_auc_is_a_half_on_average_where_there_is_no_signal(scheme):
    chance, found = np.random.default_rng(0), []
    for _ in range(150):
        table = table_of(x=chance.normal(size=40), y=(chance.random(40) < 0.4).astype(float))
        model = nodes.solve(*nodes.build_features(table, "y")).model
        found.append(nodes.cross_validate(model, scheme=scheme).auc)

    assert np.mean(found) == pytest.approx(0.5, abs=0.03)


def test_held_out_trials_are_scored_as_single_cases_within_each_fold():
    chance = np.random.default_rng(0)
    x, tries, site = chance.normal(size=60), chance.integers(1, 9, 60), np.arange(60) % 3
    wins = chance.binomial(tries, 1 / (1 + np.exp(-x)))
    table = table_of(x=x, wins=wins, tries=tries, site=site)
    model = nodes.logistic(*nodes.build_features(table, "wins", "x"), table["tries"]).model
    found = nodes.cross_validate(model, scheme="by group", column="site", folds=3)

    won = np.concatenate([np.arange(n) < k for n, k in zip(tries, wins, strict=True)])
    x, site = np.repeat(x, tries)[:, None], np.repeat(site, tries)
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    chances = cross_val_predict(peer, x, won, cv=PredefinedSplit(site), method="predict_proba")
    folds = [site == fold for fold in range(3)]
    areas = [metrics.roc_auc_score(won[rows], chances[rows, 1]) for rows in folds]
    pairs = [won[rows].sum() * (~won[rows]).sum() for rows in folds]
    assert found.log_loss == pytest.approx(metrics.log_loss(won, chances))
    assert found.auc == pytest.approx(np.average(areas, weights=pairs))


def test_the_plot_draws_the_roc_curve_and_calibration():
    table = customers()
    model = model_of(table)
    chances, actual = model.predict(table).to_numpy(), model.training.target.to_numpy()
    roc, calibration = nodes.roc_plot(model).draw.panels

    (curve,) = (layer for layer in roc.layers if isinstance(layer, Curve))
    expected = metrics.roc_curve(actual, chances, drop_intermediate=False)
    assert_allclose([curve.x, curve.y], expected[:2])
    assert curve.label == f"AUC {metrics.roc_auc_score(actual, chances):.3f}"
    (groups,) = (layer for layer in calibration.layers if isinstance(layer, Estimates))
    tops = {
        (chances[chances >= c].mean().round(9), actual[chances >= c].mean().round(9))
        for c in chances
    }
    assert (groups.places[-1].round(9), groups.values[-1].round(9)) in tops
    assert ((groups.low < groups.places) & (groups.places < groups.high)).sum() >= 8


def test_the_plot_counts_a_row_by_its_weight():
    columns = customers(rows=60).to_json()
    counts = np.arange(60) % 3 + 1
    table = table_of(**columns, n=counts)
    weighted = model_of(table, weights=nodes.column(table, "n"))
    repeated = model_of(table_of(**{name: np.repeat(v, counts) for name, v in columns.items()}))
    found, expected = (nodes.roc_plot(m).draw.panels[0].layers[0] for m in (weighted, repeated))

    assert_allclose([found.x, found.y], [expected.x, expected.y])


def test_the_plot_refuses_numbers_and_a_single_outcome():
    with pytest.raises(InputError, match="not yes or no"):
        nodes.roc_plot(Vector.of([0.1, 0.9]), Vector.of([1, 2]))
    with pytest.raises(InputError, match="same outcome"):
        nodes.roc_plot(Vector.of([0.1, 0.9]), Vector.of([1, 1]))
