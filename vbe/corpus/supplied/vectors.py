"""One file of embeddings, in each of the formats that toolkits write."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from vbe.corpus.archives import DAMAGE, open_zip
from vbe.corpus.source import Source, relative
from vbe.corpus.supplied.ark import read_ark, read_scp
from vbe.corpus.supplied.arrays import LABELS, VectorFile, from_arrays
from vbe.corpus.supplied.tensors import SAVED_TENSOR, load_tensors, read_utt_level
from vbe.corpus.tabular.headers import MissingColumns, standard
from vbe.corpus.tabular.numbers import Numbers
from vbe.corpus.tabular.objects import read_json
from vbe.corpus.tabular.rows import open_table, suffix_of
from vbe.corpus.tabular.tables import read_table, spread
from vbe.errors import InputError

NEEDS = ["utterance|path"]


def read_vectors(source: Source, path: Path) -> VectorFile:
    match suffix_of(path):
        case ".ark" | ".scp":
            return _kaldi(source, path)
        case ".pt" if path.name == SAVED_TENSOR or source.holds(path.with_name("id2idx")):
            return read_utt_level(source, path)
        case ".pt" | ".pth" | ".safetensors":
            loaded = load_tensors(source, path)
        case ".npz" | ".npy":
            loaded = _numpy(source, path)
        case ".json" if (loaded := _json_arrays(source, path)) is not None:
            pass
        case _:
            return _table(source, path)
    found = from_arrays(loaded, source.name(path), relative(path.with_suffix(""), source.root))
    source.admit(4 * found.matrix.size + 200 * len(found.matrix), path)
    return found


def holds_vectors(source: Source, table: Path) -> bool:
    """Unlike a table of labels or results that lies beside them."""
    try:
        names = open_table(source, table, NEEDS).names
    except MissingColumns:
        return False
    return "embedding" in names or sum(bool(re.search(r"\d", name)) for name in names) > 1


def _numpy(source: Source, path: Path) -> Any:
    name = source.name(path)
    try:
        with source.reading(path):
            if path.suffix.lower() == ".npy":
                source.admit(path.stat().st_size, path)
                with path.open("rb") as file:
                    return np.lib.format.read_array(file, allow_pickle=False)
            with open_zip(path, name, source.limits, source.limits.table_bytes) as archive:
                keys = [member.removesuffix(".npy") for member in archive.namelist()]
                names = standard(keys)
                # Beside the arrays that are needed, others may hold anything.
                whole = {*LABELS[:2], "embedding"} <= set(names)
                return {
                    key: np.lib.format.read_array(archive.open(member), allow_pickle=False)
                    for key, known, member in zip(keys, names, archive.namelist(), strict=True)
                    if not whole or known in (*LABELS, "embedding")
                }
    except (*DAMAGE, MemoryError, OverflowError, SyntaxError, TokenError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{name} holds Python objects, which are never loaded; save ids with dtype=str, and a dict "
                "with numpy.savez(file, **vectors)."
            ) from error
        raise InputError(
            f"{name} is damaged or not a NumPy file; write it again with numpy.savez."
        ) from error


def _json_arrays(source: Source, path: Path) -> Any:
    """None if it holds objects, which are a table's rows."""

    def numbers(cells: list[Any]) -> np.ndarray:
        return Numbers(source.name(path)).read(spread(cells), "a vector")

    match read_json(source, path):
        case [dict(arrays)] if all(isinstance(one, list) for one in arrays.values()):
            named = "embedding" in standard(arrays) and len(arrays) > 1
            return arrays if named else {key: numbers(cells) for key, cells in arrays.items()}
        case [[int() | float(), *_] as vector]:
            return numbers(vector)
    return None


def _table(source: Source, path: Path) -> VectorFile:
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
        needs=NEEDS,
        words=[*LABELS, "path"],
        numbers=dimensions,
        dtype=np.float32,
    )
    utterances = table.words("utterance" if "utterance" in table.text else "path").array().tolist()
    speakers = table.words("speaker").array().tolist() if "speaker" in table.text else [""] * len(utterances)
    return VectorFile(utterances, speakers, table.numbers, table.text.get("recording", ()))


def _kaldi(source: Source, path: Path) -> VectorFile:
    keys, vectors = (read_ark if path.suffix.lower() == ".ark" else read_scp)(source, path)
    if len({len(vector) for vector in vectors}) != 1:
        raise InputError(
            f"{source.name(path)} has no vectors, or some of different lengths; use one model's."
        )
    with np.errstate(over="ignore"):
        return VectorFile(keys, [""] * len(keys), np.array(vectors, dtype=np.float32))
