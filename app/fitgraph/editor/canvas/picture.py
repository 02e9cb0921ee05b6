"""The whole canvas as a picture file."""

from PySide6.QtCore import QBuffer, QIODevice, QPoint, QRect, QRectF, QSize
from PySide6.QtGui import QImage, QImageWriter, QPaintDevice, QPainter
from PySide6.QtWidgets import QStyleOptionGraphicsItem

from fitgraph.editor.canvas.drawing import Drawing, thumbnail
from fitgraph.editor.canvas.items import GroupItem, NodeItem, NoteItem, WireItem

_MARGIN = 30
_SCALE = 2
_LONGEST_SIDE = 8000


def picture_of(drawing: Drawing, *, svg: bool) -> bytes:
    """PNG or SVG bytes, in full detail."""
    area = drawing.bounds().adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
    scale = 1 if svg else min(_SCALE, _LONGEST_SIDE / max(area.width(), area.height()))
    size = (area.size() * scale).toSize().expandedTo(QSize(1, 1))
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if svg:
        from PySide6.QtSvg import QSvgGenerator

        generator = QSvgGenerator()
        generator.setOutputDevice(buffer)
        generator.setSize(size)
        generator.setViewBox(QRect(QPoint(), size))
        _paint(drawing, generator, area, scale)
    else:
        image = QImage(size, QImage.Format.Format_RGB32)
        _paint(drawing, image, area, scale)
        QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def _paint(drawing: Drawing, device: QPaintDevice, area: QRectF, scale: float) -> None:
    """Items are painted directly, since the scene would hand over its cached bitmaps."""
    style = drawing.style
    for node in drawing.nodes.values():
        if node.plot and (node.picture is None or node.picture[0] is not node.plot):
            node.picture = node.plot, thumbnail(node.plot, style.theme)
    layers: list[GroupItem | NoteItem | WireItem | NodeItem] = [
        *drawing.groups.values(),
        *drawing.notes.values(),
        *drawing.wires.values(),
        *drawing.nodes.values(),
    ]
    on_screen = style.zoom, style.hurried
    style.zoom, style.hurried = 1, False
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(scale, scale)
        painter.translate(-area.topLeft())
        painter.fillRect(area.adjusted(0, 0, 1 / scale, 1 / scale), style.theme["canvas"])
        for item in layers:
            painter.save()
            painter.translate(item.pos())
            item.paint(painter, QStyleOptionGraphicsItem(), None)
            painter.restore()
    style.zoom, style.hurried = on_screen
