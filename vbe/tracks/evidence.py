"""What a run keeps, so that every figure can be computed again without the audio."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from vbe.corpus.records import ScoreTable, TrialList, VerifierScores
from vbe.metrics.ranks import Ranks
from vbe.utility.base import measures
from vbe.utility.mos import Quality as Quality
from vbe.utility.wer import Transcripts as Transcripts


@dataclass(frozen=True)
class Split:
    """Every utterance of the run, sorted by id, and the part it plays."""

    utterance: np.ndarray
    speaker: np.ndarray
    gender: np.ndarray  # "f", "m" or ""
    role: np.ndarray  # reference, input or spare; or enrolment, calibration or test
    recording: np.ndarray | str = ""  # "" where it is not known

    def of(self, role: str) -> tuple[np.ndarray, np.ndarray]:
        """The utterances that play a role, and their speakers."""
        return self.utterance[self.role == role], self.speaker[self.role == role]


@dataclass(frozen=True)
class Vectors:
    """One feature's embeddings of one version of the speech."""

    utterance: np.ndarray  # sorted
    embedding: np.ndarray
    distance: str
    seconds: np.ndarray | float = 0.0  # of each utterance, where it is known

    def lengths(self, utterances: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.seconds, self.utterance.shape)[self.utterance.searchsorted(utterances)]

    def of(self, utterances: np.ndarray) -> np.ndarray:
        rows = self.utterance.searchsorted(utterances)
        if not np.array_equal(self.utterance[rows], utterances):
            raise KeyError("an utterance has no vector")
        return self.embedding[rows]


@dataclass(frozen=True)
class Learnt:
    """The standardised scores of an attacker who learnt, or fused features: `inputs @ references.T`."""

    utterance: np.ndarray  # sorted
    reference: np.ndarray  # the enrolled speakers, sorted
    inputs: np.ndarray
    references: np.ndarray


@dataclass(frozen=True)
class Threshold:
    value: float
    origin: str  # calibrated, given or paper


# The names are part of the stored format. Each comment gives the key under which a kind is filed.
KINDS: dict[str, type] = {
    "split": Split,  # no key, or "pooled"
    "trials": TrialList,  # subset
    "embeddings": Vectors,  # feature, version of the speech
    "scores": ScoreTable,  # feature, scenario, subset
    "learnt": Learnt,  # feature, scenario, subset
    "ranks": Ranks,  # feature, scenario, subset
    "verification": VerifierScores,  # feature
    "threshold": Threshold,  # feature
    # Each utility measure's, such as "transcripts" and "quality": version of the speech
    **{measure.kind: measure.record for measure in measures().values()},
}
_NAMES = {kind: name for name, kind in KINDS.items()}


class Evidence:
    """Records filed by kind and key, as in `evidence.get(Ranks, "dvector", "ignorant", "all")`."""

    def __init__(self) -> None:
        self._records: dict[tuple[type, tuple[str, ...]], Any] = {}

    def add(self, record: object, *key: str) -> None:
        self._records[type(record), key] = record

    def __or__(self, other: Evidence) -> Evidence:
        """Both sets of records. Where they share a key, the other's counts."""
        both = Evidence()
        both._records = self._records | other._records
        return both

    def get[Record](self, kind: type[Record], *key: str) -> Record:
        if (kind, key) not in self._records:
            raise KeyError(f"There is no {kind.__name__} under {key}, only under {list(self.all(kind))}.")
        if isinstance(
            content := self._records[kind, key], bytes
        ):  # a table of runs reads one of each run's dozens
            with np.load(io.BytesIO(content)) as arrays:
                values = {field: array if array.ndim else array.item() for field, array in arrays.items()}
            if kind is ScoreTable and "row" not in values:  # stored as a matrix, with NaN in its gaps
                row, column = np.nonzero(~np.isnan(values["score"]))
                values |= {"row": row, "column": column, "score": values["score"][row, column]}
            self._records[kind, key] = kind(**values)
        return self._records[kind, key]

    def all[Record](self, kind: type[Record]) -> dict[tuple[str, ...], Record]:
        return {key: self.get(kind, *key) for filed, key in list(self._records) if filed is kind}

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Each record as a name such as `ranks/dvector/ignorant/all.npz` and the bytes of that file."""
        for kind, key in list(self._records):
            record: Any = self.get(kind, *key)
            buffer = io.BytesIO()
            np.savez(buffer, allow_pickle=False, **{f.name: getattr(record, f.name) for f in fields(record)})
            parts = [quote(part, safe="").replace(".", "%2E") for part in key]
            yield "/".join([_NAMES[kind], *parts]) + ".npz", buffer.getvalue()

    @classmethod
    def from_files(cls, files: Iterable[tuple[str, bytes]]) -> Evidence:
        evidence = cls()
        for name, content in files:
            kind, *key = name.removesuffix(".npz").split("/")
            evidence._records[KINDS[kind], tuple(map(unquote, key))] = content
        return evidence
