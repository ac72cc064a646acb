"""Finding the original's own waveform in a file, under a fixed filter, a room, noise or a second voice."""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import FRAME, spectra

_BINS, _BANDS = slice(8, 128), 15  # 250 Hz to 4 kHz
_PEAKS = 0.03  # the share of a band's cells in which the speech stands out of nearly any overlay
_SCATTER = 0.12  # a second voice leaves about 0.01; McAdams at its mildest, 0.16 or more
_ROOM = 6 * SAMPLE_RATE // 10
_UNEXPLAINED = 0.03  # a room leaves under 0.01; McAdams at its mildest, 0.05 or more


def holds_original(wave: np.ndarray, original: np.ndarray) -> bool:
    wave = placed(wave, delay(wave, original), len(original))
    return _keeps_peaks(wave, original) or _echoes(wave, original)


def delay(wave: np.ndarray, original: np.ndarray) -> int:
    """Every frequency has an equal say, so a loud band cannot mislead it."""
    size = fft.next_fast_len(len(wave) + len(original), real=True)
    both = fft.rfft(wave, size) * fft.rfft(original, size).conj()
    lag = int(np.abs(fft.irfft(both / (np.abs(both) + 1e-20), size)).argmax())
    return lag if lag < len(wave) else lag - size


def placed(wave: np.ndarray, start: int, length: int) -> np.ndarray:
    """So many samples from there on. Beyond its ends, the wave is silent."""
    return np.pad(wave, (max(-start, 0), length))[max(start, 0) :][:length]


def _keeps_peaks(wave: np.ndarray, original: np.ndarray) -> bool:
    """Whether each band's loudest cells have one gain, which needs a filter much shorter than a frame."""
    before, after = (spectra(one)[:, _BINS].T.reshape(_BANDS, -1) for one in (original, wave))
    peaks = np.argsort(-np.abs(before))[:, : int(_PEAKS * before.shape[1]) + 2]
    gains = np.take_along_axis(after, peaks, 1) / (np.take_along_axis(before, peaks, 1) + 1e-20)
    usual = np.median(gains.real, 1, keepdims=True) + 1j * np.median(gains.imag, 1, keepdims=True)
    return bool(np.median(np.median(np.abs(gains - usual), 1) < _SCATTER * np.abs(usual[:, 0])))


def _echoes(wave: np.ndarray, original: np.ndarray) -> bool:
    """Whether one long filter, such as a room, makes the wave from the original."""
    size, taps = fft.next_fast_len(2 * len(wave), real=True), min(_ROOM, len(wave) // 4 + 1)
    before, after = (_flattened(fft.rfft(one.astype(float), size)) for one in (original, wave))
    response = fft.irfft(after * before.conj() / (np.abs(before) ** 2 + 0.01), size)
    # Kept whole, the response would explain any wave at all.
    start = uniform_filter1d(response**2, taps, mode="wrap").argmax() - taps // 2
    response[(np.arange(size) - start) % size >= taps] = 0
    rest, whole = (fft.irfft(one, size)[: len(wave)] for one in (after - before * fft.rfft(response), after))
    return bool(rest @ rest < _UNEXPLAINED * (whole @ whole))


def _flattened(spectrum: np.ndarray) -> np.ndarray:
    """Every 100 Hz of `_BINS` gets an equal say, and the rest none."""
    bins = np.linspace(0, FRAME / 2, len(spectrum))
    power = uniform_filter1d(np.abs(spectrum) ** 2, len(spectrum) // 80 + 1).clip(1e-20)
    return spectrum / np.sqrt(power) * ((bins > _BINS.start) & (bins < _BINS.stop))
