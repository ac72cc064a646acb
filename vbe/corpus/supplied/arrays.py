"""Arrays as vectors: named columns, a vector under each id, or the one vector of a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vbe.corpus.tabular.headers import standard
from vbe.corpus.text import printable
from vbe.errors import InputError

LABELS = ("utterance", "speaker", "recording")

# Among arrays these are clear. Among a table's columns they would not be.
_STAND_INS = {"utterance": ("path", "names"), "speaker": ("label",), "embedding": ("features", "x")}


@dataclass(frozen=True)
class VectorFile:
    utterances: list[str]
    speakers: list[str]  # "" where the file does not say
    matrix: np.ndarray
    recordings: Sequence[str] = ()  # likewise, or none at all
    by_place: bool = False  # its one id is the file's path


def from_arrays(given: Any, name: str, place: str = "") -> VectorFile:
    """`place` is the id of a lone vector."""
    if not isinstance(given, Mapping):
        given = {"embedding": given}
    try:
        arrays = {printable(str(key)).strip(): np.asarray(value) for key, value in given.items()}
    except ValueError as error:
        raise InputError(f"{name}: the vectors differ in length; give vectors from one model.") from error
    named = dict(zip(standard(arrays), arrays.values(), strict=True))
    for key, others in _STAND_INS.items():
        if key not in named and (other := next((one for one in others if one in named), None)):
            named[key] = named[other]
    if {"utterance", "embedding"} <= named.keys() and named["utterance"].dtype.kind != "f":
        return _labelled(as_rows(named["embedding"], name), named, name)
    vectors = [array.squeeze() for array in arrays.values()]
    if vectors and all(one.ndim == 1 and one.dtype.kind in "fiu" for one in vectors):
        if len({len(one) for one in vectors}) > 1:
            raise InputError(f"{name}: the vectors differ in length; give vectors from one model.")
        ids = [place] if place and len(vectors) == 1 else list(arrays)
        return VectorFile(ids, [""] * len(ids), as_rows(np.array(vectors), name), by_place=ids == [place])
    held = ", ".join(f"{key} {array.shape}" for key, array in arrays.items())[:200] or "nothing"
    raise InputError(
        f"{name} holds {held}; it needs the arrays utterance, speaker and embedding, or one vector an id."
    )


def _labelled(matrix: np.ndarray, arrays: Mapping[str, np.ndarray], name: str) -> VectorFile:
    ids = {key: [""] * len(matrix) for key in LABELS}
    for key in arrays.keys() & LABELS:
        if (array := arrays[key]).shape != matrix.shape[:1] or array.dtype.kind not in "USiu":
            raise InputError(
                f"{name}: {key} should hold one text or integer for each of the {len(matrix)} vectors."
            )
        words = np.strings.decode(array, errors="replace") if array.dtype.kind == "S" else array
        ids[key] = [printable(str(word)).strip() for word in words.tolist()]
    return VectorFile(ids["utterance"], ids["speaker"], matrix, ids["recording"])


def as_rows(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim == 3 and array.shape[1] == 1:  # as SpeechBrain returns them
        array = array[:, 0]
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiu":
        raise InputError(
            f"{name}: the embeddings are {array.dtype} of shape {array.shape}; "
            "give one row of numbers an utterance."
        )
    return array
