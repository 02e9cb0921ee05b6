"""Graphs to and from `.graph.json`. The same graph always gives the same bytes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fitgraph.document.file_format import (
    FORMAT,
    DefinitionEntry,
    GraphFile,
    GroupEntry,
    NodeEntry,
    NoteEntry,
)
from fitgraph.document.graph import Graph, Group, Node, Note, Point, Port
from fitgraph.document.old_graphs import from_format_1
from fitgraph.document.topology import in_order
from fitgraph.runtime import limits
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import FitgraphError, GraphError, suggest
from fitgraph.runtime.files import write_atomically
from fitgraph.runtime.json_files import parse_versioned

Entry = TypeVar("Entry", bound=msgspec.Struct)

_SECTIONS: dict[str, type[msgspec.Struct]] = {
    "nodes": NodeEntry,
    "notes": NoteEntry,
    "groups": GroupEntry,
    "definitions": DefinitionEntry,
}


def read_graph(path: Path) -> Graph:
    try:
        with path.open("rb") as file:
            content = file.read(limits.GRAPH_BYTES + 1)
    except OSError as error:
        raise GraphError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    return decode(content, str(path))


def write_graph(graph: Graph, path: Path) -> None:
    write_atomically(path, encode(graph))


def decode(content: bytes, name: str = "The graph") -> Graph:
    """Parse a graph and check its structure. Node types are not looked at."""
    try:
        file = _convert(parse_versioned(content, "fitgraph", FORMAT, "graph"), GraphFile, "")
        definitions = {
            key: _graph(entry, f"definitions.{key}.") for key, entry in file.definitions.items()
        }
        graph = replace(_graph(file, ""), definitions=definitions, packages=file.packages)
        return from_format_1(graph) if file.fitgraph == 1 else graph
    except FitgraphError as error:
        raise GraphError(f"{name} cannot be opened. {error}") from None


def encode(graph: Graph) -> bytes:
    document = {"fitgraph": FORMAT, **_document(graph)}
    if graph.definitions:
        document["definitions"] = _Block({k: _document(d) for k, d in graph.definitions.items()})
    if graph.packages:
        document["packages"] = _Block(sorted(graph.packages.items()))
    return (_write(_Block(document), "") + "\n").encode(errors="replace")


def _convert(raw: Any, shape: type[Entry], place: str) -> Entry:
    try:
        return msgspec.convert(raw, shape)
    except msgspec.ValidationError as error:
        reason = f"{error}."
    # msgspec does not say which entry of a mapping is wrong, so look for it.
    if isinstance(raw, dict):
        known = shape.__struct_encode_fields__
        if unknown := next((key for key in raw if key not in known), None):
            reason = f'"{unknown}" is not a known key. {suggest(unknown, known)}'
        elif issubclass(shape, DefinitionEntry):
            for section, inner in _SECTIONS.items():
                entries = raw.get(section)
                for key, entry in entries.items() if isinstance(entries, dict) else ():
                    _convert(entry, inner, f"{place}{section}.{key}.")
    raise GraphError(f"In {place.rstrip('.') or 'the outer object'}: {reason}")


def _graph(entry: DefinitionEntry, place: str) -> Graph:
    remedy = "Split the graph."
    limits.require_within(len(entry.nodes), limits.GRAPH_NODES, "nodes", remedy)

    def ports(texts: Mapping[str, str], where: str) -> dict[str, Port]:
        found = {name: Port(*text.partition(".")[::2]) for name, text in texts.items()}
        for name, port in found.items():
            at = f"In {place}{where}.{name}:"
            if not port.name:
                raise GraphError(f'{at} "{texts[name]}" should be written "node.port".')
            if port.node not in entry.nodes:
                hint = suggest(port.node, entry.nodes)
                raise GraphError(f'{at} there is no node "{port.node}". {hint}')
        return found

    nodes = {}
    for node_id, node in entry.nodes.items():
        if not node_id or "." in node_id:
            raise GraphError(f'In {place}nodes: the id "{node_id}" must be a word with no dot.')
        if _nesting(node.set) > limits.VALUE_NESTING:
            raise GraphError(
                f"In {place}nodes.{node_id}.set: values may nest {limits.VALUE_NESTING} deep."
            )
        wires = ports(node.wires, f"nodes.{node_id}.wires")
        nodes[node_id] = Node(node.type, node.set, wires, node.title, node.frozen, node.lacing)
    graph = Graph(
        nodes,
        entry.title,
        entry.description,
        ports(entry.inputs, "inputs"),
        ports(entry.outputs, "outputs"),
        {key: _point(at) for key, at in entry.layout.items() if key in nodes},
        {key: Note(n.text, _point(n.position), n.width) for key, n in entry.notes.items()},
        {
            key: Group(group.title, tuple(member for member in group.nodes if member in nodes))
            for key, group in entry.groups.items()
        },
    )
    try:
        in_order(graph)
    except GraphError as error:
        raise GraphError(f"In {place}nodes: {error}") from None
    return graph


def _point(position: tuple[float, float]) -> Point:
    return round(position[0]), round(position[1])


def _nesting(values: Mapping[str, object]) -> int:
    depth, level = 0, list(values.values())
    while level := [
        item
        for value in level
        if isinstance(value, list | dict)
        for item in (value.values() if isinstance(value, dict) else value)
    ]:
        depth += 1
    return depth


class _Block(dict[str, object]):
    """An object written with a line for each entry, so that small edits make small diffs."""


def _document(graph: Graph) -> _Block:
    def texts(ports: Mapping[str, Port]) -> _Block:
        return _Block({name: str(port) for name, port in ports.items()})

    def node_entry(node: Node) -> _Block:
        values = dict(sorted(node.values.items()))
        wires = {name: str(port) for name, port in sorted(node.wires.items())}
        entry = NodeEntry(
            type=node.type,
            title=node.title,
            set=values,
            wires=wires,
            lacing=node.lacing,
            frozen=node.frozen,
        )
        return _Block(msgspec.to_builtins(entry))

    document = {
        "title": graph.title,
        "description": graph.description,
        "nodes": _Block({key: node_entry(node) for key, node in graph.nodes.items()}),
        "inputs": texts(graph.inputs),
        "outputs": texts(graph.outputs),
        "notes": _Block(msgspec.to_builtins(dict(graph.notes))),
        "groups": _Block(msgspec.to_builtins(dict(graph.groups))),
        "layout": _Block({key: graph.layout[key] for key in graph.nodes if key in graph.layout}),
    }
    return _Block({key: value for key, value in document.items() if value or key == "nodes"})


def _write(value: object, indent: str) -> str:
    if not isinstance(value, _Block) or not value:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    inner = indent + "  "
    lines = [f"{inner}{_write(key, '')}: {_write(item, inner)}" for key, item in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
