"""The d-vector's mel front end and LSTM, in torch from end to end so that gradients reach the wave."""

from collections.abc import Callable, Iterable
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

Run = Callable[[Tensor], Tensor]


class DVectorNetwork(nn.Module):
    hann: Tensor
    mel_filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        # One three-layer LSTM in two parts, because the first layer needs more precision than the others.
        self.first = nn.LSTM(N_MELS, SIZE)
        self.rest = nn.LSTM(SIZE, SIZE, num_layers=2)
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
        return self._project(self.states(windows))

    def states(self, windows: Tensor) -> Tensor:
        """The LSTM's output at the end of each window."""
        return self.rest(self.first(windows)[0])[0][-1]

    @torch.inference_mode()
    def embed(self, speech: Iterable[np.ndarray], states: Run) -> list[np.ndarray]:
        """One unit vector a wave. Windows are of one length, so `states` gets those of all waves at once."""
        prepare_torch()
        windows = [self.windows(torch.as_tensor(wave).to(self.hann)) for wave in speech]
        by_wave = states(torch.cat(windows, dim=1)).split([own.shape[1] for own in windows])
        means = (self._project(own).mean(dim=0) for own in by_wave)
        return [nn.functional.normalize(mean, dim=0).cpu().numpy() for mean in means]

    def _mel(self, frames: Tensor) -> Tensor:
        """The filters have a row each for the real and the imaginary part, which saves adding them."""
        return torch.view_as_real(torch.fft.rfft(frames * self.hann)).flatten(1).square() @ self.mel_filters

    def _project(self, states: Tensor) -> Tensor:
        return nn.functional.normalize(self.linear(states).relu(), dim=1)


def in_equal_batches(run: Run, windows: Tensor) -> Tensor:
    """Rounding depends on a batch's size. With one size, no result depends on its neighbours."""
    count = windows.shape[1]
    filled = nn.functional.pad(windows, (0, 0, 0, -count % _WINDOWS_AT_ONCE))
    return torch.cat([run(batch) for batch in filled.split(_WINDOWS_AT_ONCE, dim=1)], dim=-2)[..., :count, :]


def load_network(path: Path) -> DVectorNetwork:
    tensors = read_checkpoint(path, inside="model_state")
    network = DVectorNetwork()
    fill(network, {_our_name(name): tensors[name] for name in tensors if "similarity" not in name}, path)
    return network.requires_grad_(False)


def _our_name(name: str) -> str:
    if name.endswith("_l0"):
        return name.replace("lstm", "first")
    return name.replace("lstm", "rest").replace("_l1", "_l0").replace("_l2", "_l1")


def _slaney_filters() -> Tensor:
    """librosa's default mel filters, as (frequencies, bands). Importing librosa would slow the start."""
    step = np.log(6.4) / 27  # the scale is linear up to 1 kHz, which is 15 mels, and logarithmic above
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, N_MELS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(N_FFT, 1 / SAMPLE_RATE)
    triangles = [edges[band : band + 3] for band in range(N_MELS)]
    filters = [np.interp(hertz, corners, [0, 2 / np.ptp(corners), 0]) for corners in triangles]
    return torch.tensor(np.stack(filters, axis=1), dtype=torch.float32)
