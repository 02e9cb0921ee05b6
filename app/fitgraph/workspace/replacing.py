"""Swap a node for a like one, keeping its wires, its marks and the settings that both have."""

from collections.abc import Mapping

from fitgraph.document import edits
from fitgraph.document.graph import Graph, Node, Port
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError
from fitgraph.sdk import NodeSpec
from fitgraph.workspace import building, wiring
from fitgraph.workspace.search import Entry
from fitgraph.workspace.workspace import Workspace


def alternatives(workspace: Workspace, node_id: str) -> list[Entry]:
    """The nodes that could take this one's place with all its wires, the most alike first."""
    old = workspace.specs[node_id]
    wired = workspace.graph.nodes[node_id].wires or _used_outputs(workspace.graph, node_id)

    def unlikeness(spec: NodeSpec) -> tuple[bool, int]:
        return spec.category != old.category, -len(spec.input_named.keys() & old.input_named.keys())

    specs = [
        spec
        for spec in building.available(workspace)
        if spec.type != old.type
        and (wired or spec.category == old.category)
        and _replaced(workspace, node_id, spec.type)
    ]
    return [building.entry_of(spec) for spec in sorted(specs, key=unlikeness)]


def replace_node(workspace: Workspace, node_id: str, type_: str) -> None:
    graph = _replaced(workspace, node_id, type_)
    title = workspace.lookup.of_type(type_).title
    if graph is None:
        raise EditError(f"{title} has no place for some of these wires. Remove them first.")
    workspace.edit(f"Replace with {title}", graph)


def _replaced(workspace: Workspace, node_id: str, type_: str) -> Graph | None:
    graph, old = workspace.graph, workspace.graph.nodes[node_id]
    spec = workspace.lookup.of_node(Node(type_, wires=old.wires))
    inputs, outputs = _inputs(workspace, old, spec), _outputs(workspace, node_id, spec)
    if inputs is None or outputs is None:
        return None
    before = workspace.specs[node_id].input_named
    # A name alone does not show that a value means the same to both.
    shared = {
        name
        for name, port in spec.input_named.items()
        if name in before and (port.type, port.choices) == (before[name].type, before[name].choices)
    }
    values = {name: value for name, value in old.values.items() if name in shared}

    def follow(ports: Mapping[str, Port]) -> dict[str, Port]:
        return {
            name: Port(node_id, outputs[port.name]) if port.node == node_id else port
            for name, port in ports.items()
        }

    graph = edits.change_node(graph, node_id, type=type_, values=values, wires=inputs)
    return replace(
        graph,
        nodes={
            key: replace(node, wires=wires) if (wires := follow(node.wires)) != node.wires else node
            for key, node in graph.nodes.items()
        },
        inputs={n: p for n, p in graph.inputs.items() if p.node != node_id or p.name in shared},
        outputs=follow(graph.outputs),
    )


def _inputs(workspace: Workspace, old: Node, spec: NodeSpec) -> dict[str, Port] | None:
    """The old node's wires at the new one's inputs: by name, or else by type."""
    wires: dict[str, Port] = {}
    for name in sorted(old.wires, key=lambda name: name not in spec.input_named):
        source = old.wires[name]
        gives = workspace.specs[source.node].output_named[source.name].type
        same = spec.input_named.get(name)
        if same and same.type.accepts(gives):
            wires[name] = source
            continue
        free = (port for port in spec.inputs if port.name not in wires and not port.typeable)
        port = next((port for port in free if wiring.is_natural(gives, port.type)), None)
        if port is None:
            return None
        wires[port.name] = source
    return wires


def _outputs(workspace: Workspace, node_id: str, spec: NodeSpec) -> dict[str, str] | None:
    """For each output that is in use, the new node's output that stands for it."""
    names = {}
    for name in _used_outputs(workspace.graph, node_id):
        kind = workspace.specs[node_id].output_named[name].type.element.kind
        like = [p.name for p in spec.outputs if kind in ("any", p.type.element.kind)]
        if not like:
            return None
        names[name] = name if name in like else like[0]
    # Two different outputs must not turn into one.
    return names if len(set(names.values())) == len(names) else None


def _used_outputs(graph: Graph, node_id: str) -> set[str]:
    sources = (*(wire.source for wire in graph.wires()), *graph.outputs.values())
    return {port.name for port in sources if port.node == node_id}
