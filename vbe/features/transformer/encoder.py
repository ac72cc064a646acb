"""Statistics of a pretrained speech encoder's first layers, which still hold the sound of the voice."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from vbe.features.base import Feature
from vbe.models.base import ModelCard
from vbe.models.device import torch_engine
from vbe.models.fast_paths import STOCK, Accelerated
from vbe.models.transformer_files import SAFETENSORS, WAVE_MODELS, find_transformer
from vbe.models.weights import Weights

if TYPE_CHECKING:
    from torch import nn

LEVEL = 0.05  # every wave is brought to this RMS, so that an anonymiser's gain changes nothing


class Encoder(Feature, Accelerated["nn.Module"]):
    """`source` is a Whisper, wav2vec2 or WavLM model."""

    weights = Weights("openai/whisper-tiny", "Apache-2.0", SAFETENSORS)
    name, recipe = "encoder", "2; mean and deviation of three early layers"
    middle = False

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        self._model = find_transformer(source or self.weights.source, ("whisper", *WAVE_MODELS))
        self.device = device
        self.card = ModelCard(
            name=self.name,
            source=self._model.source,
            revision=self._model.revision,
            engine=torch_engine(device),
            precision="float32",
            recipe=self.recipe,
        )
        # The attackers that learn magnify the faintest channels, where bfloat16 would move their figures.
        self.choose_path("float32")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._statistics(wave * (LEVEL / (float(wave.std()) or 1))) for wave in waves]

    def _statistics(self, wave: np.ndarray) -> np.ndarray:
        return self.trace(self.network, [wave])[0]

    def trace(self, network: nn.Module, waves: Sequence[np.ndarray]) -> np.ndarray:
        from vbe.features.transformer.networks import layer_statistics

        return np.array([layer_statistics(network, wave, self.device).ravel() for wave in waves])

    def working_megabytes(self, seconds: float) -> float:
        return 500 + 2 * seconds

    def build(self, path: str) -> nn.Module:
        from vbe.features.transformer.networks import load_layers
        from vbe.models.products import with_frame_layers

        layers = load_layers(self._model, middle=self.middle).to(self.device)
        return layers if path == STOCK else with_frame_layers(layers)
