"""Results kept by audio content, one small file each, so that no work is done twice."""

import io
import zlib
from pathlib import Path

import numpy as np

from vbe.files import replacing
from vbe.home import home


class Cache:
    """The arrays that one producer (a model, or the audio check) made, by content digest."""

    def __init__(self, producer: str) -> None:
        self.folder = home() / "cache" / producer

    def get(self, digest: str) -> np.ndarray | None:
        """The stored array, or None when it is missing or damaged and must be computed again."""
        try:
            stored = self._path(digest).read_bytes()
        except FileNotFoundError:
            return None
        checksum, payload = stored[:4], stored[4:]
        if not payload or checksum != _checksum(payload):
            return None
        return np.load(io.BytesIO(payload))

    def put(self, digest: str, value: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        payload = buffer.getvalue()
        with replacing(self._path(digest)) as scratch:
            scratch.write_bytes(_checksum(payload) + payload)

    def _path(self, digest: str) -> Path:
        return self.folder / digest[:2] / digest


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(4)
