from PySide6.QtCore import QPoint, Qt

from fitgraph.document.graph import Port
from tests.journeys.driver import assert_canvas_is_document


def offered(editor):
    return [entry.title for entry in editor.canvas.search.shown]


def library_item(editor, title):
    flags = Qt.MatchFlag.MatchRecursive | Qt.MatchFlag.MatchExactly
    return editor.window.library.tree.findItems(title, flags)[0]


def test_tab_opens_a_search_that_forgives_missing_letters_and_odd_marks(fitted):
    fitted.click(fitted.scene(400, 500))
    fitted.keys("Tab")
    fitted.type("(+[")
    assert offered(fitted) == []

    fitted.keys("Ctrl+A")
    fitted.enter("shfl")

    assert fitted.graph.nodes["shuffle_rows"].type == "table.shuffle_rows"
    assert fitted.graph.layout["shuffle_rows"] == (400, 500)


def test_a_node_added_at_the_edge_is_brought_wholly_into_view(fitted):
    corner = fitted.canvas.visible_rect().bottomRight()

    fitted.add("shuffle rows", corner.x() - 30, corner.y() - 30)

    body = fitted.canvas.drawing.nodes["shuffle_rows"].body()
    assert fitted.canvas.visible_rect().adjusted(-1, -1, 1, 1).contains(body)


def test_escape_closes_the_search_and_adds_nothing(fitted):
    fitted.double_click(fitted.scene(400, 500))
    assert fitted.canvas.search.isVisible()

    fitted.keys("Esc")

    assert not fitted.canvas.search.isVisible()
    assert not fitted.workspace.dirty


def test_a_wire_dropped_on_nothing_offers_only_nodes_that_fit_and_wires_the_choice(fitted):
    fitted.drag(fitted.output("fit.model"), fitted.scene(900, 400))
    assert offered(fitted)[0] == "Predict"
    assert "Shuffle Rows" not in offered(fitted)

    fitted.enter("summary")

    assert fitted.graph.nodes["model_summary"].wires == {"model": Port("fit", "model")}
    fitted.keys("Ctrl+Z")
    assert not fitted.workspace.dirty


def test_a_wire_can_be_drawn_backwards_from_an_input(fitted):
    fitted.drag(fitted.input("design.target"), fitted.scene(540, 420))
    fitted.enter("text")

    assert fitted.graph.nodes["design"].wires["target"] == Port("text", "value")


def test_features_and_target_connect_in_one_gesture_even_past_scaling(fitted):
    fitted.drag(fitted.output("design.features"), fitted.scene(560, 380))
    fitted.enter("scale features")
    ridge = fitted.add("ridge", 880, 340)

    fitted.drag(fitted.output("scale_features.features"), fitted.header(ridge))

    assert fitted.graph.nodes[ridge].wires == {
        "features": Port("scale_features", "features"),
        "target": Port("design", "target"),
    }


def test_two_clicks_make_a_wire_too(fitted):
    watch = fitted.add("watch", 880, 400)

    fitted.click(fitted.output("order.value"))
    fitted.click(fitted.input(f"{watch}.value"))

    assert fitted.value(f"{watch}.value") == 1


def test_wrong_types_and_loops_are_refused_in_words(fitted):
    before = fitted.graph

    fitted.wire("order.value", "design.table")
    assert "takes table" in fitted.said[-1]
    fitted.wire("fit.coefficients", "design.table")
    assert "loop" in fitted.said[-1]

    assert fitted.graph is before
    assert fitted.window.toast.isVisible()
    assert_canvas_is_document(fitted)


def test_a_node_dragged_onto_a_wire_is_spliced_in(fitted):
    shuffle = fitted.add("shuffle", 300, 400)

    fitted.drag(fitted.header(shuffle), fitted.wire_middle("design.table") - QPoint(0, 20))

    assert fitted.graph.nodes[shuffle].wires == {"table": Port("houses", "table")}
    assert fitted.graph.nodes["design"].wires["table"] == Port(shuffle, "table")
    assert_canvas_is_document(fitted)


def test_a_node_dropped_from_the_library_onto_a_wire_is_spliced_in(fitted):
    data = fitted.window.library.tree.mimeData([library_item(fitted, "Submatrix Split")])

    fitted.drop(data, fitted.wire_middle("design.table"))

    assert fitted.value("fit.model").n_rows == 37


def test_the_library_can_be_searched_and_adds_on_a_double_click(fitted):
    library = fitted.window.library
    fitted.click(library.query)
    fitted.type("ridge")
    row = library.tree.visualItemRect(library_item(fitted, "Ridge"))

    fitted.double_click(fitted.on(library.tree.viewport(), row.center()))

    assert fitted.graph.nodes["ridge"].type == "fit.ridge"


def test_a_dropped_file_becomes_the_reader_for_its_kind(fitted, folder):
    (folder / "book.xlsx").touch()

    fitted.drop(folder / "housing.csv", fitted.scene(400, 400))
    fitted.drop(folder / "book.xlsx", fitted.scene(700, 400))

    assert fitted.value("housing.table").n_rows == 47
    assert fitted.graph.nodes["book"].type == "table.read_excel"


def test_a_dropped_graph_opens(fitted, housing_csv):
    fitted.drop(housing_csv.parents[1] / "housing-prediction.graph.json", fitted.scene(400, 400))
    fitted.settle()

    assert fitted.workspace.name == "housing-prediction"
    assert any("293,081.46" in fitted.text_on(key) for key in fitted.graph.nodes)
