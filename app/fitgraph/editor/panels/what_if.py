"""What if: a control and a live curve for each input of a model, under its answer."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QScrollArea, QWidget

from fitgraph.charts.numbers import round_values, tick_labels
from fitgraph.display.answers import in_words
from fitgraph.document.graph import Port
from fitgraph.editor.panels.dial_card import DialCard, Ticks
from fitgraph.editor.panels.large_window import LargeWindow
from fitgraph.editor.session import Session
from fitgraph.editor.widgets import button, card, column, holder, label, notice, restyle, row
from fitgraph.modelling.profile import Profile, Profiler
from fitgraph.modelling.settings import Value, read_setting, setting_text
from fitgraph.runtime.context import step
from fitgraph.runtime.errors import InputError
from fitgraph.sdk import Items, Model
from fitgraph.workspace import what_if
from fitgraph.workspace.face import status_line

_MOST_CARDS = 300
_NARROWEST, _WIDEST, _TALLEST = 205, 640, 420


class WhatIfPanel(QWidget):
    """It follows the model at a port. With a What If `node`, the values are kept in the graph.

    Predictions are made off the GUI thread, one at a time, and always for the latest values.
    """

    answered = Signal()

    def __init__(self, session: Session, model: Port, node: str | None = None) -> None:
        super().__init__()
        self._session, self._port, self._node = session, model, node
        self._model: Model | None = None
        self.profiler: Profiler | None = None
        self.profile: Profile | None = None
        self.chosen: dict[str, Value] = {}
        """The inputs that the user has set. The others stay typical as the model changes."""
        self.cards: dict[str, DialCard] = {}
        self._text, self._level = "", 0.95
        self._limits: tuple[float, float] | None = None
        self._asking = self._ask_again = False
        self._columns = 0
        self.subject, self.figure = label(role="dim", wrap=False), label(role="brand", wrap=False)
        self.limits, self.caution = label(), notice()
        self.figure.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.figure.setMinimumWidth(170)
        self.items = QComboBox(accessibleName="Model")
        self.items.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.items.setMaximumWidth(260)
        self.items.activated.connect(self.refresh)
        tools = column(self.items, button("Reset", self._reset, "small"), spacing=4)
        top = row(
            column(self.subject, self.figure, spacing=0),
            self.limits,
            self.caution,
            tools,
            margin=10,
            spacing=16,
        )
        top.setStretch(1, 3)
        top.setStretch(2, 2)
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setProperty("role", "page")
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page = column()
        page.addLayout(self._grid, 1000)
        page.addStretch(1)
        self._scroll.setWidget(holder(page, "page"))
        self._scroll.viewport().installEventFilter(self)
        self._scroll.verticalScrollBar().valueChanged.connect(self._ask)
        self.setLayout(column(card(top), self._scroll, spacing=8))

    @property
    def text(self) -> str:
        return setting_text(self.profiler.dials, self.chosen) if self.profiler else self._text

    def refresh(self) -> None:
        workspace = self._session.workspace
        shown = workspace.results[self._port.node]
        model = self._one_of(shown.result.outputs.get(self._port.name))
        values = workspace.graph.nodes[self._node].values if self._node else {}
        text = str(values.get("values", "")) if self._node else self.text
        level = values.get("level", 0.95)
        level = level if isinstance(level, float) and 0 < level < 1 else 0.95
        self._scroll.setEnabled(not shown.stale)
        if model is None:
            self._model = None
            self._fail(InputError(shown.result.message or status_line(shown)))
        elif model is not self._model or level != self._level:
            self._model, self._level, self._text = model, level, text
            work = partial(_prepared, model, level)
            self._session.chores.submit((id(self), "model"), work, self._adopt, self._fail)
        elif self._node and text != self._text:
            self._text = text
            self._read_text()
        elif self.profile:
            self._show_words(self.profile)

    def release(self) -> None:
        """Drop any work, before this widget goes."""
        for job in ("model", "answer"):
            self._session.chores.cancel((id(self), job))
        self._asking = self._ask_again = False
        self.profiler = self.profile = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._arrange()
            self._ask()
        return False

    def _one_of(self, value: object) -> Model | None:
        items = value if isinstance(value, Items) else Items([value])
        names = [text or f"model {place}" for place, text in enumerate(items.labels, 1)]
        if names != [self.items.itemText(place) for place in range(self.items.count())]:
            self.items.clear()
            self.items.addItems(names)
        self.items.setVisible(len(names) > 1)
        model = items[self.items.currentIndex()] if items else None
        return model if isinstance(model, Model) else None

    def _fail(self, error: Exception) -> None:
        self._text = self.text
        self.release()
        self._replace_cards([])
        for part in (self.subject, self.figure, self.limits):
            part.clear()
        self._warn(str(error), "state")

    def _adopt(self, profiler: Profiler) -> None:
        self.release()
        self.profiler, self._limits = profiler, None
        dials = [profiler.dials[name] for name in profiler.by_influence[:_MOST_CARDS]]
        self._replace_cards([DialCard(self._session, dial) for dial in dials])
        self._read_text()

    def _replace_cards(self, cards: list[DialCard]) -> None:
        for old in self.cards.values():
            self._grid.removeWidget(old)
            old.hide()
            old.deleteLater()
        self.cards, self._columns = {each.dial.name: each for each in cards}, 0
        for name, each in self.cards.items():
            each.setMaximumSize(_WIDEST, _TALLEST)
            each.moved.connect(partial(self._move, name))
            each.settled.connect(self._keep)
        self._arrange()

    def _arrange(self) -> None:
        """In rows that are about as full as one another."""
        count, room = len(self.cards), self._scroll.viewport().size()
        most = max(1, min(count, room.width() // _NARROWEST))

        def size(columns: int) -> float:
            return min(room.width() / columns / 1.15, room.height() / max(1, -(-count // columns)))

        columns = max(range(1, most + 1), key=size)
        if columns == self._columns:
            return
        for place in range(max(columns, self._columns, self._grid.columnCount())):
            self._grid.setColumnStretch(place, int(place < columns))
        self._columns = columns
        for place, each in enumerate(self.cards.values()):
            self._grid.removeWidget(each)
            self._grid.addWidget(each, *divmod(place, columns))

    def _read_text(self) -> None:
        if self.profiler is None:
            return
        try:
            with step():
                self.chosen = read_setting(
                    self.profiler.dials, self._text, self.profiler.model.twins
                )
        except InputError as error:
            self.chosen = {}
            self._session.complain(error)
        self._show_values()

    def _show_values(self) -> None:
        if self.profiler is not None:
            for name, each in self.cards.items():
                each.show_value(self.chosen.get(name, self.profiler.typical[name]))
            self._ask()

    def _move(self, name: str, value: Value) -> None:
        self.chosen[name] = value
        self.cards[name].show_value(value)
        self._ask()

    def _reset(self) -> None:
        self.chosen, self._limits = {}, None
        self._show_values()
        self._keep()

    def _keep(self) -> None:
        self._text = self.text
        if self._node is not None:
            self._session.workspace.set_value(Port(self._node, "values"), self._text or None)

    def _ask(self) -> None:
        self._ask_again = self._asking
        if self._asking or self.profiler is None:
            return
        self._asking = True
        work = partial(self.profiler.at, {**self.profiler.typical, **self.chosen}, self._in_view())
        self._session.chores.submit((id(self), "answer"), work, self._show, self._fail)

    def _in_view(self) -> list[str]:
        """The cards that can be seen, and a few more: a hundred curves would slow the slider."""
        names, bar = list(self.cards), self._scroll.verticalScrollBar()
        first = len(names) * bar.value() // max(1, bar.maximum() + bar.pageStep())
        rows = self._scroll.viewport().height() // 140 + 2
        return names[max(0, first - self._columns) : first + max(self._columns * rows, 12)]

    def _show(self, profile: Profile) -> None:
        assert self.profiler is not None
        self.profile, self._asking = profile, False
        self._show_words(profile)
        self._limits = _holding(profile, self._limits)
        ticks = _ticks(self._limits, percent=self.profiler.is_chance)
        for name, trace in profile.traces.items():
            self.cards[name].curve.show_trace(trace, profile.setting[name], self._limits, ticks)
        self.answered.emit()
        if self._ask_again:
            self._ask()

    def _show_words(self, profile: Profile) -> None:
        assert self.profiler is not None
        subject, figure, limits = in_words(self.profiler, profile.answer)
        self.subject.setText(" ".join(subject[:60].split()))
        self.figure.setText(figure)
        self.limits.setText("\n".join(limits))
        if self._session.workspace.results[self._port.node].stale:
            self._warn("The model is out of date.", "state")
        elif profile.caution:
            self._warn(profile.caution, "warning")
        elif any(trace.beyond.any() for trace in profile.traces.values()):
            self._warn("Dashed or hollow: unlike the rows that the model saw.", "dim")
        else:
            self._warn("", "dim")

    def _warn(self, text: str, role: str) -> None:
        self.caution.setText(text[:300])
        restyle(self.caution, "role", role)


def open_what_if(session: Session, parent: QWidget, node: str, item: int) -> LargeWindow:
    """For the model that a node gives or is given. The window is accepted to ask for the Player."""
    workspace = session.workspace
    model = what_if.model_behind(workspace, node)
    assert model is not None
    own = workspace.graph.nodes[node]
    keeps = own.type == what_if.WHAT_IF and "values" not in own.wires
    window = LargeWindow(session, parent, node if keeps else model.node)
    panel = WhatIfPanel(session, model, node if keeps else None)

    def refresh() -> None:
        if what_if.model_behind(session.workspace, window.node) != model:
            window.close()
            return
        panel.refresh()

    def put() -> None:
        with session.attempt():
            what_if.put_in_player(session.workspace, model, panel.text)
            window.accept()

    window.name("What if")
    window.finished.connect(panel.release)
    window.open_with(button("Put in Player", put, "primary"), panel, refresh)
    if 0 < item < panel.items.count():
        panel.items.setCurrentIndex(item)
        panel.refresh()
    return window


def _prepared(model: Model, level: float) -> Profiler:
    """With all that reads the training rows done."""
    profiler = Profiler(model, level)
    in_words(profiler, profiler.at(profiler.typical, profiler.by_influence[:1]).answer)
    return profiler


def _holding(profile: Profile, before: tuple[float, float] | None) -> tuple[float, float]:
    """One height scale for every curve. It only ever widens, so that curves move and it stays."""
    heights = np.hstack([np.empty((3, 0)), *(t.limits[:3] for t in profile.traces.values())])
    if not (known := heights[0][np.isfinite(heights[0])]).size:
        return before or (0.0, 1.0)
    low, high = float(known.min()), float(known.max())
    if before and before[0] <= low and high <= before[1]:
        return before
    # A wild band may run off the scale, rather than flatten every curve.
    room = max(high - low, abs(high) * 1e-6) or 1
    bands = heights[np.isfinite(heights)].clip(low - room / 2, high + room / 2)
    low, high = bands.min() - room / 10, bands.max() + room / 10
    return (min(low, before[0]), max(high, before[1])) if before else (low, high)


def _ticks(limits: tuple[float, float], *, percent: bool) -> Ticks:
    values = round_values(limits, 4)
    if percent:
        return [(share, f"{100 * share:z.3g}%") for share in values if 0 <= share <= 1]
    return list(zip(values, tick_labels(values), strict=True))
