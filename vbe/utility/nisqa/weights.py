"""Finding NISQA's weights. Their licence keeps them out of this package."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from vbe.errors import ModelUnavailable
from vbe.files import replacing
from vbe.home import home
from vbe.models.transfer import Transfer, watched
from vbe.models.weights import Weights, expanded, file_hash, promptly

URL = "https://github.com/gabrielmittag/NISQA/raw/refs/heads/master/weights/nisqa.tar"
SHA256 = "7ec4cf937514dd3f8860b21e66fabd8ca87a168572675ef8d979c4c4ad2e805c"
_MOST_BYTES = 2_000_000  # about twice the published file


@dataclass(frozen=True)
class NisqaWeights(Weights):
    source: str = "gabrielmittag/NISQA"
    licence: str = "CC BY-NC-SA 4.0 (non-commercial)"

    def present(self) -> bool:
        named = os.environ.get("VBE_NISQA")
        return expanded(named).is_file() if named else _published_copy() is not None

    @property
    def how_to_get(self) -> str:
        return f"downloaded on first use from {URL}; or name a copy with --nisqa or VBE_NISQA"


def find_weights(source: str | None) -> Path:
    """The file that the user names, else a sound copy of the published one, downloaded if need be."""
    named = source or os.environ.get("VBE_NISQA")
    if not named:
        return _published_copy() or watched("NISQA's weights", _download)
    path = expanded(named).absolute()
    if not path.is_file():
        raise ModelUnavailable(f"{named} is not a file: name NISQA's nisqa.tar, from {URL}.")
    return path


def _own_copy() -> Path:
    return home() / "models" / "nisqa.tar"


def _published_copy() -> Path | None:
    places = (_own_copy(), Path("~/.torchmetrics/NISQA/nisqa.tar").expanduser())
    return next((path for path in places if path.is_file() and file_hash(path) == SHA256), None)


def _download(transfer: Transfer) -> Path:
    import httpx  # it brings its own certificates, which urllib lacks in python.org's builds for macOS

    def ask(timeout: float) -> httpx.Response:
        return client.send(client.build_request("GET", URL, timeout=timeout), stream=True)

    try:
        with (
            httpx.Client(follow_redirects=True) as client,
            closing(promptly(ask)) as response,
            replacing(_own_copy()) as scratch,
        ):
            if not response.is_success:
                raise OSError(f"the server answered {response.status_code}")
            content = b""
            for block in response.iter_bytes():
                if len(content := content + block) > _MOST_BYTES:
                    break
                transfer.reached(len(content), int(response.headers.get("content-length", 0)))
            scratch.write_bytes(content)
            if file_hash(scratch) != SHA256:
                raise OSError("the file arrives damaged")
    except (OSError, httpx.HTTPError) as error:
        raise ModelUnavailable(
            f"NISQA's weights could not be downloaded ({str(error) or 'no answer'}): "
            f"fetch {URL} yourself, and name it with --nisqa or VBE_NISQA."
        ) from error
    return _own_copy()
