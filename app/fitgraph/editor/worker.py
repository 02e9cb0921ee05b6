"""Work done off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from fitgraph.runtime.context import Context, current
from fitgraph.runtime.errors import Cancelled

Result = TypeVar("Result")


class Worker(QObject):
    """One thread that does jobs in turn and reports on the GUI thread.

    A job replaces any earlier one with the same key, which is then stopped and never reported.
    """

    _ended = Signal(tuple)

    def __init__(self, name: str, parent: QObject, on_error: Callable[[Exception], None]) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, f"fitgraph-{name}")
        self._on_error = on_error
        self._jobs: dict[object, Event] = {}
        self._closed = False
        self._ended.connect(self._report, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(
        self,
        key: object,
        work: Callable[[], Result],
        then: Callable[[Result], object] = lambda _: None,
        failed: Callable[[Exception], None] | None = None,
    ) -> Future[None]:
        self.cancel(key)
        if self._closed:
            return Future()
        cancel = self._jobs[key] = Event()

        def run() -> None:
            if cancel.is_set():
                return
            current.set(Context(cancel))
            try:
                self._ended.emit((key, cancel, then, work()))
            except Cancelled:
                pass
            except Exception as error:
                self._ended.emit((key, cancel, failed or self._on_error, error))

        return self._thread.submit(run)

    def cancel(self, key: object) -> None:
        if key in self._jobs:
            self._jobs.pop(key).set()

    def cancel_all(self) -> None:
        for key in list(self._jobs):
            self.cancel(key)

    def close(self) -> None:
        """Stop every job, and wait for the one that is under way."""
        self._closed = True
        self.cancel_all()
        self._thread.shutdown()

    def _report(self, ended: tuple[object, Event, Callable[[Any], object], object]) -> None:
        key, cancel, receiver, outcome = ended
        if not cancel.is_set():
            del self._jobs[key]
            receiver(outcome)
