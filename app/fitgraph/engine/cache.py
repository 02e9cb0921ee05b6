"""Results that outlive their run. A stopped run may still be at work while the next one starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Event
from weakref import WeakValueDictionary

from cachetools import LRUCache

from fitgraph.engine.results import NodeResult
from fitgraph.runtime import memory
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import Cancelled

_WAIT_SECONDS = 0.02
# Dragging a slider must not start a slow library call for each value that it passes.
_MOST_AT_ONCE = 3

Kept = dict[str, NodeResult]
"""The results that one run used, by the job that made each."""


class ResultCache:
    """Results by job: a digest of all that a node's result depends on.

    The most recent fill `size` bytes. Those of the latest run, the one before it and the last to
    finish stay whatever their size. Any other is found for as long as something still holds it.
    """

    def __init__(self, size: int) -> None:
        self._changed = Condition()
        self._alive: WeakValueDictionary[str, NodeResult] = WeakValueDictionary()
        self._recent: LRUCache[str, NodeResult] = LRUCache(size, lambda result: result.nbytes)
        self._latest: Kept = {}
        self._previous: Kept = {}
        self._finished: Kept = {}
        self._under_way: dict[str, str] = {}
        memory.caches.add(self)

    @contextmanager
    def run(self) -> Iterator[Kept]:
        kept: Kept = {}
        with self._changed:
            self._previous, self._latest = self._latest, kept
        yield kept
        with self._changed:
            if self._latest is kept:
                self._finished = self._previous = kept

    def recall(self, job: str, kept: Kept) -> NodeResult | None:
        with self._changed:
            self._recent.get(job)  # which marks it as just used
            if (known := self._alive.get(job)) is not None:
                kept[job] = known
            return known

    def remember(self, job: str, result: NodeResult, kept: Kept) -> NodeResult:
        """Keep a result, under a key that no other has.

        Doing a job again gives equal values, but new tables whose rows are not known to be the
        same ones. So nothing made from the first result may pass for being made from the second.
        """
        result = replace(result, key=os.urandom(16).hex())
        with self._changed:
            kept[job] = self._alive[job] = result
            if result.nbytes <= self._recent.maxsize:
                self._recent[job] = result
        return result

    @contextmanager
    def turn(self, job: str, node_id: str, cancel: Event | None) -> Iterator[None]:
        """Wait while a stopped run is still doing this very job, or too many for this node."""
        busy = self._under_way
        with self._changed:
            while job in busy or list(busy.values()).count(node_id) >= _MOST_AT_ONCE:
                if cancel is not None and cancel.is_set():
                    raise Cancelled
                self._changed.wait(_WAIT_SECONDS)
            busy[job] = node_id
        try:
            yield
        finally:
            with self._changed:
                del busy[job]
                self._changed.notify_all()

    def release(self) -> None:
        """Let go of every result that nothing else holds."""
        with self._changed:
            for held in (self._recent, self._latest, self._previous, self._finished):
                held.clear()
