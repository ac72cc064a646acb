"""Statistics of a pretrained speech encoder's first layers, which still hold the sound of the voice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from vbe.features.base import Feature
from vbe.models.base import ModelCard
from vbe.models.device import fastest_precision, torch_engine
from vbe.models.lazy import loaded_once
from vbe.models.transformer_files import SAFETENSORS, WAVE_MODELS, find_transformer
from vbe.models.weights import Weights

if TYPE_CHECKING:
    from torch import nn

LEVEL = 0.05  # every wave is brought to this RMS, so that an anonymiser's gain changes nothing


class Encoder(Feature):
    """`source` is a Whisper, wav2vec2 or WavLM model."""

    weights = Weights("openai/whisper-tiny", "Apache-2.0", SAFETENSORS)
    name, recipe = "encoder", "2; mean and deviation of three early layers"
    middle = False

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        self._model = find_transformer(source or self.weights.source, ("whisper", *WAVE_MODELS))
        self._device = device
        self.card = ModelCard(
            name=self.name,
            source=self._model.source,
            revision=self._model.revision,
            engine=torch_engine(device),
            precision=fastest_precision(device),
            recipe=self.recipe,
        )

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._statistics(wave * (LEVEL / (float(wave.std()) or 1))) for wave in waves]

    def _statistics(self, wave: np.ndarray) -> np.ndarray:
        layers = self._layers
        from vbe.features.transformer.networks import layer_statistics

        return layer_statistics(layers, wave, self._device, self.card.precision).ravel()

    def working_megabytes(self, seconds: float) -> float:
        return 500 + 2 * seconds

    @loaded_once
    def _layers(self) -> nn.Module:
        from vbe.features.transformer.networks import load_layers

        return load_layers(self._model, middle=self.middle).to(self._device)
