"""Runs a command again and again, killing it at a random line of the code that writes.

    python -m tests.faults.crash TARGET KILLS

Each attempt is a fork, so imports are paid for once. After every kill the store is checked.
"""

import os
import random
import shutil
import signal
import sqlite3
import sys
import traceback
from contextlib import closing
from pathlib import Path

import alembic.command  # noqa: F401

import vbe.api
from tests.made import vectors_file
from vbe.cli import app
from vbe.jobs import queue, uploads, worker
from vbe.store.runs import HOST

HOME = Path(os.environ["VBE_HOME"])
VECTORS = HOME.parent / "v.npz"
WATCHED = {
    "save": ("db/runs.py", "db/database.py", "store/runs.py"),
    "migration": ("migrations/", "db/database.py", "db/schema.py"),
    "snapshot": ("store/snapshots.py", "db/copies.py", "vbe/files.py"),
    "restore": ("store/snapshots.py", "db/copies.py", "vbe/files.py"),
    "worker": ("jobs/worker.py", "db/jobs.py", "db/runs.py"),
}


def forked(work, watched=(), die_at=None):
    """How many watched lines the work ran, or None if it was killed."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        lines = 0

        def count(frame, event, _):
            nonlocal lines
            lines += event == "line"
            if lines == die_at:
                os.kill(os.getpid(), signal.SIGKILL)
            return count

        if watched:
            sys.settrace(
                lambda frame, *_: count if any(w in frame.f_code.co_filename for w in watched) else None
            )
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os.write(writer, str(lines).encode())
        os._exit(0)
    os.close(writer)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    assert status in (0, -signal.SIGKILL)
    with os.fdopen(reader) as pipe:
        return int(pipe.read()) if status == 0 else None


def evaluate():
    app(["privacy", "--embeddings", str(VECTORS), "--json"], standalone_mode=False)


def submit():
    queue.submit(
        "embeddings", HOST, name="job", uploads={"embeddings": [vectors_file(HOME.parent / "up.npz")]}
    )


def stored():
    with closing(sqlite3.connect(HOME / "vbe.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        return connection.execute("SELECT count(*) FROM runs").fetchone()[0]


def evidence_names(run):
    return [name for name, _ in vbe.get_evidence(run.id).files()]


def all_whole():
    runs = vbe.list_runs(limit=1000)[0]
    expected = vbe.recompute_run(runs[0].id)
    for run in runs:
        assert vbe.get_run(run.id).metrics == expected
        assert evidence_names(run) == evidence_names(runs[0])
    assert {name.split("/")[0] for name in evidence_names(runs[0])} == {
        "split.npz",
        "embeddings",
        "learnt",
        "ranks",
    }


def all_jobs_done():
    while worker.run_next():
        pass
    assert {(job.state, len(job.run_ids)) for job in queue.list_jobs(HOST, 1000)} == {("done", 1)}
    uploads.sweep(float("inf"))
    assert not list((HOME / "uploads").iterdir())


def main(target, kills):
    vectors_file(VECTORS)
    if target in ("snapshot", "restore"):
        (HOME.parent / "mount").mkdir()
        os.environ["VBE_SNAPSHOTS"] = str(HOME.parent / "mount")
    forked(evaluate)
    work = worker.run_next if target == "worker" else evaluate
    chance, lines, killed = random.Random(0), None, 0
    while killed < kills:
        finished = 0 if target == "migration" else stored()
        if target in ("migration", "restore"):
            shutil.rmtree(HOME)
        if target == "worker":
            forked(submit)
        ran = forked(work, WATCHED[target], chance.randint(1, lines) if lines else None)
        lines, killed = lines or ran, killed + (ran is None)
        if target == "snapshot" and killed % 2:  # the disk is wiped too, as on a Space
            shutil.rmtree(HOME)
        forked(all_jobs_done if target == "worker" else evaluate)
        forked(all_whole)
        assert finished + 1 <= stored() <= finished + 2
    print(killed)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
