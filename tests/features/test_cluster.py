import os
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from vbe.errors import InputError, VbeError
from vbe.features.dvector import DVector
from vbe.models.extraction import extract
from vbe.progress import Progress

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("cold_home")


@pytest.fixture
def scheduler():
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


@pytest.fixture
def start_workers(scheduler, tmp_path):
    processes = []

    def start(count):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        options = ["--nthreads=1", "--no-nanny", "--no-dashboard", f"--local-directory={tmp_path}"]
        environment = os.environ | {"VBE_HOME": str(tmp_path / "worker-home")}
        processes.extend(subprocess.Popen(command + options, env=environment) for _ in range(count))
        scheduler.wait_for_workers(count, timeout=60)
        return processes

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_two_workers_with_one_killed_midway_give_the_local_results(
    spoken, scheduler, start_workers, tmp_path, monkeypatch
):
    monkeypatch.setattr("vbe.models.extraction.BATCH_UTTERANCES", 2)
    victim, _ = start_workers(2)
    unfinished = []

    class KillAtTheFirstResult(Progress):
        def advance(self, amount):
            if amount and not unfinished:
                unfinished.extend(len(worker.processing) for worker in scheduler.scheduler.workers.values())
                victim.kill()

    remote = extract(DVector(), spoken, KillAtTheFirstResult(), cluster=scheduler.scheduler_address)
    assert len(unfinished) == 2
    assert min(unfinished) > 0
    assert not (tmp_path / "worker-home").exists()
    monkeypatch.setenv("VBE_HOME", str(tmp_path / "local-home"))
    np.testing.assert_allclose(remote, extract(DVector(), spoken), atol=1e-6)

    unshared = replace(spoken[0], path=tmp_path / "unshared.flac", digest="0" * 64)
    with pytest.raises(InputError, match="A worker cannot see"):
        extract(DVector(), [unshared], cluster=scheduler.scheduler_address)


def test_waiting_for_workers_is_said_and_a_lost_scheduler_ends_it(spoken, scheduler):
    notes, deadline = [], time.monotonic() + 60

    class StopTheScheduler(Progress):
        note = notes.append

        def advance(self, amount):
            scheduler.close()
            assert time.monotonic() < deadline

    with pytest.raises(VbeError, match="was lost"):
        extract(DVector(), spoken[:2], StopTheScheduler(), cluster=scheduler.scheduler_address)
    assert "no workers yet" in notes[0]


def test_an_address_with_no_scheduler_is_refused(spoken, monkeypatch):
    monkeypatch.setattr("vbe.models.workers.CLUSTER_PATIENCE_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{unused.getsockname()[1]}", "nonsense://x"):
            with pytest.raises(InputError, match="No Dask scheduler"):
                extract(DVector(), spoken[:1], cluster=address)
