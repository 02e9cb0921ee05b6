"""The first page: start from data, open something, or try an example."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QPushButton, QScrollArea, QWidget

from fitgraph.editor.settings import Settings
from fitgraph.editor.widgets import button, column, holder, label, row, tip
from fitgraph.export.examples import Example, examples
from fitgraph.export.opening import stem_of

_TILE_COLUMNS = 3


class Welcome(QScrollArea):
    command_chosen = Signal(str)
    example_chosen = Signal(object)
    file_chosen = Signal(object)

    def __init__(self, settings: Settings) -> None:
        super().__init__(widgetResizable=True)
        self._settings = settings

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.widget() is None:
            body = holder(row(self._start(), self._examples(), spacing=36))
            body.setMaximumWidth(1240)
            middle = row(None, body, None)
            middle.setStretch(1, 100)
            self.setWidget(holder(column(None, middle, None, margin=24), "page"))

    def _start(self) -> QWidget:
        def command(text: str, role: str = "") -> QPushButton:
            result = button(text, partial(self.command_chosen.emit, text), role)
            result.setMinimumHeight(36)
            return result

        recent: list[QWidget] = []
        for path in self._settings.recent:
            recent.append(button(stem_of(path), partial(self.file_chosen.emit, path), "link"))
            recent[-1].setToolTip(tip(str(path)))
        panel = holder(
            column(
                label("fitgraph", "brand"),
                label("Wire a regression, and see every result as you go.", "dim"),
                label("START", "heading"),
                command("Start from a Data File…", "primary"),
                command("New"),
                command("Open…"),
                label("RECENT", "heading"),
                column(*(recent or [label("Graphs that you open appear here.", "dim")]), spacing=0),
                None,
                spacing=8,
            )
        )
        panel.setFixedWidth(260)
        return panel

    def _examples(self) -> QBoxLayout:
        grid = QGridLayout()
        grid.setSpacing(10)
        for place, example in enumerate(examples()):
            grid.addWidget(self._tile(example), *divmod(place, _TILE_COLUMNS))
        layout = column(label("EXAMPLES", "heading"), spacing=8)
        layout.addLayout(grid)
        layout.addStretch(1)
        return layout

    def _tile(self, example: Example) -> QPushButton:
        tile = button("", partial(self.example_chosen.emit, example.path), "tile")
        tile.setAccessibleName(example.title)
        tile.setCursor(Qt.CursorShape.PointingHandCursor)
        tile.setMinimumSize(190, 116)
        about = label(example.description, "dim")
        tile.setLayout(column(label(example.title, "strong"), about, None, margin=12, spacing=4))
        return tile
