"""The spaces in which a bridge can work. Waves are (batch, samples) at an RMS of 1."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from vbe.corpus.audio import SAMPLE_RATE

N_FFT = 512
HOP = 160
BANDS = 48
PHASE_ROUNDS = 4
EMPHASIS = 0.8  # for held-back speakers, less lowered the MOS, and more raised the WER
MOST_GAIN = 1.3  # that is emphasised


class Latent(nn.Module, ABC):
    size: int

    @abstractmethod
    def encode(self, waves: Tensor) -> Tensor:
        """As (batch, frames, size)."""

    @abstractmethod
    def decode(self, latents: Tensor, like: Tensor) -> Tensor:
        """Waves as long as `like`, which also lends whatever the latents do not hold."""

    def outline(self, latents: Tensor) -> Tensor:
        """A coarser view in the same unit, in which errors count again."""
        return latents


class Spectrogram(Latent):
    """The cube root of the magnitudes, which is about how loud each sounds."""

    size = N_FFT // 2 + 1
    bands: Tensor

    def __init__(self) -> None:
        super().__init__()
        mels = torch.log1p(torch.linspace(0, SAMPLE_RATE / 2, self.size) / 700)
        triangles = (1 - (mels[:, None] / mels[-1] * (BANDS + 1) - torch.arange(1, BANDS + 1)).abs()).relu()
        self.register_buffer("bands", triangles / triangles.sum(dim=0))

    def encode(self, waves: Tensor) -> Tensor:
        return _sixth_root(power_of(stft(waves)) + 1e-10)

    def decode(self, latents: Tensor, like: Tensor) -> Tensor:
        """The phase starts as that of `like`, and Griffin and Lim's method fits it to the new magnitudes.

        An estimate hedges between speech and perturbation, so its change is emphasised, as by a post-filter.
        """
        change = (latents.relu() / self.encode(like)).clamp(max=MOST_GAIN)
        magnitudes, waves = (latents.relu() * change**EMPHASIS) ** 3, like
        for _ in range(PHASE_ROUNDS):
            waves = istft(magnitudes * stft(waves).sgn(), like.shape[-1])
        return waves

    def outline(self, latents: Tensor) -> Tensor:
        """The mean power in mel bands."""
        return _sixth_root((latents.relu() ** 3).square() @ self.bands + 1e-4)


def stft(waves: Tensor) -> Tensor:
    window = torch.hann_window(N_FFT, device=waves.device)
    return torch.stft(waves, N_FFT, HOP, window=window, pad_mode="constant", return_complex=True).mT


def istft(spectra: Tensor, samples: int) -> Tensor:
    window = torch.hann_window(N_FFT, device=spectra.device)
    return torch.istft(spectra.mT, N_FFT, HOP, window=window, length=samples)


def power_of(spectra: Tensor) -> Tensor:
    return spectra.real.square() + spectra.imag.square()


def _sixth_root(power: Tensor) -> Tensor:
    return (power.log() / 6).exp()  # several times faster than a fractional power
