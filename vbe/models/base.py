"""The interface behind which every model sits: speaker features, Whisper and NISQA alike."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np


@dataclass(frozen=True)
class ModelCard:
    """Everything that decides a model's output. A run records it, and the cache is keyed on it."""

    name: str
    source: str  # a hub id, a package or a folder's name; never a full path, since runs are shared
    revision: str  # the weights' hash
    engine: str
    precision: str
    recipe: str  # settings, and a number to raise whenever new code moves the output by more than rounding

    @property
    def key(self) -> str:
        return hashlib.sha256(repr(astuple(self)).encode()).hexdigest()[:20]


class Extractor(ABC):
    """Turns waveforms into one array each.

    Making one finds its weights or raises ModelUnavailable. The network itself is loaded on first use, so
    a run that is wholly cached loads none.
    """

    card: ModelCard
    device: str = "cpu"
    # The user's code may read anything, and need not be safe in threads. So it is run afresh each time,
    # one wave after another on the caller's thread.
    own: bool = False

    @abstractmethod
    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        """One result a mono 16 kHz wave, the same whatever its neighbours. Called from several threads."""

    def working_megabytes(self, seconds: float) -> float:
        """About the memory that one call of `extract` needs when its longest wave lasts this long."""
        return 150 + 2 * seconds
