"""ANOVA, Compare Levels and Robust Errors, against R's results and against statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.stats import tukey_hsd
from statsmodels.stats.anova import anova_lm

from fitgraph import nodes
from fitgraph.sdk import InputError, Table, storage
from fitgraph.tables import table as table_module
from fitgraph.tables.partitions import MemoryPiece

pytestmark = pytest.mark.filterwarnings("ignore::fitgraph.FitgraphWarning")


@pytest.fixture(scope="module")
def from_r(reference_data):
    folder = reference_data / "r-results"
    cases = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["cases"]
    return lambda name: (cases[name], nodes.read_csv(folder / cases[name]["data"]))


def solved(table, terms, target="y", weights=None):
    return nodes.solve(*nodes.build_features(table, target, terms), weights).model


def errors_of(model):
    return np.array(nodes.summarize_model(model).terms["std_error"])


@pytest.mark.parametrize(
    ("name", "target", "terms", "kind", "how"),
    [
        ("robust", "sr", "pop15, pop75, dpi, ddpi", "HC3", {}),
        ("robust", "sr", "pop15, pop75, dpi, ddpi", "HC1", {}),
        ("clustered", "weight", "Time, Diet", "clustered", {"column": "Chick"}),
        (
            "fixed_effect",
            "weight",
            "Time, Time^2, category(Chick)",
            "clustered",
            {"column": "Chick"},
        ),
        ("newey_west", "level", "year", "newey-west", {"lags": 4}),
        ("newey_west", "level", "year", "newey-west", {"lags": 4, "column": "year"}),
    ],
)
def test_robust_errors_agree_with_r(from_r, name, target, terms, kind, how):
    case, table = from_r(name)
    found = errors_of(nodes.robust_errors(solved(table, terms, target), kind, **how))
    expected = case["errors"][kind.replace("-", "_")]["standard_errors"]
    assert_allclose(found[1:3] if name == "fixed_effect" else found, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "target", "terms", "column"),
    [
        (
            "anova_interaction",
            "conformity",
            "fcategory, partner_status, fcategory*partner_status",
            "fcategory",
        ),
        ("anova_covariate", "weight", "Time, Diet", "Diet"),
    ],
)
def test_anova_and_tukey_agree_with_r(from_r, name, target, terms, column):
    case, table = from_r(name)
    fitted = solved(table, terms, target)
    tests, means, pairs = (pd.DataFrame(case[key]) for key in ("type2", "means", "tukey"))
    tests = tests[tests.term != "Residuals"]

    for model in fitted, storage.decode(storage.encode(fitted), "m.json"):
        found = nodes.anova(model).to_pandas()[["df", "statistic", "p", "sum_of_squares"]]
        assert_allclose(found, tests[["Df", "F value", "Pr(>F)", "Sum Sq"]], rtol=1e-9)
        ours, apart = (each.to_pandas() for each in nodes.compare_levels(model, column))
        assert_allclose(
            ours.iloc[:, 1:], means[["emmean", "SE", "lower.CL", "upper.CL"]], rtol=1e-9
        )
        assert list(apart["first"] + " - " + apart["second"]) == list(pairs.contrast)
        expected = pairs[["estimate", "lower.CL", "upper.CL", "p.value"]]
        assert_allclose(apart[["difference", "low", "high", "p"]], expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "target", "terms", "family", "roles"),
    [
        ("binomial_01", "low", "age, lwt, race, smoke, ht", None, {}),
        ("binomial_text", "type", "glu, bmi, ped, age", None, {}),
        ("binomial_trials", "Menarche", "Age, Age^2", None, {"trials": "Total"}),
        ("poisson_exposure", "Claims", "District, Group, Age", "poisson", {"exposure": "Holders"}),
        ("gamma_log", "Volume", "log(Girth), log(Height)", "gamma", {}),
        ("negative_binomial", "Days", "Eth, Sex, Age, Lrn", "negative binomial", {}),
    ],
)
def test_likelihood_ratios_and_robust_errors_of_a_glm_agree_with_r(
    from_r, name, target, terms, family, roles
):
    case, table = from_r(name)
    built, given = (
        nodes.build_features(table, target, terms),
        {r: table[c] for r, c in roles.items()},
    )
    fit = (
        nodes.generalized_linear_model(*built, family, **given)
        if family
        else nodes.logistic(*built, **given)
    )

    found = nodes.anova(fit.model).to_pandas()[["df", "statistic"]]
    robust = errors_of(nodes.robust_errors(fit.model, "HC1"))

    assert_allclose(found, pd.DataFrame(case["type2_lr"])[["Df", "LR Chisq"]], rtol=1e-8)
    assert_allclose(robust * np.sqrt(case["df_residual"] / table.n_rows), case["hc0"], rtol=1e-6)


@pytest.fixture
def frame():
    chance = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": chance.choice(list("pqr"), 120), "b": chance.choice(list("uv"), 120)}
    )
    frame = frame.assign(
        x=chance.uniform(1, 5, 120), site=np.arange(120) % 24, w=chance.uniform(1, 3, 120)
    )
    return frame.assign(y=5 + frame.x + (frame.a == "q") + chance.normal(size=120) * frame.x / 3)


@pytest.mark.parametrize(
    ("kind", "ours", "theirs"),
    [
        ("HC3", {}, lambda f: {"cov_type": "HC3"}),
        (
            "clustered",
            {"column": "site"},
            lambda f: {"cov_type": "cluster", "cov_kwds": {"groups": f.site}},
        ),
        ("newey-west", {"lags": 3}, lambda f: {"cov_type": "HAC", "cov_kwds": {"maxlags": 3}}),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_all_that_follows_robust_errors_uses_them(frame, monkeypatch, kind, ours, theirs, streamed):
    monkeypatch.setattr(table_module, "PARTITION_ROWS", 50)
    table = nodes.select_columns(frame, "a, x, site, y")
    if streamed:
        pieces = [MemoryPiece(part) for part in table.batches()]
        table = Table.from_pieces(table.schema, pieces, "made up")
    expected = smf.ols("y ~ a + x", frame).fit(use_t=True, **theirs(frame))

    robust = nodes.robust_errors(solved(table, "a, x"), kind, **ours)

    for model in robust, storage.decode(storage.encode(robust), "m.json"):
        summary = nodes.summarize_model(model)
        assert_allclose(summary.terms["p"], expected.pvalues)
        assert_allclose(summary.statistics["f"], expected.fvalue)
        assert_allclose(nodes.anova(model)["statistic"][0], expected.f_test(np.eye(4)[1:3]).fvalue)
        assert_allclose(
            nodes.compare_levels(model).differences["std_error"][0], expected.bse.iloc[1]
        )
        band = expected.get_prediction(frame[:2]).se_mean
        found = nodes.predict_intervals(model, frame[:2]).to_pandas()
        assert_allclose(
            (found.confidence_high - found.predicted) / band, model.fitted.covariance.critical(0.95)
        )


def test_a_weighted_interaction_is_tested_as_statsmodels_does(frame):
    expected = anova_lm(smf.wls("y ~ a * b + x", frame, weights=frame.w).fit(), typ=2)
    found = nodes.anova(solved(frame, "a, b, a*b, x", weights=frame.w)).to_pandas()
    assert list(found.term) == ["a", "b", "a*b", "x"]
    assert_allclose(found.p, expected["PR(>F)"][["a", "b", "a:b", "x"]])


def test_an_empty_cell_costs_a_degree_of_freedom_and_its_levels_mean(frame):
    frame = frame[(frame.a != "p") | (frame.b != "u")]
    squares = {f: smf.ols(f"y ~ {f}", frame).fit().ssr for f in ("b", "a + b", "C(a + b)")}
    model = solved(frame, "a, b, a*b")

    found = nodes.anova(model).to_pandas()

    assert list(found.df) == [2, 1, 1]
    expected = [squares["b"] - squares["a + b"], squares["a + b"] - squares["C(a + b)"]]
    assert_allclose(found.sum_of_squares[[0, 2]], expected)
    means = np.array(nodes.compare_levels(model, "a").means["mean"])
    assert np.isnan(means[0])
    assert_allclose(means[1:], frame.groupby(["a", "b"]).y.mean().groupby("a").mean()[1:])


def test_tukeys_chances_agree_with_scipy(frame):
    frame = frame.assign(cell=frame.a + frame.b)
    expected = tukey_hsd(*(rows for _, rows in frame.groupby("cell").y)).pvalue

    found = nodes.compare_levels(solved(frame, "cell")).differences["p"]

    assert_allclose(found, expected[np.triu_indices(6, 1)], rtol=1e-8)


def test_levels_of_a_log_target_have_means_in_its_units_and_ratios(frame):
    means, pairs = nodes.compare_levels(solved(frame, "b", "log(y)"))
    typical = np.exp(np.log(frame.y).groupby(frame.b).mean()).to_numpy()
    assert_allclose(means["mean"], typical)
    assert_allclose(pairs["ratio"], typical[0] / typical[1])


def test_a_curve_of_noise_is_seldom_significant():
    chance = np.random.default_rng(0)
    rows = (dict(zip("xy", chance.normal(size=(2, 150)), strict=True)) for _ in range(200))
    assert 2 <= sum(nodes.anova(solved(each, "smooth(x)"))["p"][0] < 0.05 for each in rows) <= 17


def test_a_model_without_standard_errors_is_refused(frame):
    model = nodes.ridge(*nodes.build_features(frame, "y", "a, x")).model
    for test in nodes.anova, nodes.compare_levels, nodes.robust_errors:
        with pytest.raises(InputError, match="Ridge has none"):
            test(model)
