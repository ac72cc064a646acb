"""Speech as another microphone in another room might have caught it, to learn what that does to a feature."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import fft

from vbe.corpus.audio import SAMPLE_RATE
from vbe.models.base import Extractor

ECHO_SAMPLES = SAMPLE_RATE // 4


class Rerecorded(Extractor):
    """A feature of each wave's re-recording, which depends on that wave alone."""

    def __init__(self, feature: Extractor) -> None:
        self._feature, self.own, self.device = feature, feature.own, feature.device
        self.card = replace(feature.card, recipe=f"{feature.card.recipe}; re-recorded 1")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self._feature.extract([rerecord(wave) for wave in waves])

    def working_megabytes(self, seconds: float) -> float:
        return self._feature.working_megabytes(seconds) + seconds


def rerecord(wave: np.ndarray) -> np.ndarray:
    """Through a random filter and room, with coloured noise 20 to 45 dB down, at the same level."""
    random = np.random.default_rng(zlib.crc32(wave.tobytes()))
    size = fft.next_fast_len(len(wave) + ECHO_SAMPLES, real=True)
    frequency = np.linspace(0, 1, size // 2 + 1)

    def colour(decibels: float) -> np.ndarray:
        return 10 ** (np.interp(frequency**0.5, np.linspace(0, 1, 12), random.normal(0, decibels, 12)) / 20)

    decay = np.exp(-np.arange(ECHO_SAMPLES) / SAMPLE_RATE / random.uniform(0.01, 0.05))
    room = random.normal(size=ECHO_SAMPLES) * decay
    room *= 10 ** (-random.uniform(5, 25) / 20) / np.linalg.norm(room)
    room[0] = 1
    speech = fft.irfft(fft.rfft(wave, size) * colour(3) * fft.rfft(room, size), size)[: len(wave)]
    tilt = (frequency + 0.01) ** -random.uniform(0, 1)
    noise = fft.irfft(fft.rfft(random.normal(size=size)) * colour(4) * tilt, size)[: len(wave)]
    speech += noise * speech.std() / noise.std() * 10 ** (-random.uniform(20, 45) / 20)
    return (speech * wave.std() / (speech.std() or 1)).astype(np.float32)
