import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication

from fitgraph.document.codec import read_graph
from fitgraph.document.graph import Port
from fitgraph.engine.registry import Registry
from tests.journeys.driver import RIGHT, assert_canvas_is_document, wait_until

PLUG_IN = '''
from fitgraph.sdk import node

@node("mine.twice")
def twice(value: float = 21) -> float:
    """Double a number."""
    return 2 * value
'''


@pytest.fixture
def collapsed(fitted):
    """The builder and the fit, as the custom node `fitter`."""
    fitted.drag(fitted.scene(520, -40), fitted.scene(900, 100))
    with fitted.answering("Fitter"):
        fitted.keys("Ctrl+K")
    return fitted


def test_marked_inputs_and_outputs_make_the_player(fitted):
    fitted.inspect("order")
    fitted.click(fitted.button("inputs.value"))
    fitted.click(fitted.header("fit"), RIGHT)
    fitted.pick("Mark as Output")
    fitted.pick("coefficients")
    fitted.click(fitted.scene(400, 500))
    fitted.fill(fitted.window.inspector.fields["inputs.slider"], "degree")
    assert fitted.graph.inputs == {"degree": Port("order", "value")}

    fitted.click(fitted.button("Player"))
    fitted.settle()
    player = fitted.window.player
    slider = player.fields["degree"].slider
    fitted.drag(fitted.on(slider, QPoint(6, slider.height() // 2)), fitted.on(slider))
    fitted.settle()

    assert not fitted.canvas.isVisible() and list(player.views) == ["coefficients"]
    assert player.views["coefficients"].table.model().rowCount() == 6


def test_a_custom_node_computes_what_its_nodes_did_and_expands_again(collapsed):
    assert set(collapsed.graph.nodes) == {"houses", "order", "fitter"}
    assert collapsed.value("fitter.coefficients")["area"] == pytest.approx(139.210674)

    collapsed.menu("Node", "Expand")

    assert collapsed.graph.nodes["design"].wires["degree"] == Port("order", "value")
    assert collapsed.value("fit.coefficients")["area"] == pytest.approx(139.210674)
    assert_canvas_is_document(collapsed)
    collapsed.menu("Node", "Remove Unused")
    assert not collapsed.graph.definitions


def test_an_edit_inside_shows_live_values_and_changes_every_use(collapsed):
    second = collapsed.add("fitter", 560, 400)
    collapsed.wire("houses.table", f"{second}.table")
    collapsed.double_click(collapsed.body("fitter"))
    collapsed.settle()
    assert "47 rows" in collapsed.text_on("fit")
    assert collapsed.face("design").inputs["degree"].wired

    collapsed.set_on_node("design.terms", "area")
    collapsed.click(collapsed.button("← Back"))

    for key in ("fitter", second):
        assert list(collapsed.value(f"{key}.coefficients")) == ["intercept", "area"]


def test_an_error_inside_names_the_inner_node(collapsed):
    collapsed.keys("Return")
    collapsed.set_on_node("design.target", "prize")
    collapsed.keys("Alt+Up")
    collapsed.settle()

    assert "Feature Vector Builder" in collapsed.text_on("fitter")


def test_renaming_a_port_inside_keeps_its_wires(collapsed):
    collapsed.keys("Return")
    collapsed.settle()

    collapsed.fill(collapsed.window.inspector.fields["inputs.table"], "sales")
    collapsed.keys("Alt+Up")

    assert collapsed.graph.nodes["fitter"].wires["sales"] == Port("houses", "table")
    assert collapsed.value("fitter.model").n_rows == 47


def test_a_custom_node_travels_with_a_copy_but_not_into_itself(collapsed, start_editor):
    collapsed.keys("Ctrl+A", "Ctrl+C")
    collapsed.double_click(collapsed.body("fitter"))
    collapsed.keys("Ctrl+V")
    assert "inside itself" in collapsed.said[-1]

    other = start_editor()
    other.keys("Ctrl+N", "Ctrl+V")

    assert other.value("fitter.model").n_rows == 47


def test_the_report_and_the_script_are_exported_from_the_menu(editor, folder, housing_csv):
    editor.open(housing_csv.parents[1] / "housing-comparison.graph.json")
    for entry, name in ("Export Report", "report.html"), ("Export Python", "script.py"):
        with editor.answering(folder / name):
            editor.menu("File", entry)
        editor.settle()

    assert "496,754.25" in (folder / "report.html").read_text(encoding="utf-8")
    printed = subprocess.run([sys.executable, folder / "script.py"], capture_output=True, text=True)
    assert "496754.2" in printed.stdout.replace(",", "")


def test_a_packed_zip_opens_without_its_data_and_saves_with_it(fitted, folder, tmp_path):
    with fitted.answering(tmp_path / "packed.zip"):
        fitted.menu("File", "Pack")
    fitted.settle()
    (folder / "housing.csv").unlink()

    fitted.open(tmp_path / "packed.zip")
    assert fitted.value("fit.model").n_rows == 47

    (tmp_path / "unpacked").mkdir()
    fitted.save_as(tmp_path / "unpacked" / "a.graph.json")
    fitted.open(tmp_path / "unpacked" / "a.graph.json")
    assert fitted.value("fit.model").n_rows == 47


def test_a_model_is_copied_as_sql_and_as_a_formula(fitted):
    fitted.inspect("fit")
    # A button's menu cannot open below the foot of the small offscreen display.
    fitted.window.resize(1900, 700)
    fitted.settle()

    fitted.click(fitted.button("Copy as"))
    fitted.pick("Spreadsheet")
    assert QGuiApplication.clipboard().text().startswith("=") and "A: area" in fitted.said[-1]

    fitted.menu("Node", "Copy Model as SQL")
    query = f"SELECT {QGuiApplication.clipboard().text()} FROM (SELECT 1650 area, 3 rooms)"
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(query).fetchone()[0] == pytest.approx(293_081.46, abs=0.01)


def test_a_plug_in_works_and_is_named_by_its_placeholder_where_it_is_missing(start_editor, folder):
    (folder / "mine.py").write_text(PLUG_IN)
    (folder / "broken.py").write_text("raise ValueError('no luck')")
    editor = start_editor(nodes=Registry.installed([folder / "mine.py", folder / "broken.py"]))
    editor.load({})
    editor.set_on_node(editor.add("twice", 0, 0) + ".value", "4")
    assert editor.value("twice.number") == 8
    assert "broken.py" in editor.window.problems.item(0).text()
    editor.save_as(folder / "a.graph.json")

    without = start_editor()
    without.open(folder / "a.graph.json")
    assert "mine.py" in without.text_on("twice")
    without.save_as(folder / "b.graph.json")

    assert read_graph(folder / "b.graph.json") == read_graph(folder / "a.graph.json")


def test_data_files_are_watched_from_inside_a_custom_node_too(collapsed, folder):
    collapsed.keys("Return")
    collapsed.settle()

    (folder / "housing.csv").write_text("area,rooms,price\n1,1,1\n2,1,3\n3,2,2\n5,4,7\n6,1,1\n")

    wait_until(lambda: ", 5 rows" in collapsed.text_on("fit"))
