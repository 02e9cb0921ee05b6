import pytest

from fitgraph.engine.results import State
from fitgraph.runtime import limits
from tests.support import entry
from tests.toy_nodes import calls


def definition(nodes, inputs, outputs):
    return {"nodes": nodes, "inputs": inputs, "outputs": outputs}


def halve(by=2):
    nodes = {
        "shift": entry("toy.add", b=1),
        "cut": {**entry("toy.divide", a="@shift.sum", b=by), "title": "Cut"},
    }
    return {"halve": definition(nodes, {"x": "shift.a", "by": "cut.b"}, {"y": "cut.quotient"})}


def nested(depth, copies=1):
    inner = {"d0": definition({"n0": entry("toy.add", b=1)}, {"x": "n0.a"}, {"y": "n0.sum"})}
    for level in range(1, depth):
        nodes = {
            f"n{i}": entry(f"custom.d{level - 1}", x=f"@n{i - 1}.y" if i else None)
            for i in range(copies)
        }
        inner[f"d{level}"] = definition(nodes, {"x": "n0.x"}, {"y": f"n{copies - 1}.y"})
    return {"top": entry(f"custom.d{depth - 1}", x=0)}, inner


def test_each_use_has_its_own_inputs_and_inner_values_are_defaults(bench):
    nodes = {"a": entry("custom.halve", x=9), "b": entry("custom.halve", x="@a.y", by=3)}
    results = bench.run(nodes, halve())
    assert (results["a"].outputs, results["b"].outputs) == ({"y": 5}, {"y": 2})


def test_lists_map_over_it(bench):
    node = entry("custom.halve", x=[5, 11], by=[2, 3], lacing="cross")
    result = bench.run({"a": node}, halve())["a"].outputs["y"]
    assert (result, result.labels[1]) == ([3, 2, 6, 4], "x=5, by=3")


def test_a_list_of_large_values_gives_each_item_its_own_run(bench):
    column = {"w": entry("table.column", name="value")}
    inner = definition(column, {"x": "w.table"}, {"y": "w.vector"})
    nodes = {"z": entry("toy.zeros", count=[1, 2, 3]), "c": entry("custom.c", x="@z.vector")}
    assert [len(v) for v in bench.run(nodes, {"c": inner})["c"].outputs["y"]] == [1, 2, 3]


def test_an_edit_inside_reaches_what_is_downstream_and_reruns_no_more(bench):
    nodes = {"a": entry("custom.halve", x=11), "after": entry("toy.add", a="@a.y")}
    bench.run(nodes, halve(2))
    assert bench.run(nodes, halve(4))["after"].outputs == {"sum": 3}
    assert calls == [(3, 0)]


def test_a_file_read_inside_is_noticed_downstream(bench):
    inner = {"r": definition({"read": entry("toy.read", path="a.txt")}, {}, {"y": "read.text"})}
    nodes = {"a": entry("custom.r"), "after": entry("input.text", value="@a.y")}
    for text in ("one", "three"):
        (bench.folder / "a.txt").write_text(text)
        assert bench.run(nodes, inner)["after"].outputs == {"value": text}


def test_errors_and_warnings_name_the_inner_node(bench):
    nodes = {"a": entry("custom.halve", x=1, by=0), "b": entry("custom.halve", x=1e7)}
    results = bench.run(nodes, halve())
    assert results["a"].message == 'Inside, at "Cut" (cut): Cannot divide by zero.'
    assert results["b"].warnings == ('Inside, at "Add" (shift): That is large.',)


def test_a_misspelt_input_is_not_passed_over_in_silence(bench):
    assert '"bye"' in bench.run({"a": entry("custom.halve", x=1, bye=4)}, halve())["a"].warnings[0]


@pytest.mark.parametrize("calls_to", [{"a": "a"}, {"a": "b", "b": "a"}])
def test_recursion_is_refused(bench, calls_to):
    inner = {k: definition({"n": entry(f"custom.{v}")}, {}, {}) for k, v in calls_to.items()}
    assert "contains itself" in bench.run({"top": entry("custom.a")}, inner)["top"].message


def test_nesting_works_up_to_its_limit(bench):
    assert bench.run(*nested(limits.CUSTOM_NODE_DEPTH))["top"].outputs == {"y": 1}
    for depth in (limits.CUSTOM_NODE_DEPTH + 1, 2_000):
        assert "may nest" in bench.run(*nested(depth))["top"].message


def test_a_small_file_that_stands_for_billions_of_nodes_is_refused(bench):
    result = bench.run(*nested(12, copies=10))["top"]
    assert (result.state, calls) == (State.FAILED, [])
