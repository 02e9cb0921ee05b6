"""Custom nodes: make a definition from a selection, expand it again, and carry it elsewhere."""

from collections.abc import Collection, Iterable, Mapping

from fitgraph.document import clipboard, edits
from fitgraph.document.annotations import Side
from fitgraph.document.graph import CUSTOM_PREFIX, Graph, Node, Port
from fitgraph.document.selection import Selection
from fitgraph.document.topology import downstream, upstream
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError


def definition_name(node: Node) -> str | None:
    """The definition that a node runs, if it is a custom node."""
    return node.type.removeprefix(CUSTOM_PREFIX) if node.type.startswith(CUSTOM_PREFIX) else None


def part_of(root: Graph, name: str | None) -> Graph:
    """A definition, or for None the document's own graph."""
    return root if name is None else root.definitions[name]


def with_part(root: Graph, name: str | None, part: Graph) -> Graph:
    """Put an edited part back. A definition that has come to contain itself is refused."""
    if name is None:
        return replace(part, definitions=root.definitions)
    if name in needed_definitions(part, root.definitions):
        title = part.title or name
        raise EditError(f'"{title}" cannot be used inside itself. Add it to the outer graph.')
    return replace(root, definitions={**root.definitions, name: part})


def needed_definitions(graph: Graph, definitions: Mapping[str, Graph]) -> dict[str, Graph]:
    """The definitions that a graph's nodes use, at any depth."""
    found: dict[str, Graph] = {}
    waiting = [graph]
    while waiting:
        for name in map(definition_name, waiting.pop().nodes.values()):
            if name is not None and name in definitions and name not in found:
                found[name] = definitions[name]
                waiting.append(found[name])
    return found


def adopt_definitions(root: Graph, fragment: Graph) -> tuple[Graph, Graph]:
    """Add a fragment's definitions to a document, renaming those that mean something else there.

    Returns the document, and the fragment with its nodes under the names that were given.
    """
    arriving = needed_definitions(fragment, fragment.definitions)

    def clashes(name: str) -> bool:
        used = {name: arriving[name], **needed_definitions(arriving[name], arriving)}
        return any(
            _meaning(root.definitions.get(key, part)) != _meaning(part)
            for key, part in used.items()
        )

    taken = {*root.definitions, *arriving}
    names = {name: name for name in arriving}
    for name in arriving:
        if name in root.definitions and clashes(name):
            names[name] = edits.fresh_id(name, taken)
            taken.add(names[name])

    def retyped(graph: Graph) -> Graph:
        nodes = {
            key: replace(node, type=CUSTOM_PREFIX + names[name])
            for key, node in graph.nodes.items()
            if (name := definition_name(node)) in names
        }
        return replace(graph, nodes={**graph.nodes, **nodes})

    added = {names[name]: retyped(part) for name, part in arriving.items()}
    definitions = {**root.definitions, **edits.without(added, root.definitions)}
    packages = {**fragment.packages, **root.packages}
    return replace(root, definitions=definitions, packages=packages), retyped(fragment)


def _meaning(definition: Graph) -> object:
    return definition.title, definition.nodes, definition.inputs, definition.outputs


def collapse(
    root: Graph, within: str | None, chosen: Selection, title: str, ends: Iterable[Port] = ()
) -> tuple[Graph, str]:
    """Replace nodes with one custom node, and give the document and the new node's id.

    Each wire that crosses the selection's edge becomes a port, as does each marked port. If
    nothing leaves the selection, the outputs are `ends`.
    """
    graph = part_of(root, within)
    inner = clipboard.extract(graph, chosen)
    members = inner.nodes.keys()
    if (downstream(graph, members) & upstream(graph, members)) - members:
        raise EditError(
            "A wire leaves these nodes and comes back to them. Select the nodes in between too."
        )
    entering = [w.target for w in graph.wires() if w.source.node not in members]
    leaving = [w.source for w in graph.wires() if w.target.node not in members]
    inputs = _named([*entering, *graph.inputs.values()], members)
    outputs = _named([*leaving, *graph.outputs.values()], members) or _named(ends, members)

    name = edits.fresh_id(title, root.definitions)
    definition = replace(
        inner,
        title=title,
        inputs={port_name: port for port, port_name in inputs.items()},
        outputs={port_name: port for port, port_name in outputs.items()},
    )
    node_id = edits.fresh_id(title, graph.nodes)
    wires = {
        port_name: source
        for port, port_name in inputs.items()
        if (source := graph.nodes[port.node].wires.get(port.name)) and source.node not in members
    }
    node = Node(CUSTOM_PREFIX + name, wires=wires)
    graph = _redirected(
        edits.add_node(graph, node_id, node, clipboard.corner(inner)),
        {port: Port(node_id, port_name) for port, port_name in inputs.items()},
        {port: Port(node_id, port_name) for port, port_name in outputs.items()},
        members,
    )
    graph = replace(
        edits.remove_nodes(graph, members), notes=edits.without(graph.notes, inner.notes)
    )
    root = replace(root, definitions={**root.definitions, name: definition})
    return with_part(root, within, graph), node_id


def _named(ports: Iterable[Port], members: Collection[str]) -> dict[Port, str]:
    names: dict[Port, str] = {}
    for port in ports:
        if port.node in members and port not in names:
            names[port] = edits.fresh_id(port.name, names.values())
    return names


def expand(graph: Graph, node_id: str, definition: Graph) -> clipboard.Pasted:
    """Replace a custom node with a copy of the nodes inside it."""
    node = graph.nodes[node_id]
    pasted = clipboard.paste(graph, definition, graph.layout[node_id])

    def inner(ports: Mapping[str, Port]) -> dict[Port, Port]:
        return {Port(node_id, n): Port(pasted.ids[p.node], p.name) for n, p in ports.items()}

    graph, inputs = pasted.graph, inner(definition.inputs)
    for key in pasted.ids.values() if node.frozen else ():
        graph = edits.change_node(graph, key, frozen=True)
    for outer, port in inputs.items():
        if outer.name in node.values:
            graph = edits.set_value(graph, port, node.values[outer.name])
        if outer.name in node.wires and port.name not in graph.nodes[port.node].wires:
            graph = edits.connect(graph, node.wires[outer.name], port)
    graph = _redirected(graph, inputs, inner(definition.outputs))
    return pasted._replace(graph=edits.remove_nodes(graph, [node_id]))


def _redirected(
    graph: Graph,
    inputs: Mapping[Port, Port],
    outputs: Mapping[Port, Port],
    spared: Collection[str] = (),
) -> Graph:
    """Point wires and marks at other ports."""

    def moved(ports: Mapping[str, Port], to: Mapping[Port, Port]) -> dict[str, Port]:
        return {name: to.get(port, port) for name, port in ports.items()}

    nodes = {
        key: replace(node, wires=moved(node.wires, outputs))
        for key, node in graph.nodes.items()
        if key not in spared and not outputs.keys().isdisjoint(node.wires.values())
    }
    return replace(
        graph,
        nodes={**graph.nodes, **nodes},
        inputs=moved(graph.inputs, inputs),
        outputs=moved(graph.outputs, outputs),
    )


def rename_port(root: Graph, name: str, side: Side, old: str, new: str) -> Graph:
    """Carry the wires, values and marks of every use of a definition over to a port's new name."""

    def follow(graph: Graph) -> Graph:
        uses = [key for key, node in graph.nodes.items() if definition_name(node) == name]
        ports = {Port(key, old): Port(key, new) for key in uses}
        if side == "outputs":
            return _redirected(graph, {}, ports)
        for key in uses:
            node = graph.nodes[key]
            values = {new if n == old else n: value for n, value in node.values.items()}
            wires = {new if n == old else n: source for n, source in node.wires.items()}
            graph = edits.change_node(graph, key, values=values, wires=wires)
        return _redirected(graph, ports, {})

    definitions = {key: follow(part) for key, part in root.definitions.items()}
    return replace(follow(root), definitions=definitions)
