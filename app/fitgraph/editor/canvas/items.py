"""The things in the scene. They hold no state of their own and handle no events.

Ports and controls are painted by their node, and wires by Qt alone: the time of a frame goes
to calls into Python, so there is at most one for each node.
"""

from dataclasses import dataclass

from NodeGraphQt.qgraphics.node_abstract import AbstractNodeItem
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QStyleOptionGraphicsItem,
)

from fitgraph.document.graph import Note, Port
from fitgraph.editor.canvas import painting
from fitgraph.editor.theme import Theme, font
from fitgraph.engine.results import State
from fitgraph.runtime.copying import replace
from fitgraph.sdk import Plot
from fitgraph.workspace.face import PICTURE_SIZE, WIDTH, Face

GROUP_TITLE_HEIGHT = 32
DETAIL_ZOOM = 0.58
GIST_ZOOM = 0.2
_NOTE_PAD = 12
_NOTE_CHARACTERS = 10_000
_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextExpandTabs


@dataclass
class Style:
    """How every item is to be drawn just now."""

    theme: Theme
    zoom: float = 1.0
    hurried: bool = False
    """Many nodes are being zoomed, so details wait until that ends."""


class NodeItem(AbstractNodeItem):  # type: ignore[misc]
    def __init__(self, node_id: str, face: Face, style: Style) -> None:
        super().__init__()
        self.node_id, self.face, self.style = node_id, face, style
        self.chosen = False
        self.progress: float | None = None
        self.plot: Plot | None = None
        self.picture: tuple[Plot, QImage] | None = None
        self._bounds = QRectF()
        self.show_face(face)

    def show_face(self, face: Face) -> None:
        if face.height != self.face.height or self._bounds.isNull():
            # Without this, the scene's index keeps a pointer that outlives the item.
            self.prepareGeometryChange()
            self.width, self.height = WIDTH, face.height
            self._bounds = QRectF(-10, -20, WIDTH + 20, face.height + 26)
        before, self.face = self.face, face
        same_ports = replace(before, boxes=face.boxes, gist=face.gist) == face
        if face.boxes and before.boxes and same_ports and self.style.zoom >= DETAIL_ZOOM:
            # As a slider is dragged, this is all that changes on most nodes.
            self.update(painting.boxes_area(face))
        else:
            self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def body(self) -> QRectF:
        return QRectF(self.x(), self.y(), WIDTH, self.face.height)

    def port_point(self, name: str, *, output: bool) -> QPointF:
        socket = (self.face.outputs if output else self.face.inputs)[name]
        return QPointF(self.x() + WIDTH * output, self.y() + socket.y)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, _: object = None) -> None:
        style, face = self.style, self.face
        if style.zoom < GIST_ZOOM or style.hurried:
            painting.paint_outline(painter, face, style.theme, self.chosen)
            return
        if style.zoom < DETAIL_ZOOM:
            room = painting.paint_gist(painter, face, style.theme, self.chosen)
        elif face.boxes and painting.only_boxes_in(face, option.exposedRect):
            painting.paint_boxes(painter, face, style.theme, option.exposedRect)
            return
        else:
            painting.paint_node(painter, face, style.theme, self.chosen)
            room = QRectF(8, face.picture_y or 0, *PICTURE_SIZE)
        if face.picture_y is not None:
            drawn, image = self.picture or (None, None)
            current = drawn is self.plot and face.state is not State.STALE
            painting.paint_picture(painter, room, image, style.theme, current)
        if self.progress is not None:
            painting.paint_progress(painter, self.progress, style.theme)


def wire_path(start: QPointF, end: QPointF) -> QPainterPath:
    across, down = end.x() - start.x(), abs(end.y() - start.y())
    reach = max(across / 2, min(30 + down / 6, 60)) if across > 0 else min(60 - across / 4, 220)
    path = QPainterPath(start)
    path.cubicTo(start.x() + reach, start.y(), end.x() - reach, end.y(), end.x(), end.y())
    return path


class WireItem(QGraphicsPathItem):
    def __init__(self, source: Port, target: Port) -> None:
        super().__init__()
        self.source, self.target = source, target
        self.is_list = False
        self._look: object = None
        self._ends: object = None
        self.setZValue(-1)

    def route(self, start: QPointF, end: QPointF) -> None:
        if self._ends != (start, end):
            self._ends = start, end
            self.setPath(wire_path(start, end))

    def dress(self, theme: Theme, kind: str, *, is_list: bool, chosen: bool) -> None:
        """A list is drawn as a string of beads."""
        if self._look == (theme, kind, is_list, chosen):
            return
        self._look, self.is_list = (theme, kind, is_list, chosen), is_list
        pen = QPen(theme["selected"] if chosen else theme.kind(kind), 2 + chosen + 2 * is_list)
        if is_list:
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setDashPattern([0.6, 1.7])
        self.setPen(pen)


class NoteItem(QGraphicsRectItem):
    def __init__(self, note_id: str, style: Style) -> None:
        super().__init__()
        self.note_id, self.style = note_id, style
        self.note = Note("")
        self.chosen = False
        self.setZValue(-2)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def show_note(self, note: Note) -> None:
        self.note = note
        room = QRectF(0, 0, note.width - 2 * _NOTE_PAD, 1e6)
        text = QFontMetricsF(font(13)).boundingRect(room, _WRAPPED, self._text)
        self.setRect(0, 0, note.width, text.height() + 2 * _NOTE_PAD)
        self.setPos(*note.position)
        self.update()

    @property
    def _text(self) -> str:
        return self.note.text[:_NOTE_CHARACTERS] or "Double-click to write"

    def paint(self, painter: QPainter, *_: object) -> None:
        theme, rect = self.style.theme, self.rect()
        painter.setBrush(theme["note"])
        painter.setPen(QPen(theme["selected"], 2) if self.chosen else QPen(theme["line"]))
        painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 6, 6)
        colour, room = (
            theme["note_text" if self.note.text else "dim"],
            rect.adjusted(_NOTE_PAD, 0, -_NOTE_PAD, 0),
        )
        if self.style.zoom < DETAIL_ZOOM:
            painting.write_wrapped(
                painter, room, " ".join(self._text[:400].split()), font(20), colour
            )
            return
        painter.setFont(font(13))
        painter.setPen(colour)
        painter.drawText(room.adjusted(0, _NOTE_PAD, 0, 0), _WRAPPED, self._text)


class GroupItem(QGraphicsRectItem):
    def __init__(self, group_id: str, style: Style) -> None:
        super().__init__()
        self.group_id, self.style = group_id, style
        self.title = ""
        self.chosen = False
        self.setZValue(-3)

    def frame(self, title: str, members: QRectF) -> None:
        self.setRect(members.adjusted(-20, -GROUP_TITLE_HEIGHT - 22, 20, 20))
        if title != self.title:
            self.title = title
            self.update()

    def title_rect(self) -> QRectF:
        rect = self.rect()
        return QRectF(rect.left(), rect.top(), rect.width(), GROUP_TITLE_HEIGHT + 4)

    def paint(self, painter: QPainter, *_: object) -> None:
        theme = self.style.theme
        painter.setBrush(theme["group"])
        painter.setPen(QPen(theme["selected"], 2) if self.chosen else QPen(theme["line"]))
        painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 12, 12)
        title = " ".join(self.title[:400].split())
        rect = self.title_rect().adjusted(20, 4, -20, 0)
        painting.write(painter, rect, title, font(16, bold=True), theme["label"])
