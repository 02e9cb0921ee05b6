"""The evaluator: topological, iterative and cached.

Rules:
- A node runs once all that feed it are done. A failure blocks only what is downstream.
- A wire overrides a typed value, which overrides the default.
- A result is cached under its node's type, version, lacing and typed values, the keys of its
  inputs and the fingerprints of the files it reads. Ids, titles and layout play no part.
- Writers run last, only when asked, and every time, unless they or a custom node around them
  are frozen.
- No writer runs until every file that the graph reads is known. Where a node works out a path,
  that takes a rehearsal: a run with the writers held back, whose results the real one reuses.
"""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from hashlib import blake2b
from pathlib import Path
from threading import Event
from time import perf_counter

from msgspec import Struct, field

from fitgraph.document.graph import Graph, Node, Port
from fitgraph.document.topology import downstream, in_order
from fitgraph.engine.cache import Kept, ResultCache
from fitgraph.engine.file_access import FileAccess, located
from fitgraph.engine.inputs import Given, Pending, gather, paths_to_read
from fitgraph.engine.lists import call
from fitgraph.engine.paths import PathInputs, Place
from fitgraph.engine.registry import Registry
from fitgraph.engine.results import NodeResult, State
from fitgraph.engine.specs import Specs
from fitgraph.runtime import memory
from fitgraph.runtime.context import Context, checkpoint, current, warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import Cancelled, FitgraphError, InputError, listing
from fitgraph.runtime.files import settled_fingerprint
from fitgraph.sdk import Input, Items, NodeSpec, Reads, Writes

CACHE_BYTES = 2 * 2**30
_USE_LESS = "Use fewer rows, or Dataset Reader."

_log = logging.getLogger(__name__)

_Work = Callable[[], tuple[object, ...]]


class RunOptions(Struct, frozen=True):
    """How to run. The callbacks come on the thread that runs, except `on_progress`."""

    folder: Path = field(default_factory=Path.cwd)
    """What the graph's paths are relative to."""
    values: Mapping[Port, object] = field(default_factory=dict)
    """Values for unwired inputs that JSON cannot hold, such as tables."""
    write: bool = False
    allowed: Collection[Path] = ()
    """Files and folders outside `folder` that this user pointed to."""
    write_folder: Path | None = None
    """What writers' paths are relative to, if not `folder`."""
    protected: Collection[Path] = ()
    """Files that no writer may replace, such as the graph's own."""
    skip_frozen: bool = False
    """Leave frozen nodes, and all that they feed, stale."""
    scheduler: str | None = None
    cancel: Event | None = None
    on_progress: Callable[[str, float], None] | None = None
    """Called with 0 when a node starts to compute, then with the share that is done."""
    on_result: Callable[[str, NodeResult], None] | None = None


class Evaluator:
    """Runs graphs and remembers results between runs. A run may start before a stopped one ends."""

    def __init__(self, registry: Registry, cache_bytes: int = CACHE_BYTES) -> None:
        self.registry = registry
        self._cache = ResultCache(cache_bytes)

    def run(
        self, graph: Graph, options: RunOptions | None = None, root: Graph | None = None
    ) -> dict[str, NodeResult]:
        """Each node's result, in running order. Raises Cancelled when stopped.

        To run a definition by itself, give the document that holds it as `root`.
        """
        options = options or RunOptions()
        given = {port: (value, os.urandom(16).hex()) for port, value in options.values.items()}
        with self._cache.run() as kept:
            run = _Run(self._cache, kept, Specs(self.registry, root or graph), options)
            if options.write:
                run.find_reads(graph, given)
            return run.graph(graph, given)


class _Run:
    def __init__(self, cache: ResultCache, kept: Kept, specs: Specs, options: RunOptions) -> None:
        self._cache = cache
        self._kept = kept
        self._specs = specs
        self._options = options
        self._frozen_around = 0
        self._rehearsing = False
        self._failed_in_rehearsal: dict[str, NodeResult] = {}
        self._made = memory.Tally()
        self._files = FileAccess(
            options.folder.absolute(), options.allowed, options.write_folder, options.protected
        )

    def find_reads(self, graph: Graph, given: Given) -> None:
        """Protect each file that the run reads, before any writer can replace it."""
        paths = PathInputs(self._specs.root, self._specs.registry)
        self._files.reserve(path.path for path in paths.typed() if not path.writes)
        untyped = (*paths.computed, *(Place(None, port) for port in given))
        writes = any(isinstance(rule, Writes) for rule in paths.rules.values())
        if writes and any(isinstance(paths.rules.get(place), Reads) for place in untyped):
            self._rehearsing = True
            self.graph(graph, given)
            self._rehearsing = False

    def graph(self, graph: Graph, given: Given, outer: str | None = None) -> dict[str, NodeResult]:
        """Run a graph. `outer` is the custom node that it runs inside, if any."""
        options = self._options
        specs = self._specs.of_graph(graph)
        order = in_order(graph)
        if writers := [node_id for node_id in order if self._writes(specs[node_id])]:
            order.sort(key=downstream(graph, writers).__contains__)
        results: dict[str, NodeResult] = {}
        for node_id in order:
            if options.cancel is not None and options.cancel.is_set():
                raise Cancelled
            node, spec = graph.nodes[node_id], specs[node_id]
            result = self._node(node_id, node, spec, results, given, outer or node_id)
            results[node_id] = result
            if options.on_result and outer is None and not self._rehearsing:
                options.on_result(node_id, result)
        return results

    def _writes(self, spec: NodeSpec) -> bool:
        # A custom node may hold a writer.
        return bool(spec.write_ports) or self._specs.definition(spec.type) is not None

    def _node(
        self,
        node_id: str,
        node: Node,
        spec: NodeSpec,
        results: Mapping[str, NodeResult],
        given: Given,
        shown_as: str,
    ) -> NodeResult:
        definition = self._specs.definition(spec.type)
        # A custom node only hands its paths on, to the readers and writers inside it.
        writer = bool(spec.write_ports) and definition is None
        if self._options.write and spec.read_ports:
            self._files.reserve(paths_to_read(node_id, node, spec, results, given))
        frozen = node.frozen or self._frozen_around > 0
        if (node.frozen and self._options.skip_frozen) or (frozen and writer):
            return NodeResult(State.STALE, message="Frozen")
        if spec.problem:
            return NodeResult(State.FAILED, message=spec.problem)
        try:
            gathered = gather(node_id, node, spec, results, given)
            if isinstance(gathered, NodeResult):
                return gathered
            inputs, parts = gathered
            if self._rehearsing and (pending := self._pending(spec, inputs, writer=writer)):
                return NodeResult(State.DONE, dict.fromkeys(spec.output_named, pending))
            if writer and not self._options.write:
                return NodeResult(State.STALE, message="Press Run to write")
            has_paths = definition is None and (spec.read_ports or writer)
            files = self._locate_files(spec, inputs) if has_paths else {}
        except InputError as error:
            remedies = {str(error): error.remedies}
            return NodeResult(State.FAILED, message=str(error), port=error.port, remedies=remedies)
        except OSError as error:
            message = f"The path cannot be used: {error.strerror}. Choose the file again."
            return NodeResult(State.FAILED, message=message)
        written = _paths(inputs.get(name) for name in spec.write_ports) if writer else ()
        job = _digest((spec.type, spec.version, node.lacing, parts, files, written))
        if definition is not None:
            return self._custom(shown_as, node, spec, definition, inputs, job)
        work = partial(call, spec, inputs, node.lacing)
        if writer:
            result = self._compute(shown_as, spec, work, job, files)
            return replace(result, written=written) if result.ok else result
        return self._recalled(job) or self._compute_once(shown_as, spec, work, job, files)

    def _pending(
        self, spec: NodeSpec, inputs: Mapping[str, object], *, writer: bool
    ) -> Pending | None:
        """What stands for a node's outputs in a rehearsal, if they must wait for a writer."""
        waiting = {name: value for name, value in inputs.items() if isinstance(value, Pending)}
        if not waiting:
            return Pending.WRITTEN if writer else None
        if self._specs.definition(spec.type) is not None:
            self._files.reads_unknown |= self._holds_reader(spec.type, set())
        elif any(waiting.get(name) is Pending.DERIVED for name in spec.read_ports):
            self._files.reads_unknown = True
        return Pending.WRITTEN if writer else Pending.DERIVED

    def _holds_reader(self, type_: str, seen: set[str]) -> bool:
        seen.add(type_)
        definition = self._specs.definition(type_)
        if definition is None:
            return bool(self._specs.of_type(type_).read_ports)
        inner = (node.type for node in definition.nodes.values())
        return any(other not in seen and self._holds_reader(other, seen) for other in inner)

    def _recalled(self, job: str) -> NodeResult | None:
        return self._cache.recall(job, self._kept) or self._failed_in_rehearsal.get(job)

    def _compute_once(
        self, node_id: str, spec: NodeSpec, work: _Work, job: str, files: Mapping[str, str]
    ) -> NodeResult:
        if self._options.on_progress:
            self._options.on_progress(node_id, 0.0)
        with self._cache.turn(job, node_id, self._options.cancel):
            if known := self._recalled(job):
                return known
            result = self._compute(node_id, spec, work, job, files)
            if result.ok:
                return self._cache.remember(job, result, self._kept)
        if self._rehearsing:
            self._failed_in_rehearsal[job] = result
        return result

    def _locate_files(self, spec: NodeSpec, inputs: dict[str, object]) -> dict[str, str]:
        """Make the paths among the inputs absolute, and fingerprint those that are read."""
        files: dict[str, str] = {}

        def locate(port: Input, path: Path) -> Path:
            rule = port.hint(Reads)
            if rule is None:
                return self._files.for_writing_once(path, port)
            path = self._files.for_reading(path)
            # Walking a folder that was typed in place of a file could take minutes.
            is_mistake = path.is_dir() and not rule.folder
            files[str(path)] = "folder" if is_mistake else settled_fingerprint(path)
            return path

        for name in (*spec.read_ports, *spec.write_ports):
            port = spec.input_named[name]
            # An optional path that is left empty must not come to mean the graph's folder.
            if not port.required and inputs.get(name, "") == "":
                inputs.pop(name, None)
                continue
            inputs[name] = located(port, inputs[name], partial(locate, port))
        return files

    def _compute(
        self,
        node_id: str,
        spec: NodeSpec,
        work: _Work,
        key: str,
        files: Mapping[str, str],
    ) -> NodeResult:
        options = self._options
        on_progress = options.on_progress and partial(options.on_progress, node_id)
        context = Context(options.cancel, on_progress, options.scheduler)
        token = current.set(context)
        started = perf_counter()
        outputs: dict[str, object] = {}
        message, port = "", None
        try:
            if on_progress:
                on_progress(0.0)
            values = work()
            self._made.add(memory.size_of(values), "This result", _USE_LESS)
            outputs = dict(zip(spec.output_named, values, strict=False))
        except FitgraphError as error:
            message, port = str(error), getattr(error, "port", None)
            if isinstance(error, InputError) and error.remedies:
                context.remedies[message] = error.remedies
        except MemoryError:
            message = f"There is not enough memory for this. {_USE_LESS}"
        except (Cancelled, KeyboardInterrupt):
            raise
        except BaseException as error:
            # A plug-in may call sys.exit, and a panic in a Rust library is no Exception either.
            checkpoint()
            _log.debug("%s failed", spec.type, exc_info=True)
            message = f"Unexpected {type(error).__name__} in {spec.title}: {error}"
        finally:
            current.reset(token)
        state = State.FAILED if message else State.WARNING if context.warnings else State.DONE
        return NodeResult(
            state,
            outputs,
            message,
            port,
            warnings=tuple(context.warnings),
            notes=tuple(context.notes),
            seconds=perf_counter() - started,
            key=key,
            files=files,
            remedies=context.remedies,
        )

    def _custom(
        self,
        node_id: str,
        node: Node,
        spec: NodeSpec,
        definition: Graph,
        inputs: Mapping[str, object],
        job: str,
    ) -> NodeResult:
        """Only the inner nodes are cached, so that files read inside are noticed."""
        # The types of the ports decide what runs once for each item, and how values convert.
        job = _digest((job, [(port.name, port.type) for port in spec.inputs]))
        sources: list[list[tuple[str, str, str]]] = []
        files: dict[str, str] = {}
        held: list[NodeResult] = []
        pending: dict[str, Pending] = {}
        written: list[Path] = []
        lists = (value if isinstance(value, Items) else () for value in inputs.values())
        unconverted = {id(value) for values in (inputs.values(), *lists) for value in values}

        def argument(name: str, value: object) -> tuple[object, str]:
            if isinstance(value, int | float | str):
                return value, repr(value)
            key = f"{job}:{len(sources)}:{name}"
            if id(value) in unconverted:
                return value, key
            # A conversion makes a new value each time, so it is kept like any other result.
            known = self._recalled(key) or self._cache.remember(
                key, NodeResult(State.DONE, {name: value}), self._kept
            )
            return known.outputs[name], known.key

        def run_inside(arguments: Mapping[str, object]) -> tuple[object, ...]:
            if unknown := {*node.values, *node.wires} - {*definition.inputs}:
                warn(f"This has no input {listing(sorted(unknown))}, so that setting is not used.")
            given = {
                port: argument(name, arguments[name])
                for name, port in definition.inputs.items()
                if name in inputs and arguments[name] is not None
            }
            results = self.graph(definition, given, node_id)
            for result in results.values():
                files.update(result.files)
                written.extend(result.written)
            self._pass_on_messages(definition, results)
            ports = definition.outputs
            sources.append([(name, results[p.node].key, p.name) for name, p in ports.items()])
            held.extend(results[p.node] for p in ports.values() if not results[p.node].ok)
            outputs = {name: results[p.node].outputs.get(p.name) for name, p in ports.items()}
            pending.update({n: v for n, v in outputs.items() if isinstance(v, Pending)})
            return tuple(outputs.values())

        work = partial(call, spec, inputs, node.lacing, run_inside)
        self._frozen_around += node.frozen
        result = self._compute(node_id, spec, work, job, files)
        self._frozen_around -= node.frozen
        if held and result.ok:
            return replace(held[0], files=files)
        outputs = {**result.outputs, **pending} if result.ok else {}
        return replace(result, outputs=outputs, key=_digest((job, sources)), written=tuple(written))

    def _pass_on_messages(self, definition: Graph, results: Mapping[str, NodeResult]) -> None:
        """Warn and fail as the nodes inside a custom node did."""
        for inner_id, result in results.items():
            inner = definition.nodes[inner_id]
            title = inner.title or self._specs.of_type(inner.type).title
            place = f'Inside, at "{title}" ({inner_id})'
            if result.state in (State.FAILED, State.INCOMPLETE):
                raise InputError(f"{place}: {result.message}")
            for message in result.warnings:
                warn(f"{place}: {message}")


def _paths(values: Iterable[object]) -> tuple[Path, ...]:
    lists = (value if isinstance(value, Items) else [value] for value in values)
    return tuple(path for items in lists for path in items if isinstance(path, Path))


def _digest(parts: object) -> str:
    return blake2b(repr(parts).encode(errors="backslashreplace"), digest_size=16).hexdigest()
