"""wav2vec2 or one of its kin, under a head from the Transformers library."""

from typing import Any, ClassVar

import numpy as np

from vbe.models.base import Extractor, ModelCard
from vbe.models.device import resolve_device, torch_engine
from vbe.models.lazy import loaded_once
from vbe.models.transformer_files import WAVE_MODELS, find_transformer
from vbe.utility.level import levelled
from vbe.utility.whisper.pieces import cut_at_pauses

KINDS = (
    *WAVE_MODELS,
    "hubert",
    "data2vec-audio",
    "wav2vec2-conformer",
    "unispeech",
    "unispeech-sat",
    "sew",
    "sew-d",
)


class WaveModel(Extractor):
    head: ClassVar[str]  # the library's class

    def __init__(self, source: str, name: str, device: str, precision: str = "float32") -> None:
        self.model, self._device = find_transformer(source, KINDS), resolve_device(device)
        self.card = ModelCard(
            name, self.model.source, self.model.revision, torch_engine(self._device), precision, recipe="1"
        )

    def logits(self, wave: np.ndarray) -> list[np.ndarray]:
        """For each piece of up to 30 s. Each goes alone, since padding would change them."""
        network = self._network
        import torch

        from vbe.models.torch_settings import prepare_torch
        from vbe.models.transformer_loading import SHORTEST_PIECE, standardised

        prepare_torch()
        found = []
        for piece in cut_at_pauses(wave if self.model.normalise else levelled(wave)):
            padded = np.pad(piece, (0, max(0, SHORTEST_PIECE - len(piece))))
            samples = torch.tensor(padded, dtype=torch.float32, device=self._device)
            with torch.inference_mode():
                given = (standardised(samples) if self.model.normalise else samples).to(network.dtype)
                found.append(network(given[None]).logits[0].float().cpu().numpy())
        return found

    def working_megabytes(self, seconds: float) -> float:
        return 100 + 20 * min(seconds, 30)

    @loaded_once
    def _network(self) -> Any:
        import torch
        import transformers

        from vbe.models.transformer_loading import load_pretrained

        network = load_pretrained(getattr(transformers, self.head), self.model)
        return network.to(self._device, getattr(torch, self.card.precision))
