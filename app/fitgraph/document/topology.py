"""Order and reach among nodes. All of it is iterative and linear in the size of the graph."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush

from fitgraph.document.graph import Graph
from fitgraph.runtime.errors import GraphError


def feeders(graph: Graph) -> dict[str, list[str]]:
    """For each node, the nodes wired into it."""
    return {id_: [port.node for port in node.wires.values()] for id_, node in graph.nodes.items()}


def consumers(graph: Graph) -> dict[str, list[str]]:
    """For each node, the nodes that it is wired into."""
    result: dict[str, list[str]] = {node_id: [] for node_id in graph.nodes}
    for node_id, node in graph.nodes.items():
        for source in node.wires.values():
            result[source.node].append(node_id)
    return result


def in_order(graph: Graph) -> list[str]:
    """The nodes, each after all that feed it."""
    try:
        return list(TopologicalSorter(feeders(graph)).static_order())
    except CycleError as error:
        loop = " → ".join(error.args[1][:12])
        raise GraphError(f"The wires make a loop: {loop}. Remove one of them.") from None


def in_file_order(graph: Graph) -> list[str]:
    """Like `in_order`, but as near to the order of the file as the wires allow: for reading."""
    places = {node_id: place for place, node_id in enumerate(graph.nodes)}
    sorter = TopologicalSorter(feeders(graph))
    sorter.prepare()
    ready: list[tuple[int, str]] = []
    order: list[str] = []
    while sorter.is_active():
        for node_id in sorter.get_ready():
            heappush(ready, (places[node_id], node_id))
        order.append(heappop(ready)[1])
        sorter.done(order[-1])
    return order


def downstream(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """Those nodes and all that depend on them."""
    return _reach(consumers(graph), nodes)


def upstream(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """Those nodes and all that they depend on."""
    return _reach(feeders(graph), nodes)


def _reach(neighbours: Mapping[str, list[str]], start: Iterable[str]) -> set[str]:
    reached = set(start)
    frontier = list(reached)
    while frontier:
        fresh = set(neighbours[frontier.pop()]) - reached
        reached |= fresh
        frontier.extend(fresh)
    return reached
