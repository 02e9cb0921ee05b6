"""The node reference and the JSON Schema, both generated from the nodes themselves.

`python -m fitgraph.export.reference docs` writes them.
"""

import json
import sys
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from fitgraph.document.file_format import GraphFile
from fitgraph.engine.registry import BUILT_IN, Registry
from fitgraph.runtime.files import write_atomically
from fitgraph.sdk import Input, NodeSpec

_CATEGORIES = "Input Read Table Features Fit Model Score Matrix List Code Plot Write"
_INTRODUCTION = """\
# Node reference

Every built-in node, with its type in a graph file and its function in
[`fitgraph.nodes`](python.md). `fitgraph nodes WORD` prints the same in a terminal. An input
with no default is required. A numbered input, such as `model1`, gains another port when it is used.

This page is generated from the nodes' docstrings: `python -m fitgraph.export.reference docs`.
"""


def in_palette_order(specs: Iterable[NodeSpec]) -> list[NodeSpec]:
    places = {category: place for place, category in enumerate(_CATEGORIES.split())}
    return sorted(specs, key=lambda s: (places.get(s.category, len(places)), s.category, s.title))


def default_text(port: Input) -> str:
    if port.required or port.default is None:
        return "" if port.required else "optional"
    return json.dumps(port.default, ensure_ascii=False, default=str)


def type_text(port: Input) -> str:
    return ", ".join(port.choices) or str(port.type)


def node_reference(specs: Iterable[NodeSpec]) -> str:
    groups = [(k, list(g)) for k, g in groupby(in_palette_order(specs), lambda s: s.category)]
    index = [
        (category, ", ".join(f"[{spec.title}](#{_anchor(spec)})" for spec in members))
        for category, members in groups
    ]
    parts = [_INTRODUCTION, _table(("Category", "Nodes"), index)]
    for category, members in groups:
        parts.append(f"## {category} nodes\n")
        parts += map(_section, members)
    return "\n".join(parts)


def _anchor(spec: NodeSpec) -> str:
    return "".join(c for c in spec.title.lower().replace(" ", "-") if c.isalnum() or c in "-_")


def _section(spec: NodeSpec) -> str:
    help_ = spec.help
    function = f", `nodes.{spec.function.__name__}`" if spec.function else ""
    inputs = [
        (f"`{p.name}`", type_text(p), default_text(p), help_.inputs[p.name]) for p in spec.inputs
    ]
    outputs = [(f"`{p.name}`", str(p.type), help_.outputs[p.name]) for p in spec.outputs]
    several = len(outputs) > 1
    parts = [
        f"### {spec.title}\n",
        f"`{spec.type}`{function}\n",
        *(f"{text}\n" for text in (help_.summary, help_.details) if text),
        _table(("Input", "Type", "Default", "Meaning"), inputs),
        _table(("Output", "Type", "Meaning"), outputs)
        if several
        else "".join(
            f"Output: {name} ({type_}). {text}".strip() + "\n" for name, type_, text in outputs
        ),
    ]
    return "\n".join(parts)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (header, ("---",) * len(header), *rows)
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def graph_schema(specs: Iterable[NodeSpec]) -> dict[str, Any]:
    """The file's structure, and the inputs of each built-in node whose ports are fixed."""
    schema = msgspec.json.schema(GraphFile)
    specs = sorted(specs, key=lambda spec: spec.type)
    entry = schema["$defs"]["NodeEntry"]
    entry["properties"]["type"]["examples"] = [spec.type for spec in specs]
    entry["allOf"] = [_ports_rule(spec) for spec in specs if spec.specialise is None]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _ports_rule(spec: NodeSpec) -> dict[str, Any]:
    names = {"propertyNames": {"enum": list(spec.input_named)}}
    return {
        "if": {"properties": {"type": {"const": spec.type}}},
        "then": {"properties": {"set": names, "wires": names}},
    }


def generated_files(registry: Registry) -> dict[str, str]:
    """The text of each generated file, by name."""
    specs = [spec for spec in registry if registry.package_of(spec.type) == BUILT_IN]
    schema = graph_schema(specs)
    # A line for each node's rule keeps the file short, and its changes easy to read.
    entry = schema["$defs"]["NodeEntry"]
    entry["allOf"] = [json.dumps(rule) for rule in entry["allOf"]]
    text = json.dumps(schema, indent=2)
    for rule in entry["allOf"]:
        text = text.replace(json.dumps(rule), rule)
    return {"nodes.md": node_reference(specs), "graph.schema.json": text + "\n"}


if __name__ == "__main__":
    for name, content in generated_files(Registry.installed()).items():
        write_atomically(Path(sys.argv[1], name), content.encode())
