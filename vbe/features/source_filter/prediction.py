"""Speech as an excitation passed through a filter, taken apart by linear prediction."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.models.base import ModelCard
from vbe.models.weights import Weights

ORDER = 20
FRAME = 512
HOP = FRAME // 4
FLOOR = 1e-6  # of amplitudes, in a wave of unit RMS: far below any recording's noise


class SourceFilterFeature(Feature):
    """Statistics of one of the two parts. They need no weights, and do not depend on the wave's level."""

    name: ClassVar[str]
    recipe: ClassVar[str]
    weights = Weights("no weights", "Apache-2.0")

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        if source:
            raise InputError(f"{self.name} has no weights to take from {source}: write {self.name} alone.")
        self.card = ModelCard(self.name, "linear prediction", "", "numpy", "float32", self.recipe)

    @abstractmethod
    def statistics(self, wave: np.ndarray) -> list[np.ndarray]:
        """Of a wave of unit RMS."""

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        levelled = (wave / (wave.std() or 1) for wave in waves)
        return [np.concatenate(self.statistics(wave), axis=None, dtype=np.float32) for wave in levelled]

    def working_megabytes(self, seconds: float) -> float:
        return 20 + 4 * seconds


def spectra(wave: np.ndarray, frame: int = FRAME, hop: int = HOP) -> np.ndarray:
    """One row a frame, the first centred on the first sample."""
    return fft.rfft(sliding_window_view(np.pad(wave, frame // 2), frame)[::hop] * _hann(frame))


def predictors(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each spectrum's prediction polynomial, and the energy that it leaves, by Levinson's recursion."""
    lags = fft.irfft(np.abs(frames).astype(float) ** 2)[:, : ORDER + 1].T.copy()
    lags[0] += 1e-9 * lags[0] + FLOOR**2
    polynomial, energy = np.zeros_like(lags), lags[0].copy()
    polynomial[0] = 1
    for order in range(1, ORDER + 1):
        reflection = -(polynomial[:order] * lags[order:0:-1]).sum(axis=0) / energy
        polynomial[: order + 1] += reflection * polynomial[order::-1]
        energy *= 1 - reflection**2
    return polynomial.T, energy


def residual(wave: np.ndarray) -> np.ndarray:
    """The excitation: what is left of the wave when each frame's filter is undone."""
    frames = spectra(wave)
    frames *= fft.rfft(predictors(frames)[0], FRAME)
    parts = (fft.irfft(frames) * _hann(FRAME)).reshape(len(frames), -1, HOP)
    hops = np.zeros((len(frames) + parts.shape[1] - 1, HOP), np.float32)
    for offset in range(parts.shape[1]):
        hops[offset : offset + len(frames)] += parts[:, offset]
    return hops.ravel()[FRAME // 2 :][: len(wave)]


def louder_and_softer(
    rows: np.ndarray, level: np.ndarray, percentile: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows on either side of a percentile of their level. Neither is ever empty."""
    line = np.percentile(level, percentile)
    return rows[level >= line], rows[level <= line]


def _hann(length: int) -> np.ndarray:
    return np.hanning(length + 1)[:-1].astype(np.float32)
