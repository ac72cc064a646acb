"""How far added sound fills what was quiet: the pauses, the ends of words, and the treble of speech."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from vbe.boards.hearing.alignment import HOP, align, frame_power
from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import FRAME, spectra

_BAND_EDGES = np.array([60, 300, 600, 1000, 1500, 2200, 3000, 4000, 5500, 7500]) * FRAME // SAMPLE_RATE
_TREBLE = _BAND_EDGES[:-1] >= _BAND_EDGES[5]
_AUDIBLE_DB, _SPOKEN_DB = 45, 20
_PAUSES = 0.15  # the share of an utterance that is taken for its pauses
_AROUND = 5  # frames; any system smears the speech a little into them
_STEEPEST = 0.1  # the share of its moments that are taken for the starts of words, and for their ends
_DIPS_DB = 8  # as deep as any voice need dip
_ECHO, _HISS = 1.5, 2  # what a decibel of each counts for. On training speakers, honest systems have under 1


def quietness(wave: np.ndarray, original: np.ndarray) -> np.ndarray:
    """The pauses' depth, `_dips` and both `_endings`, in decibels: the original's row, then the wave's."""
    levels = _levels(original), _levels(wave)
    peaks = np.array([np.quantile(one, 0.95, axis=0) for one in levels])
    before, after = ((peak - one).clip(0, _AUDIBLE_DB) for peak, one in zip(peaks, levels, strict=True))
    both = (peaks > -_AUDIBLE_DB).all(axis=0)  # a band that a system has emptied is not a noisy one
    aligned = np.where(both, after[align(original, wave)], before)
    quiet = minimum_filter1d(before.mean(axis=1), _AROUND)
    pauses = quiet >= np.quantile(quiet, 1 - _PAUSES)
    return np.array(
        [
            (before[pauses].mean(), _dips(levels[0], both & _TREBLE), *_endings(before[:, both])),
            (aligned[pauses].mean(), _dips(levels[1], both & _TREBLE), *_endings(after[:, both])),
        ]
    )


def added_noise(found: np.ndarray) -> float:
    """From each file's `quietness`. Noisiest meets noisiest, as a new voice may bring its own room."""
    before, after = np.sort(found, axis=0).swapaxes(0, 1)
    noise, hiss, *echo = (before - after).clip(0).mean(axis=0)
    # A vocoder blurs starts and endings alike, and a synthetic voice has sharp starts. An echo shows in both.
    return float(max(noise, _HISS * hiss, _ECHO * min(echo)))


def _dips(levels: np.ndarray, bands: np.ndarray) -> float:
    """How far these bands' faintest moments in speech lie below their faint ones. Noise sets a floor to that.

    The floor may be steady, or rise and fall with the speech.
    """
    if not bands.any():
        return _DIPS_DB
    whole = 10 * np.log10((10 ** (levels / 10)).sum(axis=1, keepdims=True))
    spoken = whole[:, 0] >= np.quantile(whole, 0.95) - _SPOKEN_DB
    faint = (np.quantile(one[spoken][:, bands], (0.05, 0.35), axis=0) for one in (levels, levels - whole))
    return min(_DIPS_DB, *(np.median(np.diff(one, axis=0)) for one in faint))


def _endings(depths: np.ndarray) -> tuple[float, float]:
    """How steeply the sound falls at the ends of words: outright, and beyond its rise at their starts."""
    if depths[_AROUND:].size == 0:
        return 0, 0
    falls = np.sort((depths[_AROUND:] - depths[:-_AROUND]).mean(axis=1))
    count = int(_STEEPEST * len(falls)) + 1
    return falls[-count:].mean(), falls[-count:].mean() + falls[:count].mean()


def _levels(wave: np.ndarray) -> np.ndarray:
    """Of each band in each frame, in decibels beside the whole wave."""
    frames = spectra(np.pad(wave, (0, 2 * HOP))[HOP // 2 :], hop=HOP)[: len(frame_power(wave))]
    power = np.add.reduceat(np.abs(frames) ** 2, _BAND_EDGES, axis=1)[:, :-1] + 1e-20
    return 10 * np.log10(power / power.sum(axis=1).mean())
