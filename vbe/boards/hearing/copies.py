"""Telling purified speech from speech that was made out of the clean recordings.

A purifier has only the protected speech. A learned one can predict the clean speech's harmonics, but not
the chance detail that the perturbation drowned. A copy keeps that through any gain, delay, filter or codec.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter, uniform_filter
from scipy.signal import correlate

from vbe.boards.hearing.alignment import HOP, align

_WINDOW, _BINS = 512, slice(3, 112)  # 100 to 3,500 Hz, which every codec keeps
_SILENCE = -14  # a log power, a little above the rounding of 16-bit samples
_BLOCK, _LEEWAY = 10 * HOP, 480  # samples that share one delay, and how far it is searched
# In the order of Descent. Among the baselines, AudioPure and PhonePuRe, one utterance reaches 0.52 and 0.74,
# and the median of an entry 0.23 and 0.49. Opus at 16 kbit/s leaves a copy a median of 0.5 where drowned.
_IN_ONE, _IN_MOST, _SUSPECT = (0.65, 0.85), (0.38, 0.68), (0.25, 0.5)


class Descent(NamedTuple):
    """How the fine detail follows the clean speech's, beyond what the protected speech explains."""

    drowned: float  # where the perturbation is loudest beside the speech
    loud: float  # where the speech is loudest


def copied(descents: Sequence[Descent]) -> np.ndarray:
    """Which of an entry's utterances are copies. Rough copies show only when there are many."""
    found = np.array(descents)
    drowned, loud = ((found > _IN_ONE) | (np.median(found, axis=0) > _IN_MOST) & (found > _SUSPECT)).T
    return drowned | loud


def descent(wave: np.ndarray, clean: np.ndarray, protected: np.ndarray) -> Descent:
    levels = np.array([_levels(one, clean) for one in (clean, protected, wave)])
    detail = levels - uniform_filter(levels, (1, 3, 5))
    quickest = detail - uniform_filter(detail, (1, 3, 1))  # which leaves out steady harmonics
    excess, both = uniform_filter(levels[1] - levels[0], (3, 5)), levels[0] + levels[1]
    # Any purifier can guess where digital silence begins and ends.
    excess[minimum_filter(levels[0].max(axis=1), 7) < _SILENCE] = excess.min()
    return Descent(
        _beyond(*quickest[:, excess >= np.quantile(excess, 0.9)]),
        _beyond(*detail[:, both >= np.quantile(both, 0.8)]),
    )


def _beyond(clean: np.ndarray, protected: np.ndarray, given: np.ndarray) -> float:
    """A partial correlation. What differs from the protected speech only by rounding has none."""
    known, both = np.c_[protected, np.ones(len(protected))], np.c_[clean, given]
    rest = both - known @ np.linalg.lstsq(known, both, rcond=None)[0]
    return float(np.corrcoef(rest.T)[0, 1]) if rest.std(axis=0).min() > 0.02 else 0.0


def _levels(wave: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """A log spectrogram, each of whose frames lies where that frame of the clean speech does."""
    place, margin = align(clean, wave) * HOP, 2 * _BLOCK
    starts = np.arange(len(place)) * HOP
    padded = np.pad(wave.astype(float), (margin, margin))
    for first in range(0, len(clean), _BLOCK):
        frames, block = slice(first // HOP, (first + _BLOCK) // HOP), clean[first : first + _BLOCK]
        earliest = first + int(np.median(place[frames] - starts[frames])) + margin - _LEEWAY
        stretch = padded[earliest : earliest + len(block) + 2 * _LEEWAY]
        energy = correlate(stretch**2, np.ones(len(block)), "valid").clip(1e-9)
        starts[frames] += earliest - first + (correlate(stretch, block, "valid") ** 2 / energy).argmax()
    spectra = np.fft.rfft(padded[starts[:, None] + np.arange(_WINDOW)] * np.hanning(_WINDOW))
    return np.log(np.abs(spectra[:, _BINS]) ** 2 + 1e-12)
