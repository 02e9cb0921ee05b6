"""How a running node talks to whoever runs it."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from msgspec import Struct, field

from fitgraph.runtime.errors import Cancelled, FitgraphWarning
from fitgraph.runtime.remedies import Remedy


class Context(Struct):
    """What one node's run collects and obeys."""

    cancel: Event | None = None
    on_progress: Callable[[float], None] | None = None
    scheduler: str | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    remedies: dict[str, tuple[Remedy, ...]] = field(default_factory=dict)
    """What was offered with each warning or note, by its text."""
    warned: set[str] = field(default_factory=set)
    noted: set[str] = field(default_factory=set)


current: ContextVar[Context | None] = ContextVar("fitgraph_context", default=None)


@contextmanager
def running_in(context: Context) -> Iterator[Context]:
    """Give a context to work that is done outside the evaluator, such as saving an output."""
    token = current.set(context)
    try:
        yield context
    finally:
        current.reset(token)


def warn(message: str, remedies: Iterable[Remedy] = ()) -> None:
    """Tell the user that the result needs a second look."""
    context = current.get()
    if context is None:
        warnings.warn(message, FitgraphWarning, stacklevel=3)
    elif message not in context.warned:
        context.warned.add(message)
        context.warnings.append(message)
        _offer(context, message, remedies)


def note(message: str, remedies: Iterable[Remedy] = ()) -> None:
    """Record a short fact to show with the result, such as "148 rows removed"."""
    context = current.get()
    if context is not None and message not in context.noted:
        context.noted.add(message)
        context.notes.append(message)
        _offer(context, message, remedies)


def _offer(context: Context, message: str, remedies: Iterable[Remedy]) -> None:
    if offered := tuple(remedies):
        context.remedies[message] = offered


def checkpoint() -> None:
    """Raise Cancelled if the user has pressed Stop. Call it between blocks of work."""
    context = current.get()
    if context is not None and context.cancel is not None and context.cancel.is_set():
        raise Cancelled


def progress(fraction: float) -> None:
    """Report the share of the work that is done. This is also a checkpoint."""
    checkpoint()
    context = current.get()
    if context is not None and context.on_progress is not None:
        context.on_progress(fraction)


class step:
    """Run a block as part `index` of `total`, with its own warnings and notes.

    Progress inside the block is scaled to that part. Messages are left on the context that
    `with` gives, for the caller to pass on or drop. A `quiet` block reports no progress.
    """

    def __init__(self, index: int = 0, total: int = 1, *, quiet: bool = False) -> None:
        outer = current.get() or Context()
        report = None if quiet else outer.on_progress
        scaled = None if report is None else lambda done: report((index + done) / total)
        self._context = Context(outer.cancel, scaled, outer.scheduler)

    def __enter__(self) -> Context:
        checkpoint()
        self._token = current.set(self._context)
        return self._context

    def __exit__(self, *_: object) -> None:
        current.reset(self._token)
