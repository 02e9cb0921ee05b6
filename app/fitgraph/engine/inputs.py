"""What a node is given in one run: by its wires, from outside its graph, or as typed."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from pathlib import Path

from fitgraph.document.graph import Node, Port
from fitgraph.engine.lists import from_json
from fitgraph.engine.results import NodeResult, State
from fitgraph.engine.specs import Unused
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.files import typed_path
from fitgraph.sdk import Items, NodeSpec

# A value from outside a graph, and the key that stands for it.
Given = Mapping[Port, tuple[object, str]]


class Pending(Enum):
    """Stands for a value that will be known only once the writers have run."""

    WRITTEN = auto()
    """The path that a writer gives."""
    DERIVED = auto()
    """Anything that is worked out from such a path."""


def gather(
    node_id: str, node: Node, spec: NodeSpec, results: Mapping[str, NodeResult], given: Given
) -> tuple[dict[str, object], list[object]] | NodeResult:
    """A node's inputs and their part of its key, or the reason that it cannot run."""
    inputs: dict[str, object] = {}
    parts: list[object] = []
    missing: list[str] = []
    waiting: NodeResult | None = None
    for port in spec.inputs:
        name = port.name
        if port.hint(Unused):
            continue
        if (source := node.wires.get(name)) is not None:
            upstream = results[source.node]
            if upstream.state is State.STALE:
                waiting = waiting or NodeResult(State.STALE, message=upstream.message)
            elif not upstream.ok:
                waiting = NodeResult(State.BLOCKED, message="Waiting for an input", port=name)
            elif _is_nothing(upstream.outputs.get(source.name, ())):
                raise InputError(
                    f'The node before this gives no "{source.name}" yet. Choose one there.', name
                )
            elif source.name not in upstream.outputs:
                raise InputError(
                    f'"{source.node}" gives no "{source.name}". Wire "{name}" again.', name
                )
            else:
                inputs[name] = upstream.outputs[source.name]
                parts.append((name, upstream.key, source.name))
        elif given and (outside := given.get(Port(node_id, name))):
            inputs[name] = outside[0]
            parts.append((name, "given", outside[1], None))
        elif (typed := node.values.get(name)) is not None and not (port.required and typed == ""):
            inputs[name] = from_json(typed)
            parts.append((name, typed))
        elif port.required:
            missing.append(name)
    if missing:
        message = spec.lacking(missing)
        return NodeResult(State.INCOMPLETE, message=message, port=missing[0])
    return waiting or (inputs, parts)


def _is_nothing(value: object) -> bool:
    """As a builder's target is until one is chosen, also for each of some groups."""
    if isinstance(value, Items) and value.groups:
        return all(item is None for item in value)
    return value is None


def paths_to_read(
    node_id: str, node: Node, spec: NodeSpec, results: Mapping[str, NodeResult], given: Given
) -> Iterator[Path]:
    """Those that have reached a node without being typed into it, whether or not it can run."""
    for name in spec.read_ports:
        if (source := node.wires.get(name)) is not None:
            value = results[source.node].outputs.get(source.name)
        else:
            value = given.get(Port(node_id, name), (None,))[0]
        for item in value if isinstance(value, Items) else [value]:
            if isinstance(item, str | Path) and item != "":
                yield typed_path(str(item))
