"""Groups that are fitted together give what each gives alone. All rows are made up."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from fitgraph import nodes
from fitgraph.modelling import by_group
from fitgraph.runtime.context import Context, running_in
from fitgraph.sdk import InputError
from fitgraph.tables import groups as grouping
from tests.support import entry, run_nodes

pytestmark = pytest.mark.filterwarnings("ignore::fitgraph.FitgraphWarning")


@pytest.fixture(params=["chosen", "copied"])
def frame(request, monkeypatch):
    """Twelve uneven stores, the first few of which each have something awkward."""
    if request.param == "copied":
        monkeypatch.setattr(grouping, "_CHOSEN_CELLS", 0)
    chance = np.random.default_rng(1)
    store = chance.permutation(np.repeat(np.arange(12), [*chance.integers(25, 90, 11), 400]))
    rows = len(store)
    a, b, w = chance.uniform(1, 9, (3, rows))
    y = np.exp(0.2 * a + chance.normal(0, 0.3, rows)) + store
    season = chance.choice(["spring", "summer", "winter"], rows)
    b[store == 0] = 2 * a[store == 0]
    y[store == 1] = 3 + a[store == 1]
    a[store == 2] += 1e7
    season[(store == 3) & (season == "spring")] = "summer"
    y[store == 4] *= 1e9
    b[store == 5] = np.nan
    a[chance.random(rows) < 0.03], w[chance.random(rows) < 0.03] = np.nan, 0
    return pd.DataFrame({"store": store, "a": a, "b": b, "w": w, "y": y, "season": season})


def fitted(tables, target, terms, weighted=False, **settings):
    weights = nodes.column(tables, "w") if weighted else None
    return nodes.solve(*nodes.build_features(tables, target, terms, **settings), weights).model


@pytest.mark.parametrize(
    "model",
    [
        {"target": "y", "terms": "a, b"},
        {"target": "y", "terms": "a, b", "weighted": True},
        {"target": "y", "terms": "a, b", "degree": 2},
        {"target": "y", "terms": "a*b, b", "intercept": False},
        {"target": "y", "terms": "season, b", "intercept": False},
        {"target": "log(y)", "terms": "sqrt(a), season, season*b"},
        {"target": "y / b", "terms": "centred"},
        {"target": "y", "terms": "own"},
    ],
    ids=str,
)
def test_each_group_gets_the_fit_that_it_gets_alone(frame, model):
    table = nodes.add_column(frame, "a - mean(w)", "centred")
    groups = nodes.add_column(nodes.split_by_group(table, "store"), "b / mean(w)", "own")
    models = fitted(groups, **model)
    summary = nodes.summarize_model(models)
    stacked = summary.terms.to_pandas()

    assert "store=5" not in models.labels and len(models) == 11
    assert len({id(each.fitted.basis) for each in models}) < 10
    for place, label in enumerate(models.labels):
        rows = groups[groups.labels.index(label)]
        alone = fitted(rows, **model)
        own = nodes.summarize_model(alone)
        found = stacked[stacked.store == label[6:]].drop(columns="store").reset_index(drop=True)
        pd.testing.assert_frame_equal(found, own.terms.to_pandas(), rtol=1e-9, atol=0)
        assert dict(summary.statistics[place]) == pytest.approx(
            dict(own.statistics), rel=1e-9, nan_ok=True
        )
        assert summary.equation[place] == own.equation
        assert_allclose(
            nodes.predict_intervals(models[place], rows).to_pandas().select_dtypes("number"),
            nodes.predict_intervals(alone, rows).to_pandas().select_dtypes("number"),
            rtol=1e-9,
        )


def test_groups_agree_with_statsmodels_after_a_filter_and_a_save(frame, tmp_path):
    frame = frame[frame.store > 5]
    groups = nodes.filter_rows(nodes.split_by_group(frame, "store"), "b > 2")
    models = fitted(groups, "y", "a, b", weighted=True)
    nodes.save_model(models[2], tmp_path / "one.model.json")
    loaded = nodes.load_model(tmp_path / "one.model.json")

    used = frame[(frame.b > 2) & (frame.w > 0)].dropna()
    fits = [smf.wls("y ~ a + b", rows, weights=rows.w).fit() for _, rows in used.groupby("store")]
    summary = nodes.summarize_model(models)
    terms = summary.terms.to_pandas()
    assert_allclose(terms.coefficient, np.concatenate([fit.params for fit in fits]), rtol=1e-11)
    assert_allclose(terms.std_error, np.concatenate([fit.bse for fit in fits]), rtol=1e-11)
    assert_allclose([each["aic"] for each in summary.statistics], [fit.aic for fit in fits])
    assert_allclose(nodes.predict(loaded, used), fits[2].predict(used), rtol=1e-11)


def test_a_wild_cell_sinks_only_its_own_group(frame):
    frame = frame[frame.store > 5].reset_index(drop=True)
    frame.loc[frame.store.eq(8).idxmax(), ["a", "y"]] = 1, np.inf
    frame.loc[frame.store.eq(9).idxmax(), ["a", "y"]] = 1, 1e200

    with running_in(Context()) as said:
        models = fitted(nodes.split_by_group(frame, "store"), "y", "a")

    assert models.labels == ("store=6", "store=7", "store=10", "store=11")
    assert any(text.startswith('Left out store=8: "y" is infinite') for text in said.warnings)
    with pytest.raises(InputError, match="both the target and a term"):
        fitted(nodes.split_by_group(frame, "store"), "y", "y")


def test_warnings_count_each_groups_own_rows_and_are_not_repeated_without_end():
    chance = np.random.default_rng(2)
    frame = pd.DataFrame(chance.normal(size=(400, 2)), columns=["x", "y"])
    frame = frame.assign(store=np.arange(400) // 20, z=1.0)
    frame.loc[[0, 1, 20, 40, 60, 80], "x"] = np.nan
    groups = nodes.split_by_group(frame, "store")

    with running_in(Context()) as said:
        fitted(groups, "y", "x")
    assert said.warnings == [
        'In 5 of 20 groups, as in store=0: Left out 2 of 20 rows as incomplete. Missing: "x" in 2. '
        "The others are store=1, store=2, store=3, store=4."
    ]
    with running_in(Context()) as said:
        fitted(groups[3:], "y", "x")
    assert said.warnings == [
        f'store={store}: Left out 1 of 20 rows as incomplete. Missing: "x" in 1.'
        for store in (3, 4)
    ]
    with running_in(Context()) as said:
        fitted(groups, "y", "z")
    assert [text[:29] for text in said.warnings] == ['In every group: Left out "z":']


@pytest.mark.parametrize("cells", [1, 16_000_000])
def test_rows_of_several_partitions_each_reach_their_model(frame, monkeypatch, cells):
    monkeypatch.setattr(by_group, "_CELLS_AT_ONCE", cells)
    models = fitted(nodes.split_by_group(frame, "store"), "y", "b")
    lines = {
        int(group.level): [*model.coefficients.values()]
        for group, model in zip(models.groups, models, strict=True)
    }
    monkeypatch.setattr("fitgraph.tables.table.PARTITION_ROWS", 300)
    stacked = nodes.filter_rows(frame, "store >= 0")

    expected = [np.dot(lines.get(s, np.nan), [1, b]).sum() for s, b in frame[["store", "b"]].values]
    assert len(stacked.partitions()) > 1
    assert_allclose(nodes.predict(models, stacked), expected, rtol=1e-9)


def test_the_groups_own_column_is_no_term_by_default(frame):
    groups = nodes.filter_rows(nodes.split_by_group(frame[["store", "a", "y"]], "store"), "y > 0")

    with running_in(Context()) as said:
        built = nodes.build_features(groups, "y")

    assert built.features[0].names == ("intercept", "a") and not said.warnings
    restacked = nodes.stack_tables(groups[0], groups[1])
    assert "store" in nodes.build_features(restacked, "y").features.names


def test_every_lost_group_is_named_before_any_other_warning():
    store = np.repeat(np.arange(30), [1] * 25 + [9] * 5)
    frame = pd.DataFrame({"store": store, "x": np.arange(70) % 4, "y": np.arange(70.0) ** 2})
    frame.loc[[60, 69], "y"] = np.nan

    with running_in(Context()) as said:
        models = fitted(nodes.split_by_group(frame, "store"), "y", "x")
    with running_in(Context()) as drawn:
        nodes.predicted_actual_plot(models)
        nodes.summarize_model(models)

    lost, gaps, _ = said.warnings
    assert lost.startswith("Left out store=0: 1 complete row cannot settle 2 terms.")
    assert lost.endswith(f"likewise: {', '.join(f'store={n}' for n in range(1, 25))}.")
    assert gaps.startswith("store=28: Left out 1 of 9 rows")
    assert "2 rows with a missing value left out" in drawn.notes
    assert 'limits: 95%, with degrees of freedom by group, in "conditions"' in drawn.notes


def test_groups_without_a_target_ask_for_one(tmp_path):
    (tmp_path / "rows.csv").write_text("store,x\n1,2\n2,3\n", encoding="utf-8")
    wires = {"features": "@terms.features", "target": "@terms.target"}
    graph = {
        "rows": entry("table.read_csv", path="rows.csv"),
        "split": entry("table.split_by", table="@rows.table", column="store"),
        "terms": entry("features.build", table="@split.groups"),
        "fit": entry("matrix.solve_linear_equation", **wires),
    }

    assert 'gives no "target" yet' in run_nodes(graph, tmp_path)["fit"].message
