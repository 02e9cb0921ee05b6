"""Call nodes as functions, with the conversions and list mapping of a wire."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, get_args
from warnings import warn

from fitgraph.api.conversion import to_wire
from fitgraph.document.graph import Lacing
from fitgraph.engine.file_access import FileAccess, located
from fitgraph.engine.lists import call
from fitgraph.engine.registry import Registry
from fitgraph.export.python_text import result_class
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import FitgraphWarning, InputError, listing, suggest
from fitgraph.runtime.files import real_path, typed_path
from fitgraph.sdk import Input, Items, NodeSpec, Table, node
from fitgraph.sdk.decorator import declaration_of
from fitgraph.sdk.port_types import ANY

OwnNodes = str | os.PathLike[str] | Callable[..., object]

_files_read: ContextVar[set[Path]] = ContextVar("files_read")


@cache
def shared_registry() -> Registry:
    """The nodes of this process: those installed, and those given to `add_nodes`."""
    registry = Registry.installed()
    for message in registry.warnings:
        warn(message, FitgraphWarning, stacklevel=4)
    return registry


def add_nodes(*sources: OwnNodes) -> None:
    """Make your own nodes known to `load` and `nodes`: Python files, or `@node` functions."""
    registry = shared_registry()
    known = len(registry.warnings)
    register(registry, sources)
    for message in registry.warnings[known:]:
        warn(message, FitgraphWarning, stacklevel=2)


def register(registry: Registry, sources: Iterable[OwnNodes]) -> None:
    for source in sources:
        if not callable(source):
            registry.add_file(Path(source))
        elif declaration_of(source) is None:
            raise InputError(f"{source!r} is not a node. Decorate it with @fitgraph.node.")
        else:
            registry.add(source, source.__module__)


def stands_for_table(spec: NodeSpec, port: str) -> bool:
    """Whether this input only says where a table comes from, so that a table may replace it."""
    gives_table = [output.type.kind for output in spec.outputs] == ["table"]
    return gives_table and (port in spec.read_ports or spec.type == "table.enter")


class NodeFunction:
    """One output is returned as it is, and several as a named tuple."""

    def __init__(self, spec: NodeSpec) -> None:
        assert spec.function is not None
        self._spec = spec
        self._parameters = list(inspect.signature(spec.function).parameters.values())
        update_wrapper(self, spec.function, updated=())

    def __repr__(self) -> str:
        return f"<node {self._spec.type}>"

    def __call__(self, /, *arguments: object, **named: Any) -> Any:
        given = self._bind(arguments, named)
        typed = {name: value for name, value in given.items() if isinstance(value, str)}
        spec = self._spec.instance(typed, given.keys() - typed.keys())
        if spec.problem:
            raise InputError(spec.problem)
        lacing: Any = "match" if "lacing" in spec.input_named else given.pop("lacing", "match")
        _require_fitting(spec, given, lacing)
        values = {name: to_wire(value, spec.input_named[name]) for name, value in given.items()}
        for name, value in values.items():
            if isinstance(value, Table) and stands_for_table(spec, name):
                return value
            if name in (*spec.read_ports, *spec.write_ports):
                values[name] = _located(spec, spec.input_named[name], value)
        outputs = call(self._taking(spec, values), values, lacing)
        return outputs[0] if len(outputs) == 1 else _named(spec, outputs)

    def _taking(self, spec: NodeSpec, values: Mapping[str, object]) -> NodeSpec:
        return spec

    def _bind(self, arguments: tuple[object, ...], named: dict[str, Any]) -> dict[str, object]:
        first = self._parameters[0] if self._parameters else None
        if first and first.kind is first.VAR_POSITIONAL:
            names = [f"{first.name}{number + 1}" for number in range(len(arguments))]
        else:
            names = [p.name for p in self._parameters if p.kind is not p.VAR_KEYWORD]
        if len(arguments) > len(names):
            raise InputError(f"{self._spec.title} takes only {listing(names)}.")
        if twice := named.keys() & names[: len(arguments)]:
            raise InputError(f"{self._spec.title} was given {listing(twice)} twice.")
        given = {**dict(zip(names, arguments, strict=False)), **named}
        return {name: value for name, value in given.items() if value is not None}


def _named(spec: NodeSpec, outputs: Sequence[object]) -> object:
    given = list(zip(spec.outputs, outputs, strict=True))
    unpacked = {port.name: value for port, value in given if not port.by_name}
    result = result_class(tuple(unpacked))(*unpacked.values())
    vars(result).update({port.name: value for port, value in given if port.by_name})
    return result


class _Mapped(NodeFunction):
    def _taking(self, spec: NodeSpec, values: Mapping[str, object]) -> NodeSpec:
        """A table given for a path goes through, to stand in for the reader inside."""
        tables = {name for name, value in values.items() if isinstance(value, Table)}
        ports = [
            replace(p, type=ANY) if p.name in tables and p.type.kind in ("path", "text") else p
            for p in spec.inputs
        ]
        return replace(spec, inputs=tuple(ports))


def node_function(name: str) -> NodeFunction:
    """The node with this function name or type."""
    registry = shared_registry()
    spec = registry.named(name)
    if spec is None:
        raise AttributeError(f'There is no node "{name}". {suggest(name, registry.function_names)}')
    return NodeFunction(spec)


def mapped(function: Callable[..., object]) -> NodeFunction:
    """Make an annotated function run once for each item of a list, as a custom node does."""
    declaration = declaration_of(node(f"custom.{function.__name__}")(function))
    assert declaration is not None
    return _Mapped(declaration.spec)


def inside(folder: Path, paths: object) -> object:
    """A path that a node worked out, or a list of them, within a folder that it may not leave."""
    if isinstance(paths, Items):
        return Items([inside(folder, path) for path in paths], paths.labels)
    path = folder / typed_path(str(paths))
    if not real_path(path).is_relative_to(real_path(folder)):
        raise InputError(f"{paths} is outside {folder}. Use a path inside it.")
    return path


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within this block or decorated function, no node writes over a file that one has read."""
    token = _files_read.set(set())
    try:
        yield
    finally:
        _files_read.reset(token)


def _require_fitting(spec: NodeSpec, given: Mapping[str, object], lacing: object) -> None:
    for name in given.keys() - spec.input_named.keys():
        raise InputError(f'{spec.title} has no input "{name}". {suggest(name, spec.input_named)}')
    if missing := [port.name for port in spec.inputs if port.required and port.name not in given]:
        raise InputError(f"{spec.title} needs {listing(missing)}.", missing[0])
    if lacing not in get_args(Lacing):
        raise InputError(f'lacing cannot be "{lacing}". {suggest(str(lacing), get_args(Lacing))}')


def _located(spec: NodeSpec, port: Input, value: object) -> object:
    """The caller chose these paths, so a writer may go anywhere, but only with its own endings."""
    here = Path.cwd()

    def locate(path: Path) -> Path:
        files = FileAccess(here, allowed=[here / path], read=_files_read.get(set()))
        if port.name in spec.write_ports:
            return files.for_writing(path, port)
        files.read.add(here / path)
        return here / path

    return located(port, value, locate)
