"""Place nodes in columns, so that wires run left to right."""

from collections import defaultdict
from collections.abc import Callable, Collection
from statistics import fmean

from fitgraph.document.edits import move_nodes
from fitgraph.document.graph import Graph, Point
from fitgraph.document.topology import consumers, feeders, in_order

SizeOf = Callable[[str], tuple[int, int]]

_COLUMN_GAP = 70
_ROW_GAP = 30


def _usual_size(_: str) -> tuple[int, int]:
    return 230, 260


def tidy(graph: Graph, nodes: Collection[str], origin: Point, size_of: SizeOf) -> Graph:
    """Arrange some nodes, with `origin` as their top left corner."""
    chosen = set(nodes)
    order = [node for node in in_order(graph) if node in chosen]
    before, after = feeders(graph), consumers(graph)
    column: dict[str, int] = {}
    for node in order:
        column[node] = 1 + max((column[n] for n in before[node] if n in chosen), default=-1)
    # An input sits beside the node that it feeds, and not far away in the first column.
    for node in order:
        if not column[node]:
            column[node] = min((column[n] for n in after[node] if n in chosen), default=1) - 1
    members = defaultdict(list)
    for node in order:
        members[column[node]].append(node)

    positions: dict[str, Point] = {}
    left, top = origin
    for _, nodes_here in sorted(members.items()):
        wanted = {
            node: fmean(heights)
            for node in nodes_here
            if (heights := [positions[n][1] for n in before[node] if n in positions])
        }
        free = top
        for node in sorted(nodes_here, key=lambda node: wanted.get(node, float("inf"))):
            y = max(free, round(wanted.get(node, free)))
            positions[node] = left, y
            free = y + size_of(node)[1] + _ROW_GAP
        left += max(size_of(node)[0] for node in nodes_here) + _COLUMN_GAP
    return move_nodes(graph, positions)


def with_positions(graph: Graph, size_of: SizeOf = _usual_size) -> Graph:
    """Give a position to each node that lacks one, below those that have."""
    unplaced = [node for node in graph.nodes if node not in graph.layout]
    if not unplaced:
        return graph
    left = min((x for x, _ in graph.layout.values()), default=0)
    top = max((y + size_of(n)[1] + _ROW_GAP for n, (_, y) in graph.layout.items()), default=0)
    return tidy(graph, unplaced, (left, top), size_of)
