"""What a node has to say, with a button for each remedy that it offers."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QLabel, QPushButton, QScrollArea, QSizePolicy, QWidget

from fitgraph.editor.session import Session
from fitgraph.editor.widgets import button, column, finish_typing, holder, notice, restyle, row, tip
from fitgraph.engine.results import State
from fitgraph.workspace import remedies
from fitgraph.workspace.face import status_line
from fitgraph.workspace.remedies import Offer

_MOST_MESSAGES = 20

# The text, the role that dresses it, and its remedies.
Said = tuple[str, str, tuple[Offer, ...]]


def remedy_buttons(session: Session, offers: Iterable[Offer]) -> list[QPushButton]:
    def take(offer: Offer) -> None:
        with session.attempt():
            finish_typing()
            remedies.apply(session.workspace, offer)
            session.say(f"{offer.effect.replace('Sets ', 'Set ')[:300]}. Undo takes it back.")

    buttons = []
    for offer in offers:
        buttons.append(button(offer.remedy.label, partial(take, offer), "remedy"))
        buttons[-1].setToolTip(tip(offer.remedy.label, offer.effect))
    return buttons


def said_by(session: Session, node_id: str) -> list[Said]:
    """A node's state, then its warnings and notes."""
    workspace = session.workspace
    shown = workspace.results[node_id]
    said = [(status_line(shown), "error" if shown.state is State.FAILED else "state")]
    if not shown.stale:
        said += [(text, "warning") for text in shown.result.warnings[:_MOST_MESSAGES]]
        said += [(text, "state") for text in shown.result.notes[:_MOST_MESSAGES]]
    every = [(text, role, remedies.offers(workspace, node_id, text)) for text, role in said]
    # Notes that need no button share one box.
    notes = [each for each in every[1:] if each[1] == "state" and not each[2]]
    others = [each for each in every if each not in notes]
    return [*others, ("\n".join(text for text, *_ in notes), "state", ())] if notes else others


class Messages(QWidget):
    """Messages one below another. Their buttons go `beside` them, or else underneath."""

    def __init__(self, session: Session, *, beside: bool = False) -> None:
        super().__init__()
        self._session, self._beside = session, beside
        self._shape: object = None
        self._labels: list[QLabel] = []
        self._body = QWidget()
        self._layout = column(self._body)
        self.setLayout(self._layout)

    def show_messages(self, said: list[Said]) -> None:
        # Only the words change during a drag, and that must be cheap.
        if (shape := [offers for *_, offers in said]) != self._shape:
            self._shape, self._labels = shape, [notice() for _ in said]
            old, self._body = self._body, holder(column(*map(self._part, self._labels, shape)))
            self._layout.replaceWidget(old, self._body)
            old.hide()
            old.deleteLater()
        for target, (text, role, _) in zip(self._labels, said, strict=True):
            target.setText(text[:2000])
            restyle(target, "role", role)

    def height_at(self, width: int) -> int:
        """`heightForWidth` learns of new messages only later, and until then gives -1."""
        return self._body.heightForWidth(width)

    def _part(self, message: QLabel, offers: tuple[Offer, ...]) -> QBoxLayout:
        buttons = remedy_buttons(self._session, offers)
        if self._beside:
            layout = row(message, *buttons)
            layout.setStretch(0, 1)
            return layout
        for each in buttons:
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return column(message, *buttons, spacing=3)


class RemedyStrip(QScrollArea):
    """Above a value: those of its node's messages that have a remedy. Hidden if none has."""

    _MOST_HEIGHT = 110

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self._messages = Messages(session, beside=True)
        self.setWidget(holder(column(self._messages, None, spacing=0)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def show_node(self, node_id: str | None) -> bool:
        """Whether this says all that there is to say, as of a failure or a list of findings."""
        said = said_by(self._session, node_id) if node_id else []
        result = self._session.workspace.results[node_id or ""].result
        findings = said[1:] if "findings" in result.outputs else []
        said = findings or [each for each in said if each[2]]
        whole = bool(said) and (bool(findings) or not result.ok)
        self._messages.show_messages(said)
        self.setVisible(bool(said))
        if whole:
            self.setMinimumHeight(0)
            self.setMaximumHeight(self.screen().size().height())
        elif said and (parent := self.parentWidget()):
            needed = self._messages.height_at(parent.width() - 30)
            self.setFixedHeight(min(needed, self._MOST_HEIGHT))
        return whole
