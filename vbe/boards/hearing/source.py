"""Measuring what was laid over a system that only filters the speech, as McAdams does.

Such a system passes on the very wave that the larynx made. The host has that source, so it can see where the
entry still carries it, and where it was drowned. A new voice has a phase of its own, and is left alone.
"""

import numpy as np
import soxr
from scipy import fft
from scipy.ndimage import binary_dilation, binary_propagation, uniform_filter1d

from vbe.boards.hearing.alignment import HOP
from vbe.boards.hearing.matching import exactly, matched
from vbe.boards.hearing.waveform import delay, placed
from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import FRAME, predictors, residual, spectra

_TELLING = slice(32, 96)  # 1 to 3 kHz; lower down, a vocoder with the same pitch stays in phase by chance
_VOWELS, _LEAST_FRAMES = 0.02, 20  # of the highest power below 1 kHz; how many are needed
_KEPT = 0.2  # a vocoder has about 0, and McAdams 0.9, or 0.4 in a room
_EXCERPT = 20 * SAMPLE_RATE
_PAUSES = 0.3  # the share of the frames that is not judged
_NEIGHBOURS = 9  # frequencies that share one gain
_AUDIBLE = 1e-4  # of a frame's highest power
_EMPTY = 1e-7  # of the original's highest. What the pack lacks itself is not judged
_GONE = 0.6  # the stray share of a frequency that was cut off
_USUAL = 0.1  # what McAdams itself has, on training speakers
_MANY = 0.1  # of an entry's files


def stray_source(wave: np.ndarray, original: np.ndarray) -> float:
    """How much of the wave no filter makes from the original's source. NaN unless it has kept that source."""
    wave, original = (one / (one.std() or 1) for one in (wave, original))
    if np.isnan(found := _stray(wave, original)):
        return _stray(_played(wave, _speed(wave[:_EXCERPT], original[:_EXCERPT])), original)
    return found


def stray_decibels(strays: np.ndarray) -> float:
    """From each file's `stray_source`: how far an entry's lies above the usual."""
    kept = strays[~np.isnan(strays)]
    return float(10 * np.log10(max(kept.mean() / _USUAL, 1))) if len(kept) > _MANY * len(strays) else 0


def _speed(wave: np.ndarray, original: np.ndarray) -> float:
    """One for the whole file. A freer fit would bring any voice of the same pitch into phase."""
    scaled, centres = matched(wave, original)
    rough = _pace(centres) * len(wave) / max(len(scaled), 1)
    ours, theirs = residual(original), residual(_played(wave, rough))
    return rough * _pace(exactly(theirs, ours, np.arange(0, len(ours), HOP) + delay(theirs, ours)))


def _pace(centres: np.ndarray) -> float:
    """How many frames apart these places lie. Some of them are wrong."""
    half = len(centres) // 2
    return float(np.median(centres[half:][:half] - centres[:half]) / (half * HOP)) if half else 1


def _played(wave: np.ndarray, speed: float) -> np.ndarray:
    return soxr.resample(wave, SAMPLE_RATE * np.clip(speed, 0.5, 2), SAMPLE_RATE)


def _stray(wave: np.ndarray, original: np.ndarray) -> float:
    late = delay(residual(wave), residual(original))  # by the sources, since a filter has a delay of its own
    before, after = spectra(original), spectra(placed(wave, late, len(original)))
    ours, theirs = (one * fft.rfft(predictors(one)[0], FRAME) for one in (before, after))
    own = np.abs(before) ** 2
    turn, level, bass = theirs * ours.conj(), own.sum(axis=1), own[:, : _TELLING.start].sum(axis=1)
    # By the vowels, since some systems make only those anew.
    if _agreement(np.sign(turn[bass > _VOWELS * np.quantile(bass, 0.99), _TELLING])) < _KEPT:
        return np.nan
    shared, first, second, power = (
        np.abs(uniform_filter1d(one, _NEIGHBOURS))
        for one in (turn, np.abs(ours) ** 2, np.abs(theirs) ** 2, np.abs(after) ** 2)
    )
    stray = 1 - shared**2 / (first * second + 1e-60)
    spoken = level >= max(np.quantile(level, _PAUSES), _EMPTY * level.max())
    judged = (power > _AUDIBLE * power.max(axis=1, keepdims=True)) | _cut_off(stray[spoken], power[spoken])
    spectrum = own.mean(axis=0)
    judged &= ~binary_dilation(spectrum < _EMPTY * spectrum.max(), iterations=3 * _NEIGHBOURS)
    judged &= spoken[:, None]
    return float(stray[judged].sum() / max(judged.sum(), 1))


def _agreement(phases: np.ndarray) -> float:
    """How well a usual frame follows the phases of the file's other half. A fixed filter makes no odds."""
    if len(phases) < _LEAST_FRAMES:
        return 0
    first, second = np.array_split(phases, 2)
    both = np.r_[first * np.sign(second.mean(axis=0)).conj(), second * np.sign(first.mean(axis=0)).conj()]
    return float(np.median(both.real.mean(axis=1)))


def _cut_off(stray: np.ndarray, power: np.ndarray) -> np.ndarray:
    """The frequencies that are gone right beside loud ones. A voice's own filter fades out gently."""
    gone, power = stray.mean(axis=0) > _GONE, power.mean(axis=0)
    beside = binary_dilation(power > _AUDIBLE * power.max(), iterations=_NEIGHBOURS)
    return binary_propagation(beside & gone, mask=gone)
