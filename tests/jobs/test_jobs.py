import shutil
import time
from types import SimpleNamespace

import numpy as np
import pytest

import vbe
from tests.made import vectors_file
from vbe.cache import Cache
from vbe.jobs import queue, supervisor, worker
from vbe.store.runs import ANYONE, HOST, Visitor

ANN, BOB = Visitor("ann"), Visitor("bob")


@pytest.fixture
def submit(home, tmp_path):
    def submit(visitor=ANN, **choices):
        uploads = {"embeddings": [vectors_file(tmp_path / "v.npz")]}
        return queue.submit("embeddings", visitor, **{"name": "mine", "uploads": uploads} | choices)

    return submit


def test_jobs_run_in_order_and_their_uploads_are_deleted(submit, home):
    first, second = submit(), submit(BOB)
    assert (queue.get_job(first, ANN).ahead, queue.get_job(second, BOB).ahead) == (0, 1)
    assert worker.run_next()
    job = queue.get_job(first, ANN)
    assert job.state == "done"
    assert vbe.get_run(job.run_ids[0], ANN).owner == "ann"
    assert queue.get_job(second, BOB).ahead == 0
    assert worker.run_next()
    assert not worker.run_next()
    assert not list((home / "uploads").iterdir())


def test_a_job_is_its_owners_alone(submit):
    job = submit()
    for visitor in (BOB, ANYONE):
        assert queue.list_jobs(visitor) == []
        with pytest.raises(vbe.NotAllowed):
            queue.cancel_job(job, visitor)


def test_cancelling_while_waiting_and_while_running(submit, home, monkeypatch):
    waiting, running = submit(), submit()
    queue.cancel_job(waiting, ANN)
    monkeypatch.setattr(worker.JobProgress, "note", lambda *_: queue.cancel_job(running, ANN))
    worker.run_next()
    assert [job.state for job in queue.list_jobs(ANN)] == ["cancelled", "cancelled"]
    assert vbe.list_runs()[1] == 0
    assert not list((home / "uploads").iterdir())


def test_a_cancel_is_noticed_before_the_first_batch_ends(submit, monkeypatch):
    def wait_for_a_batch(progress, _):
        progress.start("whisper", 100)
        queue.cancel_job(job, ANN)
        progress.advance(0)
        reached.append("the batch's end")

    job, reached = submit(), []
    monkeypatch.setattr(worker, "POLL_SECONDS", 0)
    monkeypatch.setattr(worker.JobProgress, "note", wait_for_a_batch)
    worker.run_next()
    assert (queue.get_job(job, ANN).state, reached) == ("cancelled", [])


def test_a_job_that_keeps_killing_the_worker_is_given_up(submit, monkeypatch):
    def die(*_):
        raise SystemExit

    job = submit()
    monkeypatch.setattr(worker.JobProgress, "start", die)
    for _ in range(worker.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            worker.run_next()
    worker.run_next()
    assert "interrupted 3 times" in queue.get_job(job, ANN).error


def test_a_failure_names_the_file_but_not_the_servers_folders(submit, tmp_path):
    (tmp_path / "bad.npz").write_text("no vectors")
    job = submit(uploads={"embeddings": [tmp_path / "bad.npz"]})
    worker.run_next()
    error = queue.get_job(job, ANN).error
    assert "bad.npz" in error
    assert str(tmp_path) not in error


def test_a_failure_over_a_name_that_is_not_utf8_is_recorded(submit, monkeypatch):
    def refuse(*_):
        raise vbe.InputError("caf\udce9.npz is empty.")

    job = submit()
    monkeypatch.setattr(worker.JobProgress, "start", refuse)
    worker.run_next()
    assert queue.get_job(job, ANN).error == r"caf\udce9.npz is empty."


@pytest.mark.parametrize(("visitor", "kept"), [(ANN, False), (HOST, True)])
def test_only_the_hosts_own_speech_stays_in_the_cache(submit, monkeypatch, tmp_path, visitor, kept):
    def extract(*_):
        Cache(tmp_path.name).put("abc", np.ones(3))
        assert Cache(tmp_path.name).get("abc") is not None

    monkeypatch.setattr(worker.JobProgress, "start", extract)
    job = submit(visitor)
    worker.run_next()
    assert queue.get_job(job, visitor).state == "done"
    assert (Cache(tmp_path.name).get("abc") is not None) == kept


@pytest.mark.parametrize(
    "choices",
    [
        {"visitor": ANYONE},
        {"uploads": {}, "paths": {"embeddings": "v.npz"}},
        {"options": {"original": "v.npz"}},
        {"options": {"scenario": "x" * 20_000}},
        {"settings": vbe.Settings(features="ecapa=models")},
        {"settings": vbe.Settings(features="./attacker")},
        {"settings": vbe.Settings(whisper="someone/model")},
        {"settings": vbe.Settings(nisqa="nisqa.tar")},
        {"settings": vbe.Settings(cluster="tcp://127.0.0.1:1")},
        {"settings": vbe.Settings(speakers="(a+)+$")},
    ],
)
def test_visitors_cannot_name_paths_or_models(submit, choices):
    with pytest.raises(vbe.InputError):
        submit(**choices)
    assert queue.list_jobs(HOST) == []


def test_stored_runs_count_against_their_owner(submit, monkeypatch, tmp_path):
    monkeypatch.setattr(queue, "STORED_MEGABYTES", 0.001)
    submit()
    worker.run_next()
    with pytest.raises(vbe.NotAllowed, match="delete some"):
        submit()
    assert (tmp_path / "v.npz").exists()  # so that it need not be uploaded again
    vbe.delete_run(1, ANN)
    assert submit()


def test_quotas(submit, home):
    for _ in range(queue.JOBS_A_DAY // queue.JOBS_AT_ONCE):
        jobs = [submit() for _ in range(queue.JOBS_AT_ONCE)]
        with pytest.raises(vbe.NotAllowed, match="under way"):
            submit()
        for job in jobs:
            queue.cancel_job(job, ANN)
    with pytest.raises(vbe.NotAllowed, match="24 hours"):
        submit()
    assert not list((home / "uploads").iterdir())
    assert submit(BOB)
    assert all(submit(HOST) for _ in range(3))


def test_jobs_fail_with_a_reason_when_the_worker_cannot_start(submit, monkeypatch):
    job, naps = submit(), iter(range(supervisor.MAX_FAILED_STARTS - 1))
    monkeypatch.setattr(supervisor, "sys", SimpleNamespace(executable=shutil.which("false"), path=[]))
    monkeypatch.setattr(
        supervisor, "time", SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: next(naps))
    )
    with pytest.raises(StopIteration):
        supervisor._supervise()
    assert "cannot start" in queue.get_job(job, ANN).error
