"""When and where graphs run."""

from typing import TYPE_CHECKING

from fitgraph.editor import dialogs

if TYPE_CHECKING:
    from fitgraph.editor.window import Window


def run(window: "Window") -> None:
    window.session.start(write=True)
    if window.workspace.inside and any(s.write_ports for s in window.workspace.specs.values()):
        window.session.say("Files are written only when the outer graph is run. Go back to run it.")


def toggle_automatic(window: "Window") -> None:
    session = window.session
    session.automatic = not session.automatic
    if session.automatic and not session.working:
        session.start()


def choose_scheduler(window: "Window") -> None:
    session = window.session
    question = (
        "Address of a Dask scheduler for datasets, such as tcp://host:8786.\n"
        "Leave it empty to use this machine."
    )
    address = dialogs.ask(window, "Scheduler", question, session.scheduler or "")
    if address is not None:
        session.settings.put("scheduler", address.strip())
        session.scheduler = address.strip() or None
        session.start() if session.automatic else session.run_changed.emit()
