"""Let a data frame stand in for the file or text that a graph reads its table from."""

from collections.abc import Mapping

from fitgraph.api.calls import stands_for_table
from fitgraph.document.edits import change_node, fresh_id
from fitgraph.document.graph import CUSTOM_PREFIX, Graph, Port
from fitgraph.engine.registry import Registry
from fitgraph.engine.specs import Specs
from fitgraph.runtime.copying import replace

_PASS_THROUGH = "view.watch"


def taking_table(graph: Graph, registry: Registry, port: Port) -> tuple[Graph, Port]:
    """A graph in which the readers that `port` feeds pass a table on, and where to give it."""
    definitions = dict(graph.definitions)
    changed, port = _taking_table(graph, port, Specs(registry, graph), definitions)
    return replace(changed, definitions=definitions), port


def _taking_table(
    graph: Graph, port: Port, specs: Specs, definitions: dict[str, Graph]
) -> tuple[Graph, Port]:
    node = graph.nodes[port.node]
    definition = definitions.get(node.type.removeprefix(CUSTOM_PREFIX))
    if node.type.startswith(CUSTOM_PREFIX) and definition and port.name in definition.inputs:
        if specs.of_node(node).category == "Custom" and specs.of_node(node).problem:
            return graph, port
        # Other uses of the custom node still read their files, so this one gets a copy.
        copy, _ = _taking_table(definition, definition.inputs[port.name], specs, definitions)
        name = fresh_id(node.type, definitions)
        definitions[name] = copy
        return change_node(graph, port.node, type=CUSTOM_PREFIX + name), port
    if node.type == "input.text":
        for wire in list(graph.wires()):
            if wire.source.node == port.node:
                graph, _ = _taking_table(graph, wire.target, specs, definitions)
    elif not stands_for_table(specs.of_node(node), port.name):
        return graph, port
    return _passing_through(graph, port), Port(port.node, "value")


def _passing_through(graph: Graph, port: Port) -> Graph:
    through = Port(port.node, "value")

    def redirected(ports: Mapping[str, Port]) -> dict[str, Port]:
        return {name: through if p.node == port.node else p for name, p in ports.items()}

    source = graph.nodes[port.node].wires.get(port.name)
    wires = {"value": source} if source else {}
    graph = change_node(graph, port.node, type=_PASS_THROUGH, values={}, wires=wires)
    return replace(
        graph,
        nodes={id_: replace(n, wires=redirected(n.wires)) for id_, n in graph.nodes.items()},
        inputs={name: through if p == port else p for name, p in graph.inputs.items()},
        outputs=redirected(graph.outputs),
    )
