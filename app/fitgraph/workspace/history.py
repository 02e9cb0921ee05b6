"""Undo, as a stack of whole documents. They share all that an edit did not change."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from fitgraph.document.graph import Graph
from fitgraph.runtime.copying import replace

MOST_STEPS = 500


@dataclass(frozen=True)
class Step:
    """The document after an edit, and the custom nodes that were open when it was made."""

    root: Graph
    label: str = ""
    inside: tuple[str, ...] = ()


class History:
    def __init__(self, root: Graph) -> None:
        self._done = deque([Step(root)], MOST_STEPS + 1)
        self._undone: list[Step] = []
        self._gesture: object = None

    @property
    def root(self) -> Graph:
        return self._done[-1].root

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if len(self._done) > 1 else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def push(self, step: Step, gesture: object = None) -> None:
        """Add a step. Steps in a row with the same `gesture`, as of one drag, count as one."""
        if gesture is not None and gesture == self._gesture:
            self._done.pop()
        self._done.append(step)
        self._undone.clear()
        self._gesture = gesture

    def undo(self) -> Step:
        self._gesture = None
        self._undone.append(self._done.pop())
        return self._undone[-1]

    def redo(self) -> Step:
        self._done.append(self._undone.pop())
        return self._done[-1]

    def rewrite(self, change: Callable[[Graph], Graph]) -> None:
        """Change every step alike, so that undo keeps working after the graph has moved."""
        for steps in (self._done, self._undone):
            changed = [replace(step, root=change(step.root)) for step in steps]
            steps.clear()
            steps.extend(changed)
