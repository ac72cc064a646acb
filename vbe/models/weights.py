"""Model files: from a folder the user names, from the hub's local cache, or downloaded once."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from vbe.cache import Cache
from vbe.errors import ModelUnavailable
from vbe.files import sha256
from vbe.models.transfer import Transfer, in_background, watched

PATIENCE_SECONDS = 5
_ALWAYS_HASHED_BYTES = 4_000_000
_REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# The hub answers 401 to a wrong name, to a private or gated model, and to an expired token for any model.
_REMEDIES = {
    401: "check the name, and renew your token with `hf auth login`, or ",
    403: "ask for access on its page, or ",
    404: "check the name, or ",
    429: "try again later, or ",
}


class MissingFiles(ModelUnavailable):
    """The model was found, but it lacks a file."""


@dataclass(frozen=True)
class Weights:
    """Where a model's default weights come from. Each extractor class holds one as `weights`."""

    source: str  # a hub id, or a description when there are no files to download
    licence: str
    files: tuple[str, ...] = ()  # as for hub_folder; empty when the installation holds all that is needed

    def present(self) -> bool:
        """Whether the model can run with no download. Never uses the network."""
        return not self.files or _cached(self.source, self.files) is not None

    @property
    def how_to_get(self) -> str:
        if not self.files:
            return "nothing to download"
        return f"downloaded on first use from https://huggingface.co/{self.source}"


def hub_folder(repo_id_or_local_folder: str, files: Sequence[str]) -> Path:
    """The folder that holds a model's files. A plain name must be there; a pattern may match nothing."""
    source = repo_id_or_local_folder
    folder = expanded(source).absolute()
    if not folder.is_dir():
        if not _REPO_ID.fullmatch(source):
            raise ModelUnavailable(f"{source} is neither a folder nor a hub id such as owner/model.")
        cached = _cached(source, files)
        folder = cached if cached and not _damaged(cached, files) else _download(source, files)
    if missing := _missing(folder, files):
        raise MissingFiles(f"{source} has no {', '.join(missing)}: name a model or a folder that has.")
    return folder


def file_hash(path: Path) -> str:
    """A file's SHA-256. A big file is read again only when it has changed."""
    status = path.stat()
    if status.st_size <= _ALWAYS_HASHED_BYTES:
        return sha256(path)
    state = (str(path.resolve()), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    key = hashlib.sha256(repr(state).encode()).hexdigest()
    known = Cache("file-hashes")
    if (digest := known.get(key)) is None:
        known.put(key, digest := np.array(sha256(path)))
    return str(digest)


def source_name(source: str) -> str:
    """A source as a ModelCard names it: a hub id in full, a folder without the path to it."""
    folder = expanded(source)
    return folder.resolve().name if folder.exists() else source


def expanded(path: str) -> Path:
    """Path.expanduser would raise for `~name` where there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _missing(folder: Path, files: Sequence[str]) -> list[str]:
    return [name for name in files if not set(name) & set("*?[") and not (folder / name).is_file()]


def _cached(repo_id: str, files: Sequence[str]) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(repo_id, allow_patterns=list(files), local_files_only=True))
    except OSError, ValueError:
        return None
    return None if _missing(folder, files) else folder


def _damaged(snapshot: Path, files: Sequence[str]) -> list[Path]:
    """The hub's cache links each file to a blob named by its hash: SHA-256 if large, else git's SHA-1.

    A mirror may name blobs otherwise, and a user may link a file of their own. Those are left alone.
    """

    def sound(link: Path) -> bool:
        expected = link.readlink().name
        if not _HASH.fullmatch(expected):
            return True
        if len(expected) == 64:
            return file_hash(link) == expected
        content = link.read_bytes()
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == expected

    links = [path for path in snapshot.rglob("*") if path.is_symlink() and path.exists()]
    wanted = [link for link in links if any(fnmatch(str(link.relative_to(snapshot)), p) for p in files)]
    return [link for link in wanted if not sound(link)]


def _download(repo_id: str, files: Sequence[str]) -> Path:
    from huggingface_hub.utils._xet import abort_xet_session  # what the client itself does on Ctrl-C

    return watched(repo_id, partial(_fetch, repo_id, files), abort_xet_session)


def _fetch(repo_id: str, files: Sequence[str], transfer: Transfer) -> Path:
    from huggingface_hub import constants, model_info, snapshot_download, utils

    constants.HF_HUB_DISABLE_TELEMETRY = True  # in case the client was imported before vbe
    constants.DOWNLOAD_CHUNK_SIZE = 2**20  # it reports once a chunk, and its own are 10 MB
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)  # weeks overflow its sockets
    utils.disable_progress_bars()
    utils.logging.set_verbosity_error()
    reason, remedy = "the hub cannot be reached", ""
    try:
        promptly(model_info, repo_id)
        reason = "the transfer failed"
        for _ in range(2):  # the first pass may find a damaged file in the cache and fetch nothing
            folder = Path(snapshot_download(repo_id, allow_patterns=list(files), tqdm_class=_bar(transfer)))
            if not (damaged := _damaged(folder, files)):
                return folder
            for link in damaged:
                link.resolve().unlink(missing_ok=True)
                link.unlink(missing_ok=True)
        reason = "the files arrive damaged"
    except Exception as error:  # the hub client's errors, and its HTTP library's, share no base class
        reason, remedy = _explain(error) or (reason, remedy)
    raise ModelUnavailable(
        f"{repo_id} could not be downloaded ({reason}): {remedy}copy {', '.join(files)} from "
        f"https://huggingface.co/{repo_id} into a folder, and name that folder (`vbe models` shows how)."
    )


def _bar(transfer: Transfer) -> Any:
    """The client counts bytes on two bars, as received and as written. The first pads its total."""
    from huggingface_hub.utils import tqdm

    bars: list[Any] = []

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})
            bars.extend([self] if options.get("unit") == "B" else [])

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            total = min(bar.total for bar in bars)
            transfer.reached(min(max(bar.n for bar in bars), total), total)

    return Bar


def _explain(error: BaseException) -> tuple[str, str] | None:
    """The cause and a remedy, where the error tells them."""
    from huggingface_hub.errors import LocalEntryNotFoundError, OfflineModeIsEnabled

    if isinstance(error, LocalEntryNotFoundError) and error.__cause__:  # it wraps most refusals of a file
        error = error.__cause__
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the hub answered {status}", _REMEDIES.get(status, "")
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set", ""
    return (error.strerror, "") if isinstance(error, OSError) and error.strerror else None


def promptly[T](ask: Callable[..., T], *arguments: str) -> T:
    """Make a request, or raise TimeoutError soon. A socket's own timeout does not cover name lookup."""
    return in_background(partial(ask, *arguments, timeout=PATIENCE_SECONDS)).result(PATIENCE_SECONDS)
