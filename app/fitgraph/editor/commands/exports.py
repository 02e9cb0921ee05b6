"""Hand the work on: as a report, a script, a zip, a picture or a formula."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from fitgraph.document.selection import Selection
from fitgraph.editor import dialogs
from fitgraph.editor.canvas.picture import picture_of
from fitgraph.editor.commands.files import suggested_path
from fitgraph.engine.evaluator import Evaluator
from fitgraph.runtime.context import current
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError, counted, listing
from fitgraph.runtime.files import write_atomically
from fitgraph.sdk import Items, Model

if TYPE_CHECKING:
    from fitgraph.editor.window import Window


def _ask(window: "Window", kind: str, ending: str) -> Path | None:
    return dialogs.file_to_save(
        window, f"Export {kind}", suggested_path(window, ending), {kind: [ending]}
    )


def report(window: "Window") -> None:
    """The report is of a fresh run, so nothing in it is out of date. Writers do not run."""
    session, workspace = window.session, window.session.workspace
    if (path := _ask(window, "Report", ".html")) is None:
        return
    root, folder, file = workspace.root, workspace.folder, workspace.file
    options = workspace.run_options(session.scheduler)

    def work(evaluator: Evaluator) -> str:
        from fitgraph.export.report import write_report

        context = current.get()
        results = evaluator.run(root, replace(options, cancel=context.cancel if context else None))
        write_report(path, root, session.registry, results, folder, file)
        return f"Saved {path}"

    def offer_to_open() -> None:
        choices: dict[str, Callable[[], object]] = {
            "Open in Browser": partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path)),
            "Dismiss": lambda: None,
        }
        message = f"{path.name} is one file, ready to send. For a PDF, print it from a browser."
        window.banners.offer("report", message, choices)

    window.banners.withdraw("report")
    session.export(path, work, offer_to_open)


def script(window: "Window") -> None:
    session, workspace = window.session, window.session.workspace
    if workspace.archive:
        raise EditError("A script cannot read data inside a zip. Use Save As first, to unpack it.")
    if (path := _ask(window, "Python Script", ".py")) is None:
        return
    root, folder, file = workspace.root, workspace.folder, workspace.file

    def work(_: Evaluator) -> str:
        from fitgraph.export.script import write_script

        write_script(root, session.registry, folder, path, file)
        return f"Saved {path}"

    session.export(path, work)


def pack(window: "Window") -> None:
    session, workspace = window.session, window.session.workspace
    if (path := _ask(window, "Zip", ".zip")) is None:
        return
    root, folder, file = workspace.root, workspace.folder, workspace.file

    def work(_: Evaluator) -> str:
        from fitgraph.project.pack import pack as write_zip

        packed = write_zip(root, session.registry, folder, path, file)
        lines = [f"Saved {path}, with {counted(len(packed.files), 'data file')}.", *packed.warnings]
        if outside := [each.source for each in packed.files if each.outside]:
            lines.append(f"From outside the graph's folder it holds {listing(outside)}.")
        return "\n".join(lines)

    session.export(path, work)


def picture(window: "Window") -> None:
    kinds = {"PNG": [".png"], "SVG": [".svg"]}
    if path := dialogs.file_to_save(
        window, "Export Picture", suggested_path(window, ".png"), kinds
    ):
        window.session.select(Selection())
        write_atomically(path, picture_of(window.canvas.drawing, svg=path.suffix.lower() == ".svg"))
        window.session.say(f"Saved {path}")


def selected_model(window: "Window") -> Model | None:
    """The up-to-date model that the selected node gives, or the one of its list being viewed."""
    workspace = window.session.workspace
    key = workspace.selection.node
    if key is None or workspace.results[key].stale:
        return None
    for value in workspace.results[key].result.outputs.values():
        if isinstance(value, Model):
            return value
        if isinstance(value, Items) and any(item is window.viewer.view.value for item in value):
            viewed = window.viewer.view.value
            return viewed if isinstance(viewed, Model) else None
    return None
