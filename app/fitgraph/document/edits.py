"""Pure edits. Each returns a new graph, which shares all that it did not change."""

import re
from collections.abc import Collection, Container, Mapping
from typing import Any, TypeVar

from fitgraph.document.graph import Graph, Node, Point, Port
from fitgraph.document.topology import downstream
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError

Entry = TypeVar("Entry")


def fresh_id(title: str, taken: Container[str]) -> str:
    """A readable id made from a title: "CSV Reader" gives csv_reader, then csv_reader_2."""
    stem = re.sub(r"\W+", "_", title.casefold())[:40].strip("_") or "node"
    candidate, number = stem, 1
    while candidate in taken:
        number += 1
        candidate = f"{stem}_{number}"
    return candidate


def without(entries: Mapping[str, Entry], keys: Container[str]) -> dict[str, Entry]:
    return {key: entry for key, entry in entries.items() if key not in keys}


def add_node(graph: Graph, node_id: str, node: Node, position: Point) -> Graph:
    return replace(
        graph, nodes={**graph.nodes, node_id: node}, layout={**graph.layout, node_id: position}
    )


def change_node(graph: Graph, node_id: str, **changes: Any) -> Graph:
    """Replace fields of one node, such as `title`, `frozen` or `lacing`."""
    return replace(graph, nodes={**graph.nodes, node_id: replace(graph.nodes[node_id], **changes)})


def remove_nodes(graph: Graph, node_ids: Collection[str]) -> Graph:
    """Remove nodes with their wires, positions, marks and places in groups."""
    gone = set(node_ids)

    def surviving(ports: Mapping[str, Port]) -> dict[str, Port]:
        return {name: port for name, port in ports.items() if port.node not in gone}

    def unwired(node: Node) -> Node:
        wires = surviving(node.wires)
        return node if len(wires) == len(node.wires) else replace(node, wires=wires)

    groups = {
        group_id: replace(group, nodes=members)
        for group_id, group in graph.groups.items()
        if (members := tuple(member for member in group.nodes if member not in gone))
    }
    return replace(
        graph,
        nodes={node_id: unwired(node) for node_id, node in without(graph.nodes, gone).items()},
        inputs=surviving(graph.inputs),
        outputs=surviving(graph.outputs),
        layout=without(graph.layout, gone),
        groups=groups,
    )


def set_value(graph: Graph, port: Port, value: object) -> Graph:
    """Type a JSON value into an input. None clears it, which brings back the default."""
    values = graph.nodes[port.node].values
    changed = without(values, {port.name}) if value is None else {**values, port.name: value}
    return change_node(graph, port.node, values=changed)


def connect(graph: Graph, source: Port, target: Port) -> Graph:
    """Wire source to target, replacing the wire that target already has."""
    if source.node in downstream(graph, [target.node]):
        raise EditError("This wire makes a loop. Remove a wire between these nodes first.")
    # The typed value stays, so that removing the wire brings it back.
    wires = {**graph.nodes[target.node].wires, target.name: source}
    return change_node(graph, target.node, wires=wires)


def disconnect(graph: Graph, target: Port) -> Graph:
    wires = without(graph.nodes[target.node].wires, {target.name})
    return change_node(graph, target.node, wires=wires)


def move_nodes(graph: Graph, positions: Mapping[str, Point]) -> Graph:
    return replace(graph, layout={**graph.layout, **positions})
