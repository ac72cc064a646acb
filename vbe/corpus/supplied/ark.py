"""VectorFile in Kaldi's ark and scp files. The usual readers run pipes and unpickle, so they are not used."""

import re
from pathlib import Path

import numpy as np

from vbe.corpus.discovery.sidecars import read_map
from vbe.corpus.source import Source
from vbe.corpus.text import normal
from vbe.errors import InputError

_KEY = re.compile(rb"\s*+(\S++)[ \t]")
# A vector, or a matrix of one row.
_BINARY = re.compile(rb"\0B([FD])(?:V |M \x04\x01\0\0\0)\x04(....)", re.DOTALL)
_TEXT = re.compile(rb"\s*+\[\s*+([^\]\n]*+)\s*+\]")
_END = re.compile(rb"\s*+\Z")


def read_ark(source: Source, path: Path) -> tuple[list[str], list[np.ndarray]]:
    data, name = _load(source, path), source.name(path)
    keys, vectors, offset = [], [], 0
    while not _END.match(data, offset):
        if not (key := _KEY.match(data, offset)):
            raise _refusal(name, offset)
        vector, offset = _vector(data, key.end(), name)
        keys.append(normal(key[1].decode("utf-8-sig", errors="replace")))
        vectors.append(vector)
        source.admit(200 * len(keys), path)
    return keys, vectors


def read_scp(source: Source, path: Path) -> tuple[list[str], list[np.ndarray]]:
    entries = read_map(source, path)
    arks: dict[str, tuple[bytes, str]] = {}
    vectors, size = [], 0
    for key, entry in entries.items():
        if not (place := re.fullmatch(r"([^|]+):(\d{1,15})", entry)):
            raise InputError(
                f"{source.name(path)}: {key} should be followed by '<ark file>:<offset>', and commands are "
                "never run; copy the vectors to an ark file."
            )
        if place[1] not in arks:
            # A folder that was copied still lists the arks where they were made.
            beside = source.resolve(place[1].replace("\\", "/").rpartition("/")[2], path.parent)
            ark = beside if beside and beside.parent == path.parent else source.resolve(place[1], path.parent)
            if ark is None:
                raise InputError(
                    f"{source.name(path)} names {place[1]}, which is not found; put it beside the scp."
                )
            arks[place[1]] = _load(source, ark), source.name(ark)
            size += len(arks[place[1]][0])
        data, name = arks[place[1]]
        offset = int(place[2])
        if not data.endswith(key.encode(), 0, max(offset - 1, 0)):
            raise InputError(
                f"{name} does not hold {key} where {source.name(path)} says; give the ark itself."
            )
        vectors.append(_vector(data, offset, name)[0])
        source.admit(size, path)
    return list(entries), vectors


def _load(source: Source, path: Path) -> bytes:
    with source.reading(path):
        source.admit(path.stat().st_size, path)
        return path.read_bytes()


def _vector(data: bytes, offset: int, name: str) -> tuple[np.ndarray, int]:
    """The vector at `offset`, and where it ends."""
    try:
        if binary := _BINARY.match(data, offset):
            dtype = "<f4" if binary[1] == b"F" else "<f8"
            vector = np.frombuffer(data, dtype, int.from_bytes(binary[2], "little"), binary.end())
            return vector, binary.end() + vector.nbytes
        if text := _TEXT.match(data, offset):
            return np.array(text[1].split(), dtype=np.float64), text.end()
    except ValueError as error:
        raise _refusal(name, offset) from error
    raise _refusal(name, offset)


def _refusal(name: str, offset: int) -> InputError:
    return InputError(
        f"{name} is cut short or holds something other than a plain vector at byte {offset}; write one "
        "uncompressed vector an utterance."
    )
