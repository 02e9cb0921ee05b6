"""Ways to tell the user something without stopping them."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QStatusBar, QWidget

from fitgraph.editor.session import Session
from fitgraph.editor.widgets import button, card, column, label, restyle, row
from fitgraph.runtime.errors import counted
from fitgraph.workspace.face import duration

_READING_MS_PER_CHARACTER = 55


class Toast(QLabel):
    """A message that floats over the foot of a widget for as long as it takes to read."""

    def __init__(self, over: QWidget) -> None:
        super().__init__(over, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._over = over
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setMargin(9)
        self.hide()

    def say(self, message: str, refusal: bool) -> None:
        self.setText(message := message[:1200])
        restyle(self, "role", "refusal" if refusal else "toast")
        room = self._over.size()
        width = min(self.fontMetrics().horizontalAdvance(message) + 26, room.width() - 40, 720)
        height = self.heightForWidth(width)
        self.setGeometry((room.width() - width) // 2, room.height() - height - 16, width, height)
        self.show()
        self.raise_()
        self._timer.start(2000 + _READING_MS_PER_CHARACTER * len(message))


class Banners(QWidget):
    """Strips across the top of the window, each with a choice that can wait."""

    def __init__(self) -> None:
        super().__init__()
        self.strips: dict[object, QFrame] = {}
        self._column = column(spacing=1)
        self.setLayout(self._column)

    def offer(self, key: object, message: str, choices: Mapping[str, Callable[[], object]]) -> None:
        """A strip stays until it is withdrawn, or a choice returns anything but False."""
        if key in self.strips:
            return

        def choose(action: Callable[[], object]) -> None:
            if action() is not False:
                self.withdraw(key)

        buttons = [button(text, partial(choose, act), "small") for text, act in choices.items()]
        layout = row(label(message), *buttons, margin=8)
        layout.setStretch(0, 1)
        self.strips[key] = card(layout, "banner")
        self._column.addWidget(self.strips[key])

    def withdraw(self, key: object) -> None:
        if strip := self.strips.pop(key, None):
            strip.hide()
            strip.deleteLater()


class Trail(QFrame):
    """Says which custom node is open, and leads back out."""

    def __init__(self, session: Session, leave: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._where = label()
        self.back = button("← Back", leave, "small")
        self.setProperty("role", "trail")
        layout = row(self.back, self._where, margin=6, spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()
        session.replaced.connect(self._refresh)
        session.edited.connect(self._refresh)

    def _refresh(self) -> None:
        workspace = self._session.workspace
        titles = [workspace.root.definitions[name].title[:60] or name for name in workspace.trail]
        self._where.setText(
            "  ›  ".join([workspace.name, *titles]) + "     Edits here change every use of it."
        )
        self.setVisible(bool(titles))


class RunStatus(QStatusBar):
    """What the run is doing."""

    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.text = label(role="dim", wrap=False)
        self.text.setContentsMargins(6, 0, 6, 0)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(160)
        self._bar.hide()
        self.addWidget(self.text)
        self.addWidget(self._bar)
        session.run_changed.connect(self._refresh)

    def _refresh(self) -> None:
        session, workspace = self._session, self._session.workspace
        progress = session.run.progress if session.run else None
        self._bar.setVisible(progress is not None)
        if progress is not None:
            self._bar.setValue(round(min(max(progress[1], 0), 1) * 1000))
            text = f"Running {' '.join(workspace.title_of(progress[0])[:60].split())}…"
        elif session.working:
            text = "Running…" if session.run else "Exporting…"
        elif stale := sum(workspace.results[key].stale for key in workspace.graph.nodes):
            waits = (
                "waiting for Run or frozen"
                if session.run_seconds is not None
                else "out of date. Press Run"
            )
            text = f"{counted(stale, 'node')} {waits}."
        else:
            text = (
                f"Up to date, in {duration(session.run_seconds)}."
                if session.run_seconds and workspace.graph.nodes
                else ""
            )
        self.text.setText(
            text + (f"   Scheduler: {session.scheduler[:80]}" if session.scheduler else "")
        )
