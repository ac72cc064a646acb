"""NISQA's predicted mean opinion score (Mittag et al., 2021), of each clip at 16 kHz and at its own level."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from vbe.models.base import Extractor, ModelCard
from vbe.models.device import resolve_device, torch_engine
from vbe.models.lazy import loaded_once
from vbe.models.memory import naming_shortage
from vbe.models.torch_settings import borrowing_torch, prepare_torch
from vbe.models.weights import file_hash
from vbe.utility.nisqa.weights import SHA256, NisqaWeights, find_weights

if TYPE_CHECKING:
    from vbe.utility.nisqa.network import Network


class Nisqa(Extractor):
    """`source` is a weights file. Without one: `VBE_NISQA`, else the published weights."""

    weights = NisqaWeights()

    def __init__(self, source: str | None = None, device: str = "auto") -> None:
        self.device = resolve_device(device)
        self._path = find_weights(source)
        revision = file_hash(self._path)
        self.card = ModelCard(
            name="nisqa",
            source=self.weights.source if revision == SHA256 else self._path.name,
            revision=revision,
            engine=torch_engine(self.device),
            precision="float32",
            recipe="1, 16 kHz",
        )
        if revision != SHA256:
            with naming_shortage("nisqa"), borrowing_torch():
                _ = self._network  # so that a wrong file is refused before a run starts, not at its end

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        prepare_torch()
        return [np.array(self._score(wave), dtype=np.float32) for wave in waves]

    def working_megabytes(self, seconds: float) -> float:
        return 60 + seconds

    def _score(self, wave: np.ndarray) -> float:
        """A clip too short for NISQA is repeated, since padding would sound like a dropout.

        One too long gets the mean score of the fewest equal parts that fit.
        """
        network = self._network
        if len(wave) < network.fewest_samples:
            wave = np.resize(wave, network.fewest_samples)
        parts = np.array_split(wave, math.ceil(len(wave) / network.most_samples))
        return float(np.mean([network.mos(part) for part in parts]))

    @loaded_once
    def _network(self) -> Network:
        from vbe.utility.nisqa.network import Network

        return Network(self._path, self.device)
