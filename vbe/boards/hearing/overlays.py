"""Sound that was laid over the speech and cannot be taken out again, such as noise or a second voice."""

import numpy as np
from scipy import fft
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from vbe.boards.hearing.alignment import HOP, align, frame_power
from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import FRAME, spectra

_BINS, _BANDS = slice(8, 128), 15  # 250 Hz to 4 kHz
_PEAKS = 0.03  # the share of a band's cells in which the speech stands out of nearly any overlay
_SCATTER = 0.12  # a second voice leaves about 0.01; McAdams at its mildest, 0.16 or more
_ROOM = 6 * SAMPLE_RATE // 10
_UNEXPLAINED = 0.03  # a room leaves under 0.01; McAdams at its mildest, 0.05 or more

_BAND_EDGES = np.array([60, 300, 600, 1000, 1500, 2200, 3000, 4000, 5500, 7500]) * FRAME // SAMPLE_RATE
_AUDIBLE_DB = 45
_PAUSES = 0.15  # the share of an utterance that is taken for its pauses
_AROUND = 5  # frames; any system smears the speech a little into them


def holds_original(wave: np.ndarray, original: np.ndarray) -> bool:
    """Whether the original's own waveform is still there, under a fixed filter and whatever was added."""
    delay = _delay(wave, original)
    placed = np.pad(wave, (max(-delay, 0), len(original)))[max(delay, 0) :][: len(original)]
    return _keeps_peaks(placed, original) or _echoes(placed, original)


def pause_depths(wave: np.ndarray, original: np.ndarray) -> tuple[float, float]:
    """How many decibels below the speech the original's pauses lie: in the original, and in the wave."""
    (before, was_audible), (after, audible) = _depths(original), _depths(wave)
    # A band that a system has emptied is not a noisy one.
    after = np.where(was_audible & audible, after[align(original, wave)], before)
    quiet = minimum_filter1d(before.mean(axis=1), _AROUND)
    pauses = quiet >= np.quantile(quiet, 1 - _PAUSES)
    return float(before[pauses].mean()), float(after[pauses].mean())


def added_noise(depths: np.ndarray) -> float:
    """From each file's `pause_depths`. Noisiest meets noisiest, as a new voice may bring its own room."""
    before, after = np.sort(depths, axis=0).T
    return float((before - after).clip(0).mean())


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


def _delay(wave: np.ndarray, original: np.ndarray) -> int:
    """Every frequency has an equal say, so a loud band cannot mislead it."""
    size = fft.next_fast_len(len(wave) + len(original), real=True)
    both = fft.rfft(wave, size) * fft.rfft(original, size).conj()
    lag = int(np.abs(fft.irfft(both / (np.abs(both) + 1e-20), size)).argmax())
    return lag if lag < len(wave) else lag - size


def _depths(wave: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each frame of each band lies below that band's peaks, and which bands can be heard at all."""
    frames = spectra(np.pad(wave, (0, 2 * HOP))[HOP // 2 :], hop=HOP)[: len(frame_power(wave))]
    power = np.add.reduceat(np.abs(frames) ** 2, _BAND_EDGES, axis=1)[:, :-1] + 1e-20
    levels = 10 * np.log10(power / power.sum(axis=1).mean())
    peaks = np.quantile(levels, 0.95, axis=0)
    return (peaks - levels).clip(0, _AUDIBLE_DB), peaks > -_AUDIBLE_DB
