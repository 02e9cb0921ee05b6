"""What lies under the pointer."""

from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPathStroker

from fitgraph.document.graph import Port
from fitgraph.document.selection import Selection
from fitgraph.editor.canvas.drawing import Drawing
from fitgraph.editor.canvas.items import (
    DETAIL_ZOOM,
    GIST_ZOOM,
    GroupItem,
    NodeItem,
    NoteItem,
    WireItem,
)
from fitgraph.workspace.face import HEADER, ROW, WIDTH

Part = Literal[
    "", "input", "output", "control", "title", "body", "wire", "note", "note_edge", "group"
]

_PORT_REACH = 11
_BY_BOUNDS = Qt.ItemSelectionMode.IntersectsItemBoundingRect


@dataclass(frozen=True)
class Hit:
    """`key` is the id of a node, note or group, and `name` that of a port."""

    part: Part = ""
    key: str = ""
    name: str = ""

    @property
    def port(self) -> Port:
        return Port(self.key, self.name)

    @property
    def on_node(self) -> bool:
        return self.part in ("input", "output", "control", "title", "body")

    @property
    def selection(self) -> Selection:
        keys = frozenset([self.key])
        if self.on_node:
            return Selection(nodes=keys)
        if self.part == "wire":
            return Selection(wires=frozenset([self.port]))
        if self.part == "group":
            return Selection(groups=keys)
        return Selection(notes=keys) if self.part else Selection()


def hit_at(drawing: Drawing, at: QPointF) -> Hit:
    near = _square(at, max(_PORT_REACH, 5 / drawing.style.zoom))
    items = drawing.scene.items(near, _BY_BOUNDS)
    for item in items:
        if isinstance(item, NodeItem) and (hit := _on_node(item, at, drawing.style.zoom)):
            return hit
    if wire := wire_in(drawing, _square(at, 5 / drawing.style.zoom)):
        return Hit("wire", *wire)
    for item in items:
        if isinstance(item, NoteItem) and (rect := item.sceneBoundingRect()).contains(at):
            return Hit("note_edge" if rect.right() - at.x() < 10 else "note", item.note_id)
        if isinstance(item, GroupItem) and item.title_rect().contains(at):
            return Hit("group", item.group_id)
    return Hit()


def wire_in(drawing: Drawing, rect: QRectF) -> Port | None:
    """The input at the end of a wire that passes through a rectangle."""
    for item in drawing.scene.items(rect, _BY_BOUNDS):
        if isinstance(item, WireItem) and QPainterPathStroker().createStroke(
            item.path()
        ).intersects(rect):
            return item.target
    return None


def things_in(drawing: Drawing, rect: QRectF) -> Selection:
    """The nodes and notes that a rectangle touches."""
    items = drawing.scene.items(rect, _BY_BOUNDS)
    nodes = (i.node_id for i in items if isinstance(i, NodeItem) and rect.intersects(i.body()))
    notes = (i.note_id for i in items if isinstance(i, NoteItem))
    return Selection(frozenset(nodes), frozenset(notes))


def _square(centre: QPointF, reach: float) -> QRectF:
    return QRectF(centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach)


def _on_node(item: NodeItem, at: QPointF, zoom: float) -> Hit | None:
    x, y, face, key = at.x() - item.x(), at.y() - item.y(), item.face, item.node_id
    if zoom >= GIST_ZOOM:
        for socket in face.outputs.values():
            if abs(x - WIDTH) <= _PORT_REACH and abs(y - socket.y) <= ROW / 2:
                return Hit("output", key, socket.name)
        for socket in face.inputs.values():
            if zoom < DETAIL_ZOOM and socket.control:
                box = QRectF(*socket.control_box).adjusted(0, -14, 0, 0)
                if socket.control == "slider" and box.contains(x, y):
                    return Hit("control", key, socket.name)
                continue
            if abs(x) <= _PORT_REACH and abs(y - socket.y) <= ROW / 2:
                return Hit("input", key, socket.name)
            if socket.control and QRectF(*socket.control_box).contains(x, y):
                return Hit("control", key, socket.name)
    if item.body().contains(at):
        return Hit("title" if y < HEADER else "body", key)
    return None
