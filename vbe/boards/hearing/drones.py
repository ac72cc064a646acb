"""Removing the steady sounds that were laid over speech: an offset, tones, and bands of noise."""

from typing import Any

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.ndimage import binary_dilation, uniform_filter1d
from scipy.signal import istft, stft

_WINDOW = 2048
_FRAMES: dict[str, Any] = {"window": "blackmanharris", "nperseg": _WINDOW, "noverlap": _WINDOW * 3 // 4}
_SKIRT = 30  # frequencies beside a loud band that go with it, if they are as steady
_SHARE = 0.03  # of a file's energy; a fainter drone is left alone
_TONE_EXCESS = 100  # times the power of the frequencies around it
_BAND_EXCESS = 10  # times the power of a typical frequency of the speech
_MOST_TONES = 60


def without_drones(wave: np.ndarray, original: np.ndarray) -> np.ndarray:
    """The wave itself, unless it has far more of them than the original."""
    if min(len(wave), len(original)) < 2 * _WINDOW:
        return wave
    for remove in (_without_tones, _without_bands):
        share = _removed(wave, cleaned := remove(wave))
        if share > _SHARE and share > 4 * _removed(original, remove(original)):
            wave = cleaned.astype(np.float32)
    return wave


def _removed(wave: np.ndarray, cleaned: np.ndarray) -> float:
    return float(np.square(wave - cleaned).sum() / max(np.square(wave).sum(), 1e-30))


def _without_tones(wave: np.ndarray) -> np.ndarray:
    """Each is fitted and subtracted, which leaves the speech at its frequency."""
    rest, size = wave - wave.mean(dtype=float), next_fast_len(4 * len(wave))
    power = np.abs(rfft(rest * np.hanning(len(rest)), size)) ** 2 + 1e-30
    width = size // 400
    blocks = power[: len(power) // width * width].reshape(-1, width)
    sharp = np.flatnonzero(blocks.max(axis=1) > _TONE_EXCESS * np.median(blocks, axis=1))
    peaks = (sharp * width + blocks[sharp].argmax(axis=1)).clip(1, len(power) - 2)
    found = []
    for peak in peaks[np.argsort(-power[peaks])][:_MOST_TONES]:
        below, top, above = np.log(power[peak - 1 : peak + 2])
        if top <= max(below, above):
            continue
        exact = peak + (above - below) / (4 * top - 2 * below - 2 * above)
        tone = np.exp(2j * np.pi * exact / size * np.arange(len(rest)))
        parts = np.array([part.mean() for part in np.array_split(rest * tone.conj(), 8)])
        if parts.std() < abs(parts.mean()) / 2:  # a voice, even a monotonous one, comes and goes
            rest = rest - 2 * (parts.mean() * tone).real
            found.append(exact / size)
    for frequency in [*found, 0] * 3 if found else ():
        rest = rest - _remnant(rest, frequency)
    return rest


def _remnant(rest: np.ndarray, frequency: float) -> np.ndarray:
    """Speech disturbs the first fit. This one trusts the pauses, and allows for a slightly wrong pitch."""
    angle, time = 2 * np.pi * frequency * np.arange(len(rest)), np.linspace(-1, 1, len(rest))
    shapes = np.array([np.cos(angle), np.sin(angle), time * np.cos(angle), time * np.sin(angle)])
    weighed = shapes / (uniform_filter1d(rest**2, _WINDOW // 2).clip(0) + 1e-10)
    return np.linalg.lstsq(weighed @ shapes.T, weighed @ rest, rcond=None)[0] @ shapes


def _without_bands(wave: np.ndarray) -> np.ndarray:
    """Silences the frequencies that are loud nearly all the time, as those of speech never are."""
    # Continued smoothly past its ends, or a drone would start and stop with a click.
    padded = np.pad(wave, 2 * _WINDOW, "reflect", reflect_type="odd")
    spectrum = stft(padded, **_FRAMES)[2]
    power = uniform_filter1d(np.abs(spectrum[:, 8:-8]) ** 2, 7, axis=0)
    steady, mean = np.quantile(power, 0.2, axis=1), power.mean(axis=1)
    even = steady > mean / 5
    loud = even & (steady > _BAND_EXCESS * np.median(mean[: len(mean) // 2]))
    if not loud.any():
        return wave
    spectrum[binary_dilation(binary_dilation(loud, iterations=_SKIRT, mask=even))] = 0
    return istft(spectrum, **_FRAMES)[1][2 * _WINDOW :][: len(wave)]
