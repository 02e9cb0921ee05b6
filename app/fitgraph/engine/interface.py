"""A graph as seen from outside: inputs to set by name, and named outputs."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from fitgraph.document.graph import Graph, Port
from fitgraph.document.topology import consumers
from fitgraph.engine.results import NodeResult, State
from fitgraph.engine.specs import Specs
from fitgraph.runtime.errors import GraphError, suggest
from fitgraph.sdk import Input
from fitgraph.sdk.port_types import ANY


def find_input(graph: Graph, specs: Specs, name: str) -> tuple[Port, Input]:
    """The input that a graph input's name, or "node.port", stands for. It must be unwired."""
    port = graph.inputs.get(name) or Port(*name.partition(".")[::2])
    node = graph.nodes.get(port.node)
    if node is None or not port.name:
        typed = [str(Port(id_, key)) for id_, other in graph.nodes.items() for key in other.values]
        raise GraphError(
            f'The graph has no input "{name}". {suggest(name, [*graph.inputs, *typed])}'
        )
    spec = specs.of_type(node.type).instance({port.name: None, **node.values}, node.wires)
    if port.name not in spec.input_named and not spec.problem:
        raise GraphError(
            f'The node "{port.node}" has no input "{port.name}". '
            + suggest(port.name, spec.input_named)
        )
    if source := node.wires.get(port.name):
        raise GraphError(
            f'"{name}" cannot be set, because it is wired from {source}. '
            f'Set an input of "{source.node}" instead.'
        )
    return port, spec.input_named.get(port.name, Input(port.name, ANY))


def input_value(graph: Graph, specs: Specs, port: Port) -> object:
    """What is typed into an input, or else its default."""
    node = graph.nodes[port.node]
    typed, declared = node.values.get(port.name), specs.of_node(node).input_named.get(port.name)
    return declared.default if typed is None and declared else typed


def output_ports(graph: Graph, specs: Specs) -> Mapping[str, Port]:
    """The marked outputs, or else every port of the nodes that feed no other."""
    if graph.outputs:
        return graph.outputs
    ports = [
        Port(node_id, output.name)
        for node_id, fed in consumers(graph).items()
        if not fed
        for output in specs.of_node(graph.nodes[node_id]).outputs
    ]
    return {str(port): port for port in ports}


class Message(NamedTuple):
    """A warning or an error. `node` is None when it is about no one node."""

    node: str | None
    message: str

    def __str__(self) -> str:
        return self.message if self.node is None else f"{self.node}: {self.message}"


class Outcome(Struct, frozen=True):
    """What a run gave. An output is None if its node did not finish."""

    outputs: dict[str, object]
    warnings: list[Message]
    errors: list[Message]

    @classmethod
    def of(cls, graph: Graph, specs: Specs, results: Mapping[str, NodeResult]) -> "Outcome":
        warnings = [Message(None, text) for text in specs.registry.warnings]
        errors = []
        for node_id, result in results.items():
            warnings += [Message(node_id, text) for text in result.warnings]
            if result.state in (State.FAILED, State.INCOMPLETE):
                errors.append(Message(node_id, result.message))
        outputs: dict[str, object] = {}
        for name, port in output_ports(graph, specs).items():
            source = results.get(port.node, NodeResult(State.STALE))
            outputs[name] = source.outputs.get(port.name)
            if source.ok and port.name not in source.outputs:
                problem = f'It gives no "{port.name}" for the output "{name}". Mark another port.'
                errors.append(Message(port.node, problem))
        return cls(outputs, warnings, errors)
