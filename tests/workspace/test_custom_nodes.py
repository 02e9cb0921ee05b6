import pytest

from fitgraph.document.graph import Port
from fitgraph.document.selection import Selection
from fitgraph.engine.evaluator import Evaluator
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError
from fitgraph.workspace import building
from fitgraph.workspace.workspace import Workspace
from tests.support import graph_of, registry


def chain(formula="2 * x"):
    """3, then a formula, then plus one."""
    nodes = {
        "start": {"type": "input.number", "set": {"value": 3}},
        "middle": {"type": "code.block", "set": {"code": formula}, "wires": {"x": "start.value"}},
        "end": {"type": "code.block", "set": {"code": "y + 1"}, "wires": {"y": "middle.result"}},
    }
    graph = graph_of(nodes, inputs={"n": "start.value"}, outputs={"answer": "end.result"})
    return Workspace(registry(), graph)


def answer(workspace, port=None):
    port = port or workspace.root.outputs["answer"]
    return Evaluator(registry()).run(workspace.root)[port.node].outputs[port.name]


def collapse(workspace, title, *nodes):
    workspace.selection = Selection.of(*nodes)
    building.collapse(workspace, title)
    return workspace


def test_graph_inputs_and_outputs_follow_their_nodes_in_and_out():
    workspace = collapse(chain(), "All", "start", "middle", "end")
    workspace.set_value(workspace.root.inputs["n"], [5, 6])
    assert answer(workspace) == [11, 13]

    building.expand(workspace, "all")

    assert workspace.root.inputs == {"n": Port("start", "value")}
    assert answer(workspace) == [11, 13]


def test_a_selection_that_a_wire_leaves_and_comes_back_to_is_refused():
    with pytest.raises(EditError, match="in between"):
        collapse(chain(), "Ends", "start", "end")


def test_a_pasted_definition_never_replaces_a_different_one_of_the_same_name():
    def nested(formula):
        return collapse(collapse(chain(formula), "Inner", "middle"), "Outer", "inner", "start")

    mine, theirs = nested("2 * x"), nested("100 * x")

    building.paste_text(mine, building.copy_text(theirs), (0, 0))

    assert answer(mine) == 7
    assert answer(mine, Port(mine.selection.node, "result")) == 300


def test_pasting_the_same_definition_again_reuses_it():
    workspace = collapse(chain(), "Inner", "middle")

    building.paste_text(workspace, building.copy_text(workspace), (0, 0))

    assert list(workspace.root.definitions) == ["inner"]


def test_undo_returns_to_the_custom_node_in_which_the_edit_was_made():
    workspace = collapse(chain(), "Inner", "middle")
    workspace.go_inside(("inner",))
    workspace.edit("Describe", replace(workspace.graph, description="Doubles"))
    workspace.go_inside(())

    workspace.undo()
    assert workspace.inside == ("inner",) and not workspace.graph.description
    workspace.undo()
    assert workspace.inside == () and not workspace.dirty
