"""Columns named `t` and `T` must give what the same made-up columns give as `u` and `v`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fitgraph import nodes
from fitgraph.export.model_formulas import spreadsheet_formula, sql_expression
from fitgraph.sdk import InputError

pytestmark = pytest.mark.filterwarnings("error::fitgraph.FitgraphWarning")

TWINS, PLAIN = ("t", "T"), ("u", "v")


def rows(a, b):
    random = np.random.default_rng(0)
    first, second = random.uniform(1, 9, (2, 60))
    y = 2 * first + 10 * second + first * second + random.normal(size=60)
    return {a: first, b: second, "y": y}


def fitted(table, terms, target="y"):
    return nodes.solve(*nodes.build_features(table, target, terms)).model


def both_raw(a, b):
    return fitted(rows(a, b), f"{a}, {b}")


def both_filled(a, b):
    data = rows(a, b)
    data[a][3] = data[b][5] = np.nan
    return fitted(nodes.fill_missing(data, f"{a}, {b}"), f"{a}, {b}")


def multiplied(a, b):
    return fitted(nodes.add_column(rows(a, b), f"{a} * {b}^2", "p"), "p")


def multiplied_and_dropped(a, b):
    table = nodes.add_column(rows(a, b), f"{a} * {b}^2", "p")
    return fitted(nodes.select_columns(table, "p, y"), "p")


def one_from_the_other(a, b):
    return fitted(nodes.add_column(rows(a, b), f"({a} - mean({a}))^2", b), f"{a}, {b}")


def only_the_second(a, b):
    return fitted(rows(a, b), b)


def as_a_curve(a, b):
    return nodes.fit_curve(rows(a, b), "y", f"(c + {a}) * (d + {b}) + k").model


NEEDING_BOTH = [both_raw, both_filled, multiplied, multiplied_and_dropped, as_a_curve]
MODELS = [*NEEDING_BOTH, one_from_the_other, only_the_second]


def reloaded(model, folder):
    return nodes.load_model(nodes.save_model(model, folder / "saved.model.json"))


@pytest.mark.parametrize("make", MODELS)
def test_predictions_and_validation_do_not_depend_on_the_names(make, tmp_path):
    def results(a, b):
        model = make(a, b)
        new = {a: [2.0, 7.0], b: [3.0, 5.0]}
        own = model.training.features.table
        pairs = (model, new), (reloaded(model, tmp_path), new), (model, own)
        predicted = [nodes.predict(*pair).to_numpy() for pair in pairs]
        return np.concatenate([*predicted, [nodes.cross_validate(model).rmse]])

    assert_allclose(results(*TWINS), results(*PLAIN), rtol=1e-9)


@pytest.mark.parametrize("make", MODELS)
def test_exported_formulas_do_not_depend_on_the_names(make):
    twins, plain = make(*TWINS), make(*PLAIN)
    renamed = sql_expression(plain).replace('"u"', '"t"').replace('"v"', '"T"')
    assert sql_expression(twins) == renamed
    assert spreadsheet_formula(twins) == spreadsheet_formula(plain)


@pytest.mark.parametrize("make", [*NEEDING_BOTH, only_the_second])
def test_one_twin_never_stands_in_for_the_other(make, tmp_path):
    model = make(*TWINS)
    for each in (model, reloaded(model, tmp_path)):
        with pytest.raises(InputError, match='no column "T"'):
            nodes.predict(each, {"t": [2.0]})
    with pytest.raises(InputError, match='no column "T"'):
        spreadsheet_formula(model, header=["t", "y"])


def test_a_twin_that_a_step_makes_leaves_its_input_alone():
    predicted = nodes.predict(one_from_the_other(*TWINS), {"t": [2.0]})
    assert_allclose(
        predicted.to_numpy(), nodes.predict(one_from_the_other(*PLAIN), {"u": [2.0]}).to_numpy()
    )


def test_a_term_is_not_taken_for_the_target_that_is_its_twin():
    def error(a, b):
        table = nodes.add_column(rows(a, b), f"{a} * y", "p")
        return nodes.cross_validate(fitted(table, f"{a}, p", target=b)).rmse

    assert error(*TWINS) == pytest.approx(error(*PLAIN))
    model = fitted(rows(*TWINS), "t", target="T")
    with pytest.raises(InputError, match='no column "T"'):
        model.target_for(nodes.enter_table("t\n2\n3"))


def test_a_category_does_not_make_its_twin_one():
    data = {**rows(*TWINS), "T": ["low", "high"] * 30}
    inputs = fitted(data, "t, T").inputs
    assert (inputs["t"].levels, inputs["T"].levels) == ({}, {"high": 30, "low": 30})


def test_a_column_that_only_changed_its_case_is_no_twin_of_itself():
    table = nodes.add_column(nodes.fill_missing(rows("Area", "v"), "Area"), "Area * v", "p")
    model = fitted(nodes.rename_columns(table, "area", "Area"), "area, p, AREA^2")
    found = [nodes.predict(model, {name: [2.0], "v": [3.0]}) for name in ("Area", "area", "AREA")]
    assert len({each.to_numpy().item() for each in found}) == 1
