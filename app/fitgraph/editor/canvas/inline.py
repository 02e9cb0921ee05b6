"""Edit a value, a title or a note where it stands on the canvas."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QTextCursor

from fitgraph.document.graph import Port
from fitgraph.document.selection import Selection
from fitgraph.editor.bindings import InputBinding, group_binding, note_binding, title_binding
from fitgraph.editor.fields import LineField, LinesField
from fitgraph.workspace.face import HEADER
from fitgraph.workspace.typed import typed_text

if TYPE_CHECKING:
    from fitgraph.editor.canvas.view import Canvas


class InlineEditor:
    """Lays a real text box over the painted one, for as long as it is typed in."""

    def __init__(self, canvas: "Canvas") -> None:
        self._canvas = canvas
        self.field: LineField | LinesField | None = None

    def use_control(self, port: Port) -> None:
        canvas = self._canvas
        binding, rect = InputBinding(canvas.session, port), canvas.control_rect(port)
        socket = binding.socket()
        if socket.control == "switch":
            binding.write(typed_text(not socket.fraction))
        elif socket.control == "choice":
            binding.pick(canvas, canvas.mapToGlobal(canvas.mapFromScene(rect.bottomLeft())))
        else:
            self._open((LinesField if socket.control == "lines" else LineField)(binding), rect)

    def rename(self, chosen: Selection) -> None:
        """Edit the title of a node or group, or the text of a note."""
        session, drawing = self._canvas.session, self._canvas.drawing
        if chosen.groups:
            key = min(chosen.groups)
            self._open(LineField(group_binding(session, key)), drawing.groups[key].title_rect())
        elif chosen.nodes:
            key = min(chosen.nodes)
            rect = drawing.nodes[key].body()
            rect.setHeight(HEADER)
            self._open(LineField(title_binding(session, key)), rect)
        elif chosen.notes:
            key = min(chosen.notes)
            self._open(
                LinesField(note_binding(session, key)), drawing.notes[key].sceneBoundingRect()
            )

    def close(self) -> None:
        field, self.field = self.field, None
        if field is not None:
            field.commit()
            if field.hasFocus():
                self._canvas.setFocus()
            field.hide()
            field.deleteLater()

    def _open(self, field: LineField | LinesField, over: QRectF) -> None:
        self.close()
        canvas, self.field = self._canvas, field
        canvas.fitted = False
        place: QRect = canvas.mapFromScene(over).boundingRect()
        if isinstance(field, LinesField):
            field.setFixedSize(max(place.width(), 300), min(max(place.height(), 130), 400))
            field.moveCursor(QTextCursor.MoveOperation.End)
            top = place.top()
        else:
            field.setFixedSize(max(place.width(), 180), max(place.height(), 26))
            field.selectAll()
            top = place.center().y() - field.height() // 2
        field.setParent(canvas)
        field.move(
            max(0, min(place.left(), canvas.width() - field.width())),
            max(0, min(top, canvas.height() - field.height())),
        )
        field.finished.connect(lambda: self.close() if self.field is field else None)
        field.show()
        field.setFocus()
