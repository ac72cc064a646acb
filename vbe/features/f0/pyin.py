"""pYIN (Mauch and Dixon, 2014) with librosa's default settings and a 10 ms step.

It finds the same pitch track as librosa.pyin, which spends its time in a Python loop over frames and in a
Viterbi pass over all pairs of states. Here the loop is compiled, and the pass visits only nearby pitches.
"""

import numba
import numpy as np
import scipy.fft
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view

from vbe.corpus.audio import SAMPLE_RATE

FRAME = 2048
HOP = 160
_STEPS_AN_OCTAVE = 120
_REACH = 20  # the most steps that the pitch moves from one frame to the next
_SWITCH = 0.01  # the chance that voicing starts or stops
_NO_TROUGH = 0.01  # the trust in a frame's deepest trough at thresholds that even it is above
_DECAY = np.exp(-2.0)  # how much less likely each trough is than the one at the shorter period before it
_THRESHOLDS = np.linspace(0, 1, 101)[1:]
_THRESHOLD_PRIOR = np.diff(scipy.special.betainc(2, 18, _THRESHOLDS), prepend=0)
_TINY = np.finfo(np.float64).tiny
_FRAMES_AT_ONCE = 64

compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


def pyin(wave: np.ndarray, lowest_hz: float, highest_hz: float) -> np.ndarray:
    """The pitch of each frame in hertz, NaN where it is unvoiced."""
    shortest, longest = int(SAMPLE_RATE // highest_hz), int(np.ceil(SAMPLE_RATE / lowest_hz))
    steps = int(_STEPS_AN_OCTAVE * np.log2(highest_hz / lowest_hz)) + 1
    frames = sliding_window_view(np.pad(wave.astype(np.float32), FRAME // 2), FRAME)[::HOP]
    evidence = np.zeros((len(frames), steps))
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        block = slice(start, start + _FRAMES_AT_ONCE)
        _weigh_pitches(_difference(frames[block], longest), shortest, float(lowest_hz), evidence[block])
    path = _likeliest_path(evidence)
    return np.where(path >= 0, lowest_hz * 2 ** (path / _STEPS_AN_OCTAVE), np.nan)


def _difference(frames: np.ndarray, longest: int) -> np.ndarray:
    """YIN's difference function over its running mean, for periods from 1 to `longest` samples."""
    size = scipy.fft.next_fast_len(FRAME + longest, real=True)
    spectrum = scipy.fft.rfft(frames, size)
    correlation = scipy.fft.irfft(spectrum * spectrum.conj(), size)[:, : longest + 1]
    energy = np.cumsum(np.square(frames[:, :longest]), axis=1)
    energy[:, 0] = 0  # as librosa has it
    difference = (2 * (correlation[:, :1] - correlation[:, 1:]) - energy).astype(np.float64)
    return difference / (np.cumsum(difference, axis=1) / np.arange(1, longest + 1) + _TINY)


@compiled
def _weigh_pitches(differences: np.ndarray, shortest: int, lowest_hz: float, evidence: np.ndarray) -> None:
    """Fill each frame's row of `evidence` with the probability of each pitch step."""
    for frame in range(len(differences)):
        curve = differences[frame, shortest - 1 :]
        last = len(curve) - 1
        troughs = [
            i
            for i in range(len(curve))
            if (
                curve[0] < curve[1]
                if i == 0
                else curve[i] < curve[i - 1] and curve[i] <= curve[min(i + 1, last)]
            )
        ]
        chances = _trough_chances([curve[i] for i in troughs])
        for k, i in enumerate(troughs):
            period = shortest + i + (_vertex(curve[i - 1], curve[i], curve[i + 1]) if 0 < i < last else 0.0)
            step = max(round(_STEPS_AN_OCTAVE * np.log2(SAMPLE_RATE / period / lowest_hz)), 0)
            if chances[k] > 0 and step < evidence.shape[1]:
                evidence[frame, step] = chances[k]


@compiled
def _trough_chances(heights: list[float]) -> np.ndarray:
    """Each threshold shares its prior among the troughs below it, favouring the shorter periods."""
    chances = np.zeros(len(heights))
    if not heights:
        return chances
    deepest = heights.index(min(heights))
    for t in range(len(_THRESHOLDS)):
        total, weight = 0.0, 1.0
        for height in heights:
            if height < _THRESHOLDS[t]:
                total, weight = total + weight, weight * _DECAY
        if total == 0:
            chances[deepest] += _NO_TROUGH * _THRESHOLD_PRIOR[t]
            continue
        share = _THRESHOLD_PRIOR[t] / total
        for k, height in enumerate(heights):
            if height < _THRESHOLDS[t]:
                chances[k] += share
                share *= _DECAY
    return chances


@compiled
def _vertex(before: float, at: float, after: float) -> float:
    """How far the parabola through three samples has its lowest point from the middle one."""
    bend, slope = after + before - 2 * at, (after - before) / 2
    return -slope / bend if abs(slope) < abs(bend) else 0.0


def _likeliest_path(evidence: np.ndarray) -> np.ndarray:
    """Each frame's pitch step, or -1. Every step has a voiced and an unvoiced state."""
    steps = evidence.shape[1]
    triangle = 1 - np.abs(np.arange(-_REACH, _REACH + 1)) / (_REACH + 1)
    totals = np.convolve(np.ones(steps), triangle, "same")  # smaller near the ends, where fewer moves exist
    voicing = np.log([[1 - _SWITCH, _SWITCH], [_SWITCH, 1 - _SWITCH]])
    unvoiced = np.log((1 - evidence.sum(axis=1).clip(0, 1)) / steps + _TINY)
    scores = np.empty((len(evidence), 2, steps))
    _forward(evidence, unvoiced, np.log(triangle), np.log(totals), voicing, scores)
    return _backward(scores, np.log(triangle), np.log(totals), voicing)


@compiled
def _forward(
    evidence: np.ndarray,
    unvoiced: np.ndarray,
    move: np.ndarray,
    totals: np.ndarray,
    voicing: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `scores` with the log probability of the best path to each state of each frame."""
    steps, impossible = len(totals), np.log(_TINY)
    leaving = np.full(steps + 2 * _REACH, -np.inf)
    leap = 0.0  # a move beyond reach is not forbidden, only as unlikely as a float can say
    for frame in range(len(scores)):
        for state in range(2):
            best = scores[frame, state]
            best[:] = leap
            if frame:
                voiced_before, unvoiced_before = scores[frame - 1, 0], scores[frame - 1, 1]
                from_voiced, from_unvoiced = voicing[0, state], voicing[1, state]
                for i in range(steps):
                    either = max(voiced_before[i] + from_voiced, unvoiced_before[i] + from_unvoiced)
                    leaving[_REACH + i] = either - totals[i]
                for offset in range(len(move)):
                    shifted, cost = leaving[offset:], move[offset]
                    for i in range(steps):
                        best[i] = max(best[i], shifted[i] + cost)
        top = -np.inf
        for i in range(steps):
            scores[frame, 0, i] += np.log(evidence[frame, i]) if evidence[frame, i] > _TINY else impossible
            scores[frame, 1, i] += unvoiced[frame]
            top = max(top, max(scores[frame, 0, i], scores[frame, 1, i]))
        leap = top + impossible


@compiled
def _backward(scores: np.ndarray, move: np.ndarray, totals: np.ndarray, voicing: np.ndarray) -> np.ndarray:
    """Walk back from the best last state. Finding each predecessor now is cheaper than storing all."""
    path = np.empty(len(scores), dtype=np.int64)
    next_state = next_step = 0
    for frame in range(len(scores) - 1, -1, -1):
        best, best_state, best_step = -np.inf, 0, 0
        for state in range(2):
            for step in range(len(totals)):
                score = scores[frame, state, step]
                if frame < len(scores) - 1:
                    if abs(step - next_step) <= _REACH:
                        score += voicing[state, next_state] + move[step - next_step + _REACH] - totals[step]
                    else:
                        score += np.log(_TINY)
                if score > best:
                    best, best_state, best_step = score, state, step
        next_state, next_step = best_state, best_step
        path[frame] = -1 if best_state else best_step
    return path
