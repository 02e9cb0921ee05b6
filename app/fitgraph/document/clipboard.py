"""Copy and paste. What is copied is itself a graph, so it travels as a graph file's JSON."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from fitgraph.document import edits
from fitgraph.document.graph import Graph, Point, Port
from fitgraph.document.layout import with_positions
from fitgraph.document.selection import Selection, shift
from fitgraph.runtime import limits
from fitgraph.runtime.copying import replace


class Pasted(NamedTuple):
    graph: Graph
    selection: Selection
    ids: Mapping[str, str]
    """The id that each node of the fragment was given."""


def extract(graph: Graph, chosen: Selection) -> Graph:
    """The selected nodes and notes, with the wires between them and the groups that they fill."""
    nodes = chosen.with_members(graph).nodes
    kept = edits.remove_nodes(graph, graph.nodes.keys() - nodes)
    return Graph(
        kept.nodes,
        layout=kept.layout,
        notes={key: note for key, note in graph.notes.items() if key in chosen.notes},
        groups={key: group for key, group in kept.groups.items() if group == graph.groups[key]},
    )


def corner(graph: Graph) -> Point:
    """The top left of all that a graph has placed."""
    places = [*graph.layout.values(), *(note.position for note in graph.notes.values())]
    return min((x for x, _ in places), default=0), min((y for _, y in places), default=0)


def paste(graph: Graph, fragment: Graph, at: Point) -> Pasted:
    """Add a fragment under ids that are free, with its top left corner at a point."""
    total = len(graph.nodes) + len(fragment.nodes)
    limits.require_within(total, limits.GRAPH_NODES, "nodes", "Split the graph.")
    fragment = with_positions(fragment)
    left, top = corner(fragment)
    fragment = shift(fragment, Selection.everything(fragment), at[0] - left, at[1] - top)
    ids = _free_ids(fragment.nodes, graph.nodes)
    note_ids = _free_ids(fragment.notes, graph.notes)
    group_ids = _free_ids(fragment.groups, graph.groups)
    nodes = {
        ids[key]: replace(node, wires={n: Port(ids[p.node], p.name) for n, p in node.wires.items()})
        for key, node in fragment.nodes.items()
    }
    groups = {
        group_ids[key]: replace(group, nodes=tuple(ids[member] for member in group.nodes))
        for key, group in fragment.groups.items()
    }
    merged = replace(
        graph,
        nodes={**graph.nodes, **nodes},
        layout={**graph.layout, **{ids[key]: place for key, place in fragment.layout.items()}},
        notes={**graph.notes, **{note_ids[key]: note for key, note in fragment.notes.items()}},
        groups={**graph.groups, **groups},
    )
    return Pasted(merged, Selection(frozenset(nodes), frozenset(note_ids.values())), ids)


def duplicate(graph: Graph, chosen: Selection, offset: Point) -> Pasted:
    """Copy in place. The copies are fed by whatever feeds the originals."""
    fragment = extract(graph, chosen)
    left, top = corner(fragment)
    pasted = paste(graph, fragment, (left + offset[0], top + offset[1]))
    nodes = dict(pasted.graph.nodes)
    for old, new in pasted.ids.items():
        nodes[new] = replace(nodes[new], wires={**graph.nodes[old].wires, **nodes[new].wires})
    return pasted._replace(graph=replace(pasted.graph, nodes=nodes))


def _free_ids(wanted: Iterable[str], taken: Container[str]) -> dict[str, str]:
    """Keep the ids that are free. The others count on from the last number given to their stem."""
    ids = {key: key for key in wanted}
    last: dict[str, int] = {}
    for key in ids:
        head, _, tail = key.rpartition("_")
        stem = head if head and tail.isdecimal() else key
        while ids[key] in taken or (ids[key] != key and ids[key] in ids):
            last[stem] = last.get(stem, 1) + 1
            ids[key] = f"{stem}_{last[stem]}"
    return ids
