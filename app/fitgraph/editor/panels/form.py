"""A scrolling panel that is built from the document, and rebuilt only when its shape changes."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from fitgraph.document.graph import Port
from fitgraph.editor.fields import Field, field_for
from fitgraph.editor.session import Session
from fitgraph.workspace.face import Control, input_socket

SomeField = TypeVar("SomeField", bound=Field)


class Form(QScrollArea):
    """While the shape stays, each of `updates` is called after a change, so typing is not upset."""

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.session = session
        self.fields: dict[str, Field] = {}
        self.updates: list[Callable[[], None]] = []
        self._built_for: object = None
        # A field's own edit can change the shape, and must not be destroyed in mid-event.
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self._rebuild)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.changed.connect(self._refresh)
        session.theme_changed.connect(self._refresh)

    def shape(self) -> object:
        """All that decides which widgets there are."""
        raise NotImplementedError

    def build(self) -> QWidget:
        raise NotImplementedError

    def keep(self, name: str, field: SomeField) -> SomeField:
        """Have a field follow the document."""
        self.fields[name] = field
        self.updates.append(field.refresh)
        return field

    def control(self, port: Port) -> Control:
        workspace = self.session.workspace
        spec = workspace.input(port)
        node = workspace.graph.nodes[port.node]
        return input_socket(node, workspace.specs[port.node], spec).control if spec else ""

    def input_field(self, name: str, port: Port) -> Field:
        return self.keep(name, field_for(self.session, port, self.control(port)))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _whole_shape(self) -> object:
        workspace = self.session.workspace
        return workspace, workspace.inside, self.session.theme, self.shape()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        if self._whole_shape() != self._built_for:
            self._later.start()
            return
        for update in self.updates:
            update()

    def _rebuild(self) -> None:
        if old := self.takeWidget():
            old.deleteLater()
        self.fields, self.updates = {}, []
        self._built_for = self._whole_shape()
        self.setWidget(self.build())
        self._refresh()
