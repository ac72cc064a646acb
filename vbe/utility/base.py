"""The interface behind which every utility measure sits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np

from vbe.corpus.speech import Utterance
from vbe.errors import InputError
from vbe.metrics.definitions import UTILITY, UTILITY_OPTIONS
from vbe.metrics.intervals import Estimate
from vbe.models.base import Extractor, ModelCard
from vbe.settings import Settings

Speech = Mapping[str, Sequence[Utterance]]  # the same utterances in each version, the untouched one first
Run = Callable[[Extractor, Speech], dict[str, list[np.ndarray]]]  # through the cache, with a progress bar


class NothingToScoreAgainst(InputError):
    """The speech lacks the labels that a measure needs."""


@dataclass(frozen=True)
class Scored(ABC):
    """What a measure keeps of one version of the speech. Its fields are stored as the run's evidence."""

    utterance: np.ndarray
    speaker: np.ndarray

    @abstractmethod
    def figures(self) -> tuple[str, dict[str, Estimate]]:
        """The model's name, which the rows give as their feature, and the figures by metric."""

    @property
    def answers(self) -> np.ndarray | None:
        """What the speech was scored against, which comparable runs share."""
        return None


class UtilityMeasure(ABC):
    """Making one finds its model, or raises ModelUnavailable or NothingToScoreAgainst."""

    kind: ClassVar[str]  # what its records are called in the stored format
    record: ClassVar[type[Scored]]
    model_name: ClassVar[str]  # under which it is listed when it is unavailable
    model_settings: ClassVar[tuple[str, ...]] = ()  # giving one of these insists on the measure
    by_default: ClassVar[bool] = True

    card: ModelCard
    needs_untouched: bool = False  # whether it scores against the untouched speech, and not against labels

    def __init__(self, settings: Settings, speech: Speech) -> None:
        self.warnings: list[str] = []
        self.about: dict[str, Any] = {}  # for the run's provenance

    def scorable(self, speech: Speech) -> Speech:
        return speech

    @abstractmethod
    def score(self, speech: Speech, run: Run) -> Mapping[str, Scored]:
        """A record for each version."""

    @staticmethod
    @abstractmethod
    def method(about: Mapping[str, Any], settings: Mapping[str, Any], models: Mapping[str, Any]) -> str:
        """A sentence for the methods. `about` also says how many utterances were `scored`, `of` all."""


def measures() -> dict[str, type[UtilityMeasure]]:
    """By the names that `--utility` takes."""
    return {option: resolve_name(UTILITY[metric]) for option, metric in UTILITY_OPTIONS.items()}


def labels(utterances: Sequence[Utterance]) -> tuple[np.ndarray, np.ndarray]:
    """The first two fields of a record."""
    ids, speakers = np.array([(u.id, u.speaker) for u in utterances]).T
    return ids, speakers
