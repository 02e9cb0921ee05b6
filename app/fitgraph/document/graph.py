"""The parts of a graph. Nothing here is changed in place: an edit makes a new graph."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct, field

Lacing = Literal["match", "shortest", "longest", "cross"]
Point = tuple[int, int]

CUSTOM_PREFIX = "custom."


class Port(NamedTuple):
    node: str
    name: str

    def __str__(self) -> str:
        return f"{self.node}.{self.name}"


class Wire(NamedTuple):
    source: Port
    target: Port


class Node(Struct, frozen=True):
    """`values` holds what was typed, as JSON. A wire overrides a value and does not erase it."""

    type: str
    values: Mapping[str, object] = field(default_factory=dict)
    wires: Mapping[str, Port] = field(default_factory=dict)
    title: str = ""
    frozen: bool = False
    lacing: Lacing = "match"


class Note(Struct, frozen=True):
    """Text on the canvas."""

    text: str
    position: Point = (0, 0)
    width: int = 280


class Group(Struct, frozen=True):
    """A titled frame around some nodes."""

    title: str
    nodes: tuple[str, ...] = ()


class Graph(Struct, frozen=True):
    """A graph, or the definition of a custom node.

    A node of type "custom.NAME" runs `definitions[NAME]` of the outermost graph. `packages`
    names the plug-in that provides each node type that is not built in.
    """

    nodes: Mapping[str, Node] = field(default_factory=dict)
    title: str = ""
    description: str = ""
    inputs: Mapping[str, Port] = field(default_factory=dict)
    outputs: Mapping[str, Port] = field(default_factory=dict)
    layout: Mapping[str, Point] = field(default_factory=dict)
    notes: Mapping[str, Note] = field(default_factory=dict)
    groups: Mapping[str, Group] = field(default_factory=dict)
    definitions: Mapping[str, "Graph"] = field(default_factory=dict)
    packages: Mapping[str, str] = field(default_factory=dict)

    def wires(self) -> Iterator[Wire]:
        for node_id, node in self.nodes.items():
            for name, source in node.wires.items():
                yield Wire(source, Port(node_id, name))
