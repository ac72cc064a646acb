"""A job's own folder of uploads. It outlives the job a while, so that nothing need be sent twice."""

import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from vbe.db import jobs as queries
from vbe.home import private_folder
from vbe.limits import HOUR
from vbe.store.database import writing

VISITOR_HOURS, HOST_HOURS = 1, 24  # from the end of the job


def uploads_folder() -> Path:
    return private_folder("uploads")


def folder_of(request: Mapping[str, Any]) -> Path:
    return uploads_folder() / request["folder"]


def uploaded(request: Mapping[str, Any]) -> list[str]:
    """The arguments that were given as uploads."""
    return [key for key, path in request.get("files", {}).items() if request["folder"] in path]


def gather(files: Sequence[Path], folder: Path, *, taking: bool) -> Path:
    """One file stands for itself, and several for the folder that they make. An earlier job keeps its own."""
    folder.mkdir(parents=True)
    for file in files:
        if taking and not file.is_relative_to(uploads_folder()):
            shutil.move(file, folder / file.name)
        else:
            (folder / file.name).hardlink_to(file)
    return folder / files[0].name if len(files) == 1 else folder


def end_job(
    connection: sa.Connection, job: sa.RowMapping, while_in: Sequence[str], state: str, error: str | None
) -> None:
    until = datetime.now(UTC) + timedelta(hours=VISITOR_HOURS if job["owner"] else HOST_HOURS)
    if queries.end(
        connection, job["id"], while_in, state, error, job["request"] | {"until": until.timestamp()}
    ):
        shutil.rmtree(folder_of(job["request"]) / "cache", ignore_errors=True)


def kept_until(request: Mapping[str, Any]) -> datetime | None:
    """For a job that has ended, and still has uploads."""
    if request.get("until", 0) > time.time() and uploaded(request) and folder_of(request).is_dir():
        return datetime.fromtimestamp(request["until"], UTC)
    return None


def sweep(now: float | None = None) -> None:
    """Delete the uploads whose time is up or whose run was deleted, and whatever a kill left behind."""
    now = now or time.time()
    if folders := list(uploads_folder().iterdir()):
        with writing(snapshot=False) as connection:  # a submission holds this lock until its folder has a job
            wanted = queries.wanted_folders(connection, now)
        for folder in folders:
            if folder.name not in wanted:
                shutil.rmtree(folder, ignore_errors=True)
    for folder in private_folder("checks").iterdir():
        with suppress(OSError):  # it may end meanwhile
            if now - folder.stat().st_mtime > HOUR / 6:
                shutil.rmtree(folder)
