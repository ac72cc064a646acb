"""Submitting, watching and cancelling jobs. What a visitor may ask for is checked here."""

import shutil
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from vbe.boards.benchmarks import get_benchmark
from vbe.db import jobs as queries
from vbe.db import runs
from vbe.errors import InputError, NotAllowed
from vbe.features.registry import CUES
from vbe.home import private_folder
from vbe.jobs.actions import ACTIONS
from vbe.limits import PUBLIC
from vbe.metrics.row import Metric
from vbe.settings import DEFAULTS, Settings
from vbe.store.database import reading, require_snapshot, writing
from vbe.store.runs import HOST, Visitor, checked_name

JOBS_AT_ONCE = 2
JOBS_A_DAY = 10
STORED_MEGABYTES = 1000  # about twenty default runs
REQUEST_CHARACTERS = 10_000  # of options and settings, which every snapshot copies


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

    `uploads` are moved into the job's own folder, and deleted when it ends. `paths` stay where they are, and
    only the host may name them. Both are keyed by the action's argument; empty ones count as not given.
    """
    uploads = {key: files for key, files in (uploads or {}).items() if files}
    paths = {
        key: str(Path(path.strip()).expanduser().absolute())
        for key, path in (paths or {}).items()
        if path.strip()
    }
    options = {key: value.strip() for key, value in (options or {}).items() if value.strip()}
    if settings.runs_code and visitor != HOST:  # not even a host's key or token may run code from afar
        raise NotAllowed("A public app runs nobody's code: use your own models on your own computer.")
    if not visitor.host:
        _check_visitor(action, visitor, uploads, paths, options, settings)
    _check_request(action, [*uploads, *paths], options)
    require_snapshot("Nothing can be submitted now")
    job = {"action": action, "name": checked_name(name), "owner": None if visitor.host else visitor.name}
    with reading() as connection:  # now too, so that a refusal leaves the uploads where they are
        _check_quota(connection, job["owner"])

    folder = uploads_folder() / uuid.uuid4().hex
    try:
        paths |= {key: str(_take(files, folder / key)) for key, files in uploads.items()}
        request = {"files": paths, "options": options, "settings": asdict(settings), "public": public}
        with writing() as connection:
            _check_quota(connection, job["owner"])
            waiting = {
                "created": datetime.now(UTC),
                "state": "queued",
                "request": request | {"folder": folder.name},
            }
            return queries.insert(connection, job | waiting)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def list_jobs(visitor: Visitor, limit: int = 20) -> list[Job]:
    """The visitor's own jobs, newest first. The host sees everyone's."""
    with reading() as connection:
        return [_job(connection, row) for row in queries.newest(connection, visitor, limit)]


def get_job(job_id: int, visitor: Visitor) -> Job:
    with reading() as connection:
        for row in queries.newest(connection, visitor, 1, job_id) if 0 < job_id < 2**63 else ():
            return _job(connection, row)
    raise NotAllowed(f"There is no job {job_id} of yours.")


def latest_job(action: str, name: str | None = None) -> Job | None:
    """The newest of its kind, whoever asks: so only for the host's jobs, which are of public interest."""
    with reading() as connection:
        job_id = queries.latest(connection, action, name)
    return get_job(job_id, HOST) if job_id else None


def cancel_job(job_id: int, visitor: Visitor) -> None:
    """A waiting job ends at once, and a running one at its next report of progress."""
    get_job(job_id, visitor)
    with writing() as connection:
        request = queries.newest(connection, visitor, 1, job_id)[0]["request"]
        if queries.end(connection, job_id, ["queued"], "cancelled", None):
            delete_uploads(request)
        queries.update(connection, job_id, ["running"], state="cancelling")


def fail_waiting_jobs(reason: str) -> None:
    with writing(snapshot=False) as connection:
        for job in queries.active(connection):
            queries.end(connection, job["id"], queries.ACTIVE, "failed", reason)
            delete_uploads(job["request"])


def uploads_folder() -> Path:
    return private_folder("uploads")


def delete_uploads(request: Mapping[str, Any]) -> None:
    shutil.rmtree(uploads_folder() / request["folder"], ignore_errors=True)


def _job(connection: sa.Connection, row: sa.RowMapping) -> Job:
    shown = {key: value for key, value in row.items() if key not in ("request", "attempts", "preview")}
    preview = [Metric(**metric) for metric in row["preview"]]
    return Job(**shown, preview=preview, run_ids=queries.run_ids(connection, row["id"]))


def _check_visitor(
    action: str,
    visitor: Visitor,
    uploads: Mapping[str, Sequence[Path]],
    paths: Mapping[str, str],
    options: Mapping[str, str],
    settings: Settings,
) -> None:
    if not visitor.name:
        raise NotAllowed("Sign in to submit.")
    models = [
        settings.whisper,
        settings.asr,
        settings.transcripts,
        settings.nisqa,
        settings.emotion,
        settings.cluster,
        *set(settings.feature_specs) - set(CUES),
    ]
    if action in ACTIONS and ACTIONS[action].hosting:
        raise NotAllowed("Only the host can create a benchmark, or enter its baselines.")
    if paths or any(models) or settings.device != "auto":
        raise NotAllowed("Only the host can name the server's folders, models or devices: upload your files.")
    if settings.speakers:  # a pattern can be written to take for ever
        raise NotAllowed(
            "Only the host can give a speaker pattern: use a folder for each speaker, or a manifest."
        )
    if len(repr((options, settings))) > REQUEST_CHARACTERS:
        raise InputError(
            f"A submission's options and settings may hold {REQUEST_CHARACTERS} characters at most."
        )
    files = [file for group in uploads.values() for file in group]
    if len(files) > PUBLIC.files or sum(file.stat().st_size for file in files) > PUBLIC.upload_bytes:
        raise InputError(
            f"A submission may hold {PUBLIC.upload_bytes / 1e9:g} GB in {PUBLIC.files} files at most."
        )


def _check_request(action: str, files: Sequence[str], options: Mapping[str, str]) -> None:
    if action not in ACTIONS:
        raise InputError(f"There is no job called {action!r}: use {', '.join(ACTIONS)}.")
    wanted = ACTIONS[action]
    if extra := (set(files) - set(wanted.files)) | (set(options) - set(wanted.options)):
        raise InputError(f"This evaluation takes no {min(extra)}.")
    if missing := [key for key in wanted.needs if key not in (*files, *options)]:
        raise InputError(f"This evaluation needs '{missing[0]}', which was not given.")
    if twice := [key for key in files if files.count(key) > 1]:
        raise InputError(f"'{twice[0]}' was given both as an upload and as a path: keep one.")
    if "benchmark" in options:
        get_benchmark(options["benchmark"])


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


def _take(files: Sequence[Path], folder: Path) -> Path:
    """One file stands for itself, and several for the folder that they make."""
    if len({file.name for file in files}) < len(files):
        raise InputError(
            "Some uploaded files share a name: upload them as one zip, which keeps their folders."
        )
    folder.mkdir(parents=True)
    for file in files:
        shutil.move(file, folder / file.name)
    return folder / files[0].name if len(files) == 1 else folder
