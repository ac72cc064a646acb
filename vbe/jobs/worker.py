"""The process that runs jobs one at a time. It lives as long as the process that its argument names."""

import logging
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import psutil
import sqlalchemy as sa
from filelock import FileLock

from vbe import cache
from vbe.db import jobs as queries
from vbe.errors import InputError, VbeError
from vbe.home import home, private_folder
from vbe.jobs.actions import ACTIONS
from vbe.jobs.queue import excuse_interruption
from vbe.jobs.stages import download_title, title_of
from vbe.jobs.uploads import end_job, folder_of, uploaded
from vbe.metrics.row import Metric
from vbe.models.own import code_was_loaded
from vbe.progress import Progress, watching
from vbe.settings import Settings
from vbe.store.database import NotSnapshotted, reading, require_snapshot, writing
from vbe.store.paths import without_paths
from vbe.store.runs import Filing

MAX_ATTEMPTS = 3
POLL_SECONDS = 0.3


class Cancelled(Exception):
    pass


class JobProgress(Progress):
    """Writes progress to the job's row, and stops the work when that row says so."""

    def __init__(self, job_id: int) -> None:
        self._job_id = job_id
        self._notes: list[str] = []
        self._stage = self._model = ""
        self._download_began = 0.0
        self._total = self._done = self._began = self._written = 0.0

    def start(self, stage: str, total: float) -> None:
        self._stage, self._total, self._done, self._began = title_of(stage), total, 0, time.monotonic()
        self._report(self._stage, 0, self._began)

    def advance(self, amount: float) -> None:
        self._done += amount
        if time.monotonic() - self._written > POLL_SECONDS:  # even with nothing done, to notice a cancel
            self._report(self._stage, self._done and self._done / self._total, self._began)

    def downloading(self, name: str, done: int, total: int) -> None:
        if name != self._model:
            self._model, self._download_began = name, time.monotonic()
        self._report(download_title(name, done, total), total and done / total, self._download_began)

    def note(self, message: str) -> None:
        if (message := without_paths(message)) not in self._notes:
            self._notes.append(message)
            self._write(notes=self._notes)

    def preview(self, metrics: Sequence[Metric]) -> None:
        self._write(preview=[asdict(metric) for metric in metrics])

    def _report(self, stage: str, fraction: float, began: float) -> None:
        fraction = min(1, fraction)
        left = (time.monotonic() - began) * (1 / fraction - 1) if fraction else None
        self._write(stage=stage, fraction=fraction, seconds_left=left)

    def _write(self, **values: Any) -> None:
        self._written = time.monotonic()
        with writing(snapshot=False) as connection:
            if not queries.update(connection, self._job_id, ["running"], **values):
                raise Cancelled


def run_next() -> bool:
    """Run the oldest unfinished job, if any. After a crash, that is the one that was running."""
    with reading() as connection:
        if not (waiting := queries.active(connection)):
            return False
        job = waiting[0]
        action = ACTIONS[job["action"]]
        saved = not (action.hosting or action.piecemeal) and queries.run_ids(connection, job["id"])
    if saved:
        _succeed(job)
    elif job["state"] == "cancelling":
        _finish(job, "cancelled")
    elif job["attempts"] >= MAX_ATTEMPTS:
        _finish(job, "failed", f"It was interrupted {MAX_ATTEMPTS} times, perhaps for want of memory.")
    elif not all(Path(job["request"]["files"][key]).exists() for key in uploaded(job["request"])):
        _finish(job, "failed", "The upload was lost when the server restarted: submit it again.")
    else:
        _attempt(job)
    return True


def _attempt(job: sa.RowMapping) -> None:
    with writing(snapshot=False) as connection:
        attempt = {"state": "running", "attempts": job["attempts"] + 1}
        if not queries.update(connection, job["id"], ["queued", "running"], **attempt):
            return
    request, action = job["request"], ACTIONS[job["action"]]
    arguments = {**request["files"], **request["options"]}
    arguments |= {"name": job["name"]} if action.named else {}
    try:
        arguments |= {"settings": Settings(**request["settings"])} if action.settings != () else {}
        filing = Filing(job["owner"], request["public"], job["id"])
        # The voiceprints of a visitor's own speech must not outlast their run. An entry's speech is public.
        own_speech = job["owner"] and job["action"] != "entry"
        with (
            cache.kept_in(folder_of(request) / "cache") if own_speech else nullcontext(),
            watching(JobProgress(job["id"])) as progress,
        ):
            resolve_name(action.function)(**arguments, progress=progress, filing=filing)
    except Cancelled:
        _finish(job, "cancelled")
    except VbeError as error:
        message = str(error).replace(f"{folder_of(request)}{os.sep}", "")
        if job["owner"] and not isinstance(error, InputError):  # it may name the host's files
            logging.error("Job %d failed: %s", job["id"], error)
            message = (
                "A model or file that this needs is unavailable on the server, whose log has the details."
            )
        _finish(job, "failed", message)
    except OSError as error:
        _finish(job, "failed", f"The server could not use its disk: {error.strerror}.")
    except Exception:
        logging.exception("Job %d failed", job["id"])
        _finish(job, "failed", "Something went wrong on the server, whose log has the details.")
    else:
        _succeed(job)


def _succeed(job: sa.RowMapping) -> None:
    try:
        require_snapshot("It was scored, but the result may be lost when the server restarts")
    except NotSnapshotted as error:
        _finish(job, "failed", str(error))
    else:
        _finish(job, "done")


def _finish(job: sa.RowMapping, state: str, error: str | None = None) -> None:
    with writing() as connection:
        end_job(connection, job, queries.ACTIVE, state, error)


def _clear_leftovers() -> None:
    """A kill leaves unpacked audio behind."""
    shutil.rmtree(home() / "scratch", ignore_errors=True)
    tempfile.tempdir = str(private_folder("scratch"))


def _leave_with(app_id: int) -> None:
    """By asking: on Windows, a thread that waits on standard input can block the loading of libraries."""
    try:
        with suppress(psutil.NoSuchProcess):
            app = psutil.Process(app_id)
            while app.is_running() and app.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        excuse_interruption()  # the worker lives, so its job did not bring the app down
    finally:
        os._exit(0)


def main(app_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, Ctrl-C reaches every process of the console
    threading.Thread(target=_leave_with, args=(app_id,), daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # pages come first
    with FileLock(home() / "worker.lock"):  # a second app on this store waits as a spare
        _clear_leftovers()
        while True:
            if not run_next():
                time.sleep(POLL_SECONDS)
            if code_was_loaded():  # the next worker imports it afresh, with any edits
                return


if __name__ == "__main__":
    main(int(sys.argv[1]))
