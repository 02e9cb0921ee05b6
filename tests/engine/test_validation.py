import pytest

from fitgraph.engine.specs import with_packages
from fitgraph.engine.validation import problems, require_known_ports
from fitgraph.runtime.errors import GraphError
from tests.support import entry, graph_of
from tests.toy_nodes import calls, toy_registry


@pytest.mark.parametrize(
    ("nodes", "rest", "words"),
    [
        ({"x": entry("toy.zeros", cuont=1)}, {}, 'nodes.x.set.*Did you mean "count"'),
        ({"x": entry("toy.add"), "y": entry("toy.add", a="@x.sun")}, {}, "nodes.y.wires.a"),
        ({"x": entry("toy.add")}, {"outputs": {"total": "x.a"}}, "outputs.total"),
        ({}, {"definitions": {"d": {"nodes": {"x": entry("toy.add", c=1)}}}}, "definitions.d"),
    ],
)
def test_a_port_that_does_not_exist_is_refused_with_its_place(nodes, rest, words):
    with pytest.raises(GraphError, match=words):
        require_known_ports(graph_of(nodes, **rest), toy_registry())


def test_mistakes_are_found_without_running_anything():
    calls.clear()
    nodes = {
        "good": entry("toy.zeros", count=3),
        "missing": entry("toy.add"),
        "typed": entry("toy.add", a="three"),
        "wired": entry("toy.read", path="@good.vector"),
        "unknown": entry("toy.ad"),
    }
    found = dict(problems(graph_of(nodes), toy_registry()))
    assert (list(found), calls) == (list(nodes)[1:], [])
    assert 'Did you mean "toy.add"' in found["unknown"]


def test_a_graph_records_the_packages_that_it_uses_and_keeps_missing_ones():
    nodes = {"a": entry("toy.add"), "b": entry("acme.b"), "c": entry("input.number")}
    graph = graph_of(nodes, packages={"acme.b": "acme", "acme.gone": "acme"})
    assert with_packages(graph, toy_registry()).packages == {"toy.add": "toys", "acme.b": "acme"}
