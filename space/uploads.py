"""Uploads wait in their sender's own inbox until a job takes them.

Gradio's own route takes files from anyone into one cache. Here a sender gets back a name that means
something only inside that sender's inbox, so nobody can name another's upload, a server path or a URL.
"""

import hashlib
import os
import re
import shutil
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from gradio.route_utils import upload_fn
from gradio.routes import file_upload_statuses
from starlette.concurrency import run_in_threadpool
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect

from space.visitors import space_id, visitor_of
from vbe.errors import InputError
from vbe.home import home
from vbe.limits import DESKTOP, GIGABYTE, HOUR, PUBLIC, Limits
from vbe.store.lineage import snapshot_folder
from vbe.store.runs import Visitor

ROUTE = "/gradio_api/upload"
KEPT_SECONDS = HOUR  # for an upload that is never submitted
GONE = "An upload is no longer on the server: remove it from the form and upload it again."
_NAME = re.compile(r"[0-9a-f]{32}/[0-9a-f]{64}/(?!\.\.?$)[^/\\\0]+")

router = APIRouter()
_arriving: Counter[Visitor] = Counter()  # bytes


def open_inboxes() -> None:
    """Move Gradio's cache into the private home folder, and keep it swept."""
    _root().mkdir(exist_ok=True)
    os.environ["GRADIO_TEMP_DIR"] = str(_root())
    threading.Thread(target=_keep_sweeping, daemon=True).start()


def limits_of(visitor: Visitor) -> Limits:
    return DESKTOP if visitor.host else PUBLIC


def why_closed() -> str:
    """Why nothing may be submitted, or the empty string."""
    if space_id() and not snapshot_folder():
        return "This Space would lose its runs at a restart, so it takes no uploads: mount a bucket at /data."
    return ""


@router.get(ROUTE)
def admit(request: Request, size: int = 0) -> None:
    """Refuse an upload of this size. A browser asks first, since it hears no answer while it is sending."""
    visitor = visitor_of(request)
    most = limits_of(visitor).upload_bytes
    if not (visitor.host or visitor.name):
        raise HTTPException(401, "Sign in to upload.")
    if reason := why_closed():
        raise HTTPException(503, reason)
    if _arriving[visitor] + size > most:
        raise HTTPException(413, f"Uploads are limited to {most / GIGABYTE:g} GB at a time.")
    if _arriving.total() + size > shutil.disk_usage(_root()).free / 2:
        raise HTTPException(507, "The server has no room for this upload: try again later.")


@router.post(ROUTE)
async def upload(request: Request, upload_id: str | None = None) -> list[str]:
    visitor, size = visitor_of(request), int(request.headers.get("content-length", 0))
    admit(request, size)
    if not size or "transfer-encoding" in request.headers:
        raise HTTPException(411, "An upload must state its length.")
    batch = _inbox(visitor) / uuid.uuid4().hex
    _arriving[visitor] += size
    try:
        await run_in_threadpool(_make_room, visitor)
        files, _, _ = await upload_fn(
            request,
            batch,
            limits_of(visitor).upload_bytes,
            upload_id,
            upload_progress=file_upload_statuses if upload_id else None,
        )
    except BaseException as error:
        shutil.rmtree(batch, ignore_errors=True)
        if isinstance(error, MultiPartException | ClientDisconnect | TypeError):
            raise HTTPException(400, "The upload is cut short, malformed or over 1,000 files.") from error
        if isinstance(error, OSError):
            raise HTTPException(507, f"The server could not store this upload: {error.strerror}.") from error
        raise
    finally:
        _arriving[visitor] -= size
    return [Path(file).relative_to(batch.parent).as_posix() for file in files]


def located(item: dict[str, Any], visitor: Visitor) -> dict[str, Any]:
    """A JSON object of an event. If it describes a file, with that file's place in the visitor's inbox."""
    if "path" not in item:
        return item
    if not (isinstance(item["path"], str) and _NAME.fullmatch(item["path"])):
        raise HTTPException(403, "Files must be uploaded: a URL or a path on the server is not accepted.")
    return {"path": str(_inbox(visitor) / item["path"]), "meta": {"_type": "gradio.FileData"}}


def claim(paths: Iterable[str], visitor: Visitor) -> list[Path]:
    """The visitor's own uploads, for a job to take."""
    files = [Path(path).resolve() for path in paths]
    if not all(file.is_relative_to(_inbox(visitor)) and file.is_file() for file in files):
        raise InputError(GONE)
    return files


def waiting(name: str, visitor: Visitor) -> Path:
    """One of them, by the name that its sender was given. Being asked for keeps it from the sweep."""
    if not _NAME.fullmatch(name):
        raise InputError(GONE)
    [file] = claim([str(_inbox(visitor) / name)], visitor)
    file.parent.touch()
    return file


def sweep() -> None:
    """Delete what was never submitted, and the empty files that Gradio leaves behind."""
    for item in (*_root().glob("*/*"), *_root().glob("tmp*")):
        with suppress(OSError):  # a job may take it meanwhile
            if time.time() - max(one.stat().st_mtime for one in (item, *item.glob("*"))) > KEPT_SECONDS:
                shutil.rmtree(item) if item.is_dir() else item.unlink()


def _keep_sweeping() -> None:
    while True:
        sweep()
        time.sleep(KEPT_SECONDS / 12)


def _make_room(visitor: Visitor) -> None:
    """The newest uploads push out older ones that were never submitted."""
    limits, files, size = limits_of(visitor), 0, _arriving[visitor]
    with suppress(FileNotFoundError):
        for batch in sorted(_inbox(visitor).iterdir(), key=os.path.getmtime, reverse=True):
            sizes = [file.stat().st_size for file in batch.glob("*/*")]
            files, size = files + len(sizes), size + sum(sizes)
            if sizes and (files > limits.files or size > limits.upload_bytes):
                shutil.rmtree(batch, ignore_errors=True)


def _root() -> Path:
    return (home() / "inboxes").resolve()


def _inbox(visitor: Visitor) -> Path:
    return _root() / hashlib.sha256(repr(visitor).encode()).hexdigest()[:32]
