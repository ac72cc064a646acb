"""Puts a clean wave on its protected version's timeline, since protections cut pauses, delay and rescale."""

import numpy as np
from scipy.signal import correlate

from vbe.corpus.audio import SAMPLE_RATE

HOP = 160
WINDOW = 400
BAND_EDGES = np.unique(np.geomspace(3, WINDOW // 2, 28).astype(int))
FLOOR = 0.01  # of the loud frames' power: what lies below it may be the perturbation
JUMP = 4.0  # the cost of a cut, in frames that do not match at all
IN_STEP = 0.7  # waves that correlate this well are the same samples, but for the perturbation
SAME_SPEECH = 0.8  # and likewise for their bands
SHORTEST_STRETCH = 40  # frames between cuts, on average: any speech can be pieced together from shorter ones
LONGEST_SECONDS = 120  # memory grows with the square of the length


class Unaligned(Exception):
    """Its text is the reason."""


def align(clean: np.ndarray, protected: np.ndarray) -> np.ndarray:
    """The clean wave, with the protected one's length, timing and level."""
    if len(clean) != len(protected) or _correlation(clean, protected) < IN_STEP:
        clean = _retimed(clean, protected)
    likeness = _correlation(clean, protected)
    # Least squares leaves the perturbation's energy out. It fails where the wave was synthesised anew.
    return clean * float(protected.std() / clean.std() * (likeness if abs(likeness) >= IN_STEP else 1))


def _retimed(clean: np.ndarray, protected: np.ndarray) -> np.ndarray:
    if max(len(clean), len(protected)) > LONGEST_SECONDS * SAMPLE_RATE:
        raise Unaligned(f"it is out of step with its clean version, and over {LONGEST_SECONDS} s long")
    clean_bands, protected_bands = _bands(clean, protected)
    path = _path(clean_bands, protected_bands)
    starts = np.r_[0, np.flatnonzero(np.diff(path) != 1) + 1]
    pieced_together = len(starts) > max(3, len(path) / SHORTEST_STRETCH)
    if pieced_together or _correlation(clean_bands[path].ravel(), protected_bands.ravel()) < SAME_SPEECH:
        raise Unaligned("it does not sound like its clean version")
    padded, stretches = np.pad(clean, (HOP, 2 * HOP)), []
    for start, stretch in zip(path[starts] * HOP, np.split(protected, starts[1:] * HOP), strict=True):
        around = padded[start : start + len(stretch) + 2 * HOP]
        delay = np.abs(correlate(around, stretch, "valid")).argmax()
        stretches.append(around[delay : delay + len(stretch)])
    return np.concatenate(stretches)


def _bands(clean: np.ndarray, protected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both waves' compressed band powers, without what the perturbation may hide."""
    first, second = _powers(clean), _powers(protected)
    floor = FLOOR / len(BAND_EDGES) + 3 * np.quantile(second, 0.1, axis=0)
    first, second = (np.maximum(power, floor) ** 0.25 for power in (first, second))
    return first - second.mean(axis=0), second - second.mean(axis=0)


def _powers(wave: np.ndarray) -> np.ndarray:
    """One row a hop, relative to the loud frames, so that cutting pauses does not change the level."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(wave, WINDOW // 2), WINDOW)[: len(wave) : HOP]
    power = np.add.reduceat(np.abs(np.fft.rfft(frames * np.hanning(WINDOW))) ** 2, BAND_EDGES, axis=1)
    level = power.sum(axis=1)
    return power * level.sum() / (level @ level)


def _path(clean: np.ndarray, protected: np.ndarray) -> np.ndarray:
    """Each protected frame's clean frame, by Viterbi's search: the next one, or any other at a cost."""
    jump = JUMP * 2 * protected.var(axis=0).sum()
    jumped, origins = np.zeros((len(protected), len(clean)), bool), np.zeros(len(protected), int)
    total = np.zeros(len(clean))
    for at, frame in enumerate(protected):
        origins[at] = total.argmin()
        onward = np.r_[np.inf if at else 0, total[:-1]]
        jumped[at] = total.min() + jump < onward
        total = np.minimum(onward, total.min() + jump) + np.square(clean - frame).sum(axis=1)
    path = [int(total.argmin())]
    for at in range(len(protected) - 1, 0, -1):
        path.append(origins[at] if jumped[at, path[-1]] else path[-1] - 1)
    return np.array(path[::-1])


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
