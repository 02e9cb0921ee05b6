"""Edits that change how a graph reads and not what it computes."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

from fitgraph.document import edits
from fitgraph.document.graph import Graph, Group, Note, Port
from fitgraph.document.layout import SizeOf
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError

Side = Literal["inputs", "outputs"]
Edge = Literal["left", "right", "top", "bottom"]


def put_note(graph: Graph, note_id: str, note: Note) -> Graph:
    return replace(graph, notes={**graph.notes, note_id: note})


def change_note(graph: Graph, note_id: str, **changes: Any) -> Graph:
    return put_note(graph, note_id, replace(graph.notes[note_id], **changes))


def add_group(graph: Graph, group_id: str, title: str, nodes: Collection[str]) -> Graph:
    """Frame some nodes, which leave any group that they were in."""
    others = {
        key: replace(group, nodes=members)
        for key, group in graph.groups.items()
        if (members := tuple(member for member in group.nodes if member not in nodes))
    }
    group = Group(title, tuple(node for node in graph.nodes if node in nodes))
    return replace(graph, groups={**others, group_id: group})


def retitle_group(graph: Graph, group_id: str, title: str) -> Graph:
    group = replace(graph.groups[group_id], title=title)
    return replace(graph, groups={**graph.groups, group_id: group})


def align(graph: Graph, nodes: Collection[str], edge: Edge, size_of: SizeOf) -> Graph:
    """Line nodes up on the outermost of one of their edges."""
    axis, far = edge in ("top", "bottom"), edge in ("right", "bottom")
    reach = {node: size_of(node)[axis] if far else 0 for node in nodes}
    line = (max if far else min)(graph.layout[node][axis] + reach[node] for node in nodes)
    places = {
        node: (x, line - reach[node]) if axis else (line - reach[node], y)
        for node, (x, y) in graph.layout.items()
        if node in reach
    }
    return edits.move_nodes(graph, places)


def marks(graph: Graph, side: Side) -> Mapping[str, Port]:
    """The graph's inputs or outputs."""
    return graph.inputs if side == "inputs" else graph.outputs


def mark_of(graph: Graph, side: Side, port: Port) -> str | None:
    """The name under which a port is an input or output of the graph."""
    return next((name for name, marked in marks(graph, side).items() if marked == port), None)


def set_mark(graph: Graph, side: Side, port: Port, name: str | None) -> Graph:
    """Make a port an input or output of the graph, rename it, or with None unmark it."""
    current = marks(graph, side)
    if name is not None and current.get(name, port) != port:
        raise EditError(f'Another of the {side} is named "{name}". Choose a different name.')
    if name is not None and (not name or {".", "="} & set(name)):
        raise EditError('A name may not be empty or hold "." or "=". Choose a different one.')
    old = mark_of(graph, side, port)
    entries = [(name if key == old else key, marked) for key, marked in current.items()]
    changed = {key: marked for key, marked in [*entries, (name, port)] if key is not None}
    return replace(graph, inputs=changed) if side == "inputs" else replace(graph, outputs=changed)
