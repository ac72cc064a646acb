"""A pretrained WavLM, by default the one that Microsoft fine-tuned to verify speakers."""

from collections.abc import Callable, Sequence

import numpy as np

from vbe.features.base import Feature
from vbe.models.base import ModelCard
from vbe.models.device import torch_engine
from vbe.models.lazy import loaded_once
from vbe.models.transformer_files import TORCH_ARCHIVE, WAVE_MODELS, find_transformer
from vbe.models.weights import Weights


class WavLM(Feature):
    """The embedding of the model's speaker head. Without a head: layer statistics, averaged over layers."""

    weights = Weights("microsoft/wavlm-base-plus-sv", "see its model card", TORCH_ARCHIVE)

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        self._model = find_transformer(source or self.weights.source, WAVE_MODELS)
        self.device = device
        self.card = ModelCard(
            name="wavlm",
            source=self._model.source,
            revision=self._model.revision,
            engine=torch_engine(device),
            precision="float32",
            recipe="1; speaker head" if self._model.has_head else "1; mean of three early layers",
        )

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._embed(wave) for wave in waves]

    def working_megabytes(self, seconds: float) -> float:
        return 100 + 40 * min(seconds, 20) + 3 * seconds

    @loaded_once
    def _embed(self) -> Callable[[np.ndarray], np.ndarray]:
        from vbe.features.transformer.networks import WaveLayers, layer_statistics, load_headed

        device = self.device
        if self._model.has_head:
            return load_headed(self._model).to(device).embed_array
        layers = WaveLayers(self._model).to(device)
        return lambda wave: layer_statistics(layers, wave, device).mean(axis=0).ravel()
