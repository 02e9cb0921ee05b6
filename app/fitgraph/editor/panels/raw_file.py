"""A reader's file as it is written, beside the table that was read. Clicks become settings."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QHeaderView, QPushButton, QSplitter, QTableView, QWidget

from fitgraph.editor.panels.large_window import LargeWindow
from fitgraph.editor.panels.remedies import RemedyStrip
from fitgraph.editor.panels.table_view import Index
from fitgraph.editor.panels.value_view import ValueView
from fitgraph.editor.session import Session
from fitgraph.editor.widgets import button, column, holder, label, row
from fitgraph.reading.preview import Line, Preview
from fitgraph.reading.sources.dialect import NAMES
from fitgraph.runtime.errors import InputError
from fitgraph.tables.names import Names
from fitgraph.workspace import reader_settings

_Role = Qt.ItemDataRole
_NO_PARENT = QModelIndex()
_LINE_BUTTONS = {"header_line": "Column Names", "data_line": "First Row", "last_line": "Last Row"}
_SEPARATORS = ("comma", "semicolon", "tab", "bar", "spaces")
_KINDS: dict[str, Literal["number", "text"] | None] = {
    "Numbers": "number",
    "Text": "text",
    "Automatic": None,
}
_WIDEST_CELL = 260


class RawLines(QAbstractTableModel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.lines: list[Line] = []
        self._width = 0

    def show(self, lines: list[Line]) -> None:
        self.beginResetModel()
        self.lines, self._width = lines, max((len(line.cells) for line in lines), default=0)
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return self._width

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        line, theme = self.lines[index.row()], self._session.theme
        if role == _Role.DisplayRole and index.column() < len(line.cells):
            return line.cells[index.column()].replace("\t", " → ").replace("\n", " ")
        if role == _Role.ForegroundRole and line.role:
            return theme["accent" if line.role == "names" else "dim"]
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if role != _Role.DisplayRole or orientation != Qt.Orientation.Vertical:
            return None
        line = self.lines[section]
        resumes = section and line.number > self.lines[section - 1].number + 1
        return f"{'…' if resumes else line.role}  {line.number:,} "


class RawFilePanel(QSplitter):
    def __init__(self, session: Session, node: str) -> None:
        super().__init__(childrenCollapsible=False)
        self._session, self._node = session, node
        self._asked_for: object = None
        self.raw = RawLines(session)
        self.lines = self._line_view()
        self.trouble = label(role="error")
        self.view, self.remedies = ValueView(session), RemedyStrip(session)
        self.buttons: dict[str, QPushButton] = {}
        lines = [self._button(text, self._set_line, name) for name, text in _LINE_BUTTONS.items()]
        no_names = self._button("No Names", self._set_no_names)
        separators = [self._button(n.title(), self._set_separator, n) for n in _SEPARATORS]
        self._separators = holder(row(label("Split at", "dim", wrap=False), *separators, None))
        kinds = [self._button(text, self._set_kind, kind) for text, kind in _KINDS.items()]
        self._column_name = label(role="dim", wrap=False)
        self._line_name = label(role="dim", wrap=False)
        left = column(
            label("As written", "strong"),
            row(self._line_name, *lines, None, no_names),
            self._separators,
            self.trouble,
            self.lines,
        )
        right = column(
            label("As read", "strong"),
            row(self._column_name, *kinds, None),
            self.remedies,
            self.view,
        )
        right.setStretch(3, 1)
        for side in (left, right):
            side.setContentsMargins(4, 0, 4, 0)
            self.addWidget(holder(side))
        self.setSizes([1000, 1000])
        for each in separators:
            each.setCheckable(True)
        self.trouble.hide()
        self.lines.selectionModel().currentChanged.connect(self._enable)
        self.view.table.selectionModel().currentChanged.connect(self._enable)
        self.view.table.cells.modelReset.connect(self._enable)
        self.view.table.setSortingEnabled(False)
        self.view.table.horizontalHeader().setSectionsClickable(True)
        self._enable()

    def _line_view(self) -> QTableView:
        view = QTableView(accessibleName="Lines of the file", wordWrap=False)
        view.setModel(self.raw)
        view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setTabKeyNavigation(False)
        view.horizontalHeader().hide()
        view.horizontalHeader().setStretchLastSection(True)
        numbers = view.verticalHeader()
        numbers.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        numbers.setDefaultSectionSize(self.fontMetrics().height() + 7)
        numbers.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        return view

    def _button(self, text: str, action: Callable[..., None], *arguments: object) -> QPushButton:
        self.buttons[text] = button(text, partial(self._act, action, *arguments), "small")
        return self.buttons[text]

    def _act(self, action: Callable[..., None], *arguments: object) -> None:
        with self._session.attempt():
            action(*arguments)

    def refresh(self) -> None:
        workspace = self._session.workspace
        shown = workspace.results[self._node]
        self.view.show_output(shown, "table")
        self.remedies.show_node(self._node)
        self.view.status.setVisible(not shown.result.ok and not self.remedies.isVisible())
        # A new result with the same settings means that the file has changed.
        wanted = reader_settings.given(workspace, self._node), id(shown.result)
        if wanted != self._asked_for:
            self._asked_for = wanted
            try:
                work = reader_settings.previewer(workspace, self._node)
                self._session.chores.submit(id(self), work, self._show, self._fail)
            except InputError as error:
                self._fail(error)

    def release(self) -> None:
        self._session.chores.cancel(id(self))
        self.view.release()

    def _show(self, preview: Preview) -> None:
        chosen, scrolled = self.lines.currentIndex().row(), self.lines.verticalScrollBar().value()
        self.raw.show(preview.lines)
        self.trouble.hide()
        self.lines.setShowGrid(preview.separator is None)
        self._separators.setVisible(preview.separator is not None)
        for name in _SEPARATORS:
            self.buttons[name.title()].setChecked(NAMES.get(preview.separator or "") == name)
        self.lines.resizeColumnsToContents()
        for place in range(self.raw.columnCount() if preview.separator is None else 0):
            self.lines.setColumnWidth(place, min(self.lines.columnWidth(place), _WIDEST_CELL))
        self.lines.selectRow(chosen)
        self.lines.verticalScrollBar().setValue(scrolled)
        self._enable()

    def _fail(self, error: Exception) -> None:
        self._show(Preview([]))
        self.trouble.setText(str(error))
        self.trouble.show()

    def _chosen_line(self) -> int | None:
        index = self.lines.currentIndex()
        return self.raw.lines[index.row()].number if index.isValid() else None

    def _chosen_column(self) -> str | None:
        index = self.view.table.currentIndex()
        return self.view.table.cells.names[index.column()] if index.isValid() else None

    def _enable(self) -> None:
        line, name = self._chosen_line(), self._chosen_column()
        self._line_name.setText(f"Line {line:,} is the" if line else "Click a line, then")
        self._column_name.setText(f'Read "{name[:30]}" as' if name else "Click a column, then")
        for text in _LINE_BUTTONS.values():
            self.buttons[text].setEnabled(line is not None)
        for text in _KINDS:
            self.buttons[text].setEnabled(name is not None)

    def _set_line(self, setting: str) -> None:
        if line := self._chosen_line():
            reader_settings.set_line(self._session.workspace, self._node, setting, line)

    def _set_no_names(self) -> None:
        reader_settings.set_line(self._session.workspace, self._node, "header_line", 0)

    def _set_separator(self, name: str) -> None:
        self.buttons[name.title()].setChecked(True)
        values = {"separator": name}
        reader_settings.change(self._session.workspace, self._node, "Set separator", values)

    def _set_kind(self, kind: Literal["number", "text"] | None) -> None:
        if name := self._chosen_column():
            among = Names(self.view.table.cells.names)
            reader_settings.set_kind(self._session.workspace, self._node, name, kind, among)

    def reset(self) -> None:
        with self._session.attempt():
            reader_settings.reset(self._session.workspace, self._node)


def open_raw_file(session: Session, parent: QWidget, node: str) -> LargeWindow:
    window, panel = LargeWindow(session, parent, node), RawFilePanel(session, node)

    def refresh() -> None:
        window.name(session.workspace.title_of(node))
        panel.refresh()

    reset = button("Reset", panel.reset, "small")
    reset.setToolTip("Let the reader find the table, the separator and the kinds again")
    window.finished.connect(panel.release)
    window.open_with(reset, panel, refresh)
    panel.lines.setFocus()
    return window
