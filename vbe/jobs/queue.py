"""Submitting, watching and cancelling jobs."""

import shutil
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from vbe.db import jobs as queries
from vbe.db import runs
from vbe.errors import BadField, NotAllowed
from vbe.jobs.request import Request, admitted
from vbe.jobs.uploads import end_job, folder_of, gather, kept_until, uploaded, uploads_folder
from vbe.metrics.row import Metric
from vbe.settings import DEFAULTS, Settings
from vbe.store.database import reading, require_snapshot, writing
from vbe.store.runs import HOST, Visitor, checked_name

JOBS_AT_ONCE = 2
JOBS_A_DAY = 10
STORED_MEGABYTES = 1000  # about twenty default runs


@dataclass(frozen=True)
class Job:
    id: int
    action: str
    name: str
    owner: str | None
    created: datetime
    state: str  # queued, running, cancelling; then done, failed or cancelled
    ahead: int  # jobs before it in the queue
    stage: str
    fraction: float  # of the stage
    seconds_left: float | None  # in the stage
    notes: list[str]
    preview: list[Metric]  # figures that are ready before the run is
    error: str | None
    run_ids: list[int]
    repeatable: bool  # whether what it was asked is still known
    kept_until: datetime | None  # when its uploads will be deleted, once it has ended

    @property
    def active(self) -> bool:
        return self.state in queries.ACTIVE

    @property
    def omissions(self) -> list[str]:
        """The notes on models and baselines that could not be had."""
        return [note for note in self.notes if note.startswith("Going on without")]


def submit(
    action: str,
    visitor: Visitor,
    *,
    name: str,
    uploads: Mapping[str, Sequence[Path]] | None = None,
    paths: Mapping[str, str] | None = None,
    options: Mapping[str, str] | None = None,
    settings: Settings = DEFAULTS,
    public: bool = False,
) -> int:
    """Queue a job, and return its id.

    `uploads` are moved into the job's own folder. `paths` stay where they are, and only the host may name
    them. Both are keyed by the action's argument; empty ones count as not given.
    """
    return enqueue(
        Request(action, name, uploads or {}, paths or {}, options or {}, settings, public), visitor
    )


def enqueue(request: Request, visitor: Visitor) -> int:
    """A refusal leaves the uploads where they are."""
    request = admitted(request, visitor)
    for key in request.missing:
        raise BadField(key, f"This evaluation needs '{key}', which was not given.")
    require_snapshot("Nothing can be submitted now")
    job = {"action": request.action, "name": checked_name(request.name), "owner": _owner(visitor)}
    folder = uploads_folder() / uuid.uuid4().hex
    with writing() as connection:
        _check_quota(connection, job["owner"])
        taken = {key: str(gather(files, folder / key, taking=True)) for key, files in request.uploads.items()}
        stored = {
            "files": {**request.paths, **taken},
            "options": request.options,
            "settings": asdict(request.settings),
            "public": request.public,
            "folder": folder.name,
        }
        return queries.insert(
            connection, job | {"created": datetime.now(UTC), "state": "queued", "request": stored}
        )


def request_of(job_id: int, visitor: Visitor) -> Request:
    """What one of the visitor's own jobs was asked. An upload that is gone is an empty list."""
    with reading() as connection:
        row = _row(connection, job_id, visitor)
    if row["owner"] != _owner(visitor) or not (stored := row["request"]):
        raise NotAllowed(f"Job {job_id} cannot be run again: it is someone else's, or was deleted.")
    there = row["state"] in queries.ACTIVE or kept_until(stored)
    uploads = {key: sorted((folder_of(stored) / key).glob("*")) if there else [] for key in uploaded(stored)}
    paths = {key: path for key, path in stored["files"].items() if key not in uploads}
    settings = Settings(**stored["settings"])
    return Request(row["action"], row["name"], uploads, paths, stored["options"], settings, stored["public"])


def list_jobs(visitor: Visitor, limit: int = 20, offset: int = 0) -> list[Job]:
    """The visitor's own jobs: the one that is running, then the newest. The host sees everyone's."""
    with reading() as connection:
        return [_job(connection, row) for row in queries.newest(connection, visitor, limit, offset=offset)]


def count_jobs(visitor: Visitor) -> int:
    with reading() as connection:
        return queries.count(connection, visitor)


def get_job(job_id: int, visitor: Visitor) -> Job:
    with reading() as connection:
        return _job(connection, _row(connection, job_id, visitor))


def latest_job(action: str, name: str | None = None) -> Job | None:
    """The newest of its kind, whoever asks: so only for the host's jobs, which are of public interest."""
    with reading() as connection:
        job_id = queries.latest(connection, action, name)
    return get_job(job_id, HOST) if job_id else None


def cancel_job(job_id: int, visitor: Visitor) -> None:
    """A waiting job ends at once, and a running one at its next report of progress."""
    with writing() as connection:
        end_job(connection, _row(connection, job_id, visitor), ["queued"], "cancelled", None)
        queries.update(connection, job_id, ["running"], state="cancelling")


def delete_uploads(job_id: int, visitor: Visitor) -> None:
    """Those of a job that has ended, before their time is up."""
    with reading() as connection:
        row = _row(connection, job_id, visitor)
    if kept_until(row["request"]):
        shutil.rmtree(folder_of(row["request"]), ignore_errors=True)


def fail_waiting_jobs(reason: str) -> None:
    with writing(snapshot=False) as connection:
        for job in queries.active(connection):
            end_job(connection, job, queries.ACTIVE, "failed", reason)


def excuse_interruption() -> None:
    """The app is being stopped, which is no fault of the job that is running."""
    with writing(snapshot=False) as connection:
        for job in queries.active(connection):
            queries.update(connection, job["id"], ["running"], attempts=0)


def _owner(visitor: Visitor) -> str | None:
    return None if visitor.host else visitor.name


def _row(connection: sa.Connection, job_id: int, visitor: Visitor) -> sa.RowMapping:
    for row in queries.newest(connection, visitor, 1, job_id) if 0 < job_id < 2**63 else ():
        return row
    raise NotAllowed(f"There is no job {job_id} of yours.")


def _job(connection: sa.Connection, row: sa.RowMapping) -> Job:
    return Job(
        **{key: value for key, value in row.items() if key not in ("request", "attempts", "preview")},
        preview=[Metric(**metric) for metric in row["preview"]],
        run_ids=queries.run_ids(connection, row["id"]),
        repeatable=bool(row["request"]),
        kept_until=kept_until(row["request"]),
    )


def _check_quota(connection: sa.Connection, owner: str | None) -> None:
    if owner is None:
        return
    if runs.stored_bytes(connection, owner) > STORED_MEGABYTES * 10**6:
        raise NotAllowed(f"Your runs take over {STORED_MEGABYTES} MB, which is the limit: delete some first.")
    if sum(job["owner"] == owner for job in queries.active(connection)) >= JOBS_AT_ONCE:
        raise NotAllowed(
            f"You have {JOBS_AT_ONCE} evaluations under way, which is the limit: wait for one to end."
        )
    if queries.count_since(connection, owner, datetime.now(UTC) - timedelta(days=1)) >= JOBS_A_DAY:
        raise NotAllowed(
            f"You have submitted {JOBS_A_DAY} times in 24 hours, which is the limit: try again later."
        )
