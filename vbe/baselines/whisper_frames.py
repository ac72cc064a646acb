"""Whisper's encoder on speech of any length, in torch from end to end so that gradients reach the wave."""

import math

import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import gelu

from vbe.models.transformer_files import find_transformer
from vbe.models.transformer_loading import LONGEST_PIECE, load_pretrained

WHISPER = "openai/whisper-tiny"
LEVEL = 0.05  # every wave is brought to this RMS
_WINDOW, _HOP = 400, 160


class WhisperFrames(nn.Module):
    """A wave to the first layer's state for every 20 ms. Later layers follow the sound less closely."""

    filters: Tensor

    def __init__(self, source: str) -> None:
        super().__init__()
        model = find_transformer(source, ("whisper",))
        whisper = load_pretrained(transformers.WhisperModel, model, encoder_layers=1, decoder_layers=0)
        self.encoder = whisper.encoder.requires_grad_(False)
        filters = transformers.WhisperFeatureExtractor(whisper.config.num_mel_bins).mel_filters
        self.register_buffer("filters", torch.tensor(filters.T, dtype=torch.float32))

    def forward(self, wave: Tensor) -> Tensor:
        levelled = wave * LEVEL / wave.square().mean().clamp(min=1e-12).sqrt()
        return torch.cat(
            [self._states(p) for p in levelled.tensor_split(math.ceil(len(wave) / LONGEST_PIECE))]
        )

    def _states(self, wave: Tensor) -> Tensor:
        window = torch.hann_window(_WINDOW, device=wave.device)
        spectrum = torch.stft(wave, _WINDOW, _HOP, window=window, pad_mode="constant", return_complex=True)
        bels = (self.filters @ torch.view_as_real(spectrum).square().sum(dim=2)).clamp(min=1e-10).log10()
        mel = (bels.maximum(bels.max() - 8) + 4) / 4  # as Whisper was trained
        states = gelu(self.encoder.conv2(gelu(self.encoder.conv1(mel[None])))).mT
        return self.encoder.layers[0](states + self.encoder.embed_positions.weight[: states.shape[1]], None)[
            0
        ]
