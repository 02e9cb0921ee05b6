"""What running a node gives."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, field

from fitgraph.runtime.remedies import Remedy
from fitgraph.tables.base import Value


class State(StrEnum):
    DONE = "done"
    WARNING = "warning"
    FAILED = "failed"
    BLOCKED = "blocked"
    """Something upstream failed or is incomplete."""
    INCOMPLETE = "incomplete"
    """A required input has no wire and no value."""
    STALE = "stale"
    """Not run since the last edit, frozen, or a writer that waits for Run."""


class NodeResult(Struct, frozen=True, weakref=True, eq=False):
    """`message` explains any state but done and warning, and `port` names the input at fault.

    Equal keys mean equal outputs. `files` holds the fingerprint of each file that was read.
    `remedies` holds the edits that were offered with the message, a warning or a note, by its text.
    """

    state: State
    outputs: Mapping[str, object] = field(default_factory=dict)
    message: str = ""
    port: str | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    key: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    written: tuple[Path, ...] = ()
    remedies: Mapping[str, tuple[Remedy, ...]] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.state is State.DONE or self.state is State.WARNING

    @property
    def nbytes(self) -> int:
        values = self.outputs.values()
        return 2_000 + sum(value.nbytes for value in values if isinstance(value, Value))
