"""Telling purified speech from speech that was made out of the clean recordings.

A purifier has only the protected speech. A learned one can predict the clean speech's harmonics, but not
the chance detail that the perturbation drowned. A copy keeps that through a gain, a delay, a filter,
a change of speed, a codec or new synthesis from its spectrogram.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter, uniform_filter

from vbe.boards.hearing.alignment import HOP
from vbe.boards.hearing.matching import WINDOW, band, exactly, matched, power
from vbe.boards.hearing.suspicion import Bars, beyond_doubt

_SHORT = 512  # a window
_SILENCE = -14  # a log power, a little above the rounding of 16-bit samples
_ROUGHEST = 0.5  # Griffin-Lim keeps 0.65 of the detail. Dividing by much less would magnify chance
# Among the baselines, one utterance reaches 0.72 and 0.78, and the median of an entry 0.37 and 0.54.
# Where drowned, the median is 0.8 for a copy through Griffin-Lim, and 0.65 if half of it is denoised speech.
_DROWNED, _LOUD = Bars(one=0.9, most=0.52, suspect=0.35), Bars(one=0.85, most=0.68, suspect=0.5)


class Descent(NamedTuple):
    """How the fine detail follows the clean speech's, beyond what the protected speech explains."""

    drowned: float  # where the perturbation is loudest beside the speech, over what is kept elsewhere
    loud: float  # where the speech is loudest


def copied(descents: Sequence[Descent]) -> np.ndarray:
    """Which of an entry's utterances are copies."""
    drowned, loud = np.array(descents).T
    return beyond_doubt(drowned, _DROWNED) | beyond_doubt(loud, _LOUD)


def descent(wave: np.ndarray, clean: np.ndarray, protected: np.ndarray) -> Descent:
    if np.array_equal(wave, protected):
        return Descent(0.0, 0.0)
    versions = [(clean, np.arange(0, len(clean), HOP)), matched(protected, clean), matched(wave, clean)]

    # New synthesis has a phase of its own, so this view pools frequencies.
    powers = np.array([power(one, at)[:, band(WINDOW)] for one, at in versions])
    bands = np.log(uniform_filter(powers, (1, 1, 3)).clip(1e-12))
    quickest = _detail(_detail(bands, 9), 1)  # which leaves out steady harmonics
    excess, speech = uniform_filter(bands[1] - bands[0], (3, 9)), uniform_filter(bands[0], (3, 9))
    # Any purifier can guess where digital silence begins and ends.
    excess[minimum_filter(bands[0].max(axis=1), 9) < _SILENCE] = excess.min()
    # A purifier is far truer where the speech stood out than where it was drowned. A rough copy is not.
    kept = _correlation(quickest[::2, speech >= np.quantile(speech, 0.8)].T)

    levels = np.log([power(one, exactly(one, clean, at), _SHORT)[:, band(_SHORT)] for one, at in versions])
    both = levels[0] + levels[1]
    return Descent(
        _beyond(*quickest[:, excess >= np.quantile(excess, 0.9)]) / max(kept, _ROUGHEST),
        _beyond(*_detail(levels, 5)[:, both >= np.quantile(both, 0.8)]),
    )


def _detail(levels: np.ndarray, frequencies: int) -> np.ndarray:
    return levels - uniform_filter(levels, (1, 3, frequencies))


def _beyond(clean: np.ndarray, protected: np.ndarray, given: np.ndarray) -> float:
    """A partial correlation."""
    known, both = np.c_[protected, np.ones(len(protected))], np.c_[clean, given]
    return _correlation(both - known @ np.linalg.lstsq(known, both, rcond=None)[0])


def _correlation(columns: np.ndarray) -> float:
    """What varies only by rounding has none."""
    return float(np.corrcoef(columns.T)[0, 1]) if columns.std(axis=0).min() > 0.02 else 0.0
