"""What-if answers, checked against statsmodels and against formulas."""

import datetime

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from fitgraph.charts.plot import PlotStyle
from fitgraph.display.answers import in_words
from fitgraph.modelling.profile import Profiler
from fitgraph.modelling.settings import read_setting, setting_text
from fitgraph.runtime.errors import InputError
from fitgraph.sdk import Vector
from fitgraph.tables.twins import NO_TWINS
from fitgraph_nodes.features import build_features
from fitgraph_nodes.fit.ridge import ridge
from fitgraph_nodes.model.storage import load_model, save_model
from fitgraph_nodes.plot.what_if import what_if
from fitgraph_nodes.table.columns import add_column
from tests.fitting import fitted, warnings_given
from tests.support import housing, table_of


def cars():
    """Made up: weight and power rise together."""
    chance = np.random.default_rng(0)
    weight = chance.uniform(800, 2400, 120).round()
    power = weight / 12 + chance.normal(size=120) * 5
    fuel = chance.choice(["petrol", 'diesel, "B7"'], 120)
    y = np.exp(
        1 + weight / 2000 + power / 900 + (fuel == "petrol") / 5 + chance.normal(size=120) / 20
    )
    sold = [datetime.date(2020, 1, 1) + datetime.timedelta(7 * n) for n in range(120)]
    return table_of(weight=weight, power=power, fuel=fuel, sold=sold, used=power % 2 < 1, y=y)


CASE = {"weight": 1500.0, "power": 127.0, "fuel": "petrol"}


def test_the_answer_and_a_trace_agree_with_statsmodels_in_the_targets_own_units():
    frame = cars().to_arrow().to_pandas()
    oracle = smf.ols("np.log(y) ~ weight + power + fuel", frame).fit()

    profile = Profiler(fitted(cars(), "log(y)", terms="weight, power, fuel"), 0.9).at(CASE)

    trace = profile.traces["power"]
    rows = {name: [value] * len(trace.values) for name, value in CASE.items()}
    expected = oracle.get_prediction(rows | {"power": trace.values}).summary_frame(alpha=0.1)
    assert_allclose(trace.limits, np.exp(expected.drop(columns="mean_se").T))
    assert profile.answer == tuple(np.array(trace.limits)[:, trace.values.index(127)])
    assert (trace.values[0], trace.values[-1]) == (frame.power.min(), frame.power.max())


def test_a_loaded_model_has_the_same_raw_inputs_and_answers(tmp_path):
    table = add_column(cars(), "(weight - mean(weight)) / sd(weight)", "z")
    model = fitted(table, terms="z, log(power), fuel, sold, used")
    loaded = load_model(save_model(model, tmp_path / "m.model.json"))

    own, other = (Profiler(each) for each in (model, loaded))

    assert set(other.dials) == {"weight", "power", "fuel", "sold", "used"}
    assert other.typical == own.typical
    assert_allclose(other.at(own.typical).answer, own.at(own.typical).answer)


@pytest.mark.parametrize(
    "fit", [fitted, lambda t, terms: ridge(*build_features(t, "y", terms)).model]
)
def test_extrapolation_is_marked_beyond_a_range_and_at_a_combination_never_seen(fit):
    profiler = Profiler(fit(cars(), terms="weight, power, fuel"))

    usual = profiler.at(CASE)

    assert usual.caution == ""
    assert "together" in profiler.at(CASE | {"weight": 900.0, "power": 190.0}).caution
    assert "saw weight only from" in profiler.at(CASE | {"weight": 2500.0}).caution
    values, _, beyond = usual.traces["power"]
    assert beyond[[0, -1]].all() and not beyond[values.index(127)]


def test_no_training_row_is_called_an_extrapolation():
    profiler = Profiler(fitted(housing(), "price", degree=2))

    rows = housing().select(profiler.dials).to_arrow().to_pylist()

    assert {profiler.at(row, ()).caution for row in rows} == {""}


def test_a_trace_has_a_gap_where_a_term_is_undefined():
    table = table_of(a=[2.0, 5, 9, 20], b=[1.0, 1, 6, 4], y=np.log([1, 4, 3, 16]))
    profiler = Profiler(fitted(table, terms="log(a - b)"))

    values, limits, _ = profiler.at({"a": 9.0, "b": 4.0}).traces["a"]

    gaps = np.array(values) - 4
    assert_allclose(limits.predicted, np.log(np.where(gaps > 0, gaps, np.nan)), atol=1e-9)
    assert "no answer" in profiler.at({"a": 2.0, "b": 4.0}).caution


def test_a_weighted_model_gives_no_limits_for_one_case():
    profiler = Profiler(fitted(cars(), terms="weight", weights=Vector(cars().select(["power"]))))

    answer = profiler.at(profiler.typical).answer

    assert np.isfinite(answer[:3]).all() and np.isnan(answer[3:]).all()


def test_a_slider_keeps_whole_numbers_whole_and_reaches_both_ends():
    dials = Profiler(fitted(housing(), "price")).dials

    assert dials["rooms"].sweep(41) == [1, 2, 3, 4, 5]
    assert [dials["area"].value_at(place) for place in (0, 0.5, 1)] == [852, 2660, 4478]


def test_settings_come_back_from_their_text():
    table = cars().renamed({"weight": "kg, `net` = x"})
    dials = Profiler(fitted(table, terms="`kg, ``net`` = x`, fuel, sold, used")).dials
    setting = {"kg, `net` = x": 1e-7, "fuel": 'diesel, "B7"', "sold": 18_300.5, "used": "true"}

    assert read_setting(dials, setting_text(dials, setting), NO_TWINS) == setting
    assert read_setting(dials, "FUEL = Petrol, sold=1970-01-03", NO_TWINS) == {
        "fuel": "petrol",
        "sold": 2,
    }


def test_the_answer_is_worded_with_the_digits_that_its_limits_justify():
    profiler = Profiler(fitted(housing(), "price"))

    worded = in_words(profiler, profiler.at({"area": 1650.0, "rooms": 3.0}).answer)

    assert worded[:2] == ("Predicted price", "293,000")
    assert worded.limits[0] == "95% of such cases fall between 158,000 and 428,000."


@pytest.mark.filterwarnings("error")
def test_the_node_answers_and_draws_every_kind_of_input():
    model = fitted(cars(), terms="weight, power, fuel, sold, used")

    with warnings_given() as warnings:
        answer, plot = what_if(model, "weight=3000, colour=red")

    row = {name: [answer[name]] for name in ("weight", "power", "fuel")}
    row |= {
        "sold": [datetime.date.fromisoformat(answer["sold"])],
        "used": [answer["used"] == "true"],
    }
    with warnings_given():
        assert answer["predicted"] == pytest.approx(model.predict(table_of(**row)).to_numpy()[0])
    assert [text.split()[0] for text in warnings] == ["The", "Extrapolation:"]
    assert plot.chart.panels[0].x.label == "weight" and plot.image("png", PlotStyle())


@pytest.mark.parametrize(
    ("values", "said"),
    [("weight", "cannot be read"), ('weight="1,5"', "needs a number"), ("fuel=gas", "is one of")],
)
def test_unsuitable_values_are_explained(values, said):
    with pytest.raises(InputError, match=said):
        what_if(fitted(cars(), terms="weight, fuel"), values)
