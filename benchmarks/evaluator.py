"""The evaluator's own time for each node, on chains of trivial nodes."""

import gc
import timeit

from fitgraph.document.graph import Graph, Node, Port
from fitgraph.engine.evaluator import Evaluator
from fitgraph.engine.registry import Registry


def microseconds_per_node(count: int, registry: Registry) -> float:
    nodes = {"n0": Node("input.number")}
    for place in range(1, count):
        nodes[f"n{place}"] = Node("input.number", wires={"value": Port(f"n{place - 1}", "value")})
    runs = timeit.repeat(lambda: Evaluator(registry).run(Graph(nodes)), gc.enable, number=1)
    return min(runs) / count * 1e6


if __name__ == "__main__":
    installed = Registry.installed()
    for size in (1_000, 10_000, 100_000):
        print(f"{size:>7,} nodes: {microseconds_per_node(size, installed):.0f} µs each")
