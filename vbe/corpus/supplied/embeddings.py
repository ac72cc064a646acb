"""The user's own embeddings: one file, or a folder or archive of several, pooled."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vbe.corpus.discovery.labels import Labels, Trust, by_pattern, settle, unclear
from vbe.corpus.discovery.layouts import read_layout
from vbe.corpus.names import recording_of, trail_of
from vbe.corpus.records import Embeddings
from vbe.corpus.source import Source, open_source
from vbe.corpus.supplied.vectors import SAVED_TENSOR, VectorFile, from_arrays, read_vectors
from vbe.corpus.tabular.headers import has_columns
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits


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
    with open_source(given, limits) as source:
        name, parts = source.name(), []
        for file in _vector_files(source):
            parts.append(read_vectors(source, file))
            source.admit(sum(4 * part.matrix.size for part in parts), source.path)
    return _pooled(parts, name, speakers, known or {}, lambda size: source.admit(size, source.path))


def _pooled(
    parts: Sequence[VectorFile],
    name: str,
    speakers: str | None,
    known: Mapping[str, str],
    admit: Callable[[int], None],
) -> Embeddings:
    if len({part.matrix.shape[1] for part in parts}) > 1:
        raise InputError(f"{name} has vectors of different lengths; give the vectors of one model.")
    utterances = [utterance for part in parts for utterance in part.utterances]
    if not all(utterances):
        raise InputError(f"{name} has a vector whose utterance id is blank; give each one an id.")
    repeated, times = Counter(utterances).most_common(1)[0]
    if times > 1:
        raise InputError(
            f"{name} has {times} vectors for {repeated}; give one system's, with one vector an id."
        )

    stated = dict(zip(utterances, (speaker for part in parts for speaker in part.speakers), strict=True))
    labels = _speakers(stated, speakers, known, name)
    noted = (recording for part in parts for recording in part.recordings or [""] * len(part.utterances))
    recordings = [one or recording_of(key, labels[key]) for key, one in zip(utterances, noted, strict=True)]
    admit(4 * len(stated) * sum(max(map(len, texts)) for texts in (stated, labels.values(), recordings)))
    ids = np.array(utterances)
    order = ids.argsort()
    places, start = order.argsort(), 0
    matrix = np.empty((len(ids), parts[0].matrix.shape[1]), np.float32)
    for part in parts:
        with np.errstate(over="ignore"):
            matrix[places[start : start + len(part.matrix)]] = part.matrix
        start += len(part.matrix)
    if len(broken := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError(
            f"{name}: the vector of {ids[order[broken[0]]]} has a blank, NaN or infinite value; "
            "correct or remove it."
        )
    spoken_by = np.array([labels[utterance] for utterance in utterances])
    return Embeddings(ids[order], spoken_by[order], matrix, np.array(recordings)[order])


def _vector_files(source: Source) -> list[Path]:
    """The files of the first kind present, since a folder often has the same vectors in two forms."""
    if source.path != source.root:
        return [source.path]
    kinds: list[Callable[[Path], bool]] = [
        lambda file: file.name == SAVED_TENSOR and file.parent.name != "spk-level",
        lambda file: file.suffix.lower() == ".npz",
        lambda file: file.suffix.lower() == ".parquet",
        # Kaldi's recipes keep speakers' means as spk_xvector.ark, and each job's part as xvector.1.ark.
        lambda file: file.suffix.lower() == ".ark" and not file.name.startswith("spk_"),
        lambda file: (
            file.suffix.lower() == ".scp" and not file.name.startswith(("spk_", "wav.", "feats.", "vad."))
        ),
        lambda file: file.suffix.lower() in (".csv", ".tsv") and has_columns(source, file, ["utterance"]),
    ]
    for kind in kinds:
        if files := list(filter(kind, source.files)):
            return files
    raise InputError(
        f"{source.name()} has no embeddings; give .npz, CSV, Parquet, ark or scp, or an utt-level folder."
    )


def _speakers(
    stated: dict[str, str], pattern: str | None, known: Mapping[str, str], name: str
) -> dict[str, str]:
    doubt = "nothing states it"
    if pattern:
        own, doubt = by_pattern(pattern, {key: key for key in stated}, name), f"'{pattern}' does not match it"
    elif any(stated.values()):
        own = Labels(name, Trust.STATED, stated)
    else:
        layout = read_layout([trail_of(key) for key in stated])
        own, doubt = (
            Labels(name, Trust.LAYOUT, dict(zip(stated, layout.speakers, strict=True))),
            layout.doubt or doubt,
        )
    labels = settle([Labels("the lists", Trust.KNOWN, known), own])
    if nameless := stated.keys() - labels.keys():
        raise unclear(name, min(nameless), doubt)
    return labels
