"""Load a graph and run it."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fitgraph.api.calls import OwnNodes, register, shared_registry
from fitgraph.api.conversion import plain, to_wire
from fitgraph.api.stand_ins import taking_table
from fitgraph.document.edits import set_value
from fitgraph.document.graph import Graph, Port
from fitgraph.engine.evaluator import Evaluator
from fitgraph.engine.interface import Message, Outcome, find_input, input_value, output_ports
from fitgraph.engine.paths import PathInputs, Place, chosen_by_user
from fitgraph.engine.registry import Registry
from fitgraph.engine.specs import Specs
from fitgraph.project.opening import Opened, open_graph
from fitgraph.runtime.context import Context, running_in
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import FitgraphError, FitgraphWarning, suggest
from fitgraph.sdk import Items, Table
from fitgraph.tables.frames import Frames, frames_of

# A zip's data stays until the process ends, since a streamed output may read it at any time.
_unpacked: list[Opened] = []


class Outputs(dict[str, Any]):
    """A graph's outputs by name, which are also attributes. `labels` holds each list's labels."""

    def __init__(self, values: Mapping[str, object], tables: Frames | None = None) -> None:
        super().__init__(plain(values, tables))
        self._values = values
        self.labels = {name: list(v.labels) for name, v in values.items() if isinstance(v, Items)}

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f'There is no output "{name}". {suggest(name, self)}')
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self)]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return dict, (dict(self),)

    def _repr_html_(self) -> str:
        from fitgraph.export.report import outputs_html

        return outputs_html(self._values)


class RunError(FitgraphError):
    """Some nodes failed. `errors` names them, and `outputs` holds whatever did not need them."""

    def __init__(self, errors: list[Message], outputs: Mapping[str, Any]) -> None:
        super().__init__("\n".join(map(str, errors)))
        self.errors = errors
        self.outputs = outputs

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return RunError, (self.errors, {})


class LoadedGraph:
    """A graph to run any number of times. A run computes only what its inputs changed."""

    def __init__(
        self, opened: Opened, registry: Registry, scheduler: str | None, tables: Frames | None
    ) -> None:
        self._opened = opened
        self._specs = Specs(registry, opened.graph)
        self._evaluator = Evaluator(registry)
        self.scheduler = scheduler
        self.tables = tables

    @property
    def inputs(self) -> dict[str, object]:
        """The graph's inputs, with the values that they have unless set."""
        graph = self._opened.graph
        return {name: input_value(graph, self._specs, port) for name, port in graph.inputs.items()}

    @property
    def outputs(self) -> list[str]:
        return list(output_ports(self._opened.graph, self._specs))

    def __repr__(self) -> str:
        return f"<graph {self._opened.path.name}: {list(self.inputs)} → {self.outputs}>"

    def run(self, values: Mapping[str, object] | None = None, /, **inputs: object) -> Outputs:
        """Run with some inputs set. `values` is for names such as "node.port".

        Raises RunError if a node fails. Nodes' warnings come as FitgraphWarning.
        """
        given = {**(values or {}), **inputs}
        graph, held, allowed = self._with_inputs(given)
        options = self._opened.options(
            values=held, write=True, allowed=allowed, scheduler=self.scheduler
        )
        results = self._evaluator.run(graph, options)
        outcome = Outcome.of(graph, Specs(self._specs.registry, graph), results)
        for message in outcome.warnings:
            if message.node is not None:
                warnings.warn(str(message), FitgraphWarning, stacklevel=2)
        tables = self.tables or next(filter(None, map(frames_of, given.values())), None)
        with running_in(Context(scheduler=self.scheduler)):
            outputs = Outputs(outcome.outputs, tables)
        if outcome.errors:
            raise RunError(outcome.errors, outputs)
        return outputs

    def _with_inputs(
        self, given: Mapping[str, object]
    ) -> tuple[Graph, dict[Port, object], list[Path]]:
        registry, graph = self._specs.registry, self._opened.graph
        held: dict[Port, object] = {}
        allowed: list[Path] = []
        for name, value in given.items():
            specs = Specs(registry, graph)
            port, declared = find_input(graph, specs, name)
            if Place(None, port) in PathInputs(graph, registry).rules:
                value = chosen_by_user(value, allowed)
            # Typed values are cached between runs.
            if _is_json(value):
                graph = set_value(graph, port, value)
                continue
            wired = to_wire(value, declared)
            if isinstance(wired, Table):
                graph = replace(graph, outputs=output_ports(graph, specs))
                graph, port = taking_table(graph, registry, port)
            held[port] = wired
        return graph, held, allowed


def _is_json(value: object) -> bool:
    if type(value) is list:
        return all(item is not None and _is_json(item) for item in value)
    return value is None or type(value) in (bool, int, float, str)


def load(
    path: str | os.PathLike[str],
    *,
    nodes: Iterable[OwnNodes] = (),
    scheduler: str | None = None,
    tables: Frames | None = None,
) -> LoadedGraph:
    """Open a `.graph.json` or a packed zip.

    Parameters
    ----------
    nodes
        Your own nodes: Python files, or functions decorated with `@fitgraph.node`.
    scheduler
        The address of a Dask scheduler, for datasets.
    tables
        "arrow", "pandas" or "polars". By default tables come out as they went in, or as Arrow.
    """
    registry = shared_registry()
    if own := [nodes] if isinstance(nodes, str | os.PathLike) else list(nodes):
        registry = registry.copy()
        register(registry, own)
        for message in registry.warnings:
            warnings.warn(message, FitgraphWarning, stacklevel=2)
    opened = open_graph(Path(path), registry)
    if opened.packed:
        _unpacked.append(opened)
    return LoadedGraph(opened, registry, scheduler, tables)


def run(
    path: str | os.PathLike[str], values: Mapping[str, object] | None = None, /, **inputs: object
) -> Outputs:
    """Load a graph and run it once."""
    return load(path).run(values, **inputs)


def show(outputs: Mapping[str, object]) -> None:
    """Print named results as `fitgraph run` does."""
    from fitgraph.display.terminal import print_outputs

    print_outputs(outputs._values if isinstance(outputs, Outputs) else outputs)
