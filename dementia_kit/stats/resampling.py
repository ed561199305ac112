"""Many independent refits of any model: on threads here, or on a Dask cluster."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from dementia_kit.errors import InputError
from dementia_kit.stats.memory import available_bytes
from dementia_kit.stats.workers import Workers

_BYTES_PER_THREAD = 2**30
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


def run_refits(
    refits: Sequence[Callable[[], Any]],
    workers: Workers,
    scheduler: str | None = None,
    task: str = "Resampling",
) -> list[Any]:
    """Each refit's result, in the order given, and the same wherever it runs.

    A refit carries its own data and seed, so one that is lost with a worker can be run again.
    """
    if not refits:
        return []
    if scheduler:
        return _on_dask(refits, scheduler, workers, task)
    affordable = max(1, available_bytes() // _BYTES_PER_THREAD)
    local = Workers(min(workers.n_threads, affordable), workers.show_progress)
    with threadpool_limits(1):  # or rounding would depend on the number of cores
        return local.map(task, lambda refit: refit(), refits)


def _run_on_worker(refit: Callable[[], Any]) -> Any:
    threadpool_limits(1)  # not undone, since the worker's other threads may be amid a refit
    return refit()


def _on_dask(
    refits: Sequence[Callable[[], Any]], address: str, workers: Workers, task: str
) -> list[Any]:
    with _connect(address) as client, workers.progress(task, len(refits)) as bar:
        futures = [client.submit(_run_on_worker, refit, pure=False) for refit in refits]
        last_staffed = time.monotonic()
        while (n_done := sum(future.done() for future in futures)) < len(futures):
            bar.update(n_done - bar.n)
            if client.status != "running":
                raise InputError("The connection to the Dask scheduler was lost.")
            if client.nthreads():
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > _WORKER_SECONDS:
                raise InputError(
                    f"The Dask scheduler has had no workers for {_WORKER_SECONDS} seconds. Start "
                    "some, or wait for their jobs to begin."
                )
            time.sleep(0.1)
        return client.gather(futures)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask, which is optional. In the kit's folder, install it with: "
            'pip install ".[dask]"'
        ) from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answered at the address given. Check that it is running, and that "
            "the address has the form tcp://HOST:PORT."
        ) from error
