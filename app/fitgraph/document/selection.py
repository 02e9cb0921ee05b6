"""Some of the things on a canvas, and the edits that treat them all alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from fitgraph.document import edits
from fitgraph.document.graph import Graph, Port
from fitgraph.runtime.copying import replace


@dataclass(frozen=True)
class Selection:
    """A wire is named by the input that it ends at."""

    nodes: frozenset[str] = frozenset()
    notes: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    wires: frozenset[Port] = frozenset()

    @classmethod
    def of(cls, *nodes: str) -> Self:
        return cls(frozenset(nodes))

    @classmethod
    def everything(cls, graph: Graph) -> Self:
        return cls(frozenset(graph.nodes), frozenset(graph.notes))

    def __bool__(self) -> bool:
        return any(self._parts)

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(
            self.nodes | other.nodes,
            self.notes | other.notes,
            self.groups | other.groups,
            self.wires | other.wires,
        )

    def __sub__(self, other: "Selection") -> "Selection":
        return Selection(
            self.nodes - other.nodes,
            self.notes - other.notes,
            self.groups - other.groups,
            self.wires - other.wires,
        )

    @property
    def _parts(self) -> tuple[frozenset[object], ...]:
        return self.nodes, self.notes, self.groups, self.wires

    @property
    def node(self) -> str | None:
        """The node, when exactly one is selected."""
        return next(iter(self.nodes)) if len(self.nodes) == 1 else None

    def within(self, graph: Graph) -> "Selection":
        """Only what the graph still has."""
        nodes = graph.nodes
        return Selection(
            self.nodes.intersection(nodes),
            self.notes.intersection(graph.notes),
            self.groups.intersection(graph.groups),
            frozenset(w for w in self.wires if w.node in nodes and w.name in nodes[w.node].wires),
        )

    def with_members(self, graph: Graph) -> "Selection":
        """This selection and the nodes in its groups."""
        return self | Selection.of(*(n for group in self.groups for n in graph.groups[group].nodes))


def delete(graph: Graph, chosen: Selection) -> Graph:
    """Remove what is selected. Deleting a group leaves its nodes."""
    for target in chosen.wires:
        graph = edits.disconnect(graph, target)
    return replace(
        edits.remove_nodes(
            replace(graph, groups=edits.without(graph.groups, chosen.groups)), chosen.nodes
        ),
        notes=edits.without(graph.notes, chosen.notes),
    )


def shift(graph: Graph, chosen: Selection, dx: int, dy: int) -> Graph:
    """Move the selected nodes and notes."""
    moved: Mapping[str, tuple[int, int]] = {
        node: (graph.layout[node][0] + dx, graph.layout[node][1] + dy)
        for node in chosen.with_members(graph).nodes
    }
    notes = {
        key: replace(note, position=(note.position[0] + dx, note.position[1] + dy))
        for key, note in graph.notes.items()
        if key in chosen.notes
    }
    return replace(edits.move_nodes(graph, moved), notes={**graph.notes, **notes})
