"""Fetching a corpus once, with progress, a few tries and a check of its hash."""

import hashlib
import time
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from vbe.errors import InputError, VbeError
from vbe.files import replacing, sha256
from vbe.home import private_folder
from vbe.progress import Progress

PAUSES = (1, 4)  # seconds before each further try
_PATIENCE_SECONDS = 30


class NotThere(VbeError):
    """The server answers, and has no such file."""


def download(url: str, digest: str | None, progress: Progress) -> Path:
    """With no `digest`, whatever the server holds now. No message holds the address, as it may be private."""
    if urlsplit(url).scheme not in ("http", "https"):
        raise InputError("A mirror's address must start with http:// or https://.")
    name = urlsplit(url).path.rpartition("/")[2]
    path = private_folder("downloads") / (name if digest else f"unchecked-{name}")
    if digest and path.is_file() and sha256(path) == digest:
        return path
    for pause in (*PAUSES, None):
        try:
            _fetch(url, path, digest, progress)
            break
        except (OSError, HTTPException) as error:
            absent = isinstance(error, HTTPError) and error.code in (404, 410)
            if absent or pause is None:
                why = getattr(error, "reason", None) or error
                raise (NotThere if absent else VbeError)(
                    f"{name} could not be downloaded ({why}): check the network, or name a mirror."
                ) from error
            time.sleep(pause)
    return path


def _fetch(url: str, path: Path, digest: str | None, progress: Progress) -> None:
    with urlopen(url, timeout=_PATIENCE_SECONDS) as response, replacing(path) as scratch:
        size, found = int(response.headers.get("content-length", 0)), hashlib.sha256()
        progress.start(f"downloading {path.name}", size or float("inf"))
        with scratch.open("wb") as file:
            while block := response.read(2**20):
                found.update(block)
                progress.advance(file.write(block))
        if scratch.stat().st_size < size:
            raise IncompleteRead(b"")
        if digest and found.hexdigest() != digest:
            raise VbeError(
                f"The server's {path.name} is not the published file, as its hash differs: try another "
                "mirror, or take this one unchecked (VBE_LIBRISPEECH_UNCHECKED=1)."
            )
