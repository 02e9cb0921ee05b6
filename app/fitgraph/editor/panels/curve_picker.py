"""Choose a named curve by its shape. It writes the formula that one could type."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from fitgraph.editor.theme import Theme, font
from fitgraph.editor.widgets import column, label, row
from fitgraph.modelling.curves.catalogue import NAMED_CURVES, NamedCurve
from fitgraph.sdk import Table
from fitgraph.workspace.typed import typed_text

_SKETCH = QSize(84, 40)
_CELL = QSize(132, 84)
_Button = QDialogButtonBox.StandardButton


class CurvePicker(QDialog):
    """`text` is one formula, or a list of them if several curves are highlighted."""

    def __init__(
        self, parent: QWidget, theme: Theme, table: Table | None, target: str, typed: str
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose a Curve")
        self._names = table.names if table is not None else []
        self.along = QComboBox(accessibleName="Along the column")
        self.along.addItems(_columns_for_x(table, target) or ["x"])
        self.list = QListWidget(accessibleName="Curves")
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setIconSize(_SKETCH)
        self.list.setGridSize(_CELL)
        self.list.setWordWrap(True)
        for curve in NAMED_CURVES:
            item = QListWidgetItem(_sketch(curve, theme["accent"]), curve.title, self.list)
            item.setSizeHint(_CELL - QSize(4, 4))
            item.setToolTip(curve.meaning)
        self._meaning = label("", "dim")
        self.formulas = QPlainTextEdit(readOnly=True, accessibleName="Formula")
        self.formulas.setFont(font(12, fixed=True))
        self.formulas.setFixedHeight(58)
        self._answers = QDialogButtonBox(_Button.Ok | _Button.Cancel)
        top = row(label("Along the column", wrap=False), self.along, None)
        parts = self.list, self._meaning, self.formulas, self._answers
        self.setLayout(column(top, *parts, margin=12, spacing=8))
        self.resize(6 * _CELL.width() + 56, min(4 * _CELL.height() + 200, parent.height() - 60))
        self._highlight(typed)
        self._answers.accepted.connect(self.accept)
        self._answers.rejected.connect(self.reject)
        self.list.itemDoubleClicked.connect(self.accept)
        self.list.itemSelectionChanged.connect(self._show)
        self.along.currentTextChanged.connect(self._show)
        self._show()
        self.list.setFocus()

    @property
    def text(self) -> str:
        formulas = self._formulas()
        return formulas[0] if len(formulas) == 1 else typed_text(formulas)

    def _chosen(self) -> list[NamedCurve]:
        return [c for place, c in enumerate(NAMED_CURVES) if self.list.item(place).isSelected()]

    def _formulas(self) -> list[str]:
        return [c.written_for(self.along.currentText(), self._names) for c in self._chosen()]

    def _highlight(self, typed: str) -> None:
        """Start from the curves and the column that were chosen before."""
        for name in map(self.along.itemText, range(self.along.count())):
            for place, curve in enumerate(NAMED_CURVES):
                formula = curve.written_for(name, self._names)
                if formula == typed or typed_text([formula])[1:-1] in typed:
                    self.along.setCurrentText(name)
                    self.list.item(place).setSelected(True)

    def _show(self) -> None:
        chosen = self._chosen()
        if len(chosen) == 1:
            self._meaning.setText(f"{chosen[0].meaning} Ctrl+click others to try several.")
        elif chosen:
            self._meaning.setText("Each is fitted. Compare Models says which predicts best.")
        else:
            self._meaning.setText("Click the shape that your data have.")
        self.formulas.setPlainText("\n".join(self._formulas()))
        self._answers.button(_Button.Ok).setEnabled(bool(chosen))


def _columns_for_x(table: Table | None, target: str) -> list[str]:
    if table is None:
        return []
    usable = (name for name in table.names if table.kind(name) in ("number", "date"))
    key = table.name_index.key
    return [name for name in usable if key(name) != key(target)]


def _sketch(curve: NamedCurve, colour: QColor) -> QIcon:
    """Drawn at twice the size, for dense screens."""
    picture = QPixmap(_SKETCH * 2)
    picture.fill(Qt.GlobalColor.transparent)
    edge, width, height = 6, picture.width() - 12, picture.height() - 12
    heights = curve.sketch(width)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 4))
        painter.drawPolyline(
            [QPointF(edge + x, edge + height * (1 - y)) for x, y in enumerate(heights)]
        )
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
