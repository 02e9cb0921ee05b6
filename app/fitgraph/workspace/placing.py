"""Put new nodes where they cover nothing, now or once they have run."""

from collections.abc import Iterable
from typing import NamedTuple

from fitgraph.document import edits
from fitgraph.document.graph import Graph, Note, Point, Port
from fitgraph.document.layout import tidy
from fitgraph.document.selection import Selection, shift
from fitgraph.document.topology import downstream
from fitgraph.engine.specs import Specs
from fitgraph.runtime.copying import replace
from fitgraph.workspace.face import WIDTH, expected_size, greatest_height
from fitgraph.workspace.workspace import Workspace

STEP = WIDTH + 70
"""From a node's left edge to that of the node it feeds."""

_GAP = 24
_NOTE_CHARACTER, _NOTE_LINE = 7, 18


class Rect(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def moved(self, across: int, down: int) -> "Rect":
        return Rect(self.left + across, self.top + down, self.right + across, self.bottom + down)

    def meets(self, other: "Rect") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def turned(self) -> "Rect":
        """After a quarter turn about the origin, in which right becomes down."""
        return Rect(-self.bottom, self.left, -self.top, self.right)


def beside(graph: Graph, node_id: str, *, before: bool = False) -> Point:
    x, y = graph.layout[node_id]
    return x - STEP if before else x + STEP, y


def uncovered(
    workspace: Workspace, graph: Graph, added: Selection, specs: Specs | None = None
) -> Graph:
    """Slide what was added, as one block, by the shortest way to a free place.

    Give `specs` if the edit also adds custom nodes.
    """
    new = _rects(workspace, graph, added, specs)
    if not new:
        return graph
    block = _around(new)
    others = _rects(workspace, graph, Selection.everything(graph) - added, specs)
    moves = []
    # Down is tried in each quarter turn. Going left would send wires backwards, so it comes last.
    for (across, down), cost in ((0, 1), 1), ((1, 0), 1.5), ((0, -1), 1.2), ((-1, 0), 3):
        distance = _drop(block, others)
        moves.append((distance * cost, across * distance, down * distance))
        block, others = block.turned(), [other.turned() for other in others]
    _, across, down = min(moves)
    return shift(graph, added, across, down) if across or down else graph


def with_room_in_wire(graph: Graph, node_id: str, wire: Port) -> Graph:
    """Move what a wire feeds to the right, as far as a node that was put into it needs."""
    source = next(iter(graph.nodes[node_id].wires.values()), None)
    x, y = graph.layout[node_id]
    if source is None or graph.layout[wire.node][0] < graph.layout[source.node][0]:
        return graph
    x = max(x, graph.layout[source.node][0] + WIDTH + _GAP)
    graph = edits.move_nodes(graph, {node_id: (x, y)})
    lacking = x + WIDTH + _GAP - graph.layout[wire.node][0]
    if lacking <= 0:
        return graph
    edge = graph.layout[wire.node][0]
    beyond = {key for key, (left, _) in graph.layout.items() if left >= edge} - {node_id}
    return shift(graph, Selection.of(*beyond, *downstream(graph, [wire.node])), lacking, 0)


def tidied(workspace: Workspace, nodes: frozenset[str], shape: float) -> Graph:
    """Arrange nodes to fill a view of this width over height, and move notes from under them."""
    graph = workspace.graph
    if not nodes:
        return graph
    corner = _around(_rects(workspace, graph, Selection(nodes)))[:2]
    sizes = {key: (WIDTH, _height(workspace, graph, key) + 20) for key in nodes}
    graph = tidy(graph, nodes, corner, sizes.__getitem__, shape)
    taken = _rects(workspace, graph, Selection(frozenset(graph.nodes)))
    notes = {}
    for key, note in graph.notes.items():
        rect = _note_rect(note)
        taken.append(rect.moved(0, _drop(rect, taken)))
        notes[key] = replace(note, position=taken[-1][:2])
    return replace(graph, notes=notes)


def _drop(block: Rect, others: Iterable[Rect]) -> int:
    """How far down a block must go to be clear of the others."""
    distance = 0
    for other in sorted(others, key=lambda rect: rect.top):
        # Once it has to move at all, it keeps a gap.
        if block.moved(0, distance).meets(other._replace(top=other.top - min(distance, _GAP))):
            distance = other.bottom + _GAP - block.top
    return distance


def _around(rects: list[Rect]) -> Rect:
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def _rects(
    workspace: Workspace, graph: Graph, things: Selection, specs: Specs | None = None
) -> list[Rect]:
    rects = [_note_rect(graph.notes[key]) for key in things.notes]
    for key in things.nodes:
        x, y = graph.layout[key]
        rects.append(Rect(x, y, x + WIDTH, y + _height(workspace, graph, key, specs)))
    return rects


def _height(workspace: Workspace, graph: Graph, key: str, specs: Specs | None = None) -> int:
    node = graph.nodes[key]
    spec = (specs or workspace.lookup).of_node(node)
    if key not in workspace.graph.nodes:
        return greatest_height(node, spec)
    height = workspace.face(key).height
    return height if workspace.results[key].result.ok else max(height, expected_size(node, spec)[1])


def _note_rect(note: Note) -> Rect:
    """Notes are measured by the canvas. This errs on the large side."""
    across = max(1, (note.width - 24) // _NOTE_CHARACTER)
    lines = sum(1 + len(line) // across for line in note.text.split("\n"))
    x, y = note.position
    return Rect(x, y, x + note.width, y + 24 + lines * _NOTE_LINE)
