"""Results kept by audio content, one small file each, so that no work is done twice."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vbe.files import replacing
from vbe.home import private_folder

_temporary: list[Path] = []


@contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """Meanwhile this process's new results go to `folder`, to be deleted with it. Old ones still serve."""
    _temporary.append(folder)
    try:
        yield
    finally:
        _temporary.pop()


class Cache:
    """The arrays that one producer (a model, or the audio check) made, by content digest."""

    def __init__(self, producer: str) -> None:
        self.folder = private_folder("cache") / producer
        self._folders = [self.folder, *(folder / producer for folder in _temporary)]

    def get(self, digest: str) -> np.ndarray | None:
        """The stored array, or None when it is missing or damaged and must be computed again."""
        for folder in self._folders:
            try:
                stored = _path(folder, digest).read_bytes()
            except FileNotFoundError:
                continue
            checksum, payload = stored[:4], stored[4:]
            if payload and checksum == _checksum(payload):
                return np.load(io.BytesIO(payload))
        return None

    def place(self, digest: str) -> Path:
        """Where a result that is a whole folder lies, or is to be written."""
        places = [folder / digest for folder in self._folders]
        return next(filter(Path.exists, places), places[-1])

    def put(self, digest: str, value: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        payload = buffer.getvalue()
        with replacing(_path(self._folders[-1], digest)) as scratch:
            scratch.write_bytes(_checksum(payload) + payload)


def _path(folder: Path, digest: str) -> Path:
    return folder / digest[:2] / digest


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(4)
