"""Graphs of earlier formats, brought up to date so that they give the results that they gave."""

from fitgraph.document.graph import CUSTOM_PREFIX, Graph, Port
from fitgraph.expressions.lists import bracket_sums
from fitgraph.runtime.copying import replace

_BUILDER = "features.build"
_OLD_DEFAULTS: dict[str, dict[str, object]] = {
    _BUILDER: {"units": "formula"},
    "fit.huber": {"threshold": 1.35},
}
# These give what they are given, so text that reaches the terms through them is terms too.
_PASSING_ON = ("input.text", "view.watch", "list.create", "list.join", "list.item")
_OUTERMOST = None


def from_format_1(graph: Graph) -> Graph:
    """Some defaults were other than now, and `a + b` was one term."""
    scopes: dict[str | None, Graph] = {_OUTERMOST: graph}
    scopes.update(graph.definitions.items())
    nodes = {key: dict(scope.nodes) for key, scope in scopes.items()}
    builders = []
    for key, scope in scopes.items():
        for node_id, node in scope.nodes.items():
            if node.type in _OLD_DEFAULTS:
                values = {**_OLD_DEFAULTS[node.type], **node.values}
                nodes[key][node_id] = replace(node, values=values)
            if node.type == _BUILDER:
                builders.append((key, node_id))
    for key, port in _sources(scopes, [(key, Port(name, "terms")) for key, name in builders]):
        node = nodes[key][port.node]
        if port.name in node.values:
            values = {**node.values, port.name: _bracketed(node.values[port.name])}
            nodes[key][port.node] = replace(node, values=values)
    definitions = {key: replace(old, nodes=nodes[key]) for key, old in graph.definitions.items()}
    return replace(graph, nodes=nodes[_OUTERMOST], definitions=definitions)


def _sources(
    scopes: dict[str | None, Graph], pending: list[tuple[str | None, Port]]
) -> set[tuple[str | None, Port]]:
    """These inputs, and every input whose text can reach them."""
    uses: dict[str | None, list[tuple[str | None, str]]] = {}
    for key, scope in scopes.items():
        for node_id, node in scope.nodes.items():
            if node.type.startswith(CUSTOM_PREFIX):
                uses.setdefault(node.type.removeprefix(CUSTOM_PREFIX), []).append((key, node_id))
    found: set[tuple[str | None, Port]] = set()
    while pending:
        if (place := pending.pop()) in found:
            continue
        found.add(place)
        key, port = place
        scope = scopes[key]
        for name in (name for name, inner in scope.inputs.items() if inner == port):
            pending += [(outer, Port(node_id, name)) for outer, node_id in uses.get(key, ())]
        wire = scope.nodes[port.node].wires.get(port.name)
        if wire and (source := scope.nodes[wire.node]).type in _PASSING_ON:
            pending += [(key, Port(wire.node, name)) for name in (*source.values, *source.wires)]
            pending += [(key, inner) for inner in scope.inputs.values() if inner.node == wire.node]
    return found


def _bracketed(value: object) -> object:
    if isinstance(value, list):
        return [_bracketed(item) for item in value]
    return bracket_sums(value) if isinstance(value, str) else value
