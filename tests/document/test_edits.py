import pytest

from fitgraph.document import edits
from fitgraph.document.codec import decode, encode
from fitgraph.document.graph import Graph, Group, Node, Port
from fitgraph.runtime.errors import EditError

GRAPH = Graph(
    {"a": Node("t"), "b": Node("t", {"x": 1}, {"x": Port("a", "y")}), "c": Node("t")},
    inputs={"in": Port("a", "x")},
    outputs={"out": Port("a", "y"), "kept": Port("b", "y")},
    layout={"a": (0, 0), "b": (1, 1)},
    groups={"both": Group("", ("a", "b")), "only": Group("", ("a",))},
)


def test_ids_are_readable_and_distinct():
    assert edits.fresh_id("CSV Reader", ()) == "csv_reader"
    assert edits.fresh_id("Matrix.Solve", {"matrix_solve", "matrix_solve_2"}) == "matrix_solve_3"
    assert edits.fresh_id("?!", ()) == "node"


def test_a_new_wire_replaces_the_old_and_removing_it_brings_back_the_typed_value():
    rewired = edits.connect(GRAPH, Port("c", "y"), Port("b", "x"))
    assert rewired.nodes["b"].wires == {"x": Port("c", "y")}
    assert edits.disconnect(rewired, Port("b", "x")).nodes["b"] == Node("t", {"x": 1})
    assert GRAPH.nodes["b"].wires == {"x": Port("a", "y")}


@pytest.mark.parametrize("source", ["a", "b"])
def test_a_loop_is_refused(source):
    with pytest.raises(EditError, match="loop"):
        edits.connect(GRAPH, Port(source, "y"), Port("a", "x"))


def test_removing_a_node_leaves_nothing_that_points_to_it():
    graph = edits.remove_nodes(GRAPH, ["a"])
    assert decode(encode(graph)) == graph
    assert (list(graph.outputs), graph.inputs, list(graph.groups)) == (["kept"], {}, ["both"])
    assert graph.nodes["c"] is GRAPH.nodes["c"]


def test_none_clears_a_value_but_zero_and_false_do_not():
    typed = [edits.set_value(GRAPH, Port("b", "x"), v).nodes["b"].values for v in (None, 0, False)]
    assert typed == [{}, {"x": 0}, {"x": False}]
