"""One file of embeddings, in each of the formats that toolkits write."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from vbe.corpus.archives import DAMAGE, open_zip
from vbe.corpus.discovery.sidecars import read_map, read_speakers
from vbe.corpus.source import Source, printable
from vbe.corpus.supplied.ark import read_ark, read_scp
from vbe.corpus.tabular.headers import name_columns
from vbe.errors import InputError

SAVED_TENSOR = "speaker_vectors.pt"
_NEEDED = ("utterance", "speaker", "embedding")
_LABELS = ("utterance", "speaker", "recording")


@dataclass(frozen=True)
class VectorFile:
    utterances: list[str]
    speakers: list[str]  # "" where the file does not say
    matrix: np.ndarray
    recordings: Sequence[str] = ()  # likewise, or none at all


def read_vectors(source: Source, path: Path) -> VectorFile:
    reader = {".npz": _npz, ".ark": _kaldi, ".scp": _kaldi, ".pt": _saved_tensor}.get(
        path.suffix.lower(), _table
    )
    return reader(source, path)


def _npz(source: Source, path: Path) -> VectorFile:
    name, wanted = source.name(path), (*_LABELS, "embedding")
    try:
        with source.reading(path), open_zip(path, name, source.limits, source.limits.table_bytes) as archive:
            members = archive.namelist()
            keys = name_columns([member.removesuffix(".npy") for member in members], [], name)
            arrays = {
                key: np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for key, member in zip(keys, members, strict=True)
                if key in wanted
            }
    except (*DAMAGE, MemoryError, OverflowError, SyntaxError, TokenError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{name} holds Python objects, which are never loaded; save ids with dtype=str."
            ) from error
        raise InputError(
            f"{name} is damaged or not an .npz file; write it again with numpy.savez."
        ) from error
    if not {"utterance", "embedding"} <= arrays.keys():
        raise InputError(f"{name} has the arrays {', '.join(keys)[:200]}; it needs {', '.join(_NEEDED)}.")
    matrix = _rows(arrays["embedding"], name)
    source.admit(4 * matrix.size + 200 * len(matrix), path)
    return _labelled(matrix, arrays, name)


def from_arrays(given: Mapping[str, Any], name: str) -> VectorFile:
    """The arrays of an .npz file, held in memory."""
    arrays = dict(zip(name_columns(list(given), [], name), map(np.asarray, given.values()), strict=True))
    if not {"utterance", "embedding"} <= arrays.keys():
        raise InputError(f"{name} has the arrays {', '.join(arrays)[:200]}; it needs {', '.join(_NEEDED)}.")
    return _labelled(_rows(arrays["embedding"], name), arrays, name)


def _labelled(matrix: np.ndarray, arrays: Mapping[str, np.ndarray], name: str) -> VectorFile:
    ids = {key: [""] * len(matrix) for key in _LABELS}
    for key in arrays.keys() & _LABELS:
        if (array := arrays[key]).shape != matrix.shape[:1] or array.dtype.kind not in "USiu":
            raise InputError(
                f"{name}: {key} should hold one text or integer for each of the {len(matrix)} vectors."
            )
        words = np.strings.decode(array, errors="replace") if array.dtype.kind == "S" else array
        ids[key] = [printable(str(word)).strip() for word in words.tolist()]
    return VectorFile(ids["utterance"], ids["speaker"], matrix, ids["recording"])


def _table(source: Source, path: Path) -> VectorFile:
    from vbe.corpus.tabular.tables import read_table  # Arrow is slow to import

    def dimensions(names: Sequence[str]) -> list[str]:
        """The largest family of numbered columns, so that a duration or an age is not taken for one."""
        if "embedding" in names:
            return ["embedding"]
        numbered = [match for name in names if (match := re.fullmatch(r"(\D*)(\d+)(\D*)", name))]
        families = Counter(match[1] for match in numbered).most_common(2)
        if not families or families[0][1] < 2 or (families[1:] and families[1][1] > 1):
            raise InputError(
                f"{source.name(path)} needs one set of numbered columns (e0, e1, ...) or one column named "
                "embedding; rename its columns."
            )
        return [m[0] for m in sorted(numbered, key=lambda m: int(m[2])) if m[1] == families[0][0]]

    table = read_table(
        source,
        path,
        needs=["utterance"],
        words=_LABELS,
        numbers=dimensions,
        dtype=np.float32,
    )
    utterances = table.words("utterance").array().tolist()
    speakers = table.words("speaker").array().tolist() if "speaker" in table.text else [""] * len(utterances)
    recordings = table.text["recording"].to_pylist() if "recording" in table.text else ()
    return VectorFile(utterances, speakers, table.numbers, recordings)


def _kaldi(source: Source, path: Path) -> VectorFile:
    keys, vectors = (read_ark if path.suffix.lower() == ".ark" else read_scp)(source, path)
    if len({len(vector) for vector in vectors}) != 1:
        raise InputError(
            f"{source.name(path)} has no vectors, or some of different lengths; use one model's."
        )
    speakers = read_speakers(source, path.parent)
    with np.errstate(over="ignore"):
        return VectorFile(keys, [speakers.get(key, "") for key in keys], np.array(vectors, dtype=np.float32))


def _saved_tensor(source: Source, path: Path) -> VectorFile:
    """VoicePrivacy's utt-level folder: one tensor, with lists that say whose each row is."""
    name, index, owners = source.name(path), path.with_name("id2idx"), path.with_name("idx2spk")
    if not source.holds(index):
        raise InputError(f"{name} has no id2idx beside it; give the whole utt-level folder.")
    try:
        rows = {key: int(row) for key, row in read_map(source, index, form="<utterance> <row>").items()}
        stated = read_map(source, owners, form="<row> <speaker>") if source.holds(owners) else {}
        speakers = {int(row): speaker for row, speaker in stated.items()}
    except ValueError as error:
        raise InputError(
            f"{source.name(path.parent)}: a row in id2idx or idx2spk is not an integer; correct it."
        ) from error
    matrix = _rows(_load_tensor(source, path), name)
    if sorted(rows.values()) != list(range(len(matrix))):
        raise InputError(
            f"{source.name(index)} does not name each of the {len(matrix)} rows once; save both again."
        )
    return VectorFile(
        sorted(rows, key=rows.__getitem__), [speakers.get(row, "") for row in range(len(rows))], matrix
    )


def _load_tensor(source: Source, path: Path) -> np.ndarray:
    import torch

    name = source.name(path)
    try:
        with (
            open_zip(path, name, source.limits, source.limits.table_bytes),
            warnings.catch_warnings(action="ignore"),
        ):
            tensor = torch.load(path, map_location="cpu", weights_only=True)
        source.admit(4 * tensor.numel(), path)
        return tensor.detach().float().numpy()
    except InputError:
        raise
    except Exception as error:  # a damaged pickle can fail in any way
        raise InputError(
            f"{name} is damaged or is not one plain tensor; save one with torch.save."
        ) from error


def _rows(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim == 3 and array.shape[1] == 1:  # as SpeechBrain returns them
        array = array[:, 0]
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiu":
        raise InputError(
            f"{name}: the embeddings are {array.dtype} of shape {array.shape}; "
            "give one row of numbers an utterance."
        )
    return array
