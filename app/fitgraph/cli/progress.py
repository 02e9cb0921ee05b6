"""A progress bar on standard error, only on a terminal and only once the work proves long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event, Thread

from fitgraph.cli.interrupt import stop
from fitgraph.runtime.context import Context, running_in
from fitgraph.runtime.text import printable

_PATIENCE_SECONDS = 0.5
_FRAME_SECONDS = 0.1


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """Gives a function to call with the name of the current step and the share of it done."""
    if not sys.stderr.isatty():
        yield None
        return
    finished = Event()
    latest = "", 0.0

    def report(name: str, done: float) -> None:
        nonlocal latest
        latest = name, done

    def draw() -> None:
        if finished.wait(_PATIENCE_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            task = bar.add_task("", total=1)
            while not finished.wait(_FRAME_SECONDS):
                name, done = latest
                # Short of the total, so that the clock does not stop with the first step.
                share = min(done, 0.99)
                bar.update(task, description=printable(name), completed=share, refresh=True)

    painter = Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield report
    finally:
        finished.set()
        painter.join()


@contextmanager
def working_on(name: str) -> Iterator[None]:
    """Give a progress bar and Ctrl-C to work that is done outside a graph."""
    with progress_bar() as report, running_in(Context(stop, report and partial(report, name))):
        if report:
            report(name, 0)
        yield
