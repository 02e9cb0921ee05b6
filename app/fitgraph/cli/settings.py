"""Apply `--set NAME=VALUE` to a graph."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from fitgraph.document.edits import set_value
from fitgraph.document.graph import Graph
from fitgraph.engine.interface import find_input
from fitgraph.engine.lists import from_json
from fitgraph.engine.paths import PathInputs, Place, chosen_by_user
from fitgraph.engine.registry import Registry
from fitgraph.engine.specs import Specs
from fitgraph.runtime.errors import GraphError, InputError
from fitgraph.sdk import Input, Items


def with_settings(
    graph: Graph, registry: Registry, settings: Iterable[str]
) -> tuple[Graph, list[Path]]:
    """The changed graph, and the paths that the user gave."""
    allowed: list[Path] = []
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise GraphError(f'"--set {setting}" has no value. Write --set NAME=VALUE.')
        port, declared = find_input(graph, Specs(registry, graph), name)
        value = _parse(text, declared)
        if Place(None, port) in PathInputs(graph, registry).rules:
            value = chosen_by_user(value, allowed)
        graph = set_value(graph, port, value)
    return graph, allowed


def _parse(text: str, port: Input) -> object:
    try:
        value = msgspec.json.decode(text)
        # Where text does not fit either, the JSON value makes for the clearer error.
        if value is not None and (_fits(from_json(value), port) or not _fits(text, port)):
            return value
    except (msgspec.DecodeError, ValueError, RecursionError):
        pass
    return text


def _fits(value: object, port: Input) -> bool:
    if isinstance(value, Items) and not port.type.takes_whole(value):
        return all(_fits(item, port) for item in value)
    try:
        port.type.convert(value)
    except (InputError, OverflowError):
        return False
    return True
