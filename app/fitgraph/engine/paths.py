"""The file paths that are typed into a graph: list them, and rewrite them when it moves."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fitgraph.document.edits import change_node
from fitgraph.document.graph import CUSTOM_PREFIX, Graph, Node, Port
from fitgraph.engine.registry import Registry
from fitgraph.engine.shares import remember_share
from fitgraph.engine.specs import Specs
from fitgraph.runtime.copying import replace
from fitgraph.runtime.files import typed_path
from fitgraph.sdk import Reads, Writes

# Nodes that hand text on unchanged, so that what is typed into them can be a path.
_CARRIERS = frozenset({"input.text", "view.watch", "list.create"})


class Place(NamedTuple):
    """An input of the outermost graph, or of a node in the definition of that name."""

    definition: str | None
    port: Port

    def __str__(self) -> str:
        return str(self.port) if self.definition is None else f"{self.definition}/{self.port}"


class TypedPath(NamedTuple):
    """One path as it was typed. It is not `in_use` if a wire or an outer value overrides it."""

    place: Place
    text: str
    rule: Reads | Writes
    in_use: bool

    @property
    def writes(self) -> bool:
        return isinstance(self.rule, Writes)

    @property
    def path(self) -> Path:
        return typed_path(self.text)

    def located(self, folder: Path) -> Path:
        """The absolute path, found without touching the disk."""
        return Path(os.path.normpath(folder.absolute() / self.path))


class PathInputs:
    """Every input whose value ends up as a path.

    `rules` says how each is used. `computed` holds those that another node works out, whose
    files cannot be known without a run.
    """

    def __init__(self, graph: Graph, registry: Registry) -> None:
        self._root = graph
        self._parts: dict[str | None, Graph] = {None: graph}
        self._parts.update(graph.definitions.items())
        self._instances = _instances(graph)
        self.rules: dict[Place, Reads | Writes] = {}
        self.computed: list[Place] = []
        specs = Specs(registry, graph)
        pending: list[tuple[Place, Reads | Writes]] = [
            (Place(name, Port(node_id, port.name)), rule)
            for name, part in self._parts.items()
            for node_id, node in part.nodes.items()
            for port in specs.of_type(node.type).inputs
            if port.hints and (rule := port.hint(Reads) or port.hint(Writes))
        ]
        while pending:
            place, rule = pending.pop()
            # A file that is both read and written counts as read, which protects it.
            if place not in self.rules or type(rule) is Reads is not type(self.rules[place]):
                self.rules[place] = rule
                pending += [(origin, rule) for origin in self._origins(place)]

    def typed(self) -> list[TypedPath]:
        return [
            TypedPath(place, text, rule, self._in_use(place))
            for place, rule in reversed(self.rules.items())
            for text in _texts(self._node(place).values.get(place.port.name))
        ]

    def _node(self, place: Place) -> Node:
        return self._parts[place.definition].nodes[place.port.node]

    def _outer(self, place: Place) -> list[Place]:
        """The inputs of custom nodes that stand for this inner input."""
        if place.definition is None:
            return []
        marked = self._parts[place.definition].inputs
        return [
            Place(holder, Port(node_id, name))
            for name, port in marked.items()
            if port == place.port
            for holder, node_id in self._instances.get(place.definition, ())
        ]

    def _origins(self, place: Place) -> Iterator[Place]:
        yield from self._outer(place)
        part, source = place.definition, self._node(place).wires.get(place.port.name)
        entered = set()
        while source is not None:
            node = self._parts[part].nodes[source.node]
            name = _definition_name(self._root, node)
            if name is not None and name not in entered:
                entered.add(name)
                part, source = name, self._root.definitions[name].outputs.get(source.name)
                continue
            if node.type in _CARRIERS:
                for port in {"value", *node.values, *node.wires}:
                    yield Place(part, Port(source.node, port))
            else:
                self.computed.append(place)
            return

    def _in_use(self, place: Place) -> bool:
        if place.port.name in self._node(place).wires:
            return False
        if place.definition is not None and place.definition not in self._instances:
            return False
        outer = [(self._node(other), other.port.name) for other in self._outer(place)]
        return not outer or any(
            name not in node.wires and node.values.get(name) is None for node, name in outer
        )


def typed_paths(graph: Graph, registry: Registry) -> list[TypedPath]:
    """The paths typed into readers and writers, custom nodes, and Text nodes wired to them."""
    return PathInputs(graph, registry).typed()


def rewrite_paths(graph: Graph, registry: Registry, change: Callable[[TypedPath], str]) -> Graph:
    """Replace the text of each typed path."""
    changes: dict[Place, dict[str, str]] = defaultdict(dict)
    for path in typed_paths(graph, registry):
        if (text := change(path)) != path.text:
            changes[path.place][path.text] = text
    for (name, port), texts in changes.items():
        part = graph if name is None else graph.definitions[name]
        values = part.nodes[port.node].values
        changed = {**values, port.name: _replaced(values[port.name], texts)}
        part = change_node(part, port.node, values=changed)
        graph = (
            part if name is None else replace(graph, definitions={**graph.definitions, name: part})
        )
    return graph


def relative_text(path: Path, folder: Path) -> str:
    """How a graph in `folder` names a file: relatively, unless they share only the root."""
    path, folder = (
        Path(os.path.normpath(path.absolute())),
        Path(os.path.normpath(folder.absolute())),
    )
    if path.parts[:2] != folder.parts[:2] and not path.is_relative_to(folder):
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def moved(graph: Graph, registry: Registry, old_folder: Path, new_folder: Path) -> Graph:
    """The graph for another folder: it reads the same files, and writes beside its new self."""

    def change(path: TypedPath) -> str:
        if path.writes or path.path.is_absolute():
            return path.text
        return relative_text(path.located(old_folder), new_folder)

    return graph if old_folder == new_folder else rewrite_paths(graph, registry, change)


def chosen_by_user(value: object, allowed: list[Path]) -> object:
    """A path, or a list of them, as seen from the current folder. Each is added to `allowed`."""
    if isinstance(value, list | tuple):
        return [chosen_by_user(item, allowed) for item in value]
    if not (isinstance(value, str | os.PathLike) and value):
        return value
    allowed.append(Path(os.path.normpath(typed_path(os.fspath(value)).absolute())))
    remember_share(allowed[-1])
    return allowed[-1].as_posix()


def _definition_name(root: Graph, node: Node) -> str | None:
    name = node.type.removeprefix(CUSTOM_PREFIX)
    return name if name != node.type and name in root.definitions else None


def _instances(root: Graph) -> dict[str, list[tuple[str | None, str]]]:
    """For each definition that the outermost graph reaches, the nodes that use it."""
    found: dict[str, list[tuple[str | None, str]]] = {}
    pending: list[tuple[str | None, Graph]] = [(None, root)]
    while pending:
        holder, part = pending.pop()
        for node_id, node in part.nodes.items():
            if (name := _definition_name(root, node)) is not None:
                if name not in found:
                    pending.append((name, root.definitions[name]))
                found.setdefault(name, []).append((holder, node_id))
    return found


def _texts(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) and value else []


def _replaced(value: object, texts: Mapping[str, str]) -> object:
    if isinstance(value, list | tuple):
        return [_replaced(item, texts) for item in value]
    return texts.get(value, value) if isinstance(value, str) else value
