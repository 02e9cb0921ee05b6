"""Logistic and generalized linear models, on made-up rows."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from fitgraph.modelling import storage
from fitgraph.runtime.errors import InputError
from fitgraph.sdk.testing import check_fit_method
from fitgraph_nodes.features import build_features
from fitgraph_nodes.fit.glm import Generalized, generalized_linear_model
from fitgraph_nodes.fit.logistic import Logistic, logistic
from fitgraph_nodes.model.predict import predict_intervals
from fitgraph_nodes.model.summary import diagnose_rows, summarize_model
from fitgraph_nodes.score.metrics import score
from fitgraph_nodes.table.columns import column as column_of
from tests.fitting import column, numbers, warnings_given
from tests.support import table_of

FAMILIES = ["binomial", "poisson", "negative binomial", "gamma"]
PEERS = {
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
}


def drawn(family, predictor, seed=1):
    chance = np.random.default_rng(seed)
    if family == "binomial":
        return (chance.logistic(size=len(predictor)) < predictor).astype(float)
    spread = 1 if family == "poisson" else chance.gamma(2, 1 / 2, len(predictor))
    mean = np.exp(predictor) * spread
    return mean if family == "gamma" else chance.poisson(mean).astype(float)


def made_up(family, rows=300, levels=3, **more):
    chance = np.random.default_rng(0)
    x, z = chance.normal(size=(2, rows))
    codes = chance.integers(0, levels, rows)
    y = drawn(family, 0.3 + 0.6 * x - 0.3 * z + np.sin(codes) / 2)
    return table_of(x=x, z=z, g=[f"g{code:02}" for code in codes], **more, y=y)


def model_of(table, family="binomial", terms="x, z, g", target="y", **roles):
    built = build_features(table, target, terms)
    roles = {role: column_of(table, name) for role, name in roles.items()}
    if family == "binomial":
        return logistic(*built, **roles).model
    return generalized_linear_model(*built, family, **roles).model


def peer_of(model, family, **more):
    cases = model.training.arrays()
    family = PEERS.get(family) or sm.families.NegativeBinomial(alpha=1 / model.fitted.family.theta)
    return sm.GLM(cases.target, cases.columns(), family, **more).fit(
        tol=1e-13, tol_criterion="params"
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_it_works_wherever_a_model_goes(family):
    method = Logistic() if family == "binomial" else Generalized(family)
    check_fit_method(method, made_up(family, 120))


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_and_exposure_agree_with_statsmodels(family):
    w, e = np.random.default_rng(3).integers(1, 5, (2, 300)).astype(float)
    exposed = family != "binomial"
    with warnings_given():
        roles = {"exposure": "e"} if exposed else {}
        model = model_of(made_up(family, w=w, e=e), family, weights="w", **roles)
    peer = peer_of(model, family, var_weights=w, exposure=e if exposed else None)
    summary, influence = summarize_model(model), peer.get_influence(observed=False)

    assert_allclose(column(summary.terms, "coefficient"), peer.params, rtol=1e-9)
    assert_allclose(column(summary.terms, "std_error"), peer.bse, rtol=1e-8)
    assert summary.statistics["deviance"] == pytest.approx(peer.deviance, rel=1e-10)
    assert summary.statistics["null_deviance"] == pytest.approx(peer.null_deviance, rel=1e-7)
    checks = diagnose_rows(model)
    assert_allclose(column(checks, "leverage"), influence.hat_matrix_diag, rtol=1e-7)
    assert_allclose(column(checks, "cooks_distance"), influence.cooks_distance[0], rtol=1e-6)


@pytest.mark.parametrize(
    ("family", "levels"),
    [("binomial", 3), ("binomial", 40), ("poisson", 3), ("poisson", 26), ("gamma", 3)],
)
def test_a_fit_that_starts_from_a_sample_ends_at_the_same_answer(family, levels):
    model = model_of(made_up(family, 140_000, levels), family)
    cases, terms = model.training.arrays(), summarize_model(model).terms
    peer = sm.GLM(cases.target, cases.columns(), PEERS[family])
    found = column(terms, "coefficient")
    covariance = np.linalg.inv(-peer.hessian(found, observed=False))
    errors = np.sqrt(np.diag(covariance))

    assert_allclose(covariance @ peer.score(found) / errors, 0, atol=1e-8)
    assert_allclose(column(terms, "std_error"), errors, rtol=5e-7)


def test_theta_and_its_error_are_those_of_the_likelihood():
    model = model_of(made_up("negative binomial"), "negative binomial")
    cases, found = model.training.arrays(), summarize_model(model).statistics
    peer, theta = sm.NegativeBinomial(cases.target, cases.columns()), found["theta"]
    best = np.append(numbers(model.coefficients), 1 / theta)
    peer._transparams = False

    assert_allclose(peer.score(best), 0, atol=1e-7)
    assert found["log_likelihood"] == pytest.approx(peer.loglike(best))
    assert found["theta_std_error"] == pytest.approx(
        theta**2 / np.sqrt(-peer.hessian(best)[-1, -1])
    )


def test_counts_that_vary_too_much_are_a_finding_with_a_remedy():
    with warnings_given() as said:
        assert not model_of(made_up("poisson"), "poisson").fitted.findings()
        assert not said
        model = model_of(made_up("negative binomial"), "poisson")
    (finding,) = storage.decode(storage.encode(model), "model").fitted.findings()

    assert (finding.kind, [finding.message]) == ("overdispersion", said)
    assert finding.remedies[0].changes[0].value == "negative binomial"


def test_steady_counts_give_the_negative_binomial_its_poisson_limit():
    table = table_of(x=np.arange(40.0), y=5 + np.arange(40) % 2)
    steady, poisson = (model_of(table, family, "x") for family in ("negative binomial", "poisson"))

    assert_allclose(numbers(steady.coefficients), numbers(poisson.coefficients))
    assert summarize_model(steady).statistics["theta"] == np.inf


@pytest.mark.parametrize("family", ["poisson", "negative binomial", "gamma"])
def test_prediction_limits_hold_new_rows(family):
    table = made_up(family, 4_000)
    found = predict_intervals(model_of(table.rows(0, 1_000), family), table.rows(1_000, 4_000), 0.9)
    y, low, high = (column(found, name) for name in ("y", "prediction_low", "prediction_high"))

    assert (y < low).mean() < 0.065
    assert (y > high).mean() < 0.065
    assert (y <= low).mean() > 0.035
    assert (y >= high).mean() > 0.035


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("level", ["g00", "g02"])
@pytest.mark.parametrize("levels", [3, 30])
def test_a_level_without_successes_is_named_and_the_rest_are_fitted(family, level, levels):
    columns = made_up(family, 1_500, levels).to_json()
    barren = np.array(columns["g"]) == level
    table = table_of(**{**columns, "y": np.where(barren, 0, columns["y"])})
    with warnings_given() as said:
        model = model_of(table, family)
    others = model_of(table_of(**{n: np.array(v)[~barren] for n, v in columns.items()}), family)
    found, expected = (summarize_model(each).terms for each in (model, others))

    assert f'"g={level}" predicts' in said[0]
    assert f"in {barren.sum()} rows" in said[0]
    assert np.isnan(model.coefficients["g=g02"])
    for name in ("coefficient", "std_error"):
        assert_allclose(column(found, name)[1:3], column(expected, name)[1:3], rtol=1e-8)
    loaded = predict_intervals(storage.decode(storage.encode(model), "model"), table)
    assert_allclose(column(loaded, "predicted")[barren], 0, atol=1e-12)
    assert (np.isnan(column(loaded, "confidence_high")) == barren).all()


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        (lambda x, z, y: x > 0.3, '"x" predicts'),
        (lambda x, z, y: np.where(x == 0, y, x > 0), '"x" predicts'),
        (lambda x, z, y: x + z > 0, 'together, "x", "z" predict'),
        (lambda x, z, y: np.where(x == 0, z > 0, x > 0), 'together, "x", "z" predict'),
    ],
)
def test_numbers_that_separate_are_named(rule, named):
    chance = np.random.default_rng(0)
    x, z = chance.integers(-4, 5, 200), chance.normal(0, 2, 200)
    y = rule(x, z, chance.integers(0, 2, 200)).astype(float)
    table = table_of(x=x, z=z, y=y)
    with warnings_given() as said:
        model = storage.decode(storage.encode(model_of(table, terms="x, z")), "model")
    summary = summarize_model(model)

    assert named in said[0]
    assert np.isnan(column(summary.terms, "odds_ratio")[1])
    assert "no equation" in summary.equation
    assert_allclose(model.predict(table).to_numpy()[x != 0], y[x != 0], atol=1e-6)


def test_separation_is_reported_just_when_a_linear_programme_finds_it():
    from scipy.optimize import linprog

    verdicts = []
    for seed in range(60):
        x = np.random.default_rng(seed).normal(size=(3, 14)).round(seed % 3)
        y = drawn("binomial", 2 * x[0], seed + 100)
        toward = np.vstack([np.ones(14), x]).T * (2 * y - 1)[:, None]
        best = linprog(-toward.sum(0), -toward, np.zeros(14), bounds=(-1, 1))
        with warnings_given():
            model = model_of(table_of(x=x[0], z=x[1], g=x[2], y=y))
        verdicts.append((best.fun < -1e-7, bool(model.fitted.findings())))

    assert {*verdicts} == {(True, True), (False, False)}


@pytest.mark.parametrize("wild", [1e4, 1e9, 1e15])
def test_one_wild_value_on_the_right_side_changes_nothing(wild):
    columns = made_up("binomial").to_json()
    added = {"x": wild, "z": 0.0, "g": "g00", "y": 1.0}
    with warnings_given() as said:
        model = model_of(table_of(**{name: [*columns[name], added[name]] for name in columns}))

    assert not said
    expected = model_of(table_of(**columns)).coefficients
    assert_allclose(numbers(model.coefficients), numbers(expected), rtol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_units_and_nearly_equal_terms_leave_predictions_as_they_were(family):
    table = made_up(family)
    plain = model_of(table, family, "x, z, x^2").predict(table)
    awkward = model_of(table, family, "(1e6 + x), (1e-40 * (x + 1e-7 * z)), (1e6 + x)^2")

    assert_allclose(awkward.predict(table), plain, rtol=2e-2)
    assert awkward.fitted.n_parameters == 4


def test_a_term_that_follows_from_others_is_left_out():
    with warnings_given() as said:
        model = model_of(made_up("binomial", c=np.ones(300)), terms="x, z, (x + z), c")

    assert "Left out" in said[0]
    expected = model_of(made_up("binomial"), terms="x, z").coefficients
    assert_allclose(numbers(model.coefficients), [*expected.values(), np.nan, np.nan])


def test_successes_in_trials_are_the_same_as_their_rows_one_by_one():
    dose, n, k = np.arange(5.0), np.array([10, 12, 0, 9, 11]), np.array([1, 4, 0, 7, 10])
    grouped = table_of(dose=dose, n=n, k=k)
    single = table_of(
        dose=dose.repeat(n), k=np.concatenate([np.arange(m) < j for m, j in zip(n, k, strict=True)])
    )
    with warnings_given():
        model = model_of(grouped, terms="", target="k", trials="n")
    found, expected = (
        summarize_model(m).terms for m in (model, model_of(single, terms="dose", target="k"))
    )

    for name in ("coefficient", "std_error", "odds_ratio_low"):
        assert_allclose(column(found, name), column(expected, name))
    assert model.columns == ["dose"]
    loaded = storage.decode(storage.encode(model), "model")
    assert_allclose(loaded.target_for(grouped), [0.1, 4 / 12, np.nan, 7 / 9, 10 / 11])
    with pytest.raises(InputError, match="Divide those"):
        score(model.predict(grouped), column_of(grouped, "k"))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_smooth_term_follows_a_curve_and_stays_straight_on_a_line(family):
    x, z = np.random.default_rng(0).uniform(-3, 3, (2, 3_000))
    truth = np.sin(2 * x) + 0.3 * z
    table = table_of(x=x, z=z, y=drawn(family, truth))
    with warnings_given() as said:
        model = model_of(table, family, "smooth(x), smooth(z)")
    found = model.fitted.family.predictor_of(model.predict(table).to_numpy())

    assert not said
    assert np.sqrt(np.mean((found - truth) ** 2)) < 0.16
    assert model.fitted.curve_df["smooth(x)"] > 8 > 4 > model.fitted.curve_df["smooth(z)"]
    assert_allclose(storage.decode(storage.encode(model), "m").predict(table), model.predict(table))


@pytest.mark.parametrize("rule", [lambda x: x > 0.5, lambda x: abs(x) < 1])
def test_a_smooth_term_that_separates_is_named(rule):
    x = np.random.default_rng(0).uniform(-3, 3, 300)
    with warnings_given() as said:
        model = model_of(table_of(x=x, y=rule(x)), terms="smooth(x)")

    assert [finding.kind for finding in model.fitted.findings()] == ["separation"]
    assert "bend" not in said[0]


@pytest.mark.parametrize(
    ("family", "columns", "message"),
    [
        ("binomial", {"y": [1, 1, 1, 1]}, "is 1 in every complete row"),
        ("binomial", {"y": ["a", "b", "b", "b"], "x": [None, 1, 2, 3]}, 'is "b" in every'),
        ("binomial", {"y": [0, 1, 2, 1]}, "runs from 0 to 2"),
        ("binomial", {"y": [0, 0.5, 1, 1]}, "wire the trials"),
        ("binomial", {"y": [np.nan] * 4}, "None of the 4 rows is complete"),
        ("binomial", {"y": [0, 1, 5, 1], "trials": [3, 3, 3, 3]}, "Row 3 has 5 successes in 3"),
        ("binomial", {"y": ["a", "b", "a", "b"], "trials": [3, 3, 3, 3]}, "number to weights"),
        ("binomial", {"y": [0, 1, 0, 1], "x": [1e200, -1e200, 0, 1e300]}, None),
        ("poisson", {"y": [0, 0, 0, 0]}, "is 0 in every complete row"),
        ("poisson", {"y": [3], "x": [1]}, "1 complete row cannot settle 2 terms"),
        ("poisson", {"y": [0, 1, -1, 2]}, "cannot be negative"),
        ("poisson", {"y": ["a", "b", "a", "b"]}, "Use Logistic Regression"),
        ("poisson", {"y": [0, 1, 1, 2], "exposure": [1, 0, 1, 1]}, "0 or less in 1 row"),
        ("poisson", {"y": [1e300, 1, 1e200, 2]}, "overflow"),
        ("gamma", {"y": [0, 1, 1, 2]}, "needs values above 0"),
    ],
)
def test_unsuitable_rows_are_refused_with_the_cause(family, columns, message):
    roles = {name: name for name in ("trials", "exposure") if name in columns}
    with pytest.raises(InputError, match=message):
        model_of(table_of(**{"x": [1, 2, 3, 4], **columns}), family, "x", **roles)


@pytest.mark.parametrize("family", ["poisson", "negative binomial", "gamma"])
@pytest.mark.parametrize("size", [1, 1e12])
def test_a_constant_target_is_its_own_mean(family, size):
    table = table_of(x=np.arange(9.0), y=np.full(9, 3.0 * size))
    model = model_of(table, family, "x")

    assert_allclose(predict_intervals(model, table).to_json()["predicted"], 3 * size)
    assert summarize_model(model).statistics["deviance"] == pytest.approx(0, abs=1e-13 * size)


def test_weights_that_overflow_are_refused():
    table = made_up("binomial", w=np.full(300, 1e304), far=np.linspace(0, 1e5, 300))

    with pytest.raises(InputError, match="overflow"):
        model_of(table, terms="x, far", weights="w")


def test_the_exported_formula_has_the_link_and_the_exposure():
    import sqlite3

    import fitgraph

    table = made_up("poisson", years=np.linspace(1, 3, 300))
    with warnings_given():
        model = model_of(table, "poisson", exposure="years")
    with sqlite3.connect(":memory:") as database:
        database.execute("create table t (x, z, g, years, y)")
        database.executemany(
            "insert into t values (?,?,?,?,?)", zip(*table.to_json().values(), strict=True)
        )
        found = database.execute(f"select {fitgraph.sql_expression(model)} from t").fetchall()
    database.close()

    assert_allclose(np.ravel(found), model.predict(table), rtol=1e-10)
