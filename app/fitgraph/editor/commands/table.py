"""Every action, as data. Menus, shortcuts, the toolbar and the context menu are made from this."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from fitgraph.editor.commands import editing, exports, files, running
from fitgraph.editor.panels.value_view import copy_model

if TYPE_CHECKING:
    from fitgraph.editor.window import Window

Test = Callable[["Window"], object]


def _always(_: "Window") -> bool:
    return True


def _document(window: "Window") -> bool:
    return window.page != "welcome"


def _canvas(window: "Window") -> bool:
    return window.page == "canvas"


def _nodes(least: int) -> Test:
    return lambda w: (
        _canvas(w) and len(w.workspace.selection.with_members(w.workspace.graph).nodes) >= least
    )


def _anything(window: "Window") -> bool:
    return _canvas(window) and bool(window.workspace.selection)


def _things(window: "Window") -> bool:
    chosen = window.workspace.selection
    return _canvas(window) and bool(chosen.nodes or chosen.notes or chosen.groups)


def _custom(window: "Window") -> bool:
    return _canvas(window) and editing.custom_in_hand(window) is not None


@dataclass(frozen=True)
class Command:
    """With `canvas_keys`, the shortcuts work only while the canvas has the keyboard."""

    text: str
    run: Callable[["Window"], object]
    keys: str = ""
    enabled: Test = _always
    icon: str = ""
    checked: Test | None = None
    canvas_keys: bool = False


@dataclass(frozen=True)
class Menu:
    """None is a separator. A text names a submenu that the window fills as it opens."""

    title: str
    entries: tuple["Command | Menu | str | None", ...]


def _on_canvas(text: str, run: Callable[["Window"], object], keys: str, enabled: Test) -> Command:
    return Command(text, run, keys, enabled, canvas_keys=True)


def _theme(text: str, name: str) -> Command:
    return Command(
        text,
        lambda w: w.choose_theme(name),
        checked=lambda w: w.session.settings.text("theme") == name,
    )


def _dock(name: str, keys: str) -> Command:
    return Command(
        name,
        lambda w: w.toggle_dock(name),
        keys,
        _canvas,
        checked=lambda w: not w.docks[name].isHidden(),
    )


def _model_as(text: str, *, sql: bool) -> Command:
    return Command(
        text,
        lambda w: copy_model(w.session, exports.selected_model(w), sql=sql),
        enabled=exports.selected_model,
    )


def _zoom_to_selection(window: "Window") -> None:
    window.canvas.fit(window.canvas.drawing.bounds(window.workspace.selection))


# fmt: off
MENUS = (
    Menu("&File", (
        Command("New", files.new, "Ctrl+N", icon="file"),
        Command("New Window", lambda w: w.open_another(), "Ctrl+Shift+N"),
        Command("Start from a Data File…", files.start_from_data),
        Command("Open…", files.open_file, "Ctrl+O", icon="folder-open"),
        "Open Recent",
        "Examples",
        None,
        Command("Save", files.save, "Ctrl+S", _document, "floppy-disk"),
        Command("Save As…", files.save_as, "Ctrl+Shift+S", _document),
        Command("Relink Missing File…", files.relink, "", _document),
        None,
        Command("Export Report…", exports.report, "Ctrl+E", _document),
        Command("Export Python Script…", exports.script, "", _document),
        Command("Export Picture…", exports.picture, "", _document),
        Command("Pack with Data…", exports.pack, "", _document),
        None,
        Command("Close Window", lambda w: w.close(), "Ctrl+W"),
        Command("Quit", lambda w: w.close_all(), "Ctrl+Q"),
    )),
    Menu("&Edit", (
        Command("Undo", lambda w: w.workspace.undo(), "Ctrl+Z",
                lambda w: w.workspace.history.undo_label, "arrow-counter-clockwise"),
        Command("Redo", lambda w: w.workspace.redo(), "Ctrl+Shift+Z; Ctrl+Y",
                lambda w: w.workspace.history.redo_label, "arrow-clockwise"),
        None,
        _on_canvas("Cut", editing.cut, "Ctrl+X", _things),
        _on_canvas("Copy", editing.copy, "Ctrl+C", _things),
        _on_canvas("Paste", editing.paste, "Ctrl+V", _canvas),
        Command("Duplicate", editing.duplicate, "Ctrl+D", _things),
        _on_canvas("Delete", editing.delete, "Del; Backspace", _anything),
        Command("Rename", lambda w: w.canvas.inline.rename(w.workspace.selection), "F2", _things),
        None,
        _on_canvas("Select All", editing.select_all, "Ctrl+A", _canvas),
        Command("Find Node…", editing.find, "Ctrl+F", _canvas, "magnifying-glass"),
    )),
    Menu("&Node", (
        Command("Add Node…", lambda w: w.canvas.search_at(w.canvas.insertion_point()), "Tab",
                _canvas, "plus-circle", canvas_keys=True),
        _on_canvas("Add Note", editing.add_note, "N", _canvas),
        None,
        _on_canvas("Show in Viewer", lambda w: w.show_in_viewer(), "V",
                   lambda w: _canvas(w) and w.workspace.selection.node),
        "Mark as Input",
        "Mark as Output",
        Command("Freeze", editing.freeze, "Ctrl+Shift+F", lambda w: w.workspace.selection.nodes,
                checked=editing.all_frozen),
        None,
        Command("Collapse to Custom Node…", editing.collapse, "Ctrl+K", _nodes(1)),
        _on_canvas("Open Custom Node", editing.open_custom, "Return", _custom),
        Command("Leave Custom Node", editing.leave_custom, "Alt+Up", lambda w: w.workspace.inside),
        Command("Expand Custom Node", editing.expand, "Ctrl+Shift+K", _custom),
        Command("Remove Unused Custom Nodes", editing.remove_unused, "",
                editing.unused_definitions),
        None,
        _model_as("Copy Model as Spreadsheet Formula", sql=False),
        _model_as("Copy Model as SQL", sql=True),
    )),
    Menu("&Arrange", (
        Command("Tidy Layout", editing.tidy, "Ctrl+L", _canvas, "tree-structure"),
        Menu("Align", (
            _on_canvas("Left", partial(editing.align, edge="left"), "Shift+Left", _nodes(2)),
            _on_canvas("Right", partial(editing.align, edge="right"), "Shift+Right", _nodes(2)),
            _on_canvas("Top", partial(editing.align, edge="top"), "Shift+Up", _nodes(2)),
            _on_canvas("Bottom", partial(editing.align, edge="bottom"), "Shift+Down", _nodes(2)),
        )),
        None,
        Command("Group", editing.group, "Ctrl+G", _nodes(1)),
        Command("Ungroup", editing.ungroup, "Ctrl+Shift+G", editing.groups_in_hand),
    )),
    Menu("&Run", (
        Command("Run", running.run, "F5; Ctrl+R", _document, "play"),
        Command("Stop", lambda w: w.session.stop(), "Shift+F5; Ctrl+.", lambda w: w.session.working,
                "stop"),
        Command("Automatic", running.toggle_automatic, "", _always, "lightning",
                lambda w: w.session.automatic),
        None,
        Command("Scheduler…", running.choose_scheduler),
    )),
    Menu("&View", (
        Command("Player", lambda w: w.toggle_player(), "Ctrl+P", _document, "sliders-horizontal",
                lambda w: w.page == "player"),
        None,
        Command("Zoom to Fit", lambda w: w.canvas.fit(), "Ctrl+0", _canvas, "corners-out"),
        _on_canvas("Zoom to Selection", _zoom_to_selection, "F", _things),
        Command("Zoom In", lambda w: w.canvas.zoom_by(1.25), "Ctrl++; Ctrl+=", _canvas),
        Command("Zoom Out", lambda w: w.canvas.zoom_by(0.8), "Ctrl+-", _canvas),
        Command("Actual Size", lambda w: w.canvas.zoom_by(1 / w.canvas.zoom), "Ctrl+1", _canvas),
        None,
        _dock("Library", "F6"),
        _dock("Inspector", "F7"),
        _dock("Viewer", "F8"),
        _dock("Problems", "F9"),
        Command("Pin Viewer", lambda w: w.viewer.pin.toggle(), "", lambda w: w.viewer.node,
                checked=lambda w: w.viewer.pin.isChecked()),
        None,
        Menu("Theme", (
            _theme("Follow the System", ""), _theme("Dark", "dark"), _theme("Light", "light"),
        )),
    )),
)

TOOLBAR = (
    "New", "Open…", "Save", None, "Undo", "Redo", None,
    "Add Node…", "Find Node…", "Tidy Layout", "Zoom to Fit", None,
    "Run", "Stop", "Automatic", None, "Player",
)
LABELLED = ("Add Node…", "Run", "Stop", "Automatic", "Player")

CONTEXT_OF_SELECTION = (
    "Show in Viewer", "Rename", "Freeze", "Mark as Input", "Mark as Output", None,
    "Open Custom Node", "Expand Custom Node", "Collapse to Custom Node…", "Group", "Ungroup", None,
    "Copy Model as Spreadsheet Formula", "Copy Model as SQL", None,
    "Cut", "Copy", "Duplicate", "Delete",
)
CONTEXT_OF_CANVAS = (
    "Add Node…", "Add Note", "Paste", None, "Select All", "Tidy Layout", "Zoom to Fit", None,
    "Leave Custom Node",
)
# fmt: on
