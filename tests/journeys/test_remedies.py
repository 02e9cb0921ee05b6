"""A button beside a message makes the edit that the message asks for."""

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from fitgraph.engine.registry import Registry
from fitgraph.sdk import Change, InputError, Model, Remedy, Table, node, note, warn
from tests.journeys.driver import port
from tests.support import entry

READERS, BUILDER = ("table.read_csv",), ("features.build",)


@node("toy.critic")
def critic(model: Model, strict: bool = False) -> int:
    if strict:
        raise InputError("Too strict.", "strict", [Remedy("Relax", Change("strict", False))])
    square = Change("terms", "area^2", append=True, of=BUILDER)
    marker = Change("missing", "9999", append=True, of=READERS)
    warn("It bends.", [Remedy("Mend both", square, marker)])
    folds = Change("folds", 3, of=("score.cross_validate",), where="same model")
    absent = Change("sheet", "x", of=("table.read_excel",))
    note("Few rows.", [Remedy("Fewer folds", folds), Remedy("Impossible", folds, absent)])
    return 0


@node("toy.pair")
def pair(left: Table, right: Table) -> int:
    raise InputError("Odd.", "right", [Remedy("Mark", Change("missing", "?", of=READERS))])


@pytest.fixture
def judged(start_editor):
    nodes = Registry.installed()
    nodes.add(critic, "toys")
    nodes.add(pair, "toys")
    editor = start_editor(nodes=nodes)
    fit = {"features": "@design.features", "target": "@design.target"}
    editor.load(
        {
            "houses": entry("table.read_csv", path="housing.csv", missing="-1"),
            "other": entry("table.read_csv", path="housing.csv"),
            "terms": entry("input.text", value="area"),
            "design": entry(
                "features.build", table="@houses.table", target="price", terms="@terms.value"
            ),
            "fit": entry("matrix.solve_linear_equation", **fit),
            "ridge": entry("fit.ridge", **fit),
            "own": entry("score.cross_validate", model="@fit.model"),
            "unrelated": entry("score.cross_validate", model="@ridge.model"),
            "critic": entry("toy.critic", model="@fit.model"),
            "pair": entry("toy.pair", left="@houses.table", right="@other.table"),
        }
    )
    editor.keys("Ctrl+0")
    return editor


def values(editor):
    return {key: dict(node.values) for key, node in editor.graph.nodes.items()}


@pytest.mark.parametrize("place", ["inspector", "viewer", "problems"])
def test_changes_upstream_are_one_undo_step_and_are_not_offered_twice(judged, place):
    before = values(judged)
    judged.inspect("critic")
    if place == "problems":
        judged.window.docks["Problems"].raise_()
    judged.settle()

    judged.click(judged.button("Mend both", getattr(judged.window, place)))

    assert values(judged) == before | {
        "terms": {"value": "area, area^2"},
        "houses": {"path": "housing.csv", "missing": "-1, 9999"},
    }
    assert len(judged.value("fit.coefficients")) == 3
    with pytest.raises(StopIteration):
        judged.button("Mend both")
    judged.menu("Edit", "Undo Mend both")
    assert values(judged) == before


def test_only_nodes_that_share_the_model_change_and_half_a_remedy_is_not_offered(judged):
    before = values(judged)
    judged.inspect("critic")
    with pytest.raises(StopIteration):
        judged.button("Impossible")

    judged.click(judged.button("Fewer folds"))

    assert values(judged) == before | {"own": {"folds": 3}}


def test_past_a_comparison_only_the_chosen_model_is_changed(judged):
    nodes = {"houses": entry("table.read_csv", path="housing.csv")}
    for name in ("rooms", "area"):
        nodes[name] = entry("features.build", table="@houses.table", target="price", terms=name)
        fit = {"features": f"@{name}.features", "target": f"@{name}.target"}
        nodes[f"{name}_fit"] = entry("matrix.solve_linear_equation", **fit)
    rivals = {"model1": "@rooms_fit.model", "model2": "@area_fit.model"}
    nodes["compare"] = entry("score.compare_models", **rivals)
    judged.load({**nodes, "critic": entry("toy.critic", model="@compare.model")})
    judged.keys("Ctrl+0")
    judged.inspect("critic")

    judged.click(judged.button("Mend both"))

    assert [values(judged)[key]["terms"] for key in ("rooms", "area")] == ["rooms", "area, area^2"]


def test_an_error_offers_a_change_to_its_own_node(judged):
    judged.inspect("critic")
    judged.workspace.set_value(port("critic.strict"), True)
    judged.settle()

    judged.click(judged.button("Relax"))

    assert judged.value("critic.integer") == 0


def test_an_error_at_one_input_changes_only_what_feeds_that_input(judged):
    before = values(judged)
    judged.inspect("pair")

    judged.click(judged.button("Mark"))

    assert values(judged) == before | {"other": {"path": "housing.csv", "missing": "?"}}


def checked_line(editor, folder, x, y):
    rows = "".join(f"{a:.4f},{b:.4f}\n" for a, b in zip(x, y, strict=True))
    (folder / "rows.csv").write_text(f"x,y\n{rows}", encoding="utf-8")
    fit = {"features": "@design.features", "target": "@design.target"}
    editor.load(
        {
            "rows": entry("table.read_csv", path="rows.csv"),
            "design": entry("features.build", table="@rows.table", target="y", terms="x"),
            "fit": entry("matrix.solve_linear_equation", **fit),
            "ridge": entry("fit.ridge", **fit),
            "compare": entry("score.compare_models", model1="@fit.model", model2="@ridge.model"),
            "validation": entry("score.cross_validate", model="@compare.model"),
            "check": entry("model.check", model="@compare.model"),
        }
    )
    editor.keys("Ctrl+0")
    editor.inspect("check")


def test_errors_that_grow_with_the_target_are_mended_by_its_log(editor, folder):
    chance = np.random.default_rng(0)
    x = chance.uniform(0, 3, 400)
    checked_line(editor, folder, x, np.exp(1 + x + chance.normal(0, 0.3, 400)))

    editor.click(editor.button("Take the log"))

    assert editor.value("fit.coefficients")["x"] == pytest.approx(1, abs=0.06)
    assert editor.value("check.findings").n_rows == 0


def test_errors_that_run_in_time_are_then_validated_and_compared_in_time(editor, folder):
    chance = np.random.default_rng(0)
    x = chance.uniform(0, 3, 400)
    checked_line(
        editor, folder, x, 5 * x + np.sin(np.arange(400) / 20) + chance.normal(0, 0.2, 400)
    )

    editor.click(editor.button("Validate in time"))

    schemes = [values(editor)[key]["scheme"] for key in ("compare", "validation")]
    assert schemes == ["forward in time"] * 2 and editor.value("validation.rmse") > 0


def test_a_question_about_new_rows_changes_their_reader_and_not_the_models(judged):
    fit = {"features": "@design.features", "target": "@design.target"}
    judged.load(
        {
            "old": entry("table.enter", text="x,y\n1,3\n2,5\n4,10"),
            "new": entry("table.enter", text="x\n3%"),
            "design": entry("features.build", table="@old.table", target="y", terms="x"),
            "fit": entry("matrix.solve_linear_equation", **fit),
            "predict": entry("model.predict", model="@fit.model", rows="@new.table"),
        }
    )
    before = values(judged)
    judged.keys("Ctrl+0")
    judged.inspect("predict")

    judged.click(judged.button("25% is 25"))

    assert values(judged) == before | {"new": {"text": "x\n3%", "number_columns": "x"}}


def test_the_viewer_keeps_room_for_buttons_when_one_message_follows_another(judged, folder):
    (folder / "shifts.csv").write_text("day,hours\n1,7:30\n2,8:15\n3,9:45\n", encoding="utf-8")
    judged.inspect("other")
    judged.set_on_node("other.path", "shifts.csv")
    strip = judged.window.viewer.remedies

    for node_id in "other", "critic", "other":
        judged.inspect(node_id)
        judged.settle()

        buttons = [each for each in strip.findChildren(QPushButton) if each.isVisible()]
        assert buttons and strip.height() >= buttons[0].height()
