"""What is said and when: a late layer of a speech recogniser, one vector every 20 ms."""

import math

import numpy as np
import torch
import transformers
from torch import Tensor

from vbe.baselines.anonymisers.hub import RECOGNISER, fetching
from vbe.models.device import fastest_precision
from vbe.models.transformer_files import find_transformer
from vbe.models.transformer_loading import LONGEST_PIECE, load_pretrained, standardised

LAYER = 8  # earlier layers know more of the speaker, and later ones give up sounds for letters
STEP = 320
_SPAN = 400  # the samples that one vector is made from


class ContentEncoder:
    def __init__(self) -> None:
        with fetching():
            model = find_transformer(RECOGNISER, ["wav2vec2"])
        network = load_pretrained(transformers.AutoModel, model, num_hidden_layers=LAYER)
        # Or the normalised weights would be computed again for every wave.
        torch.nn.utils.parametrize.remove_parametrizations(network.encoder.pos_conv_embed.conv, "weight")
        self._network = network.to(getattr(torch, fastest_precision("cpu")))

    @torch.no_grad()
    def __call__(self, wave: np.ndarray) -> Tensor:
        """Row i is centred on sample i * STEP."""
        samples = standardised(torch.tensor(np.pad(wave, _SPAN // 2), dtype=torch.float32))
        samples = samples.to(self._network.dtype)
        rows = np.arange(len(wave) // STEP + 1)
        parts = np.array_split(rows, math.ceil(len(samples) / LONGEST_PIECE))
        pieces = (samples[None, part[0] * STEP : part[-1] * STEP + _SPAN] for part in parts)
        return torch.cat([self._network(piece).last_hidden_state[0] for piece in pieces]).float()
