"""Restoring the output of a system that only filters the speech, as McAdams does, from under added sound.

Such a system passes on the very wave that the larynx made. The host has that source, so it can see where the
entry still carries it, and where it was drowned. A new voice has a phase of its own, and is left alone.
"""

from typing import NamedTuple

import numpy as np
import soxr
from scipy import fft
from scipy.ndimage import binary_dilation, binary_propagation, uniform_filter, uniform_filter1d

from vbe.boards.hearing.alignment import HOP
from vbe.boards.hearing.matching import exactly, matched
from vbe.boards.hearing.waveform import delay, placed
from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import FRAME, joined, predictors, residual, spectra

_TELLING = slice(32, 96)  # 1 to 3 kHz; lower down, a vocoder with the same pitch stays in phase by chance
_KEPT = 0.03  # a vocoder has under 0, and McAdams about 0.8, or 0.05 far back in a hall
_PAUSES = 0.3  # the share of the frames that is not judged
_NEIGHBOURS = 9  # frequencies that share one gain
_AUDIBLE = 1e-4  # of a frame's highest power
_FAINT, _GONE = 0.3, 0.6  # stray shares, between which a cell fades into the original's
_SPOILT = 0.13  # McAdams alone has about 0.1, and 0.2 under a second voice
_MANY = 0.1  # of an entry's files


class _Cells(NamedTuple):
    """Each has a row for each frame of the original, and a column for each frequency."""

    original: np.ndarray
    filtered: np.ndarray  # its source through the wave's filters, each frame as loud as it was
    stray: np.ndarray  # the share of the wave that does not come from its source
    judged: np.ndarray
    spoken: np.ndarray  # one for each frame


def stray_source(wave: np.ndarray, original: np.ndarray) -> float:
    """How much of the wave no filter makes from the original's source. NaN unless it has kept that source."""
    cells = _kept(wave, original)
    return float(cells.stray[cells.judged & cells.spoken[:, None]].mean()) if cells else np.nan


def spoilt(strays: np.ndarray) -> np.ndarray:
    """Which files are restored: all that kept the source, or none, so that the attacker hears them alike."""
    kept = ~np.isnan(strays)
    return kept & (kept.mean() > _MANY and strays[kept].mean() > _SPOILT)


def restored(wave: np.ndarray, original: np.ndarray) -> np.ndarray:
    """The original through the wave's filters, and unfiltered where the wave has lost it."""
    if not (cells := _kept(wave, original)):
        return wave
    lost = np.interp(uniform_filter(cells.stray, (5, _NEIGHBOURS)), (_FAINT, _GONE), (0, 1)) * cells.judged
    made = joined(cells.filtered * (1 - lost) + cells.original * lost, len(original))
    return made * np.float32(0.9 / (np.abs(made).max() or 1))


def _kept(wave: np.ndarray, original: np.ndarray) -> _Cells | None:
    wave, original = (one / (one.std() or 1) for one in (wave, original))
    return _in_phase(wave, original) or _in_phase(_at_its_speed(wave, original), original)


def _at_its_speed(wave: np.ndarray, original: np.ndarray) -> np.ndarray:
    """One speed for the whole file. A freer fit would bring any voice of the same pitch into phase."""
    scaled, centres = matched(wave, original)
    wave = _steadied(scaled, centres)
    ours, theirs = residual(original), residual(wave)
    return _steadied(wave, exactly(theirs, ours, np.arange(0, len(ours), HOP) + delay(theirs, ours)))


def _steadied(wave: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Resampled so that these places, some of which are wrong, lie a frame apart."""
    half = len(centres) // 2
    speed = np.median(centres[half:][:half] - centres[:half]) / (half * HOP) if half else 1
    return soxr.resample(wave, SAMPLE_RATE * np.clip(speed, 0.5, 2), SAMPLE_RATE)


def _in_phase(wave: np.ndarray, original: np.ndarray) -> _Cells | None:
    """None unless the two sources keep in phase."""
    late = delay(residual(wave), residual(original))  # by the sources, since a filter has a delay of its own
    before, after = spectra(original), spectra(placed(wave, late, len(original)))
    undo_before, undo_after = (fft.rfft(predictors(one)[0], FRAME) for one in (before, after))
    ours, theirs = before * undo_before, after * undo_after
    level = np.square(np.abs(before)).sum(axis=1)
    turn, spoken = theirs * ours.conj(), level >= np.quantile(level, _PAUSES)
    steady = np.abs(np.sign(turn[spoken, _TELLING]).mean(axis=0)) ** 2
    if steady.mean() - 4 / spoken.sum() < _KEPT:  # chance gives a little over 1 / frames
        return None
    shared, first, second, power = (
        np.abs(uniform_filter1d(one, _NEIGHBOURS))
        for one in (turn, np.abs(ours) ** 2, np.abs(theirs) ** 2, np.abs(after) ** 2)
    )
    stray = 1 - shared**2 / (first * second + 1e-60)
    judged = (power > _AUDIBLE * power.max(axis=1, keepdims=True)) | _cut_off(stray[spoken], power[spoken])
    filtered = ours / undo_after
    filtered *= np.sqrt(level / (np.square(np.abs(filtered)).sum(axis=1) + 1e-30))[:, None]
    return _Cells(before, filtered, stray, judged, spoken)


def _cut_off(stray: np.ndarray, power: np.ndarray) -> np.ndarray:
    """The frequencies that are gone right beside loud ones. A voice's own filter fades out gently."""
    gone, power = stray.mean(axis=0) > _GONE, power.mean(axis=0)
    beside = binary_dilation(power > _AUDIBLE * power.max(), iterations=_NEIGHBOURS)
    return binary_propagation(beside & gone, mask=gone)
