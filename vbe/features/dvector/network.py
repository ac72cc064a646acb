"""The d-vector's mel front end and LSTM, in torch from end to end so that gradients reach the wave."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.dvector.speech import HOP, WINDOW_FRAMES, window_starts
from vbe.models.checkpoint import fill, read_checkpoint
from vbe.models.torch_settings import prepare_torch

N_FFT = 400
N_MELS = 40
SIZE = 256
_WINDOWS_AT_ONCE = 8
_FRAMES_AT_ONCE = 256  # their spectra fit the processor's cache
_PUBLISHED = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"  # Resemblyzer 0.1.4's weights


class DVectorNetwork(nn.Module):
    hann: Tensor
    mel_filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(N_MELS, SIZE, num_layers=3)
        self.linear = nn.Linear(SIZE, SIZE)
        self.register_buffer("hann", torch.hann_window(N_FFT), persistent=False)
        self.register_buffer("mel_filters", _slaney_filters().repeat_interleave(2, dim=0), persistent=False)

    def windows(self, speech: Tensor) -> Tensor:
        """A levelled and trimmed wave as (frames, windows, bands) of mel power. There is no logarithm."""
        starts = window_starts(len(speech))
        frames = starts[-1] + WINDOW_FRAMES
        padded = nn.functional.pad(speech, (N_FFT // 2, max(frames * HOP - len(speech), 0) + N_FFT // 2))
        blocks = padded.unfold(0, N_FFT, HOP)[:frames].split(_FRAMES_AT_ONCE)
        mel = torch.cat([self._mel(block) for block in blocks])
        return mel.unfold(0, WINDOW_FRAMES, starts.step).permute(2, 0, 1)

    def forward(self, windows: Tensor) -> Tensor:
        """One unit vector a window."""
        return nn.functional.normalize(self.linear(self.lstm(windows)[0][-1]).relu(), dim=1)

    @torch.inference_mode()
    def embed(self, speech: Iterable[np.ndarray]) -> list[np.ndarray]:
        """One unit vector a wave. Windows are of one length, so those of all waves share batches."""
        prepare_torch()
        windows = [self.windows(torch.as_tensor(wave).to(self.hann)) for wave in speech]
        counts = [own.shape[1] for own in windows]
        # Rounding depends on a batch's size. With one size, no result depends on its neighbours.
        filled = nn.functional.pad(torch.cat(windows, dim=1), (0, 0, 0, -sum(counts) % _WINDOWS_AT_ONCE))
        vectors = torch.cat([self(batch) for batch in filled.split(_WINDOWS_AT_ONCE, dim=1)])
        means = (own.mean(dim=0) for own in vectors[: sum(counts)].split(counts))
        return [nn.functional.normalize(mean, dim=0).cpu().numpy() for mean in means]

    def _mel(self, frames: Tensor) -> Tensor:
        """The filters have a row each for the real and the imaginary part, which saves adding them."""
        return torch.view_as_real(torch.fft.rfft(frames * self.hann)).flatten(1).square() @ self.mel_filters


def load_network(path: Path) -> DVectorNetwork:
    tensors = read_checkpoint(path, inside="model_state", trusted=_PUBLISHED)
    network = DVectorNetwork()
    fill(network, {name: tensors[name] for name in tensors if "similarity" not in name}, path)
    return network.requires_grad_(False)


def _slaney_filters() -> Tensor:
    """librosa's default mel filters, as (frequencies, bands). Importing librosa would slow the start."""
    step = np.log(6.4) / 27  # the scale is linear up to 1 kHz, which is 15 mels, and logarithmic above
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, N_MELS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(N_FFT, 1 / SAMPLE_RATE)
    triangles = [edges[band : band + 3] for band in range(N_MELS)]
    filters = [np.interp(hertz, corners, [0, 2 / np.ptp(corners), 0]) for corners in triangles]
    return torch.tensor(np.stack(filters, axis=1), dtype=torch.float32)
