"""Map a function over partitions, on local threads or on a cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import copy_context
from functools import cache, partial
from typing import Any, TypeVar

from fitgraph.runtime.context import checkpoint, current, progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAIT_SECONDS = 0.02
_LARGEST_KEPT_BYTES = 31 * 2**20
_in_worker = threading.local()
_blas_lock = threading.RLock()
_blas_limits: list[Any] = []
# Starting threads takes longer than many a job. A forked process has none of its parent's.
_idle_pools: dict[tuple[int, int], list[Any]] = {}


def thread_count() -> int:
    """The cores this process may use, or FITGRAPH_THREADS if that is set."""
    chosen = os.environ.get("FITGRAPH_THREADS", "")
    if chosen.isdecimal() and int(chosen) > 0:
        return int(chosen)
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def map_partitions(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    portable: bool = False,
    threads: bool = True,
) -> Iterator[Result]:
    """Yield `function(item)` in order, with progress, Stop and few results held at once.

    `portable` says that the function and the items are small and can be pickled, so that they
    may run on the cluster the user chose. Such a function returns its findings: a warning
    raised on another machine would be lost. Without `threads`, local work stays on this thread.
    """
    _keep_freed_memory()
    context = current.get()
    if portable and context is not None and context.scheduler:
        from fitgraph.runtime.cluster import map_on_cluster

        results = map_on_cluster(context.scheduler, partial(_on_one_core, function), items)
    elif getattr(_in_worker, "active", False):
        yield from map(function, items)
        return
    elif not threads or len(items) < 2 or thread_count() == 1:
        results = map(function, items)
    else:
        results = _map_on_threads(function, items)
    for done, result in enumerate(results, 1):
        progress(done / len(items))
        yield result


def _on_one_core(function: Callable[[Item], Result], item: Item) -> Result:
    with one_blas_thread():
        return function(item)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread, for small matrices or while other threads work on partitions.

    The setting belongs to the whole process, so only the last to leave restores it.
    """
    with _blas_lock:
        _blas_limits.append(_pools("blas").limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()


def one_openmp_thread() -> AbstractContextManager[object]:
    """Keep this thread's calls into OpenMP code, which must be loaded already, on one thread."""
    limiter: AbstractContextManager[object] = _pools("openmp").limit(limits=1)
    return limiter


@cache
def blas_kernels() -> set[str]:
    """The processor types that OpenBLAS has chosen its code for, such as "Haswell"."""
    return {library.get("architecture", "") for library in _pools("blas").info()}


@cache
def _pools(interface: str) -> Any:
    import numpy  # noqa: F401  (the controller sees only libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api=interface)


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from handing each partition's arrays back to the system, only to ask again.

    Freeing one large block raises its thresholds (see mallopt), which saves a fifth of a fit.
    The block is never touched, so it costs nothing, here or on other systems.
    """
    bytes(_LARGEST_KEPT_BYTES)


def _start_worker() -> None:
    """NumPy asks Linux for huge pages under a large array, and they stay with the thread's heap.

    Its later arrays then take a fraction of the page faults. This one is never touched.
    """
    import numpy as np

    _in_worker.active = True
    with suppress(MemoryError):
        np.empty(_LARGEST_KEPT_BYTES - 2**20, np.uint8)


def _map_on_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor, wait

    def finish(future: Future[Result]) -> Result:
        while not (future.done() or wait([future], _WAIT_SECONDS).done):
            checkpoint()
        return future.result()

    threads = thread_count()
    idle = _idle_pools.setdefault((os.getpid(), threads), [])
    try:
        pool = idle.pop()
    except IndexError:
        pool = ThreadPoolExecutor(threads, "fitgraph", _start_worker)
    pending: deque[Future[Result]] = deque()
    try:
        with one_blas_thread():
            for item in items:
                pending.append(pool.submit(copy_context().run, function, item))
                if len(pending) > 2 * threads:
                    yield finish(pending.popleft())
            while pending:
                yield finish(pending.popleft())
    except BaseException:
        # Its threads may be deep in a call that the next job must not wait for.
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    idle.append(pool)
