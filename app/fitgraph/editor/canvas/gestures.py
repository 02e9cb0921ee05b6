"""What a drag does, from the press that begins it to the release. Each is one undo step."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from fitgraph.document import annotations, edits
from fitgraph.document.graph import Port
from fitgraph.document.selection import Selection, shift
from fitgraph.editor.bindings import InputBinding
from fitgraph.editor.canvas.hits import Hit, hit_at, things_in
from fitgraph.editor.canvas.items import wire_path
from fitgraph.engine.validation import wire_problem
from fitgraph.runtime.errors import EditError
from fitgraph.workspace import building, wiring
from fitgraph.workspace.building import LooseEnd
from fitgraph.workspace.face import HEADER, ROW, WIDTH

if TYPE_CHECKING:
    from fitgraph.editor.canvas.view import Canvas

_NARROWEST_NOTE, _WIDEST_NOTE = 100, 2000


class Gesture:
    """Points are in the scene. `moved` is set once the pointer has really left `start`."""

    edits_live = False
    """Whether it changes the document as it goes. Any other is dropped if the document changes."""

    def __init__(self, canvas: "Canvas", start: QPointF) -> None:
        self.canvas, self.start, self.at = canvas, start, start
        self.session, self.drawing = canvas.session, canvas.drawing
        self.workspace = canvas.session.workspace
        self.moved = False

    def move(self) -> None:
        """The pointer is now `at`."""

    def finish(self) -> None:
        """The button was released."""

    def paint(self, painter: QPainter) -> None:
        """Draw over the scene."""

    @property
    def lingers(self) -> bool:
        """Whether it goes on after this release, until the next click."""
        return False


class Pan(Gesture):
    edits_live = True

    def move(self) -> None:
        self.canvas.pan(self.start - self.at)


class Band(Gesture):
    def __init__(self, canvas: "Canvas", start: QPointF, kept: Selection) -> None:
        super().__init__(canvas, start)
        self._kept = kept
        self.session.select(kept)

    def move(self) -> None:
        self.session.select(self._kept | things_in(self.drawing, self._rect))
        self.canvas.viewport().update()

    def paint(self, painter: QPainter) -> None:
        tint = QColor(self.session.theme["accent"])
        painter.setPen(QPen(tint, 0))
        tint.setAlpha(30)
        painter.setBrush(tint)
        painter.drawRect(self._rect)

    @property
    def _rect(self) -> QRectF:
        return QRectF(self.start, self.at).normalized()


class Move(Gesture):
    """Drag the selection. A lone node with no wires can be dropped into a wire."""

    def __init__(self, canvas: "Canvas", start: QPointF, hit: Hit) -> None:
        super().__init__(canvas, start)
        self._hit, self._graph = hit, self.workspace.graph
        self._wire: Port | None = None
        node = self.workspace.selection.node
        wired = any(node in (source.node, target.node) for source, target in self._graph.wires())
        self._loose = None if wired else node

    def move(self) -> None:
        by = (self.at - self.start).toPoint()
        self._graph = shift(self.workspace.graph, self.workspace.selection, by.x(), by.y())
        self.drawing.show(self._graph)
        if self._loose:
            corner = self.drawing.nodes[self._loose].pos()
            self._wire = self.canvas.wire_to_splice(
                self.workspace.specs[self._loose],
                QRectF(corner.x(), corner.y(), WIDTH, HEADER + 2 * ROW),
            )

    def finish(self) -> None:
        if not self.moved:
            self.session.select(self._hit.selection)
        elif self._loose and self._wire:
            spliced = wiring.splice(self._graph, self.workspace.specs, self._loose, self._wire)
            self.workspace.edit("Splice", spliced)
        else:
            self.workspace.edit("Move", self._graph)


class ResizeNote(Gesture):
    edits_live = True

    def __init__(self, canvas: "Canvas", start: QPointF, note_id: str) -> None:
        super().__init__(canvas, start)
        self._id = note_id

    def move(self) -> None:
        graph = self.workspace.graph
        if note := graph.notes.get(self._id):
            width = min(max(round(self.at.x()) - note.position[0], _NARROWEST_NOTE), _WIDEST_NOTE)
            self.workspace.edit(
                "Resize Note", annotations.change_note(graph, self._id, width=width), self
            )


class Slide(Gesture):
    """Drag a slider. A click that does not move opens its value for typing."""

    edits_live = True

    def __init__(self, canvas: "Canvas", start: QPointF, port: Port) -> None:
        super().__init__(canvas, start)
        self._binding = InputBinding(self.session, port)
        self._track = canvas.control_rect(port)

    def move(self) -> None:
        if self._binding.read() is not None:
            self._binding.slide((self.at.x() - self._track.left()) / self._track.width(), self)

    def finish(self) -> None:
        if not self.moved and self._binding.read() is not None:
            self.canvas.inline.use_control(self._binding.port)


class UseControl(Gesture):
    """A click on a control edits it, and a drag from one moves its node."""

    def __init__(self, canvas: "Canvas", start: QPointF, hit: Hit) -> None:
        super().__init__(canvas, start)
        self._port, self._move = hit.port, Move(canvas, start, hit)

    def move(self) -> None:
        self._move.at, self._move.moved = self.at, True
        self._move.move()

    def finish(self) -> None:
        if self.moved:
            self._move.finish()
        else:
            self.canvas.inline.use_control(self._port)


class Wire(Gesture):
    """Draw a wire from a port, or pull one off the input that it ends at."""

    def __init__(self, canvas: "Canvas", start: QPointF, hit: Hit) -> None:
        super().__init__(canvas, start)
        wires = self.workspace.graph.nodes[hit.key].wires
        source = wires.get(hit.name) if hit.part == "input" else None
        self._pulled = hit.port if source else None
        self._end = LooseEnd(source or hit.port, bool(source) or hit.part == "output")
        self._other: Port | None = None
        self._on_node = False

    @property
    def lingers(self) -> bool:
        return not self.moved and self._pulled is None

    def move(self) -> None:
        hit, end = hit_at(self.drawing, self.at), self._end
        self._other, self._on_node = None, hit.on_node
        if hit.part in (("input", "control") if end.is_output else ("output",)):
            self._other = hit.port
        elif hit.on_node and hit.key != end.port.node:
            wired = self.workspace.graph.nodes[hit.key].wires
            fit = building.mate(self.workspace, end, self.workspace.specs[hit.key], wired)
            self._other = Port(hit.key, fit[1]) if fit else None
        if self._pulled:
            self.drawing.wires[self._pulled].setOpacity(0.2)
        self.canvas.viewport().update()

    def finish(self) -> None:
        graph, end, other = self.workspace.graph, self._end, self._other
        if not self.moved or (other is not None and other == self._pulled):
            return
        if self._pulled:
            graph = edits.disconnect(graph, self._pulled)
        if other is not None:
            ports = (end.port, other) if end.is_output else (other, end.port)
            self.workspace.edit(
                "Connect", wiring.connect_related(graph, self.workspace.specs, *ports)
            )
        elif self._pulled:
            self.workspace.edit("Disconnect", graph)
        elif not self._on_node:
            self.canvas.search_at(self.at, end)
        elif (key := hit_at(self.drawing, self.at).key) != end.port.node:
            side = "input" if end.is_output else "output"
            raise EditError(f'No {side} of {self.workspace.title_of(key)} fits "{end.port.name}".')

    def paint(self, painter: QPainter) -> None:
        (port, is_output), theme, nodes = self._end, self.session.theme, self.drawing.nodes
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(theme["accent"], 1.5))
        for key in things_in(self.drawing, self.canvas.visible_rect()).nodes - {port.node}:
            for name in nodes[key].face.inputs if is_output else nodes[key].face.outputs:
                if self._fits(Port(key, name)):
                    painter.drawEllipse(nodes[key].port_point(name, output=not is_output), 10, 10)
        face, other = nodes[port.node].face, self._other
        colour = theme.kind((face.outputs if is_output else face.inputs)[port.name].kind)
        painter.setPen(QPen(colour if other is None or self._fits(other) else theme["failed"], 2.5))
        fixed = nodes[port.node].port_point(port.name, output=is_output)
        loose = self.at
        # An advanced input has no place on its node until it is wired.
        if other and (not is_output or other.name in nodes[other.node].face.inputs):
            loose = nodes[other.node].port_point(other.name, output=not is_output)
        painter.drawPath(wire_path(fixed, loose) if is_output else wire_path(loose, fixed))

    def _fits(self, other: Port) -> bool:
        source, target = (self._end.port, other) if self._end.is_output else (other, self._end.port)
        return wire_problem(self.workspace.specs, source, target) is None
