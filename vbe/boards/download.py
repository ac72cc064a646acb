"""Fetching a corpus once, with progress, a few tries and a check of its hash."""

import hashlib
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from vbe.errors import InputError, VbeError
from vbe.files import replacing, sha256
from vbe.home import private_folder
from vbe.progress import Progress

PAUSES = (1, 4)  # seconds before each further try
_PATIENCE_SECONDS = 30
_AS_IT_IS = {"Accept-Encoding": "identity"}


class NotThere(VbeError):
    """The server answers, and has no such file."""


def download(url: str, digest: str | None, progress: Progress) -> Path:
    """With no `digest`, whatever the server holds now. No message holds the address, as it may be private."""
    import httpx  # it brings its own certificates, which urllib lacks in python.org's builds for macOS

    if urlsplit(url).scheme not in ("http", "https"):
        raise InputError("A mirror's address must start with http:// or https://.")
    name = urlsplit(url).path.rpartition("/")[2]
    path = private_folder("downloads") / (name if digest else f"unchecked-{name}")
    if digest and path.is_file() and sha256(path) == digest:
        return path
    for pause in (*PAUSES, None):
        try:
            with httpx.stream(
                "GET", url, headers=_AS_IT_IS, timeout=_PATIENCE_SECONDS, follow_redirects=True
            ) as answer:
                _keep(answer.raise_for_status(), path, digest, progress)
            break
        except (OSError, httpx.HTTPError, httpx.InvalidURL) as error:
            status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
            if (absent := status in (404, 410)) or pause is None:
                why = f"the server answered {status}" if status else str(error) or "no answer"
                raise (NotThere if absent else VbeError)(
                    f"{name} could not be downloaded ({why}): check the network, or name a mirror."
                ) from error
            time.sleep(pause)
    return path


def _keep(response: Any, path: Path, digest: str | None, progress: Progress) -> None:
    with replacing(path) as scratch:
        size, found = int(response.headers.get("content-length", 0)), hashlib.sha256()
        progress.start(f"downloading {path.name}", size or float("inf"))
        with scratch.open("wb") as file:
            for block in response.iter_raw():
                found.update(block)
                progress.advance(file.write(block))
        if digest and found.hexdigest() != digest:
            raise VbeError(
                f"The server's {path.name} is not the published file, as its hash differs: try another "
                "mirror, or take this one unchecked (VBE_LIBRISPEECH_UNCHECKED=1)."
            )
