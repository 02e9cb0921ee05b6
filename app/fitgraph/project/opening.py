"""Open a graph file or a packed zip. Nothing is written but a zip's private temporary folder."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import Struct

from fitgraph.document.codec import read_graph
from fitgraph.document.graph import Graph
from fitgraph.engine.evaluator import RunOptions
from fitgraph.engine.file_access import FileAccess
from fitgraph.engine.paths import TypedPath, rewrite_paths, typed_paths
from fitgraph.engine.registry import Registry
from fitgraph.engine.results import NodeResult
from fitgraph.engine.validation import require_known_ports
from fitgraph.runtime.files import scratch_folder


class Opened(Struct, frozen=True, eq=False, weakref=True):
    """A graph, the file it came from, and the folder that its paths are relative to.

    A zip's `folder` is temporary and lasts as long as this object. So its writers save into
    `write_folder`, beside the zip: run it with `options`. Before saving such a graph as a plain
    file, call `copy_data`.
    """

    graph: Graph
    path: Path
    folder: Path
    registry: Registry
    write_folder: Path | None = None

    @property
    def packed(self) -> bool:
        return self.write_folder is not None

    def options(self, **others: Any) -> RunOptions:
        """Run options that find this graph's data and protect its file."""
        return RunOptions(
            self.folder, write_folder=self.write_folder, protected=(self.path,), **others
        )

    def copy_data(self, folder: Path, edited: Graph | None = None) -> Callable[[Graph], Graph]:
        """Copy to `folder` the data that a zip's graph reads, or that its `edited` form does.

        Gives a function that makes a graph name the copies.
        """
        if not self.packed:
            return lambda graph: graph
        from fitgraph.project.shared_data import copy_read_files

        endings = copy_read_files(edited or self.graph, self.registry, self.folder, folder)

        def rename(typed: TypedPath) -> str:
            ending = "" if typed.writes else endings.get(typed.located(self.folder), "")
            return typed.text + ending

        return lambda graph: rewrite_paths(graph, self.registry, rename)


def open_graph(path: Path, registry: Registry) -> Opened:
    """Read and check a `.graph.json` or a `.zip`. Raises GraphError."""
    with ExitStack() as cleanup:
        if path.suffix.lower() == ".zip":
            from fitgraph.project.archive import unpack

            graph, folder = unpack(path, cleanup.enter_context(scratch_folder()))
            results = path.absolute().with_name(f"{stem_of(path)}-results")
            opened = Opened(graph, path.absolute(), folder, registry, results)
        else:
            opened = Opened(read_graph(path), path.absolute(), path.absolute().parent, registry)
        require_known_ports(opened.graph, registry, str(path))
        weakref.finalize(opened, cleanup.pop_all().close)
    return opened


def stem_of(path: Path) -> str:
    """The name "houses", from houses.graph.json or houses.zip."""
    return path.stem.removesuffix(".graph")


def read_guard(
    graph: Graph,
    registry: Registry,
    folder: Path,
    results: Mapping[str, NodeResult] | None = None,
    also: Iterable[Path] = (),
) -> FileAccess:
    """An object whose `require_unread` refuses any file that the graph reads, and those `also`."""
    files = FileAccess(folder.absolute(), protected=(*also, *registry.files))
    files.reserve(path.path for path in typed_paths(graph, registry) if not path.writes)
    files.read.update(Path(file) for result in (results or {}).values() for file in result.files)
    return files
