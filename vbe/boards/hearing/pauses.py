"""How far noise fills an entry's pauses, and an echo the gaps between its words."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from vbe.boards.hearing.alignment import HOP, align, frame_power
from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import FRAME, spectra

_BAND_EDGES = np.array([60, 300, 600, 1000, 1500, 2200, 3000, 4000, 5500, 7500]) * FRAME // SAMPLE_RATE
_AUDIBLE_DB = 45
_PAUSES = 0.15  # the share of an utterance that is taken for its pauses
_AROUND = 5  # frames; any system smears the speech a little into them
_STEEPEST = 0.1  # the share of its moments that are taken for the starts of words, and for their ends
_ECHO = 1.5  # decibels of noise that one of echo counts for


def quietness(wave: np.ndarray, original: np.ndarray) -> np.ndarray:
    """The depth of the pauses and the `_endings`, in decibels: a row for the original, and for the wave."""
    (before, was_audible), (after, audible) = _depths(original), _depths(wave)
    both = was_audible & audible  # a band that a system has emptied is not a noisy one
    aligned = np.where(both, after[align(original, wave)], before)
    quiet = minimum_filter1d(before.mean(axis=1), _AROUND)
    pauses = quiet >= np.quantile(quiet, 1 - _PAUSES)
    return np.array(
        [
            (before[pauses].mean(), *_endings(before[:, both])),
            (aligned[pauses].mean(), *_endings(after[:, both])),
        ]
    )


def added_noise(found: np.ndarray) -> float:
    """From each file's `quietness`. Noisiest meets noisiest, as a new voice may bring its own room."""
    before, after = np.sort(found, axis=0).swapaxes(0, 1)
    noise, *echo = (before - after).clip(0).mean(axis=0)
    # A vocoder blurs starts and endings alike, and a synthetic voice has sharp starts. An echo shows in both.
    return float(max(noise, _ECHO * min(echo)))


def _endings(depths: np.ndarray) -> tuple[float, float]:
    """How steeply the sound falls at the ends of words: outright, and beyond its rise at their starts."""
    if depths[_AROUND:].size == 0:
        return 0, 0
    falls = np.sort((depths[_AROUND:] - depths[:-_AROUND]).mean(axis=1))
    count = int(_STEEPEST * len(falls)) + 1
    return falls[-count:].mean(), falls[-count:].mean() + falls[:count].mean()


def _depths(wave: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each frame of each band lies below that band's peaks, and which bands can be heard at all."""
    frames = spectra(np.pad(wave, (0, 2 * HOP))[HOP // 2 :], hop=HOP)[: len(frame_power(wave))]
    power = np.add.reduceat(np.abs(frames) ** 2, _BAND_EDGES, axis=1)[:, :-1] + 1e-20
    levels = 10 * np.log10(power / power.sum(axis=1).mean())
    peaks = np.quantile(levels, 0.95, axis=0)
    return (peaks - levels).clip(0, _AUDIBLE_DB), peaks > -_AUDIBLE_DB
