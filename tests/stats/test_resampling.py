import gc
import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import psutil
import pytest

from benchmarks.calibration_cohorts import Design
from dementia_kit import InputError, MultiLayerClustering
from dementia_kit.multilayer.evidence.verdict import gather_evidence
from dementia_kit.stats import resampling
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

distributed = pytest.importorskip("distributed")
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}
QUIET = Workers(1, show_progress=False)


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def gather():
    table, layers, _ = Design(400, (6, 10), shift=2, missing=True, nominal=True).draw(0)
    model = MultiLayerClustering(layers, variant="refined", show_progress=False).fit(table)
    local = gather_evidence(model, table, n_nulls=19)
    assert local.clusters["supported"].any()

    def gather_and_compare(scheduler):
        remote = gather_evidence(model, table, n_nulls=19, scheduler=scheduler)
        pd.testing.assert_frame_equal(remote.clusters, local.clusters, check_exact=True)
        pd.testing.assert_series_equal(remote.membership, local.membership, check_exact=True)

    return gather_and_compare


def test_the_work_is_done_by_the_workers(client):
    ran_in = run_refits([os.getpid] * 8, QUIET, client.scheduler.address)
    assert set(ran_in) <= set(client.run(os.getpid).values())


def test_a_cluster_gives_the_local_result(client, gather):
    gather(client.scheduler.address)


def test_so_it_does_when_a_worker_is_lost(client, gather):
    address, pid = next(iter(client.run(os.getpid).items()))
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(gather, client.scheduler.address)
        while not client.processing().get(address):
            assert not running.done()
            time.sleep(0.005)
        psutil.Process(pid).kill()
        running.result()
    assert address not in client.nthreads()


def test_a_scheduler_that_does_not_answer_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(resampling, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        for address in f"tcp://127.0.0.1:{port}", f"typo://127.0.0.1:{port}":
            with pytest.raises(InputError, match="No Dask scheduler answered"):
                run_refits([os.getpid], QUIET, address)


def test_so_is_one_without_workers(monkeypatch):
    gc.collect()  # Dask deadlocks if a failed client is collected while the next one starts
    monkeypatch.setattr(resampling, "_WORKER_SECONDS", 0.2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(InputError, match="no workers"),
    ):
        run_refits([os.getpid], QUIET, empty.scheduler_address)


def test_without_dask_the_message_says_how_to_get_it(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .*\[dask\]"):
        run_refits([os.getpid], QUIET, client.scheduler.address)


def test_a_lone_single_threaded_worker_does_the_work_and_its_loss_is_reported(monkeypatch):
    monkeypatch.setattr(resampling, "_WORKER_SECONDS", 0.5)
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        assert os.getpid() not in run_refits([os.getpid] * 3, QUIET, address)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(run_refits, [partial(time.sleep, 0.2)] * 500, QUIET, address)
            while not cluster.scheduler.tasks:
                time.sleep(0.01)
            cluster.scale(0)
            with pytest.raises(InputError, match="no workers"):
                running.result()
