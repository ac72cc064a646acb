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

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        self._model = find_transformer(source or self.weights.source, ("whisper", *WAVE_MODELS))
        self._device = device
        self.card = ModelCard(
            name="encoder",
            source=self._model.source,
            revision=self._model.revision,
            engine=torch_engine(device),
            precision=fastest_precision(device),
            recipe="2; mean and deviation of three early layers",
        )

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        layers = self._layers
        from vbe.features.transformer.networks import layer_statistics

        levelled = (wave * (LEVEL / (float(wave.std()) or 1)) for wave in waves)
        return [layer_statistics(layers, w, self._device, self.card.precision).ravel() for w in levelled]

    def working_megabytes(self, seconds: float) -> float:
        return 500 + 2 * seconds

    @loaded_once
    def _layers(self) -> nn.Module:
        from vbe.features.transformer.networks import WaveLayers, WhisperLayers

        whisper = self._model.config["model_type"] == "whisper"
        return (WhisperLayers if whisper else WaveLayers)(self._model).to(self._device)
