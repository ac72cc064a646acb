"""The user's own embeddings: one file, or a folder or archive of several, pooled."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vbe.corpus.discovery.labels import Labels, Trust, by_pattern, settle, unclear
from vbe.corpus.discovery.layouts import read_layout
from vbe.corpus.discovery.sidecars import read_speakers
from vbe.corpus.matching import renamed, told
from vbe.corpus.names import ids_of, person_of, recording_of, trail_of
from vbe.corpus.records import Embeddings
from vbe.corpus.source import Source, open_source
from vbe.corpus.supplied.arrays import VectorFile, from_arrays
from vbe.corpus.supplied.tensors import SAVED_TENSOR
from vbe.corpus.supplied.vectors import holds_vectors, read_vectors
from vbe.corpus.tabular.rows import is_table
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits

_TAKEN = ".npz, .npy, .pt, safetensors, JSON, CSV, Excel, Parquet, ark or scp, or an utt-level folder"
# Kaldi's recipes keep speakers' means, counts and frames beside the utterances' vectors.
_NOT_VECTORS = re.compile(r"spk_|num_utts|(raw_)?(wav|feats|vad|cmvn|mfcc|fbank)[._]")


def read_embeddings(
    given: Path | Mapping[str, Any],
    *,
    speakers: str | None = None,
    known: Mapping[str, str] | None = None,
    limits: Limits = DESKTOP,
) -> Embeddings:
    """One float32 vector an utterance. `speakers` and `known` are as for `open_speech`, over the ids."""
    if isinstance(given, Mapping):
        name = "The mapping of vectors"
        return _pooled([from_arrays(given, name)], name, speakers, known or {}, lambda _: None)
    with open_source(given, limits, _TAKEN) as source:
        name, parts, size = source.name(), [], 0
        listed = cache(lambda folder: read_speakers(source, folder) or read_speakers(source, folder / "meta"))
        for file in _vector_files(source):
            part = read_vectors(source, file)
            source.admit(size := size + 4 * part.matrix.size, source.path)
            if not any(part.speakers):
                folders = [folder for folder in file.parents if folder.is_relative_to(source.root)]
                part = _with_speakers(part, next(filter(None, map(listed, folders)), {}))
            parts.append(part)
    return _pooled(parts, name, speakers, known or {}, lambda size: source.admit(size, source.path))


def _with_speakers(part: VectorFile, listed: Mapping[str, str]) -> VectorFile:
    speakers = [listed.get(key) or listed.get(trail_of(key)[-1], "") for key in part.utterances]
    return replace(part, speakers=speakers)


def _pooled(
    parts: Sequence[VectorFile],
    name: str,
    speakers: str | None,
    known: Mapping[str, str],
    admit: Callable[[int], None],
) -> Embeddings:
    if len({part.matrix.shape[1] for part in parts}) > 1:
        raise InputError(f"{name} has vectors of different lengths; give the vectors of one model.")
    places = [utterance for part in parts for utterance in part.utterances]
    utterances = ids_of(list(map(trail_of, places))) if all(part.by_place for part in parts) else places
    if not all(utterances):
        raise InputError(f"{name} has a vector whose utterance id is blank; give each one an id.")
    repeated, times = Counter(utterances).most_common(1)[0]
    if times > 1:
        raise InputError(
            f"{name} has {times} vectors for {repeated}; give one system's, with one vector an id."
        )

    spelling = renamed(utterances, known)
    utterances = [spelling.get(key, key) for key in utterances]
    given = zip(utterances, (speaker for part in parts for speaker in part.speakers), strict=True)
    stated = {key: person_of(speaker, key) for key, speaker in given}
    labels = _speakers(stated, dict(zip(utterances, places, strict=True)), speakers, known, name)
    noted = (recording for part in parts for recording in part.recordings or [""] * len(part.utterances))
    recordings = [
        one or recording_of(place, labels[key])
        for key, place, one in zip(utterances, places, noted, strict=True)
    ]
    admit(4 * len(stated) * sum(max(map(len, texts)) for texts in (stated, labels.values(), recordings)))
    ids = np.array(utterances)
    order = ids.argsort()
    rows, start = order.argsort(), 0
    matrix = np.empty((len(ids), parts[0].matrix.shape[1]), np.float32)
    for part in parts:
        with np.errstate(over="ignore"):
            matrix[rows[start : start + len(part.matrix)]] = part.matrix
        start += len(part.matrix)
    if len(broken := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError(
            f"{name}: the vector of {ids[order[broken[0]]]} has a blank, NaN or infinite value; "
            "correct or remove it."
        )
    spoken_by = np.array([labels[utterance] for utterance in utterances])
    return Embeddings(
        ids[order], spoken_by[order], matrix, np.array(recordings)[order], tuple(told(spelling.items()))
    )


def _vector_files(source: Source) -> list[Path]:
    """The files of the first kind present, since a folder often has the same vectors in two forms."""
    if source.path != source.root:
        return [source.path]
    kinds: list[Callable[[Path], bool]] = [
        lambda file: file.name == SAVED_TENSOR and file.parent.name != "spk-level",
        lambda file: file.suffix.lower() == ".npz",
        lambda file: file.suffix.lower() == ".parquet",
        lambda file: file.suffix.lower() == ".ark" and not _NOT_VECTORS.match(file.name),
        lambda file: file.suffix.lower() == ".scp" and not _NOT_VECTORS.match(file.name),
        lambda file: is_table(file) and holds_vectors(source, file),
        lambda file: file.suffix.lower() == ".npy",
        lambda file: file.suffix.lower() in (".safetensors", ".pt", ".pth"),
        lambda file: file.suffix.lower() == ".json",
    ]
    for kind in kinds:
        if files := list(filter(kind, source.files)):
            return files
    raise InputError(f"{source.name()} has no embeddings; give {_TAKEN}.")


def _speakers(
    stated: dict[str, str],
    places: Mapping[str, str],
    pattern: str | None,
    known: Mapping[str, str],
    name: str,
) -> dict[str, str]:
    doubt = "nothing states it"
    if pattern:
        own, doubt = by_pattern(pattern, places, name), f"'{pattern}' does not match it"
    elif any(stated.values()):
        own = Labels(name, Trust.STATED, stated)
    else:
        layout = read_layout(list(map(trail_of, places.values())))
        own, doubt = (
            Labels(name, Trust.LAYOUT, dict(zip(stated, layout.speakers, strict=True))),
            layout.doubt or doubt,
        )
    labels = settle([Labels("the lists", Trust.KNOWN, known), own])
    if nameless := stated.keys() - labels.keys():
        raise unclear(name, places[min(nameless)], doubt)
    return labels
