"""An evaluation as it is being made: its evidence, its figures, and the account of how they came about."""

import hashlib
import platform
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from vbe import __version__
from vbe.corpus.speech import Corpus, LeftOut
from vbe.errors import InputError, ModelUnavailable
from vbe.metrics.intervals import Estimate
from vbe.metrics.row import Metric
from vbe.models.base import ModelCard
from vbe.models.device import passed_over_gpu
from vbe.models.libraries import library_versions
from vbe.progress import Progress
from vbe.sample import SPEECH as SAMPLE
from vbe.settings import Settings
from vbe.tracks.evidence import Evidence, Split
from vbe.tracks.excerpts import Excerpt, excerpts
from vbe.tracks.headline import headline


class Carded(Protocol):
    @property
    def card(self) -> ModelCard: ...


class Key(NamedTuple):
    feature: str
    scenario: str
    subset: str
    metric: str


Figures = dict[Key, Estimate]


def labelled(estimates: Mapping[str, Estimate], feature: str, scenario: str, subset: str = "all") -> Figures:
    return {Key(feature, scenario, subset, metric): estimate for metric, estimate in estimates.items()}


def rows(figures: Figures) -> list[Metric]:
    return [Metric(*key, found.value, found.low, found.high) for key, found in figures.items()]


def fingerprint(records: Iterable[Iterable[object]]) -> str:
    digest = hashlib.sha256()
    for record in records:
        digest.update("\t".join(map(str, record)).encode() + b"\n")
    return digest.hexdigest()[:16]


@dataclass
class Outcome:
    track: str
    source: str  # what the figures were computed from: audio, embeddings or scores
    settings: Settings
    progress: Progress
    evidence: Evidence = field(default_factory=Evidence)
    figures: Figures = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)
    excerpts: list[Excerpt] = field(default_factory=list)
    provenance: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        self.provenance = {
            "version": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "libraries": library_versions(),
            "settings": self.settings.shareable(),
            "synthetic": False,
            "data": {},
            "left_out": [],
            "models": {},
        }

    @property
    def headline(self) -> str:
        synthetic = bool(self.provenance["synthetic"])
        return headline(rows(self.figures), synthetic=synthetic, left_out=self.files_left_out)

    @property
    def files_left_out(self) -> int:
        """Of the system's own output. Figures over the rest may flatter it."""
        judged = {f"the {version} speech" for version in ("anonymised", "protected", "purified")}
        return max(sum(item["from"] == one for item in self.provenance["left_out"]) for one in judged)

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        self.progress.note(f"Warning: {message}")

    def leave_out(self, where: str, items: Sequence[LeftOut]) -> None:
        """Record every item, and name the first few in a warning."""
        if not items:
            return
        self.provenance["left_out"] += [{"from": where, **asdict(item)} for item in items]
        named = "; ".join(f"{item.name} ({item.reason.rstrip('.')})" for item in items[:5])
        more = f"; and {len(items) - 5} more, listed with the run" if len(items) > 5 else ""
        self.warn(f"Left out of {where}, {len(items)} in all: {named}{more}.")

    def record_speech(self, corpora: Mapping[str, Corpus]) -> None:
        for version, corpus in corpora.items():
            self.provenance["data"][version] = {
                "found": corpus.describe(),
                "fingerprint": fingerprint((u.id, u.speaker, u.digest) for u in corpus.utterances),
            }
            self.leave_out(f"the {version} speech", corpus.left_out)
            self.warnings += corpus.notes

    def record_arrays(self, version: str, found: str, *arrays: np.ndarray) -> None:
        digests = ([hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()] for array in arrays)
        self.provenance["data"][version] = {"found": found, "fingerprint": fingerprint(digests)}
        self.progress.note(f"{version}: {found}")

    def record_split(self, split: Split) -> None:
        self.evidence.add(split)
        roles, counts = np.unique(split.role, return_counts=True)
        self.provenance["synthetic"] = set(split.speaker.tolist()) <= {
            folder.name for folder in SAMPLE.iterdir()
        }
        self.provenance["split"] = dict(zip(roles.tolist(), counts.tolist(), strict=True)) | {
            "fingerprint": fingerprint(zip(split.utterance, split.speaker, split.role, strict=True))
        }

    def pick_excerpts(self, corpora: Mapping[str, Corpus]) -> None:
        self.excerpts = excerpts(self.evidence, rows(self.figures), corpora)

    def go_without(self, name: str, reason: str) -> None:
        self.unavailable[name] = reason
        self.progress.note(f"Going on without {name}: {reason}")

    def load[Model: Carded](self, name: str, make: Callable[[], Model], *, named: bool) -> Model | None:
        """A model, or None when a default one cannot be had. Nothing ever stands in for it."""
        try:
            model = make()
        except ModelUnavailable as error:
            if named:
                raise
            self.go_without(name, str(error))
            return None
        if model.card.name in self.provenance["models"]:
            raise InputError(
                f"Two of the models are called {model.card.name}: rename one, or give each a run."
            )
        self.provenance["models"][model.card.name] = asdict(model.card)
        if (note := passed_over_gpu(self.settings.device)) and note not in self.warnings:
            self.warn(note)
        return model
