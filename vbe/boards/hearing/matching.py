"""Laying one version of an utterance on another, cell by cell, whatever its delay, tempo or speed."""

import numpy as np
import soxr
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from vbe.boards.hearing.alignment import HOP, align
from vbe.corpus.audio import SAMPLE_RATE

WINDOW = 1024
_BAND = 100, 3500  # in Hz; every codec keeps these
_STEP = 32  # samples between the delays that are tried
_NEAR = 2 * _STEP  # how far the best of them may be off
_BLOCK, _LEEWAY = 8, 6  # frames that share one delay, and how far it is searched
_BEND, _JUMP = 0.1, 2.0  # what a step of delay and a skip cost, where a perfect frame earns 1
_SCALES = 1.0025 ** np.arange(-90, 91)  # of frequency: four semitones either way
_AS_GOOD = 0.9  # of the best scale's fit, with which the wave is left as it is
_AT_ONCE = 2000  # frames, to bound the memory


def band(window: int) -> slice:
    return slice(*(hertz * window // SAMPLE_RATE for hertz in _BAND))


def power(wave: np.ndarray, centres: np.ndarray, window: int = WINDOW) -> np.ndarray:
    """A row for each of these samples. Beyond its ends, the wave is silent."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(wave.astype("f4"), window), window)
    spectra = rfft(frames[(centres + window // 2).clip(0, len(frames) - 1)] * np.hanning(window).astype("f4"))
    return np.abs(spectra).astype(float) ** 2 + 1e-12


def matched(wave: np.ndarray, model: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The wave at the model's pitch, and the sample at which each frame of the model lies in it."""
    own = power(model, np.arange(0, len(model), HOP))
    place = align(model, wave) * HOP
    if (scale := _scale(power(wave, place), own)) != 1:
        wave, place = soxr.resample(wave, SAMPLE_RATE, SAMPLE_RATE * scale), (place * scale).astype(int)
    return wave, _centres(wave, _pattern(model, HOP), place)


def exactly(wave: np.ndarray, model: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The same places to the sample, if the wave has kept the model's phase."""
    found, size = centres.copy(), _BLOCK * HOP
    padded = np.pad(wave.astype(float), (_NEAR, size + _NEAR))
    for first in range(0, len(centres), _BLOCK):
        block, start = model[first * HOP :][:size], centres[first].clip(0, len(wave))
        stretch = padded[start:][: len(block) + 2 * _NEAR]
        found[first : first + _BLOCK] += np.abs(np.correlate(stretch, block)).argmax() - _NEAR
    return found


def _scale(theirs: np.ndarray, own: np.ndarray) -> float:
    """By how much the harmonics have moved, as they do with a change of speed."""
    ours, others = (one - uniform_filter1d(one, 15) for one in (np.log(own), np.log(theirs)))
    likeness, bins = ours.T @ others, np.arange(own.shape[1])[band(WINDOW)]
    below, part = np.divmod(np.outer(_SCALES, bins), 1)
    at = below.astype(int)
    fits = (likeness[bins, at] * (1 - part) + likeness[bins, at + 1] * part).sum(axis=1)
    return 1.0 if fits[len(fits) // 2] > _AS_GOOD * fits.max() else float(_SCALES[fits.argmax()])


def _centres(wave: np.ndarray, own: np.ndarray, place: np.ndarray) -> np.ndarray:
    """By the spectrogram, since new synthesis has a phase of its own. `place` says roughly where."""
    each, frames = HOP // _STEP, np.arange(len(own))
    theirs = np.pad(_pattern(wave, _STEP), ((1, 1), (0, 0)))  # nothing matches beyond the ends
    delays = np.arange(-_LEEWAY * each, _LEEWAY * each + 1)
    blocks = np.split(frames, frames[_BLOCK::_BLOCK])
    rough, tried, likeness = place // _STEP - frames * each, [], []
    for block in blocks:
        # The rough place strays where the speech is drowned, so the file's usual delay is tried too.
        tried.append(np.union1d(*(int(np.median(one)) + delays for one in (rough[block], rough))))
        rows = (block * each + tried[-1][:, None] + 1).clip(0, len(theirs) - 1)
        likeness.append(np.einsum("dtf,tf->d", theirs[rows], own[block]))
    return frames * HOP + np.repeat(_steadiest(tried, likeness), list(map(len, blocks))) * _STEP


def _steadiest(tried: list[np.ndarray], likeness: list[np.ndarray]) -> list[int]:
    """One of each block's delays. Where the speech is drowned, its neighbours decide."""
    total, came_from = likeness[0], []
    for before, now, earned in zip(tried, tried[1:], likeness[1:], strict=False):
        ways = total - np.minimum(_BEND * np.abs(now[:, None] - before), _JUMP)
        came_from.append(ways.argmax(axis=1))
        total = ways.max(axis=1) + earned
    path = [total.argmax()]
    for one in reversed(came_from):
        path.append(one[path[-1]])
    return [delays[at] for delays, at in zip(tried, reversed(path), strict=True)]


def _pattern(wave: np.ndarray, step: int) -> np.ndarray:
    """Every `step` samples, how each frequency differs from two frames before and after, as unit vectors."""
    centres, each = np.arange(0, len(wave), step), HOP // step
    parts = (
        power(wave, some)[:, band(WINDOW)]
        for some in np.split(centres, range(_AT_ONCE, len(centres), _AT_ONCE))
    )
    levels = np.concatenate([np.log(uniform_filter1d(part, 3).clip(1e-12)).astype("f4") for part in parts])
    padded = np.pad(levels, ((2 * each, 2 * each), (0, 0)), mode="edge")
    change = levels - (padded[: -4 * each] + padded[4 * each :]) / 2
    return change / np.sqrt(np.square(change).sum(axis=1, keepdims=True) + 1)
