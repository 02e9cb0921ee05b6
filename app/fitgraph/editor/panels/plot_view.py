"""A plot that fills its panel and knows its rows. It is drawn off the GUI thread."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from fitgraph.charts.picked import Picked, describe_row
from fitgraph.charts.plot import PlotStyle
from fitgraph.charts.pointing import Box, Hit, PointMap
from fitgraph.editor.session import Session
from fitgraph.editor.widgets import label
from fitgraph.runtime.copying import replace
from fitgraph.runtime.text import shortened
from fitgraph.sdk import Plot

if TYPE_CHECKING:
    from fitgraph.numerics.arrays import Floats

_SMALLEST_DRAG = 5
_RESIZE_REST_MS = 60
_MOST_RINGS = 1_500
_Keys = Qt.KeyboardModifier


class _Drawn(NamedTuple):
    """A picture, and the way from its pixels to rows, which a plug-in's own drawing lacks."""

    plot: Plot
    image: QImage
    points: PointMap | None


def _draw(plot: Plot, look: PlotStyle, size: tuple[int, int], ratio: float) -> _Drawn:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure = plot.figure(look, *size, ratio)
    pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    image = QImage(pixels, width, height, QImage.Format.Format_RGBA8888).copy()
    image.setDevicePixelRatio(ratio)
    return _Drawn(plot, image, PointMap(plot.chart, figure) if plot.chart else None)


class PlotView(QWidget):
    """Hover to name a row, click or drag to select, and Ctrl+drag or turn the wheel to zoom.

    `plot` is what was given, and `shown` the same with any zoom.
    """

    picked_changed = Signal()
    zoom_changed = Signal()
    double_clicked = Signal()

    def __init__(self, session: Session, *, wheel_zooms: bool) -> None:
        super().__init__()
        self._session, self._wheel_zooms = session, wheel_zooms
        self.plot: Plot | None = None
        self.shown: Plot | None = None
        self.drawn: _Drawn | None = None
        self.picked = Picked()
        self._band: QRectF | None = None
        self._hit: Hit | None = None
        self._curve: QPolygonF | None = None
        self._rings: QImage | None = None
        self.tag = label(role="toast", wrap=False)
        self.tag.setParent(self)
        self.tag.setMargin(5)
        self.tag.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.tag.hide()
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self.redraw)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def show_plot(self, plot: Plot | None) -> None:
        self.plot = plot
        self.pick(Picked())
        self.show_all()

    def show_all(self) -> None:
        self._show(self.plot)

    def pick(self, picked: Picked) -> None:
        self.picked = picked
        self._ring_picked()
        self.picked_changed.emit()

    def redraw(self) -> None:
        self._rest.stop()
        self.update()
        if self.shown is None:
            self.drawn = None
            self._session.painter.cancel(id(self))
            return
        least = self.shown.height_for(self.width(), 0)
        self.setMinimumHeight(least)
        size = max(self.width(), 160), max(self.height(), least, 90)
        look = PlotStyle(self._session.theme.dark)
        work = partial(_draw, self.shown, look, size, self.devicePixelRatioF())
        self._session.painter.submit(id(self), work, self._arrived)

    @property
    def points(self) -> PointMap | None:
        """Only while the picture is that of the present plot."""
        return self.drawn.points if self.drawn and self.drawn.plot is self.shown else None

    def _show(self, plot: Plot | None) -> None:
        self.shown = plot
        self._point_at(None)
        if plot is None or self.drawn is not None:
            self.redraw()
        else:
            # The first picture waits for the layout, which would make it the wrong size.
            self._rest.start(0)
        self.zoom_changed.emit()

    def _arrived(self, drawn: _Drawn) -> None:
        self.drawn = drawn
        self._point_at(None)
        self._ring_picked()

    def _ring_picked(self) -> None:
        self._rings = None
        if self.drawn and self.points and self.picked:
            self._rings = self._rings_at(self.drawn.image, *self.points.pixels_of(self.picked))
        self.update()

    def _rings_at(self, picture: QImage, x: "Floats", y: "Floats") -> QImage:
        image = QImage(picture.size(), QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(picture.devicePixelRatio())
        image.fill(Qt.GlobalColor.transparent)
        ink = self._session.theme["failed"]
        with QPainter(image) as painter:
            if len(x) > _MOST_RINGS:
                painter.setPen(QPen(ink, 1))
                painter.drawPointsNp(x, y)
                return image
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(ink, 2))
            for across, down in zip(x.tolist(), y.tolist(), strict=True):
                painter.drawEllipse(QPointF(across, down), 5.5, 5.5)
        return image

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._session.theme
        with QPainter(self) as painter:
            if self.drawn is None:
                painter.setPen(theme["dim"])
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")
                return
            painter.fillRect(self.rect(), self.drawn.image.pixelColor(0, 0))
            painter.setOpacity(1 if self.drawn.plot is self.shown else 0.6)
            painter.drawImage(QPointF(), self.drawn.image)
            if self._rings is not None:
                painter.drawImage(QPointF(), self._rings)
            if self._band is not None:
                painter.setPen(QPen(theme["accent"], 1, Qt.PenStyle.DashLine))
                painter.drawRect(self._band.normalized())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme["text"], 2))
            if self._hit is not None:
                painter.drawEllipse(QPointF(self._hit.x, self._hit.y), 6, 6)
            elif self._curve is not None:
                painter.drawPolyline(self._curve)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._rest.start(_RESIZE_REST_MS if self.drawn else 0)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.picked:
            self.pick(Picked())
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._band = QRectF(event.position(), event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._band is not None:
            self._band.setBottomRight(event.position())
        self._point_at(event.position() if self._band is None else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        band, self._band, points = self._band, None, self.points
        self.update()
        if band is None or points is None:
            return
        band = band.normalized()
        box = Box(band.left(), band.top(), band.right(), band.bottom())
        dragged = max(band.width(), band.height()) > _SMALLEST_DRAG
        if dragged and (event.modifiers() & _Keys.ControlModifier or not points.has_rows):
            if min(band.width(), band.height()) > _SMALLEST_DRAG:
                self._zoom(points.panel_at(band.center().x(), band.center().y()), box)
            return
        found = Picked()
        if dragged:
            found = points.within(box)
        elif hit := points.nearest(box.left, box.top):
            # Rows that are drawn on the same spot go together, or the point would seem to stay.
            found = points.within(Box(hit.x, hit.y, hit.x, hit.y))
        self.pick(self.picked + found if event.modifiers() & _Keys.ShiftModifier else found)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Where there is something to scroll, the wheel zooms only with Ctrl."""
        scrolls = not self._wheel_zooms or self.visibleRegion().boundingRect() != self.rect()
        zooms = not scrolls or bool(event.modifiers() & _Keys.ControlModifier)
        event.setAccepted(zooms)
        points, x, y = self.points, event.position().x(), event.position().y()
        if zooms and points and (panel := points.panel_at(x, y)) is not None:
            centre, shrink = np.array([x, y, x, y]), 0.998 ** event.angleDelta().y()
            self._zoom(panel, Box(*(centre + (points.placements[panel].box - centre) * shrink)))

    def _zoom(self, panel: int | None, part: Box) -> None:
        if panel is not None and self.points and self.shown:
            x, y = self.points.placements[panel].limits_of(part)
            # Closer than this, floats cannot tell the ticks apart.
            if all(abs(high - low) > 1e-11 * abs(low) for low, high in (x, y)):
                self._show(replace(self.shown, draw=self.points.chart.zoomed(panel, x, y)))

    def _point_at(self, at: QPointF | None) -> None:
        points, key = self.points, (id(self), "hover")
        self.update()
        hit = points.nearest(at.x(), at.y()) if points and at is not None else None
        if hit and self._hit and hit.marks is self._hit.marks and hit.place == self._hit.place:
            return
        self._hit, self._curve = hit, None
        self._session.chores.cancel(key)
        if points and hit:
            work = partial(describe_row, hit.marks, hit.place, points.chart.panels[hit.panel])
            self._session.chores.submit(key, work, partial(self._show_tag, QPointF(hit.x, hit.y)))
        elif points and at is not None and (curve := points.curve_near(at.x(), at.y())):
            name, x, y = curve
            known = np.isfinite(x + y)
            self._curve = QPolygonF(list(map(QPointF, x[known].tolist(), y[known].tolist())))
            self._show_tag(at, [name])
        else:
            self.tag.hide()

    def _show_tag(self, at: QPointF, lines: list[str]) -> None:
        """Beside the point, on the side that has room."""
        tag, room = self.tag, self.visibleRegion().boundingRect()
        tag.setText("\n".join(shortened(" ".join(line.split()), 60) for line in lines))
        tag.adjustSize()
        left = round(at.x()) + 14
        if left + tag.width() > room.right():
            left -= tag.width() + 28
        top = min(round(at.y()) - 12, room.bottom() - tag.height())
        tag.move(max(room.left(), left), max(room.top(), top))
        tag.show()
