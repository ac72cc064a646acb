"""Cutting a long clip where it is quiet, into pieces that Whisper can hear."""

import math

import numpy as np

from vbe.corpus.audio import SAMPLE_RATE

WINDOW_SECONDS = 30
_LEEWAY = 5 * SAMPLE_RATE
_PAUSE = round(0.3 * SAMPLE_RATE)


def cut_at_pauses(wave: np.ndarray) -> list[np.ndarray]:
    """All of a wave, in about equally long pieces that fit the window."""
    window, pieces = WINDOW_SECONDS * SAMPLE_RATE, []
    while len(wave) > window:
        piece, wave = _cut_near(wave, len(wave) // math.ceil(len(wave) / (window - _LEEWAY)), _LEEWAY)
        pieces.append(piece)
    return [*pieces, wave]


def halves(wave: np.ndarray) -> list[np.ndarray]:
    return _cut_near(wave, len(wave) // 2, len(wave) // 4)


def _cut_near(wave: np.ndarray, sample: int, leeway: int) -> list[np.ndarray]:
    energy = np.cumsum(np.square(wave[sample - leeway : sample + leeway], dtype=np.float64))
    quietest = int(np.argmin(energy[_PAUSE:] - energy[:-_PAUSE])) + _PAUSE // 2
    return np.split(wave, [sample - leeway + quietest])
