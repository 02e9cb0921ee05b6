"""Run partition functions on Dask, which does the scheduling, transport and retries."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar

from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.parallel import one_blas_thread

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 10
_WAIT_SECONDS = 0.05
_TASKS_PER_THREAD = 4
_clients: dict[str, "Client"] = {}


def connect(address: str) -> "Client":
    """The client for a scheduler that has workers, kept open between runs."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. Install fitgraph with the extra "cluster".'
        ) from None
    client = _clients.get(address)
    if client is None or client.status != "running":
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f'No Dask scheduler answers at {address}. Start one with "dask scheduler", '
                "correct the address, or leave it out to use this machine."
            ) from error
        _clients[address] = client
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f'The scheduler at {address} has no workers. Start one with "dask worker {address}".'
        ) from None
    return client


def map_on_cluster(
    address: str, function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Yield `function(item)` in order, with a few tasks in flight for each worker thread."""
    client = connect(address)
    window = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
    pending: deque[Any] = deque()

    def finish() -> Result:
        # Only the wait is timed: a limit on `result` would also cut off a large transfer.
        done = Event()
        pending[0].add_done_callback(lambda _: done.set())
        checkpoint()
        while not done.wait(_WAIT_SECONDS):
            checkpoint()
        result: Result = pending.popleft().result()
        return result

    try:
        for item in items:
            pending.append(client.submit(_run_task, function, item, pure=False))
            if len(pending) >= window:
                yield finish()
        while pending:
            yield finish()
    finally:
        if pending and client.status == "running":
            client.cancel(list(pending))


def _run_task(function: Callable[[Item], Result], item: Item) -> Result:
    with one_blas_thread():
        return function(item)
