"""Whisper's guidance: one channel that tells the bridge when the speech sounds change."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, interpolate, layer_norm

from vbe.baselines.whisper_frames import WhisperFrames


class PhoneTiming(nn.Module):
    """How fast the encoder's states move. It needs no transcript."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.whisper = WhisperFrames(source)

    def forward(self, waves: Tensor, frames: int) -> Tensor:
        """As (batch, frames, 1), with a mean of 0 and a deviation of 1."""
        states = torch.stack([self.whisper(wave) for wave in waves])
        states = states - states.mean(dim=1, keepdim=True)
        change = 1 - cosine_similarity(states[:, 1:], states[:, :-1], dim=2)
        return layer_norm(interpolate(change[:, None], frames, mode="linear"), (frames,)).mT
