"""The d-vector's mel front end and LSTM, in torch from end to end so that gradients reach the wave."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.device import prepare_torch
from vbe.features.dvector import HOP, WINDOW_FRAMES, window_starts
from vbe.features.parts.checkpoint import fill, read_checkpoint

N_FFT = 400
N_MELS = 40
SIZE = 256
_WINDOWS_AT_ONCE = 16


class DVectorNetwork(nn.Module):
    hann: torch.Tensor
    mel_filters: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        # One three-layer LSTM in two parts. On a few loud windows the first layer magnifies rounding errors
        # a thousandfold, so only the other two may use bfloat16.
        self.first = nn.LSTM(N_MELS, SIZE)
        self.rest = nn.LSTM(SIZE, SIZE, num_layers=2)
        self.linear = nn.Linear(SIZE, SIZE)
        self.register_buffer("hann", torch.hann_window(N_FFT), persistent=False)
        self.register_buffer("mel_filters", _slaney_filters(), persistent=False)

    def windows(self, speech: torch.Tensor) -> torch.Tensor:
        """A levelled and trimmed wave as (windows, frames, bands) of mel power. There is no logarithm."""
        starts = window_starts(len(speech))
        shortfall = (starts[-1] + WINDOW_FRAMES) * HOP - len(speech)
        padded = nn.functional.pad(speech, (0, max(shortfall, 0)))
        spectrum = torch.stft(padded, N_FFT, HOP, window=self.hann, pad_mode="constant", return_complex=True)
        mel = (spectrum.real.square() + spectrum.imag.square()).T @ self.mel_filters
        return torch.stack([mel[start : start + WINDOW_FRAMES] for start in starts])

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """One unit vector a window."""
        frames, _ = self.first(windows.transpose(0, 1))
        dtype = next(self.rest.parameters()).dtype
        # The cells sum over 160 frames. They stay in float32, which cuts the error of bfloat16 tenfold.
        cells = windows.new_zeros(self.rest.num_layers, len(windows), SIZE)
        frames, _ = self.rest(frames.to(dtype), (cells.to(dtype), cells))
        return nn.functional.normalize(self.linear(frames[-1].float()).relu(), dim=1)

    def embed(self, speech: Sequence[torch.Tensor]) -> torch.Tensor:
        """One unit vector a wave. Windows are all of one length, so they batch across waves."""
        windows = [self.windows(wave) for wave in speech]
        run = self if torch.is_grad_enabled() else self._in_equal_batches
        vectors = run(torch.cat(windows))
        means = [own.mean(dim=0) for own in vectors.split([len(own) for own in windows])]
        return nn.functional.normalize(torch.stack(means), dim=1)

    def _in_equal_batches(self, windows: torch.Tensor) -> torch.Tensor:
        """Rounding depends on a batch's size. With one size, no result depends on its neighbours."""
        filled = nn.functional.pad(windows, (0, 0, 0, 0, 0, -len(windows) % _WINDOWS_AT_ONCE))
        return torch.cat([self(batch) for batch in filled.split(_WINDOWS_AT_ONCE)])[: len(windows)]

    @torch.inference_mode()
    def embed_arrays(self, speech: Sequence[np.ndarray]) -> list[np.ndarray]:
        prepare_torch()
        waves = [torch.as_tensor(wave, dtype=torch.float32, device=self.hann.device) for wave in speech]
        return list(self.embed(waves).cpu().numpy())


def load_network(path: Path, precision: str = "float32") -> DVectorNetwork:
    tensors = read_checkpoint(path, inside="model_state")
    network = DVectorNetwork()
    fill(network, {_our_name(name): tensors[name] for name in tensors if "similarity" not in name}, path)
    network.rest.to(getattr(torch, precision))
    return network.requires_grad_(False)


def _our_name(name: str) -> str:
    if name.endswith("_l0"):
        return name.replace("lstm", "first")
    return name.replace("lstm", "rest").replace("_l1", "_l0").replace("_l2", "_l1")


def _slaney_filters() -> torch.Tensor:
    """librosa's default mel filters, as (frequencies, bands). Importing librosa would slow the start."""
    step = np.log(6.4) / 27  # the scale is linear up to 1 kHz, which is 15 mels, and logarithmic above
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, N_MELS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(N_FFT, 1 / SAMPLE_RATE)
    triangles = [edges[band : band + 3] for band in range(N_MELS)]
    filters = [np.interp(hertz, corners, [0, 2 / np.ptp(corners), 0]) for corners in triangles]
    return torch.tensor(np.stack(filters, axis=1), dtype=torch.float32)
