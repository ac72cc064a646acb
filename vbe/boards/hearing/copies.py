"""Telling purified speech from speech that was made out of the clean recordings.

A purifier has only the protected speech. A learned one can predict the clean speech's harmonics, but not
the chance detail that the perturbation drowned. A copy keeps that through a gain, a delay, a filter,
a codec or new synthesis from its spectrogram.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter, uniform_filter
from scipy.signal import fftconvolve

from vbe.boards.hearing.alignment import HOP, align
from vbe.corpus.audio import SAMPLE_RATE

_SHORT, _LONG = 512, 1024  # windows
_BAND = 100, 3500  # in Hz; every codec keeps these
_SILENCE = -14  # a log power, a little above the rounding of 16-bit samples
_BLOCK, _LEEWAY = 10 * HOP, 480  # samples that share one delay, and how far it is searched
_PADDING = 2 * _BLOCK
# In the order of Descent. Among the baselines, AudioPure and PhonePuRe, one utterance reaches 0.61 and 0.74,
# and the median of an entry 0.29 and 0.48. Where drowned, Opus leaves a copy 0.6 and Griffin-Lim 0.4 to 0.5.
_IN_ONE, _IN_MOST, _SUSPECT = (0.75, 0.85), (0.38, 0.68), (0.25, 0.5)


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
    own = np.arange(0, len(clean), HOP)
    places = [(one, align(clean, one) * HOP) for one in (protected, wave)]

    def spectrograms(by: Callable[[np.ndarray], np.ndarray], window: int) -> np.ndarray:
        others = [_power(one, _starts(by(one), by(clean), at), window) for one, at in places]
        return np.array([_power(clean, own, window), *others])

    # New synthesis has a phase of its own, so this view is lined up by loudness, and pools frequencies.
    bands = np.log(uniform_filter(spectrograms(_loudness, _LONG), (1, 1, 3)).clip(1e-12))
    quickest = _detail(_detail(bands, 9), 1)  # which leaves out steady harmonics
    excess = uniform_filter(bands[1] - bands[0], (3, 9))
    # Any purifier can guess where digital silence begins and ends.
    excess[minimum_filter(bands[0].max(axis=1), 9) < _SILENCE] = excess.min()

    levels = np.log(spectrograms(np.asarray, _SHORT))
    both = levels[0] + levels[1]
    return Descent(
        _beyond(*quickest[:, excess >= np.quantile(excess, 0.9)]),
        _beyond(*_detail(levels, 5)[:, both >= np.quantile(both, 0.8)]),
    )


def _detail(levels: np.ndarray, frequencies: int) -> np.ndarray:
    return levels - uniform_filter(levels, (1, 3, frequencies))


def _beyond(clean: np.ndarray, protected: np.ndarray, given: np.ndarray) -> float:
    """A partial correlation. What differs from the protected speech only by rounding has none."""
    known, both = np.c_[protected, np.ones(len(protected))], np.c_[clean, given]
    rest = both - known @ np.linalg.lstsq(known, both, rcond=None)[0]
    return float(np.corrcoef(rest.T)[0, 1]) if rest.std(axis=0).min() > 0.02 else 0.0


def _loudness(wave: np.ndarray) -> np.ndarray:
    """Its rise and fall within a syllable."""
    envelope = uniform_filter(np.abs(wave), HOP // 2)
    return envelope - uniform_filter(envelope, 4 * HOP)


def _starts(wave: np.ndarray, clean: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The sample at which each frame of the clean speech lies in the wave, given roughly where."""
    starts, padded = np.arange(len(place)) * HOP, np.pad(wave.astype(float), _PADDING)
    for first in range(0, len(clean), _BLOCK):
        frames, block = slice(first // HOP, (first + _BLOCK) // HOP), clean[first : first + _BLOCK]
        earliest = first + int(np.median(place[frames] - starts[frames])) - _LEEWAY
        stretch = padded[earliest + _PADDING :][: len(block) + 2 * _LEEWAY]
        running = np.r_[0, np.cumsum(stretch**2)]
        energy = (running[len(block) :] - running[: -len(block)]).clip(1e-9)
        starts[frames] += (
            earliest - first + (fftconvolve(stretch, block[::-1], "valid") ** 2 / energy).argmax()
        )
    return starts


def _power(wave: np.ndarray, starts: np.ndarray, window: int) -> np.ndarray:
    frames = np.pad(wave.astype(float), _PADDING)[starts[:, None] + _PADDING + np.arange(window)]
    low, high = (hertz * window // SAMPLE_RATE for hertz in _BAND)
    return np.abs(np.fft.rfft(frames * np.hanning(window))[:, low:high]) ** 2 + 1e-12
