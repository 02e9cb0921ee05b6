"""Small widgets that show users' text as text, and never as HTML."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from fitgraph.engine.results import State
from fitgraph.workspace.face import status_line
from fitgraph.workspace.results import Shown


def tip(*paragraphs: str) -> str:
    """A tooltip, with its first paragraph in bold if there are several."""
    parts = [html.escape(text[:2000]).replace("\n", "<br>") for text in paragraphs if text]
    if len(parts) > 1:
        parts[0] = f"<b>{parts[0]}</b>"
    return f"<qt>{'<br>'.join(parts)}</qt>" if parts else ""


def literal(text: str) -> str:
    """Text for a menu or a button, where & would mark a shortcut."""
    return " ".join(text[:200].split()).replace("&", "&&")


def label(text: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    """A label that never forces its panel wider. The style sheet dresses it by its role."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    if wrap:
        policy = result.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        result.setSizePolicy(policy)
    return result


def notice(text: str = "") -> QLabel:
    """A label on a tinted ground, whose text can be selected."""
    result = label(text, "state")
    result.setMargin(6)
    result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return result


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    result = QPushButton(literal(text))
    result.setProperty("role", role)
    result.clicked.connect(lambda: action())
    return result


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def row(*parts: QWidget | QBoxLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Parts side by side. None is a stretch."""
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: QWidget | QBoxLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def _filled(
    layout: QBoxLayout, parts: tuple[QWidget | QBoxLayout | None, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout


def holder(layout: QBoxLayout, role: str = "") -> QWidget:
    """A plain widget around a layout."""
    widget = QWidget()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def card(layout: QBoxLayout, role: str = "card") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def swatch(colour: QColor) -> QIcon:
    """A small rounded square, as the mark of a category."""
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawRoundedRect(8, 8, 32, 32, 9, 9)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def finish_typing() -> None:
    """Have the text box that is being typed in, if any, hand over its text."""
    commit = getattr(QApplication.focusWidget(), "commit", None)
    if commit is not None:
        commit()


def show_status(target: QLabel, shown: Shown) -> None:
    """Put a node's state into a label, with all that the node had to say."""
    said = () if shown.stale else (*shown.result.warnings[:20], *shown.result.notes[:20])
    target.setText("\n".join(text[:2000] for text in (status_line(shown), *said)))
    restyle(
        target, "role", {State.FAILED: "error", State.WARNING: "warning"}.get(shown.state, "state")
    )
