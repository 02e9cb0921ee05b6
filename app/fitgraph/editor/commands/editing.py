"""Commands that work on the selection."""

from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication

from fitgraph.document import annotations, edits, selection
from fitgraph.document.annotations import Edge
from fitgraph.document.custom_nodes import needed_definitions
from fitgraph.document.graph import Note
from fitgraph.document.selection import Selection
from fitgraph.editor import dialogs
from fitgraph.editor.canvas.view import local_files, point_of
from fitgraph.editor.commands.files import replace_document
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError, listing
from fitgraph.workspace import building, placing, replacing, wiring
from fitgraph.workspace.search import Entry
from fitgraph.workspace.typed import typed_text
from fitgraph.workspace.workspace import Workspace

if TYPE_CHECKING:
    from fitgraph.editor.window import Window


def copy(window: "Window") -> None:
    QGuiApplication.clipboard().setText(building.copy_text(window.workspace))


def cut(window: "Window") -> None:
    copy(window)
    workspace = window.workspace
    chosen = workspace.selection.with_members(workspace.graph)
    workspace.edit("Cut", selection.delete(workspace.graph, chosen))


def paste(window: "Window") -> None:
    at = point_of(window.canvas.insertion_point())
    # An empty clipboard has no data at all on some systems.
    held = QGuiApplication.clipboard().mimeData()
    if held and (files := local_files(held)):
        building.add_readers(window.workspace, files, at)
    else:
        building.paste_text(window.workspace, QGuiApplication.clipboard().text(), at)
    window.canvas.show_selected()


def paste_into_new(window: "Window") -> None:
    def make() -> Workspace:
        workspace = Workspace(window.session.registry)
        building.paste_text(workspace, QGuiApplication.clipboard().text(), (0, 0))
        return workspace

    replace_document(window, make)


def duplicate(window: "Window") -> None:
    workspace = window.workspace
    below = 0, round(window.canvas.drawing.bounds(workspace.selection).height()) + 10
    building.duplicate(workspace, below)
    window.canvas.show_selected()


def add_node(window: "Window") -> None:
    """With one node selected, the new one follows it."""
    workspace, canvas = window.workspace, window.canvas
    if (key := workspace.selection.node) is None:
        canvas.search_at(canvas.insertion_point())
        return
    canvas.offer_beside(
        key,
        f"Add a node after {workspace.title_of(key)}",
        building.offers_after(workspace, key),
        lambda type_: building.add_after(workspace, type_, key),
    )


def replace_node(window: "Window") -> None:
    workspace, key = window.workspace, str(window.workspace.selection.node)
    entries = replacing.alternatives(workspace, key)
    if not entries:
        raise EditError("No other node can take all these wires. Remove some first.")
    replace_with = partial(replacing.replace_node, workspace, key)
    window.canvas.offer_beside(key, f"Replace {workspace.title_of(key)}", entries, replace_with)


def wire(window: "Window") -> None:
    """Choose a wire into the selected node from a list, with no need for a mouse."""
    workspace, key = window.workspace, str(window.workspace.selection.node)
    wires = wiring.possible_wires(workspace.graph, workspace.specs, key)
    if not wires:
        raise EditError("No other node gives what this one takes. Add one first.")
    entries = [
        Entry(
            str(place),
            f"{target.name} ← {workspace.title_of(source.node)}",
            spec.category,
            spec.type,
            subtitle=_file_of(workspace, source.node) or source.name,
        )
        for place, (source, target) in enumerate(wires)
        for spec in [workspace.specs[source.node]]
    ]

    def connect(place: str) -> None:
        graph = wiring.connect_related(workspace.graph, workspace.specs, *wires[int(place)])
        workspace.edit("Connect", graph)

    window.canvas.offer_beside(key, "Wire an input", entries, connect)


def delete(window: "Window") -> None:
    workspace = window.workspace
    workspace.edit("Delete", selection.delete(workspace.graph, workspace.selection))


def select_all(window: "Window") -> None:
    window.session.select(Selection.everything(window.workspace.graph))


def find(window: "Window") -> None:
    workspace, canvas = window.workspace, window.canvas
    entries = [
        Entry(
            key,
            workspace.title_of(key),
            spec.category,
            spec.type,
            (key, spec.title),
            _file_of(workspace, key) or spec.subtitle,
        )
        for key, spec in workspace.specs.items()
    ]
    canvas.search.offer(
        "Find a node", entries, QPoint(canvas.width() // 2 - 155, 12), canvas.jump_to
    )


def _file_of(workspace: Workspace, node_id: str) -> str:
    """The name of the file that a node reads, which tells one reader from another."""
    values = workspace.graph.nodes[node_id].values
    paths = (typed_text(values.get(name)) for name in workspace.specs[node_id].read_ports)
    return PurePath(next(paths, "")).name


def add_note(window: "Window") -> None:
    workspace = window.workspace
    key = edits.fresh_id("note", workspace.graph.notes)
    note = Note("", point_of(window.canvas.insertion_point()))
    chosen = Selection(notes=frozenset([key]))
    workspace.edit("Add Note", annotations.put_note(workspace.graph, key, note), select=chosen)
    window.canvas.inline.rename(chosen)


def group(window: "Window") -> None:
    workspace = window.workspace
    key = edits.fresh_id("group", workspace.graph.groups)
    members = workspace.selection.with_members(workspace.graph).nodes
    chosen = Selection(groups=frozenset([key]))
    workspace.edit(
        "Group", annotations.add_group(workspace.graph, key, "Group", members), select=chosen
    )
    window.canvas.inline.rename(chosen)


def groups_in_hand(window: "Window") -> frozenset[str]:
    """The groups that are selected, or that hold a selected node."""
    chosen, groups = window.workspace.selection, window.workspace.graph.groups
    return chosen.groups | {
        key for key, g in groups.items() if not chosen.nodes.isdisjoint(g.nodes)
    }


def ungroup(window: "Window") -> None:
    workspace = window.workspace
    workspace.edit(
        "Ungroup", selection.delete(workspace.graph, Selection(groups=groups_in_hand(window)))
    )


def align(window: "Window", edge: Edge) -> None:
    workspace, size_of = window.workspace, window.canvas.drawing.size_of
    workspace.edit(
        "Align", annotations.align(workspace.graph, workspace.selection.nodes, edge, size_of)
    )


def tidy(window: "Window") -> None:
    """Arrange the selected nodes, or with fewer than two, all of them."""
    workspace, graph = window.workspace, window.workspace.graph
    chosen = workspace.selection.with_members(graph).nodes
    nodes = chosen if len(chosen) > 1 else frozenset(graph.nodes)
    shape = window.canvas.width() / max(window.canvas.height(), 1)
    workspace.edit("Tidy Layout", placing.tidied(workspace, nodes, shape))
    if nodes is not chosen:
        window.canvas.fit()


def all_frozen(window: "Window") -> bool:
    chosen = window.workspace.selection.nodes
    return bool(chosen) and all(window.workspace.graph.nodes[key].frozen for key in chosen)


def freeze(window: "Window") -> None:
    workspace, frozen = window.workspace, not all_frozen(window)
    graph = workspace.graph
    changed = {key: replace(graph.nodes[key], frozen=frozen) for key in workspace.selection.nodes}
    workspace.edit(
        "Freeze" if frozen else "Unfreeze", replace(graph, nodes={**graph.nodes, **changed})
    )


def collapse(window: "Window") -> None:
    title = dialogs.ask(window, "Collapse", "Name of the new node:")
    if title is None:
        return
    workspace = window.workspace
    building.collapse(workspace, title.strip() or "Custom Node")
    if ports := building.mapped_inputs(workspace, str(workspace.selection.node)):
        window.session.say(
            f"A list arrives at {listing(ports)}, so its inside now runs once for each item."
        )


def unused_definitions(window: "Window") -> set[str]:
    root = window.workspace.root
    return (
        root.definitions.keys() - needed_definitions(root, root.definitions)
        if root.definitions
        else set()
    )


def remove_unused(window: "Window") -> None:
    root = window.workspace.root
    kept = edits.without(root.definitions, unused_definitions(window))
    window.workspace.edit_root("Remove Unused", replace(root, definitions=kept))


def custom_in_hand(window: "Window") -> str | None:
    """The selected node, if it is a custom one."""
    workspace = window.workspace
    key = workspace.selection.node
    return key if key and workspace.lookup.definition(workspace.graph.nodes[key].type) else None


def open_custom(window: "Window") -> None:
    window.workspace.go_inside((*window.workspace.inside, str(custom_in_hand(window))))


def leave_custom(window: "Window") -> None:
    *outer, node_id = window.workspace.inside
    window.workspace.go_inside(tuple(outer))
    window.session.select(Selection.of(node_id))


def expand(window: "Window") -> None:
    building.expand(window.workspace, str(custom_in_hand(window)))
