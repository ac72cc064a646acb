"""What the pulses of the voice show. A system that filters speech, as McAdams does, leaves them in place."""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, correlate, sosfiltfilt

from vbe.boards.hearing.alignment import HOP
from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import residual

_SAME = 0.3  # as a correlation. McAdams keeps 0.45 or more, and a pitch shift or a new voice under 0.2
_LOW = butter(4, 1000, fs=SAMPLE_RATE, output="sos")
_BLOCK, _LEEWAY = 10 * HOP, 3 * HOP  # samples that share one delay, and how far it is searched
_CHANGE = HOP  # what another delay costs, in samples that agree


def upright(wave: np.ndarray, original: np.ndarray) -> np.ndarray:
    """The wave or its negative, and the same one for either. No ear can tell them apart, but features can.

    It follows the original only if it has kept that one's pulses, so a new voice takes on nothing of the old.
    """
    theirs, ours = _pulses(wave), _pulses(original)
    likeness = correlate(theirs, ours)
    peak = likeness[np.abs(likeness).argmax()]
    kept = abs(peak) > _SAME * np.linalg.norm(theirs) * np.linalg.norm(ours)
    return wave if (peak if kept else np.sum(sosfiltfilt(_LOW, theirs) ** 3)) >= 0 else -wave


def own_samples(wave: np.ndarray, original: np.ndarray, place: np.ndarray) -> np.ndarray | None:
    """Which sample of the wave each of the original's became, or None unless it kept the pulses.

    `place` gives that roughly, in frames. A cut by frames takes some speech too, and leaves clicks.
    """
    ours, theirs = _even(_pulses(original)), _even(_pulses(wave))
    size, rough, found = len(ours), (place - np.arange(len(place))) * HOP, {}
    for first in range(0, size - _BLOCK + 1, _BLOCK // 2):
        earliest = max(int(np.median(rough[first // HOP :][: _BLOCK // HOP])) - _LEEWAY, 0)
        stretch = theirs[first + earliest :][: _BLOCK + 2 * _LEEWAY]
        if len(stretch) >= _BLOCK:
            likeness = correlate(stretch, ours[first:][:_BLOCK], "valid") / _BLOCK
            at = int(np.abs(likeness).argmax())
            if abs(likeness[at]) > _SAME and earliest + at + size <= len(theirs):
                found[earliest + at] = np.sign(likeness[at])
    return _best_path(ours, theirs, found)


def _best_path(ours: np.ndarray, theirs: np.ndarray, signs: Mapping[int, float]) -> np.ndarray | None:
    """Through some of these delays, in their order. None if even that agrees too little."""
    size, steps = len(ours), []
    best = np.r_[0, np.full(size, -np.inf)]  # the agreement of so many samples
    for delay in sorted(signs):
        agreed = np.r_[0, np.cumsum(signs[delay] * ours * theirs[delay:][:size])]
        lead = np.maximum.accumulate(best - agreed)
        reached = agreed + lead - _CHANGE
        steps.append((delay, reached > best, lead == best - agreed))
        best = np.maximum(best, reached)
    if best[-1] <= _SAME * size:
        return None
    samples, end = np.arange(size), size
    for delay, better, starts in reversed(steps):
        if better[end]:
            start = int(np.flatnonzero(starts[:end])[-1])
            samples[start:end], end = samples[start:end] + delay, start
    return samples


def _pulses(wave: np.ndarray) -> np.ndarray:
    return residual(wave / (wave.std() or 1))


def _even(pulses: np.ndarray) -> np.ndarray:
    """Of unit power throughout, so that a pause counts as much as a burst."""
    return pulses / np.sqrt(uniform_filter1d(pulses.astype(float) ** 2, HOP).clip(1e-12))
