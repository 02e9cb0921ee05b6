"""The inspector: the selected node's inputs, lacing and help, or else the graph's own details."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar, get_args

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QMenu, QPushButton, QToolButton, QWidget

from fitgraph.document import edits
from fitgraph.document.annotations import Side, mark_of, marks
from fitgraph.document.graph import Lacing, Port
from fitgraph.editor.bindings import Binding, InputBinding, title_binding
from fitgraph.editor.fields import LineField, LinesField
from fitgraph.editor.panels.form import Form
from fitgraph.editor.panels.remedies import Messages, said_by
from fitgraph.editor.session import Session
from fitgraph.editor.widgets import (
    button,
    column,
    finish_typing,
    holder,
    label,
    notice,
    row,
    tip,
)
from fitgraph.runtime.copying import replace
from fitgraph.sdk import Advanced, Input, NodeSpec, Output
from fitgraph.workspace import building
from fitgraph.workspace.manual import plain
from fitgraph.workspace.overview import has_overview, overview

Part = QWidget | QBoxLayout
SomePort = TypeVar("SomePort", Input, Output)

_SIDES: tuple[Side, ...] = ("inputs", "outputs")
# A Code Block can have thousands of ports, and each takes a millisecond to lay out.
_PORTS_PER_PAGE = 50
_TYPED_AS_LISTS = ("vector", "matrix", "any")
_LACINGS = {
    "match": "Pair lists item by item. Unequal lengths are an error.",
    "shortest": "Pair lists item by item, and stop at the end of the shortest.",
    "longest": "Pair lists item by item, repeating the last item of the shorter ones.",
    "cross": "Run every combination of items.",
}


class Inspector(Form):
    model_wanted = Signal()
    left = Signal()
    """Escape was pressed, to go back to the canvas."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pages: dict[tuple[str, Side], int] = {}

    def focus_first_input(self) -> None:
        def focus() -> None:
            fields = [field for name, field in self.fields.items() if name != "<title>"]
            for field in (fields or list(self.fields.values()))[:1]:
                field.setFocus(Qt.FocusReason.TabFocusReason)

        # After the rebuild that a new selection may be waiting for.
        QTimer.singleShot(1, self, focus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def shape(self) -> object:
        workspace = self.session.workspace
        graph, key = workspace.graph, workspace.selection.node
        marked = dict(graph.inputs), dict(graph.outputs)
        if key is None:
            return marked, has_overview(workspace)
        spec = workspace.specs[key]
        inputs, outputs = (
            self._page(key, "inputs", spec.inputs),
            self._page(key, "outputs", spec.outputs),
        )
        controls = [self.control(Port(key, port.name)) for port in inputs]
        counts = len(spec.inputs), len(spec.outputs)
        return key, inputs, outputs, counts, controls, graph.nodes[key].wires, marked

    def _page(self, key: str, side: Side, ports: Sequence[SomePort]) -> Sequence[SomePort]:
        start = self._page_start(key, side, len(ports))
        return ports[start : start + _PORTS_PER_PAGE]

    def _page_start(self, key: str, side: Side, count: int) -> int:
        pages = max(1, math.ceil(count / _PORTS_PER_PAGE))
        return self._pages.get((key, side), 0) % pages * _PORTS_PER_PAGE

    def _pager(self, key: str, side: Side, count: int) -> Iterator[Part]:
        def turn(step: int) -> None:
            self._pages[key, side] = self._pages.get((key, side), 0) + step
            self._refresh()

        if count > _PORTS_PER_PAGE:
            start = self._page_start(key, side, count)
            shown = f"{start + 1:,} to {min(start + _PORTS_PER_PAGE, count):,} of {count:,}"
            yield row(
                self._tool("caret-left", f"Previous {side}", partial(turn, -1)),
                label(shown, "dim"),
                self._tool("caret-right", f"Next {side}", partial(turn, 1)),
            )

    def build(self) -> QWidget:
        key = self.session.workspace.selection.node
        parts = self._graph_parts() if key is None else self._node_parts(key)
        return holder(column(*parts, None, margin=10))

    def _node_parts(self, key: str) -> Iterator[Part]:
        workspace = self.session.workspace
        spec = workspace.specs[key]
        title = self._title(title_binding(self.session, key))
        title.setToolTip(tip(f'The command line and Python know this node as "{key}".'))
        yield title
        yield label(plain(spec.help.summary) or spec.title, "dim")
        if spec.category == "Read" and spec.outputs and spec.outputs[0].type.kind == "table":
            build = button("Build a Model from This…", self.model_wanted.emit, "small")
            self.updates.append(lambda: build.setEnabled(workspace.results[key].result.ok))
            yield build
        status = Messages(self.session)
        self.updates.append(lambda: status.show_messages(said_by(self.session, key)))
        if spec.inputs:
            yield label("INPUTS", "heading")
        yield from self._pager(key, "inputs", len(spec.inputs))
        inputs = self._page(key, "inputs", spec.inputs)
        advanced = [port for port in inputs if port.hint(Advanced)]
        yield from (self._input(key, spec, port) for port in inputs if port not in advanced)
        # Below the usual fields, so that they do not move under the pointer as it changes.
        yield status
        if advanced:
            yield label("MORE INPUTS", "heading")
        yield from (self._input(key, spec, port) for port in advanced)
        yield label("OUTPUTS", "heading")
        yield from self._pager(key, "outputs", len(spec.outputs))
        for output in self._page(key, "outputs", spec.outputs):
            yield self._port_name(
                "outputs", key, output, plain(spec.help.outputs.get(output.name, ""))
            )
        if len(spec.inputs) > 1:
            yield self._lacing(key)
        yield from self._help(spec)

    def _title(self, binding: Binding) -> LineField:
        field = self.keep("<title>", LineField(binding))
        field.setProperty("role", "title")
        return field

    def _input(self, key: str, spec: NodeSpec, port: Input) -> Part:
        workspace, target = self.session.workspace, Port(key, port.name)
        about = plain(spec.help.inputs.get(port.name, ""))
        name = self._port_name("inputs", key, port, about)
        if source := workspace.graph.nodes[key].wires.get(port.name):
            cut = self._tool("link-break", "Remove this wire", partial(self._disconnect, target))
            origin = label(role="dim")
            self.updates.append(
                lambda: origin.setText(f"← {workspace.title_of(source.node)} · {source.name}")
            )
            return column(name, row(origin, cut), spacing=0)
        if not self.control(target) and port.type.element.kind not in _TYPED_AS_LISTS:
            origin = label(
                "From outside" if port.name in workspace.supplied(key) else "Not wired", "dim"
            )
            return column(name, origin, spacing=0)
        field = self.input_field(port.name, target)
        field.setToolTip(field.toolTip() or tip(about))
        supplied = port.name in workspace.supplied(key)
        said = (
            [label("This use of the custom node gives its own value.", "dim")] if supplied else []
        )
        if isinstance(field, LineField) and InputBinding(self.session, target).lists_terms:
            choose = button("Choose Terms…", field.pick, "small")
            return column(name, field, choose, *said, spacing=3)
        return column(name, field, *said, spacing=1)

    def _port_name(self, side: Side, key: str, port: Input | Output, about: str) -> QBoxLayout:
        workspace, target = self.session.workspace, Port(key, port.name)
        name, kind = label(port.name), label(port.type.element.kind, "dim", wrap=False)
        name.setToolTip(tip(f"{port.name}: {port.type}", about))
        marked = mark_of(workspace.graph, side, target)
        owner = "custom node" if workspace.inside else "graph"
        mark = self._tool(
            "sign-in" if side == "inputs" else "sign-out",
            f'The {owner}\'s {side[:-1]} "{marked}"'
            if marked
            else f"Make this an {side[:-1]} of the {owner}",
            partial(building.toggle_mark, workspace, side, target),
        )
        mark.setObjectName(f"{side}.{port.name}")
        mark.setCheckable(True)
        mark.setChecked(marked is not None)
        mark.setEnabled(building.can_toggle_mark(workspace.graph, side, target))
        layout = row(name, kind, mark)
        layout.setStretch(0, 1)
        return layout

    def _tool(self, icon: str, about: str, action: Callable[[], None]) -> QToolButton:
        tool = QToolButton()
        tool.setIcon(self.session.theme.icon(icon))
        tool.setToolTip(tip(about))
        tool.setAccessibleName(about)
        tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        def act() -> None:
            with self.session.attempt():
                finish_typing()
                action()

        tool.clicked.connect(act)
        return tool

    def _disconnect(self, target: Port) -> None:
        workspace = self.session.workspace
        workspace.edit("Disconnect", edits.disconnect(workspace.graph, target))

    def _lacing(self, key: str) -> Part:
        workspace = self.session.workspace
        chooser = QPushButton()
        chooser.setObjectName("lacing")
        chooser.setToolTip(
            tip("How several lists pair up, when this node runs once for each item.")
        )
        menu = QMenu(chooser, toolTipsVisible=True)

        def choose(lacing: Lacing) -> None:
            workspace.edit("Set Lacing", edits.change_node(workspace.graph, key, lacing=lacing))

        for lacing in get_args(Lacing):
            action = menu.addAction(lacing)
            action.setToolTip(_LACINGS[lacing])
            action.triggered.connect(lambda _=False, lacing=lacing: choose(lacing))
        chooser.setMenu(menu)
        self.updates.append(lambda: chooser.setText(workspace.graph.nodes[key].lacing))
        return row(label("List lacing"), chooser)

    def _help(self, spec: NodeSpec) -> Iterator[QLabel]:
        yield label("HELP", "heading")
        ports = [*spec.help.inputs.items(), *spec.help.outputs.items()]
        for text in spec.help.details.split("\n\n"):
            if text:
                yield label(plain(" ".join(text.split())), "dim")
        yield from (label(f"{name}: {plain(text)}", "dim") for name, text in ports if text)
        yield label("F1 shows this in the manual.", "dim")

    def _graph_parts(self) -> Iterator[Part]:
        workspace = self.session.workspace

        def detail(name: str, hint: str) -> Binding:
            def write(text: str) -> None:
                changes: dict[str, Any] = {name: text}
                workspace.edit(f"Set {name}", replace(workspace.graph, **changes))

            return Binding(self.session, lambda: getattr(workspace.graph, name), write, hint)

        yield self._title(detail("title", "Title of the graph"))
        if has_overview(workspace):
            yield from self._overview()
        yield self.keep("<description>", LinesField(detail("description", "What it is for")))
        for side in _SIDES:
            yield label(side.upper(), "heading")
            for name, port in marks(workspace.graph, side).items():
                yield self._mark(side, name, port)
            if not marks(workspace.graph, side):
                yield label(f"Select a node and press the arrow beside one of its {side}.", "dim")
        uses = (
            "the ports of this custom node"
            if workspace.inside
            else "what the Player and the command line show"
        )
        yield notice(f"Inputs and outputs are {uses}.")

    def _overview(self) -> Iterator[Part]:
        drivers, accuracy, checks = label(), label(), Messages(self.session)
        parts = {"ACCURACY": accuracy, "CHECKS": checks, "WHAT DRIVES IT": drivers}
        sections = [holder(column(label(text, "heading"), part)) for text, part in parts.items()]

        def update() -> None:
            found = overview(self.session.workspace)
            said = said_by(self.session, found.check)[1:] if found.check else []
            accuracy.setText(found.accuracy)
            checks.show_messages(said)
            drivers.setText(found.drivers.replace("\n", "\n\n"))
            for section, said_any in zip(
                sections, (found.accuracy, said, found.drivers), strict=True
            ):
                section.setVisible(bool(said_any))

        self.updates.append(update)
        yield from sections
        yield label("ABOUT THIS GRAPH", "heading")

    def _mark(self, side: Side, name: str, port: Port) -> Part:
        workspace = self.session.workspace

        def rename(text: str) -> None:
            building.rename_mark(workspace, side, name, text.strip())

        def read() -> str:
            return {key: key for key in marks(workspace.graph, side)}[name]

        field = self.keep(f"{side}.{name}", LineField(Binding(self.session, read, rename)))
        unmark = self._tool("x", "Unmark", partial(building.toggle_mark, workspace, side, port))
        origin = label(f"{workspace.title_of(port.node)} · {port.name}", "dim")
        return column(row(field, unmark), origin, spacing=1)
