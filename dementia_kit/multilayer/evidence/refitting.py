"""Fitting a model again many times, through joblib: on threads here, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from sklearn.base import clone

from dementia_kit.errors import InputError
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.layers import code_layers
from dementia_kit.stats.workers import Workers

_BYTES_PER_THREAD = 2**30
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


def recluster(
    blank: MultiLayerClustering, people: pd.DataFrame, rng: np.random.Generator
) -> MultiLayerClustering | None:
    """A fit with fresh rules, or None if these people differ on too little of a layer."""
    known = people.columns[people.notna().any()]
    layers = {name: [c for c in of if c in known] for name, of in (blank.layers or {}).items()}
    try:
        code_layers(people, layers)
    except InputError:
        return None
    return clone(blank).set_params(layers=layers, random_state=int(rng.integers(2**31))).fit(people)


def run_refits(
    refits: Sequence[Callable[[], Any]], workers: Workers, scheduler: str | None
) -> list[Any]:
    """Each refit's result, in the order given.

    A refit carries its own data. Given as arguments, joblib would scatter them over Dask's workers,
    and they would be lost with a worker.
    """
    if not refits:
        return []
    results = []
    backend = _dask(scheduler) if scheduler else _threads(workers.n_jobs)
    with backend, workers.progress("Reclustering", len(refits)) as bar:
        # All are handed over at once, so that workers who join later get their share.
        run = Parallel(batch_size=1, pre_dispatch="all", return_as="generator")
        for result in run(delayed(refit)() for refit in refits):
            results.append(result)
            bar.update()
    return results


@contextmanager
def _threads(n_jobs: int) -> Iterator[None]:
    affordable = max(1, psutil.virtual_memory().available // _BYTES_PER_THREAD)
    with parallel_config("threading", n_jobs=min(effective_n_jobs(n_jobs), affordable)):
        yield


@contextmanager
def _dask(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask, which is optional. In the kit's folder, install it with: "
            'pip install ".[dask]"'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answered at the address given. Check that it is running, and that "
            "the address has the form tcp://HOST:PORT."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(
                "The Dask scheduler has no workers. Start some, or wait for their jobs to begin."
            ) from error
        with parallel_config("dask", client=client, n_jobs=-1):
            yield
