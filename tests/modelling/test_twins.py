"""Columns named `t` and `T` must give what the same made-up columns give as `u` and `v`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fitgraph import FitgraphWarning, nodes
from fitgraph.export.model_formulas import spreadsheet_formula, sql_expression
from fitgraph.sdk import InputError

pytestmark = pytest.mark.filterwarnings("error::fitgraph.FitgraphWarning")

TWINS, PLAIN = ("t", "T"), ("u", "v")


def rows(a, b, seed=0):
    random = np.random.default_rng(seed)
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


def multiplied_and_renamed(a, b):
    table = nodes.add_column(rows(a, b), f"{a} * {b}^2", "p")
    return fitted(nodes.rename_columns(table, "time, heat", f"{a}, {b}"), "p")


def centred_on_the_other(a, b):
    return fitted(nodes.add_column(rows(a, b), f"{b} - mean({a})", "p"), "p")


def first_dropped_and_copied(a, b):
    parts = (nodes.select_columns(rows(a, b, seed), f"{b}, y") for seed in (0, 1))
    return fitted(nodes.stack_tables(*parts), b)


def one_from_the_other(a, b):
    return fitted(nodes.add_column(rows(a, b), f"({a} - mean({a}))^2", b), f"{a}, {b}")


def only_the_second(a, b):
    return fitted(rows(a, b), b)


def as_a_curve(a, b):
    return nodes.fit_curve(rows(a, b), "y", f"(c + {a}) * (d + {b}) + k").model


NEEDING_THE_SECOND = [
    both_raw,
    both_filled,
    multiplied,
    multiplied_and_dropped,
    multiplied_and_renamed,
    centred_on_the_other,
    first_dropped_and_copied,
    only_the_second,
    as_a_curve,
]
MODELS = [*NEEDING_THE_SECOND, one_from_the_other]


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


@pytest.mark.parametrize("make", NEEDING_THE_SECOND)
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


@pytest.mark.parametrize(
    "then",
    [
        lambda table: table,
        lambda table: nodes.stack_tables(table, table),
        lambda table: nodes.join_tables({"k": [0, 1]}, table, "k"),
        lambda table: nodes.add_column(table, "area * 1", "area"),
    ],
)
def test_a_column_that_only_changed_its_case_is_no_twin_of_itself(then):
    data = {**rows("Area", "v"), "k": [0, 1] * 30}
    table = nodes.rename_columns(nodes.add_column(data, "Area * 0.8", "Area"), "area", "Area")
    model = fitted(then(table), "AREA")
    wanted = np.polyval(np.polyfit(data["Area"], data["y"], 1), [5.0])
    for name in ("Area", "area", "AREA"):
        assert_allclose(nodes.predict(model, {name: [5.0]}).to_numpy(), wanted)


def test_stacked_tables_may_spell_a_steps_input_differently():
    def model(second):
        tables = rows("Area", "v"), rows(second, "v", seed=1)
        parts = (nodes.add_column(table, "log(area)", "p") for table in tables)
        return fitted(nodes.stack_tables(*parts), "p")

    found, wanted = model("area"), model("Area")
    assert nodes.cross_validate(found).rmse == pytest.approx(nodes.cross_validate(wanted).rmse)
    assert_allclose(*(nodes.predict(each, {"AREA": [5.0]}).to_numpy() for each in (found, wanted)))


def test_a_name_that_was_typed_before_its_twin_was_made_keeps_its_meaning():
    data = rows("Area", "v")
    model = fitted(nodes.add_column(data, "log(area)", "area"), "area")
    wanted = np.polyval(np.polyfit(np.log(data["Area"]), data["y"], 1), np.log([5.0]))
    assert_allclose(nodes.predict(model, {"Area": [5.0]}).to_numpy(), wanted)
    assert 'LN("Area")' in sql_expression(model, "duckdb")
    with pytest.raises(InputError, match='no column "Area"'):
        nodes.predict(model, {"area": [5.0]})


def log_of_the_second_scored_in_its_units(a, b):
    table = nodes.add_column(rows(a, b), f"log({b})", "p")
    return nodes.score(nodes.predict(fitted(table, f"{a}, y", "p"), table), table[b]).rmse


def a_target_that_is_a_curve_of_its_twin(a, b):
    table = nodes.add_column(rows(a, b), f"log({a})", b)
    with pytest.warns(FitgraphWarning, match="approximating"):
        model = fitted(table, a, b)
    return nodes.score(nodes.predict(model, table), table[b]).rmse


def each_logged_and_stacked(a, b):
    parts = (nodes.add_column(rows(a, b), f"log({name})", "p") for name in (a, b))
    return nodes.cross_validate(fitted(nodes.stack_tables(*parts), "p")).rmse


def a_term_from_the_targets_dropped_twin(a, b):
    table = nodes.select_columns(nodes.add_column(rows(a, b), f"{a}^2", "p"), f"p, {b}")
    return nodes.cross_validate(fitted(table, "p", b)).rmse


def new_rows_with_steps_on_the_other(a, b):
    model = fitted(nodes.add_column(rows(a, b), f"{a} - mean({a})", a), a)
    new = nodes.add_column({a: [2.0, 4.0], b: [3.0, 5.0]}, f"{b} - mean({b})", b)
    return nodes.predict(model, nodes.add_column(new, f"{b} + 5", a)).to_numpy()


def compared_with_a_model_that_never_saw_the_first(a, b):
    data = rows(a, b)
    table = nodes.add_column({b: data[b], "y": data["y"]}, "y^2", "p")
    models = [fitted(nodes.add_column(table, "y^3", a), f"y, {a}", b), fitted(table, "p", b)]
    return nodes.compare_models(models).ranking["rmse"].to_numpy()


@pytest.mark.parametrize(
    "result",
    [
        log_of_the_second_scored_in_its_units,
        a_target_that_is_a_curve_of_its_twin,
        each_logged_and_stacked,
        a_term_from_the_targets_dropped_twin,
        new_rows_with_steps_on_the_other,
        compared_with_a_model_that_never_saw_the_first,
    ],
)
def test_other_results_do_not_depend_on_the_names(result):
    assert_allclose(result(*TWINS), result(*PLAIN), rtol=1e-9)


@pytest.mark.parametrize(
    "use",
    [
        lambda table: nodes.add_column(table, "t * 2"),
        lambda table: nodes.fill_missing(table, "t"),
        lambda table: fitted(table, "t"),
        lambda table: nodes.find_best_inputs(fitted(table, "T"), hold="t=3"),
    ],
)
def test_a_dropped_twin_is_not_found_in_its_partner(use):
    with pytest.raises(InputError, match='no column "t", only "T"'):
        use(nodes.select_columns(rows(*TWINS), "T, y"))


def test_what_if_passes_over_a_twin_that_the_model_does_not_use():
    model = only_the_second(*TWINS)
    with pytest.warns(FitgraphWarning, match='does not use "t"'):
        assert nodes.what_if(model, "t=2").answer == nodes.what_if(model).answer


def test_rows_are_not_sent_to_groups_by_a_twin():
    data = {**rows(*TWINS), "T": [2, 3] * 30}
    models = fitted(nodes.split_by_group(data, "T"), "t")
    for found, level in zip(nodes.predict(models, {"t": [2.0, 3.0]}), (0, 1), strict=True):
        line = np.polyfit(data["t"][level::2], data["y"][level::2], 1)
        assert_allclose(found.to_numpy(), np.polyval(line, [2.0, 3.0]))


def test_stacking_keeps_twins_apart_in_any_order():
    found = nodes.stack_tables({"t": [1.0]}, {"T": [300.0]}, {"t": [2.0], "T": [301.0]}, fill=True)
    assert found.to_json() == {"t": [1, None, 2], "T": [None, 300, 301]}


@pytest.mark.parametrize("database", ["duckdb", "sqlite", "mysql", "spark", "sqlserver"])
def test_sql_is_refused_where_the_database_would_confuse_them(database):
    with pytest.raises(InputError, match='cannot tell "T", "t" apart'):
        sql_expression(only_the_second(*TWINS), database)
    renamed = nodes.rename_columns(rows(*TWINS), "heat", "T")
    assert "heat" in sql_expression(fitted(renamed, "heat"), database)


@pytest.mark.parametrize("header", ["PRICE", "price"])
def test_score_asks_where_a_respelt_column_may_be_on_either_scale(header):
    data = rows("Price", "v")
    model = fitted(nodes.add_column(data, "log(Price)", "price"), "v, y", "price")
    predicted = nodes.predict(model, data)
    with pytest.raises(InputError, match='name it "Price"'):
        nodes.score(predicted, nodes.column({header: data["Price"]}, header))
    errors = np.exp(predicted.to_numpy()) - data["Price"]
    assert nodes.score(predicted, nodes.column(data, "Price")).mae == pytest.approx(
        abs(errors).mean()
    )


def test_a_vector_that_a_step_made_from_its_twin_does_not_go_through_it_again():
    table = nodes.add_column(rows("Area", "v"), "Area + 0.3", "area")
    model = fitted(table, "area")
    assert_allclose(*(nodes.predict(model, given).to_numpy() for given in (table["area"], table)))


def test_group_models_undo_a_step_on_a_column_that_was_respelt_after_it():
    data = {**rows("Area", "v"), "k": [0, 1] * 30}
    groups = nodes.split_by_group(nodes.add_column(data, "log(Area)", "Area"), "k")
    new = nodes.add_column({"area": [4.0, 5.0], "k": [0, 1]}, "log(area)", "area")
    found = nodes.predict(fitted(groups, "Area"), nodes.rename_columns(new, "Area", "area"))
    lines = [np.polyfit(np.log(data["Area"][k::2]), data["y"][k::2], 1) for k in (0, 1)]
    assert_allclose(found.to_numpy(), [*map(np.polyval, lines, np.log([4.0, 5.0]))])


def test_a_plot_finds_a_column_that_was_respelt_after_its_step():
    table = nodes.rename_columns(nodes.fill_missing(rows("Area", "v"), "Area"), "area", "Area")
    assert nodes.fit_plot(fitted(table, "area, v"), x="area").title == "Fit of y along area"


def test_predictions_do_not_hand_their_models_twins_to_new_rows():
    new = {"y": [50.0], "T": [4.0]}
    table = nodes.attach_column(new, nodes.predict(fitted(rows(*TWINS), "T"), new))
    assert nodes.column(table, "t").to_numpy() == [4.0]
