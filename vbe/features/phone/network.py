"""A small VQ-VAE over log-mel frames. It gives one code for every 20 ms of speech."""

import numpy as np
import torch
from speechbrain.lobes.features import Fbank
from torch import Tensor, nn
from torch.nn.functional import mse_loss, normalize

from vbe.models.torch_settings import prepare_torch

BANDS = 40
WIDTH = 128
CODES = 256
CODE_SIZE = 12  # short codes of unit length keep the whole codebook in use
SILENCE_DB = 30  # a frame this far below the loud ones is silence
COMMITMENT = 0.25


class PhoneNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fbank = Fbank(n_mels=BANDS)
        self.encoder = nn.Sequential(
            *_layer(nn.Conv1d(BANDS, WIDTH, 3, padding=1)),
            *_layer(nn.Conv1d(WIDTH, WIDTH, 3, stride=2, padding=1)),
            nn.Conv1d(WIDTH, CODE_SIZE, 1),
        )
        self.codebook = nn.Parameter(torch.randn(CODES, CODE_SIZE) / 10)
        self.decoder = nn.Sequential(
            *_layer(nn.Conv1d(CODE_SIZE, WIDTH, 3, padding=1)),
            *_layer(nn.Conv1d(WIDTH, WIDTH, 1)),
            nn.Conv1d(WIDTH, BANDS, 1),
        )

    def forward(self, waves: Tensor) -> Tensor:
        """The training loss of waves of one length."""
        frames, speech = self._frames(waves)
        latents, codes = self._encode(frames)
        chosen = normalize(self.codebook)[codes]
        rebuilt = self.decoder((latents + (chosen - latents).detach()).mT).mT
        return (
            mse_loss(rebuilt[speech], frames[:, ::2][speech])
            + mse_loss(chosen[speech], latents[speech].detach())
            + COMMITMENT * mse_loss(latents[speech], chosen[speech].detach())
        )

    @torch.inference_mode()
    def embed_array(self, wave: np.ndarray) -> np.ndarray:
        """The share of the wave's speech that each code has."""
        prepare_torch()
        frames, speech = self._frames(
            torch.tensor(wave, dtype=torch.float32, device=self.codebook.device)[None]
        )
        counts = self._encode(frames)[1][speech].bincount(minlength=CODES)
        return (counts / counts.sum()).cpu().numpy()

    def _frames(self, waves: Tensor) -> tuple[Tensor, Tensor]:
        """Log-mel frames, and which codes are speech. With the mean goes most of the timbre."""
        decibels = self.fbank(waves)
        level = (10 ** (decibels[:, ::2] / 10)).sum(dim=2).log10() * 10
        speech = level >= level.quantile(0.95, dim=1, keepdim=True) - SILENCE_DB
        share = (speech / speech.sum(dim=1, keepdim=True))[:, None]
        return (decibels - share @ decibels[:, ::2]) / 10, speech

    def _encode(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        latents = normalize(self.encoder(frames.mT).mT, dim=2)
        return latents, (latents @ normalize(self.codebook).T).argmax(dim=2)


def _layer(convolution: nn.Conv1d) -> list[nn.Module]:
    return [convolution, nn.ReLU(), nn.BatchNorm1d(WIDTH)]
