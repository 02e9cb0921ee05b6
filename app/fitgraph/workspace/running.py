"""One run of the graph on the canvas, made on any thread from a snapshot of the workspace."""

from collections import deque
from contextlib import suppress
from threading import Event

from fitgraph.document import edits
from fitgraph.document.custom_nodes import part_of
from fitgraph.document.graph import Graph, Port
from fitgraph.document.topology import upstream
from fitgraph.engine.evaluator import Evaluator
from fitgraph.engine.lists import from_json
from fitgraph.engine.results import NodeResult, State
from fitgraph.runtime.context import Context, current
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import Cancelled
from fitgraph.workspace.results import Shown, preview_lines
from fitgraph.workspace.workspace import Workspace


class Run:
    """Results collect in `arrived`, and `progress` names the node that is being computed."""

    def __init__(self, workspace: Workspace, *, write: bool, scheduler: str | None) -> None:
        self.arrived: deque[tuple[str, Shown]] = deque()
        self.progress: tuple[str, float] | None = None
        self.cancel = Event()
        self.complete = False
        self._root, self._graph = workspace.root, workspace.graph
        self._way_in = list(zip(workspace.inside, workspace.trail, strict=True))
        self._before = {key: workspace.results[key] for key in workspace.graph.nodes}
        self._outer_files: dict[str, str] = {}
        self._results: dict[str, NodeResult] = {}
        self._options = replace(
            workspace.run_options(scheduler),
            write=write and not workspace.inside,
            skip_frozen=True,
            cancel=self.cancel,
        )

    def perform(self, evaluator: Evaluator) -> None:
        # Previews are made between nodes, and they too must notice Stop.
        token = current.set(Context(self.cancel, scheduler=self._options.scheduler))
        with suppress(Cancelled):
            options = replace(
                self._options,
                values=self._arguments(evaluator),
                on_progress=self._on_progress,
                on_result=self._on_result,
            )
            evaluator.run(self._graph, options, self._root)
            self.complete = True
        current.reset(token)

    def _arguments(self, evaluator: Evaluator) -> dict[Port, object]:
        """What the open custom node is given, so that its inside shows real values."""
        graph: Graph = self._root
        values: dict[Port, object] = {}
        for node_id, name in self._way_in:
            needed = upstream(graph, [node_id]) - {node_id}
            feeders = edits.remove_nodes(graph, graph.nodes.keys() - needed)
            results = evaluator.run(feeders, replace(self._options, values=values), self._root)
            for result in results.values():
                self._outer_files.update(result.files)
            node, graph = graph.nodes[node_id], part_of(self._root, name)
            given = {port: from_json(typed) for port, typed in node.values.items()}
            given |= {port.name: value for port, value in values.items() if port.node == node_id}
            given |= {port: results[s.node].outputs.get(s.name) for port, s in node.wires.items()}
            values = {
                p: given[port] for port, p in graph.inputs.items() if given.get(port) is not None
            }
        return values

    def _on_progress(self, node_id: str, fraction: float) -> None:
        self.progress = node_id, fraction

    def _on_result(self, node_id: str, result: NodeResult) -> None:
        self._results[node_id] = result
        before = self._before[node_id]
        wires = self._graph.nodes[node_id].wires.values()
        inputs = (self._results[port.node].outputs.get(port.name) for port in wires)
        try:
            lines = before.lines if before.result is result else preview_lines(result, inputs)
        except Exception as error:
            # A streamed table reads its file only now, and a plug-in's value may do anything.
            result, lines = NodeResult(State.FAILED, message=str(error), files=result.files), ()
        fed_by = tuple(self._results[port.node].key for port in wires)
        is_entrance = any(port.node == node_id for port in self._graph.inputs.values())
        files = {**self._outer_files, **result.files} if is_entrance else result.files
        self.arrived.append((node_id, Shown(result, lines, fed_by=fed_by, files=files)))
        self.progress = None
