"""Start the editor, or say in one sentence why it cannot start. Importing this needs no Qt."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fitgraph.editor.window import Window

_CANNOT_START = 2
# Every call from Qt into Python waits for this long while a worker holds the interpreter.
_SWITCH_SECONDS = 0.0002
_INSTEAD = '"fitgraph run" works without it'


def main(path: Path | None, node_files: Sequence[Path] = (), scheduler: str | None = None) -> int:
    """Run the editor until its last window closes. `scheduler` overrides the user's setting."""
    if problem := _start_qt():
        print(problem, file=sys.stderr)
        return _CANNOT_START
    from PySide6.QtWidgets import QApplication

    # Qt's loop never lets Python raise KeyboardInterrupt. Unsaved work is offered at next start.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    open_window(path, node_files, scheduler)
    return QApplication.exec()


def open_window(
    path: Path | None, node_files: Sequence[Path] = (), scheduler: str | None = None
) -> "Window":
    from platformdirs import user_state_path

    from fitgraph.editor.commands import files
    from fitgraph.editor.settings import Settings
    from fitgraph.editor.window import Window
    from fitgraph.engine.registry import Registry

    sys.setswitchinterval(_SWITCH_SECONDS)
    window = Window(Registry.installed(node_files), Settings(user_state_path("fitgraph", False)))
    window.session.scheduler = scheduler or window.session.scheduler
    window.show()
    files.offer_recovery(window)
    if path is not None:
        files.take_files(window, [path.absolute()])
    return window


def _start_qt() -> str | None:
    """Make the application, or say what stands in the way."""
    wanted = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform.startswith("linux") and not any(map(os.environ.get, wanted)):
        return f"The editor needs a display, and there is none; {_INSTEAD}."
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        return f"The editor cannot load Qt ({error}): install the packages that the README lists."
    said: list[str] = []

    def listen(kind: QtMsgType, _: object, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:
            # Qt aborts as soon as this returns.
            print(_no_platform(said), file=sys.stderr, flush=True)
            os._exit(_CANNOT_START)

    if QApplication.instance() is None:
        qInstallMessageHandler(listen)
        QApplication(["fitgraph"])
        qInstallMessageHandler(None)
    return None


def _no_platform(said: list[str]) -> str:
    if any("connect to display" in message for message in said):
        return f"The editor cannot connect to the display {os.environ.get('DISPLAY')}; {_INSTEAD}."
    reason = " ".join(said[0].split()).rstrip(".")
    return (
        f"The editor cannot open a window ({reason}): install the packages that the README lists."
    )
