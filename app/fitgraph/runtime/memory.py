"""The one memory budget of a run.

Use is measured, never added up. So shared and freed memory count rightly, and nobody has to give
back what they reserved.
"""

import gc
import os
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Protocol
from weakref import WeakSet

from fitgraph.runtime.errors import InputError

# Asking the system takes longer than filling less than this.
SMALL_BYTES = 8 * 2**20
_OBJECT_BYTES = 100
_TREND_ITEMS = 3
_SHARE_OF_MACHINE = 0.8
# Native libraries end the process when they cannot map a thread's stack or a buffer.
_SPARE_ADDRESS_BYTES = 256 * 2**20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Cache(Protocol):
    def release(self) -> None:
        """Drop all that can be computed again."""


caches: WeakSet[Cache] = WeakSet()
"""Those that are asked to make room before a job is refused."""


def reserve(nbytes: float, what: str, remedy: str) -> None:
    """Raise InputError unless `nbytes` more fit in the budget. Call it just before allocating.

    `what` opens the message, as in "The text of this sheet", and `remedy` is its last sentence.
    """
    if nbytes < SMALL_BYTES or _surely_fits(nbytes) or nbytes <= room():
        return
    if nbytes <= budget():
        _release_spare()
    if nbytes > (left := room()):
        raise InputError(
            f"{what} needs about {_size(nbytes)} of memory, and this run has {_size(left)} left. "
            f"{remedy}"
        )


class Tally:
    """Watches results pile up, and raises InputError once they have used the budget or will."""

    def __init__(self) -> None:
        self._unchecked = 0
        self._latest: deque[int] = deque(maxlen=_TREND_ITEMS)
        self._room: int | None = None

    def add(self, nbytes: int, what: str, remedy: str, more_to_come: int = 0) -> None:
        """Count a result that has been made. `more_to_come` says how many like it will follow."""
        self._unchecked += nbytes
        self._latest.append(nbytes)
        if self._unchecked < SMALL_BYTES or _surely_fits(nbytes * more_to_come):
            return
        left = room()
        # Results that share their memory with older ones have a size, but take nothing.
        is_growing = self._room is not None and self._room - left > self._unchecked / 2
        self._room, self._unchecked = left, 0
        if is_growing and len(self._latest) == _TREND_ITEMS:
            # Later items may be smaller, so the forecast is a low one.
            forecast = min(self._latest) * more_to_come / 2
            reserve(forecast, f"{what}, at the very least,", remedy)
        if not left:
            _release_spare()
            if not room():
                raise InputError(f"{what} takes more memory than this run has left. {remedy}")


def size_of(values: Iterable[object]) -> int:
    """The memory that these values add to the ones that they were made from."""
    return sum(
        _OBJECT_BYTES + (len(value) if isinstance(value, str) else getattr(value, "nbytes", 0))
        for value in values
    )


def _surely_fits(nbytes: float) -> bool:
    """Going by the most that was ever used spares nearly every run the import of psutil."""
    if sys.platform != "linux" or _address_limit() is not None:
        return False
    import resource

    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + nbytes < budget()


def room() -> int:
    """The bytes that this process may still take."""
    import psutil

    used = psutil.Process().memory_info()
    left = budget() - used.rss
    if (addresses := _address_limit()) is not None:
        left = min(left, addresses - used.vms - _SPARE_ADDRESS_BYTES)
    return max(0, int(left))


def budget() -> int:
    """FITGRAPH_MEMORY_GB if that is set, or else most of the machine's or container's memory."""
    with suppress(ValueError, OverflowError):
        if (chosen := float(os.environ.get("FITGRAPH_MEMORY_GB", ""))) > 0:
            return int(chosen * 1e9)
    return int(_SHARE_OF_MACHINE * _machine_bytes())


@cache
def _machine_bytes() -> int:
    if sys.platform != "linux":
        import psutil

        return int(psutil.virtual_memory().total)
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_bytes()))
    return min(sizes)


def _address_limit() -> int | None:
    """The cap that `ulimit -v` sets."""
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def _release_spare() -> None:
    """Results that are kept only to save time must never be the reason that a run fails."""
    for spare in list(caches):
        spare.release()
    return_unused()


def return_unused() -> None:
    """Hand back to the system what has been dropped, which allocators would keep for reuse."""
    gc.collect()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if sys.platform == "linux":
        import ctypes

        # Only glibc keeps freed memory in this way, and only it has the function.
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


def _size(nbytes: float) -> str:
    return f"{nbytes / 1e9:,.1f} GB" if nbytes >= 1e9 else f"{nbytes / 1e6:,.0f} MB"
