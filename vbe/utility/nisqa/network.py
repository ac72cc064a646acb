"""torchmetrics' NISQA network, fed in small blocks that stay in the processor's cache and without padding."""

import warnings
from pathlib import Path

import numpy as np
import torch
from librosa.filters import mel
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils import fuse_conv_bn_eval
from torchmetrics.functional.audio.nisqa import _NISQADIM

from vbe.corpus.audio import SAMPLE_RATE
from vbe.errors import ModelUnavailable

_FRAMES_AT_ONCE = 64
_SEGMENTS_AT_ONCE = 32
_CONVOLUTIONS = 6
_LEAST_AMPLITUDE = 1e-4
_DYNAMIC_RANGE_DB = 80


class Network:
    def __init__(self, path: Path, device: str) -> None:
        self._device = device
        try:
            with warnings.catch_warnings(action="ignore"):  # mel bands above 8 kHz are rightly empty
                self._load(path)
        except Exception as error:  # a damaged file fails in many ways
            raise ModelUnavailable(
                f"{path} is damaged or is not a NISQA 2.0 checkpoint: name a sound copy of nisqa.tar."
            ) from error
        self._model.to(device)

    @torch.inference_mode()
    def mos(self, wave: np.ndarray) -> float:
        """The score of a wave whose length is from `fewest_samples` to `most_samples`."""
        spectrogram = self._spectrogram(torch.tensor(wave, dtype=torch.float32)).to(self._device)
        segments = spectrogram.unfold(0, self._segment_frames, self._segment_step)[:, None]
        features = torch.cat([self._convolve(block) for block in segments.split(_SEGMENTS_AT_ONCE)])
        with torch.device(self._device):  # the network makes its masks on the default device
            attended, count = self._model.time_dependency(features[None], torch.tensor([len(features)]))
            return self._model.pool_layers[0](attended, count).item()

    def _convolve(self, segments: Tensor) -> Tensor:
        """Blocks come in a few sizes only, since oneDNN compiles new kernels for each shape."""
        block = pad(segments, (0, 0, 0, 0, 0, 0, 0, -len(segments) % 8))
        return self._model.cnn.model(block)[: len(segments)]

    def _spectrogram(self, wave: Tensor) -> Tensor:
        """(frames, bands) in decibels."""
        width = len(self._window)
        frames = pad(wave[None], (width // 2, width // 2), mode="reflect")[0].unfold(0, width, self._hop)
        bands = torch.cat([self._bands(block) for block in frames.split(_FRAMES_AT_ONCE)])
        decibels = 20 * bands.clamp(min=_LEAST_AMPLITUDE).log10()
        return decibels.clamp(min=decibels.max() - _DYNAMIC_RANGE_DB)

    def _bands(self, frames: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(frames * self._window, self._fft_size)
        return torch.from_numpy(np.abs(spectrum.numpy())) @ self._filters  # ten times as fast as torch's abs

    def _load(self, path: Path) -> None:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        settings = checkpoint["args"]
        model = _NISQADIM(settings).eval()
        model.load_state_dict(checkpoint["model_state_dict"])
        self._model = _with_faster_convolutions(model)

        self._hop = int(SAMPLE_RATE * settings["ms_hop_length"])
        self._fft_size = settings["ms_n_fft"]
        self._window = torch.hann_window(int(SAMPLE_RATE * settings["ms_win_length"]))
        filters = mel(
            sr=SAMPLE_RATE, n_fft=self._fft_size, n_mels=settings["ms_n_mels"], fmax=settings["ms_fmax"]
        )
        self._filters = torch.tensor(filters.T).contiguous()

        self._segment_frames, self._segment_step = settings["ms_seg_length"], settings["ms_seg_hop_length"]
        self.fewest_samples = (self._segment_frames - 1) * self._hop
        self.most_samples = (
            self.fewest_samples + settings["ms_max_segments"] * self._segment_step * self._hop - 1
        )


def _with_faster_convolutions(model: _NISQADIM) -> _NISQADIM:
    cnn = model.cnn.model
    for i in range(1, _CONVOLUTIONS + 1):
        fused = fuse_conv_bn_eval(getattr(cnn, f"conv{i}"), getattr(cnn, f"bn{i}"))
        setattr(cnn, f"conv{i}", fused.to(memory_format=torch.channels_last))
        setattr(cnn, f"bn{i}", nn.Identity())
    cnn.bn6.register_forward_hook(lambda layer, inputs, output: output.contiguous())  # a `view` follows
    return model
