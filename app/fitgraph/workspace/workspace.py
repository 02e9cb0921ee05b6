"""The open document: its undo history, its results, and its place on disk."""

import os
from collections.abc import Callable
from pathlib import Path

from fitgraph.document import edits
from fitgraph.document.codec import write_graph
from fitgraph.document.custom_nodes import definition_name, part_of, with_part
from fitgraph.document.graph import Graph, Port
from fitgraph.document.layout import with_positions
from fitgraph.document.selection import Selection
from fitgraph.document.topology import downstream
from fitgraph.engine.evaluator import RunOptions
from fitgraph.engine.paths import TypedPath, moved, relative_text, rewrite_paths
from fitgraph.engine.registry import Registry
from fitgraph.engine.shares import remember_share
from fitgraph.engine.specs import Specs, with_packages
from fitgraph.project.opening import Opened, open_graph, stem_of
from fitgraph.runtime.copying import replace
from fitgraph.runtime.files import content_mark, typed_path
from fitgraph.sdk import ColumnOf, Features, Formula, Input, NodeSpec, Table
from fitgraph.workspace.face import Face, expected_size, face_of
from fitgraph.workspace.history import History, Step
from fitgraph.workspace.results import Results, first_item, outdated
from fitgraph.workspace.typed import texts_in


class Workspace:
    """One document. `graph` is the part of it on the canvas: `root`, or an open custom node.

    After each change, `on_change` is told whether it may alter any result.
    """

    def __init__(
        self,
        registry: Registry,
        root: Graph | None = None,
        folder: Path | None = None,
        path: Path | None = None,
    ) -> None:
        self.registry = registry
        self.path = path
        self.folder = (folder or (path.parent if path else Path.cwd())).absolute()
        self.on_disk = content_mark(path) if path else ""
        self.archive: Opened | None = None
        """The zip that the document came from, whose data lasts only as long as this."""
        self.allowed: set[Path] = set()
        """The paths that this user picked or typed, as opposed to those that came in a graph."""
        self.on_change: Callable[[bool], None] = lambda _: None
        self.root = self.graph = _placed(root or Graph(), registry)
        self.saved: Graph | None = self.root
        self.history = History(self.root)
        self.inside: tuple[str, ...] = ()
        """The ids of the custom nodes that are open, outermost first."""
        self.trail: list[str] = []
        """The names of their definitions."""
        self.lookup = Specs(registry, self.root)
        self.specs: dict[str, NodeSpec] = self.lookup.of_graph(self.graph)
        self.results = Results()
        self.selection = Selection()

    @classmethod
    def open(cls, path: Path, registry: Registry) -> "Workspace":
        """Open a graph file or a packed zip. Raises GraphError."""
        opened = open_graph(path, registry)
        workspace = cls(
            registry, opened.graph, opened.folder, None if opened.packed else opened.path
        )
        workspace.archive = opened if opened.packed else None
        return workspace

    @property
    def file(self) -> Path | None:
        """The graph file or zip that the document came from."""
        return self.archive.path if self.archive else self.path

    @property
    def home(self) -> Path:
        """Where a file dialog should start."""
        return self.file.parent if self.file else self.folder

    @property
    def name(self) -> str:
        if self.file:
            return stem_of(self.file)
        return " ".join(self.root.title[:80].split()) or "Untitled"

    @property
    def dirty(self) -> bool:
        return self.root is not self.saved

    @property
    def definition(self) -> str | None:
        """The name of the custom node's definition that is on the canvas, if one is."""
        return self.trail[-1] if self.trail else None

    def title_of(self, node_id: str) -> str:
        return self.graph.nodes[node_id].title or self.specs[node_id].title

    def input(self, port: Port) -> Input | None:
        """An input's description, unless it has gone."""
        spec = self.specs.get(port.node)
        return spec.input_named.get(port.name) if spec else None

    def supplied(self, node_id: str) -> set[str]:
        """The inputs of a node that the open custom node is given from outside."""
        if not self.inside:
            return set()
        use = part_of(self.root, self.trail[-2] if self.trail[1:] else None).nodes[self.inside[-1]]
        given = (
            port
            for name, port in self.graph.inputs.items()
            if name in use.wires or name in use.values
        )
        return {port.name for port in given if port.node == node_id}

    def face(self, node_id: str, tags: tuple[str, ...] = ()) -> Face:
        node = self.graph.nodes[node_id]
        # What is supplied overrides a typed value, as a wire does, so it is drawn as wired.
        if supplied := self.supplied(node_id):
            node = replace(node, wires={**dict.fromkeys(supplied, Port("", "")), **node.wires})
        return face_of(node, self.specs[node_id], self.results[node_id], tags)

    def columns_for(self, port: Port) -> list[str]:
        """The columns of the upstream table that an input may name."""
        table = self.table_for(port)
        return [] if table is None else table.names

    def table_for(self, port: Port) -> Table | None:
        spec = self.input(port)
        hint = spec and (spec.hint(ColumnOf) or spec.hint(Formula))
        if not hint or not hint.port:
            return None
        wires = self.graph.nodes[port.node].wires
        # On a custom node the table arrives under another name, or from inside.
        for source in [wires[hint.port]] if hint.port in wires else wires.values():
            value = first_item(self.results[source.node].result.outputs.get(source.name))
            if isinstance(value, Table | Features):
                return value if isinstance(value, Table) else value.table
        return None

    def edit(
        self, label: str, graph: Graph, gesture: object = None, select: Selection | None = None
    ) -> None:
        """Replace the graph on the canvas, as one undo step."""
        self.edit_root(label, with_part(self.root, self.definition, graph), gesture, select)

    def edit_root(
        self, label: str, root: Graph, gesture: object = None, select: Selection | None = None
    ) -> None:
        if root == self.root:
            return
        if root.definitions is not self.root.definitions:
            root = _placed(root, self.registry)
        self.history.push(Step(root, label, self.inside), gesture)
        self.selection = self.selection if select is None else select
        self._show(self.inside)

    def set_value(self, port: Port, value: object, gesture: object = None) -> None:
        """Take a value that the user typed, picked or dragged."""
        spec = self.specs[port.node]
        if port.name in (*spec.read_ports, *spec.write_ports):
            pointed = {self.locate(text) for text in texts_in(value)} - self.allowed
            for path in pointed:
                self.point_to(path)
            if pointed and value == self.graph.nodes[port.node].values.get(port.name):
                # Choosing the path that is already there is how a user vouches for it.
                self.outdate([port.node])
        self.edit(f"Set {port.name}", edits.set_value(self.graph, port, value), gesture)

    def locate(self, text: str) -> Path:
        """The file that a typed path means."""
        return Path(os.path.normpath(self.folder / typed_path(text)))

    def point_to(self, path: Path) -> str:
        """Record a file that the user chose, and give the text that stands for it in the graph."""
        self.allowed.add(path)
        remember_share(path)
        return self.path_text(path)

    def path_text(self, path: Path) -> str:
        """Until the document has a folder of its own, nothing can be relative to it."""
        return relative_text(path, self.folder) if self.path else path.absolute().as_posix()

    def run_options(self, scheduler: str | None) -> RunOptions:
        """Where a run finds its data, and where it may write."""
        return RunOptions(
            self.folder,
            write_folder=self.archive.write_folder if self.archive else None,
            protected=(self.file,) if self.file else (),
            allowed=frozenset(self.allowed),
            scheduler=scheduler,
        )

    def undo(self) -> None:
        self._show(self.history.undo().inside)

    def redo(self) -> None:
        self._show(self.history.redo().inside)

    def go_inside(self, inside: tuple[str, ...]) -> None:
        """Put a custom node's definition on the canvas, or with () the document's own graph."""
        self._show(inside)

    def outdate(self, node_ids: list[str]) -> None:
        """Mark nodes and all that they feed as stale, as when a file that they read has changed."""
        self.results.mark_stale(downstream(self.graph, self.graph.nodes.keys() & set(node_ids)))
        self.on_change(True)

    def changed_on_disk(self) -> bool:
        """Whether something else has written the file since it was opened or saved here."""
        return bool(self.path and self.path.exists() and content_mark(self.path) != self.on_disk)

    def save(self, path: Path) -> None:
        """Write the document. In another folder, its paths are changed to mean the same files."""
        path = path.absolute()
        folder = path.parent

        def settle(typed: TypedPath) -> str:
            chosen = typed.path in self.allowed
            return relative_text(typed.path, folder) if chosen else typed.text

        name_copies = self.archive.copy_data(folder, self.root) if self.archive else None

        def move(root: Graph) -> Graph:
            if name_copies:
                root = name_copies(root)
            else:
                root = moved(root, self.registry, self.folder, folder)
            return rewrite_paths(root, self.registry, settle)

        moving = self.path is None or folder != self.folder
        write_graph(with_packages(move(self.root) if moving else self.root, self.registry), path)
        if moving:
            self.history.rewrite(move)
        self.path, self.folder, self.on_disk, self.archive = path, folder, content_mark(path), None
        self.saved = self.history.root
        self._show(self.inside)
        if moving:
            self.outdate([key for key, s in self.specs.items() if s.read_ports or s.write_ports])

    def _show(self, inside: tuple[str, ...]) -> None:
        root, before = self.history.root, self.graph
        trail: list[str] = []
        for node_id in inside:
            node = part_of(root, trail[-1] if trail else None).nodes.get(node_id)
            if node is None or (name := definition_name(node)) not in root.definitions:
                break
            trail.append(str(name))
        if (inside := inside[: len(trail)]) != self.inside:
            before, self.results, self.selection = Graph(), Results(), Selection()
        redefined = not trail and root.definitions != self.root.definitions
        self.root, self.inside, self.trail = root, inside, trail
        self.graph = graph = part_of(root, self.definition)
        stale = outdated(before, graph, definitions_changed=redefined)
        if trail and graph.inputs != before.inputs:
            stale = set(graph.nodes)
        recompute = bool(stale) or len(graph.nodes) != len(before.nodes)
        if graph.nodes is not before.nodes or redefined or graph.outputs is not before.outputs:
            self.lookup = Specs(self.registry, root)
            self.specs = self.lookup.of_graph(graph)
            self.results.keep_only(graph.nodes)
        self.results.mark_stale(stale)
        self.selection = self.selection.within(graph)
        self.on_change(recompute)


def _placed(root: Graph, registry: Registry) -> Graph:
    """Give a position to every node that lacks one, inside custom nodes too."""
    lookup = Specs(registry, root)

    def place(graph: Graph) -> Graph:
        nodes = graph.nodes
        return with_positions(
            graph, lambda key: expected_size(nodes[key], lookup.of_node(nodes[key]))
        )

    definitions = {name: place(part) for name, part in root.definitions.items()}
    return replace(place(root), definitions=definitions)
