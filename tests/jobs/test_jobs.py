import shutil
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import vbe
from tests.made import vectors_file
from vbe.cache import Cache
from vbe.jobs import queue, supervisor, uploads, worker
from vbe.store.runs import ANYONE, HOST, Visitor

ANN, BOB = Visitor("ann"), Visitor("bob")


@pytest.fixture
def submit(home, tmp_path):
    def submit(visitor=ANN, **choices):
        uploads = {"embeddings": [vectors_file(tmp_path / "v.npz")]}
        return queue.submit("embeddings", visitor, **{"name": "mine", "uploads": uploads} | choices)

    return submit


def test_jobs_run_in_order_and_their_uploads_are_deleted_when_their_time_is_up(submit, home):
    first, second = submit(), submit(BOB)
    assert (queue.get_job(first, ANN).ahead, queue.get_job(second, BOB).ahead) == (0, 1)
    assert worker.run_next()
    job = queue.get_job(first, ANN)
    assert job.state == "done"
    assert vbe.get_run(job.run_ids[0], ANN).owner == "ann"
    assert queue.get_job(second, BOB).ahead == 0
    assert worker.run_next()
    assert not worker.run_next()
    until = queue.get_job(second, BOB).kept_until.timestamp()
    assert until == pytest.approx(time.time() + 3600, abs=60)
    uploads.sweep()
    assert len(list((home / "uploads").iterdir())) == 2
    uploads.sweep(until + 1)
    assert not list((home / "uploads").iterdir())


def test_a_job_is_run_again_from_its_uploads_until_its_run_is_deleted(submit, home):
    first = submit(options={"distance": "far"}, settings=vbe.Settings(seed=3))
    worker.run_next()
    second = queue.enqueue(replace(queue.request_of(first, ANN), options={}), ANN)
    queue.delete_uploads(first, ANN)
    queue.delete_uploads(second, ANN)  # which is still waiting, and so keeps them
    assert queue.request_of(first, ANN).uploads == {"embeddings": []}
    worker.run_next()
    [run] = queue.get_job(second, ANN).run_ids
    assert vbe.get_run(run).provenance["settings"]["seed"] == 3
    vbe.delete_run(run)
    uploads.sweep()
    assert not list((home / "uploads").iterdir())
    assert not queue.get_job(second, ANN).repeatable


def test_the_running_job_is_listed_first_however_many_wait(submit, monkeypatch):
    jobs, seen = [submit(HOST) for _ in range(4)], []
    monkeypatch.setattr(worker.JobProgress, "note", lambda *_: seen.append(queue.list_jobs(HOST, 2)))
    worker.run_next()
    assert [job.id for job in seen[0]] == [jobs[0], jobs[3]]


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
    uploads.sweep(time.time() + 3601)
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


def test_a_job_outlasts_any_number_of_clean_stops(submit, monkeypatch):
    job = submit()
    with monkeypatch.context() as patch:
        patch.setattr(worker.JobProgress, "start", lambda *_: sys.exit())
        for _ in range(worker.MAX_ATTEMPTS + 1):
            with pytest.raises(SystemExit):
                worker.run_next()
            queue.excuse_interruption()
    worker.run_next()
    assert queue.get_job(job, ANN).state == "done"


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
    def extract(*stage, start=worker.JobProgress.start):
        start(*stage)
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
        {"settings": vbe.Settings(device="cuda")},
        {"settings": vbe.Settings(asr="someone/model")},
        {"settings": vbe.Settings(emotion="someone/model")},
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
    assert len(list((home / "uploads").iterdir())) == queue.JOBS_A_DAY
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
