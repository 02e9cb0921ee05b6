import re

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

from fitgraph.document.edits import move_nodes
from fitgraph.document.graph import Port
from fitgraph.editor.panels.manual import Manual
from fitgraph.workspace import manual
from tests.journeys.driver import assert_canvas_is_document, overlapping, wait_until
from tests.support import entry, registry


def add_next(editor, words):
    editor.keys("Tab")
    editor.enter(words)
    editor.settle()
    return editor.workspace.selection.node


def type_first_input(editor, text):
    editor.keys("E")
    wait_until(lambda: not editor.canvas.hasFocus())
    editor.enter(text)
    editor.keys("Escape")


def test_the_keyboard_alone_gets_from_a_file_to_predictions(editor):
    editor.keys("Ctrl+N")
    reader = add_next(editor, "csv")
    type_first_input(editor, "housing.csv")
    add_next(editor, "feature vector")
    type_first_input(editor, "price")
    fit = add_next(editor, "least squares")
    add_next(editor, "model summary")
    plot = add_next(editor, "residual plot")
    predict = add_next(editor, "predict")
    editor.keys("W")
    editor.enter("rows csv")

    assert editor.value(f"{fit}.coefficients")["area"] == pytest.approx(139.210674)
    assert editor.graph.nodes[plot].wires == {"model": Port(fit, "model")}
    assert editor.graph.nodes[predict].wires["rows"] == Port(reader, "table")
    assert len(editor.value(f"{predict}.predicted")) == 47
    assert overlapping(editor) == []


def test_new_rows_are_read_predicted_and_saved_by_the_keyboard(fitted, folder):
    (folder / "next.csv").write_text("area,rooms\n1650,3\n", encoding="utf-8")
    fitted.inspect("fit")
    add_next(fitted, "predict")
    add_next(fitted, "csv reader")
    type_first_input(fitted, "next.csv")
    fitted.keys("Ctrl+F")
    fitted.enter("predict")
    add_next(fitted, "write csv")
    type_first_input(fitted, "out.csv")
    fitted.keys("F5")
    fitted.settle()

    saved = (folder / "out.csv").read_text(encoding="utf-8").split()
    assert [float(cell) for cell in saved[1:]] == pytest.approx([293_081.46])


def test_a_fit_is_replaced_by_a_like_one_with_its_wires_and_marks(editor):
    nodes = {
        "houses": entry("table.read_csv", path="housing.csv"),
        "design": entry("features.build", table="@houses.table", target="price"),
        "fit": entry("fit.huber", features="@design.features", target="@design.target"),
        "plot": entry("plot.fit", model="@fit.model"),
    }
    editor.load(nodes, outputs={"weights": "fit.coefficients"})
    before = editor.graph
    editor.inspect("fit")

    editor.keys("R")
    offered = [each.type for each in editor.canvas.search.shown]
    editor.enter("least squares")

    assert "fit.ridge" in offered and not {"fit.boosted_trees", "plot.fit"} & set(offered)
    assert editor.value("fit.coefficients")["area"] == pytest.approx(139.210674)
    assert set(editor.graph.wires()) == set(before.wires())
    assert editor.graph.outputs == before.outputs
    assert_canvas_is_document(editor)
    editor.keys("Ctrl+Z")
    assert editor.graph == before


def test_nothing_that_is_added_covers_another_node(fitted, folder):
    fitted.move(fitted.header("design"))
    for _ in range(3):
        fitted.keys("Escape")
        add_next(fitted, "enter table")
    fitted.inspect("houses")
    fitted.keys("Ctrl+C", "Ctrl+V", "Ctrl+V", "Ctrl+D")
    fitted.drop(folder / "housing.csv", fitted.header(fitted.workspace.selection.node))

    assert len(fitted.graph.nodes) == 11 and overlapping(fitted) == []


@pytest.mark.parametrize("words", ["effects plot", "coefficient plot", "model summary"])
def test_a_node_with_notes_does_not_grow_into_the_one_below(fitted, words):
    fitted.inspect("fit")
    key = add_next(fitted, words)
    room = fitted.canvas.drawing.nodes[key].body()
    fitted.keys("Ctrl+Z")
    just_inside = round(room.left()), round(room.bottom()) - 2
    fitted.workspace.edit("Move", move_nodes(fitted.graph, {"order": just_inside}))

    fitted.inspect("fit")

    assert add_next(fitted, words) == key and overlapping(fitted) == []


@pytest.mark.parametrize("first", [(), ("Ctrl+N",)], ids=["welcome page", "canvas"])
def test_cells_from_a_spreadsheet_paste_as_a_table(editor, first):
    editor.keys(*first)
    QGuiApplication.clipboard().setText("town\tsales\r\nAyr, North\t1.5\r\nEly\t\r\n")
    editor.keys("Ctrl+V")

    table = editor.value(f"{editor.workspace.selection.node}.table")
    assert table.to_json() == {"town": ["Ayr, North", "Ely"], "sales": [1.5, None]}


def test_a_fit_added_after_a_table_brings_its_builder(editor):
    editor.load({"houses": entry("table.read_csv", path="housing.csv")})
    editor.inspect("houses")

    add_next(editor, "least squares")
    type_first_input(editor, "price")

    fit = next(key for key, spec in editor.workspace.specs.items() if spec.category == "Fit")
    assert editor.value(f"{fit}.coefficients")["area"] == pytest.approx(139.210674)


def test_a_first_model_is_built_on_the_selected_table_as_one_undo_step(editor):
    nodes = {
        "source": entry("table.read_csv", path="housing.csv"),
        "small": entry("table.filter", table="@source.table", condition="area < 3000"),
    }
    editor.load(nodes)
    editor.inspect("small")
    with editor.answering("price"):
        editor.keys("Ctrl+M")
    wait_until(lambda: len(editor.graph.nodes) > 2)

    assert editor.value("fit.model").n_rows == editor.value("small.table").n_rows < 47
    assert overlapping(editor) == []
    editor.keys("Ctrl+Z")
    assert editor.graph.nodes.keys() == nodes.keys()


def test_tidy_spreads_a_tall_stage_across_the_view(editor):
    plots = {f"plot{n}": entry("table.describe", table="@houses.table") for n in range(12)}
    editor.load({"houses": entry("table.read_csv", path="housing.csv"), **plots})
    editor.keys("Ctrl+L")

    whole = editor.canvas.drawing.bounds()
    assert whole.width() > whole.height() and overlapping(editor) == []


def test_f1_explains_the_selected_node_and_leads_into_the_manual(fitted):
    fitted.inspect("design")
    fitted.keys("F1")
    window = fitted.window.findChild(Manual)
    assert window.page.toPlainText().startswith("Feature Vector Builder")

    window.page.anchorClicked.emit(QUrl("editor.md#custom-nodes"))
    assert window.page.verticalScrollBar().value() > 0
    window.query.setText("undo")
    window.query.returnPressed.emit()
    assert "undo" in window.page.toPlainText().lower()


def test_every_page_of_the_manual_opens_and_shortcuts_are_listed(editor):
    editor.menu("Help", "Keyboard Shortcuts")
    window = editor.window.findChild(Manual)
    assert re.search(r"Ctrl\+L\s+Tidy Layout", window.page.toPlainText())
    for file, sections in manual.pages().items():
        window.show_page(file)
        assert window.page.toPlainText().startswith(sections[0].heading)


def test_help_shows_no_backticks_or_ids(editor):
    editor.load({"any_id": entry("features.build")})
    editor.inspect("any_id")
    shown = " ".join(each.text() for each in editor.window.inspector.findChildren(QLabel))
    assert not re.search(r"`|any_id|features\.build", shown)
    for spec in registry():
        page = re.sub(r"<code>.*?</code>", "", manual.node_page(spec), flags=re.DOTALL)
        assert "`" not in page and spec.type not in page
