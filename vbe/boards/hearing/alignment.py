"""Where in a processed file each moment of the original lies, whatever the voice and whatever was added."""

import numpy as np
from scipy.signal import stft

from vbe.corpus.audio import SAMPLE_RATE

HOP = SAMPLE_RATE // 50
_BAND_EDGES = (150, 500, 1000, 2000, 4000)  # in Hz; wide, so that moved formants stay within them
_CONTEXT = 4  # frames on each side
_BEND, _JUMP = 0.25, 2.0  # what a change of pace and a skip cost, where a perfect frame earns 1
_MOST_CELLS = 20_000_000


def frame_power(wave: np.ndarray) -> np.ndarray:
    return np.pad(wave, (0, -len(wave) % HOP)).reshape(-1, HOP).var(axis=1)


def align(original: np.ndarray, wave: np.ndarray) -> np.ndarray:
    """For each frame of the original, a frame of the wave. They never go back, and may skip any stretch."""
    ours, theirs = _movement(original), _movement(wave)
    step = int(np.sqrt(len(ours) * len(theirs) / _MOST_CELLS)) + 1
    path = _best_path(ours[::step] @ theirs[::step].T)
    frames = np.arange(len(ours))
    return np.minimum(path[frames // step] * step + frames % step, len(theirs) - 1)


def _movement(wave: np.ndarray) -> np.ndarray:
    """How each band's level changes around each frame, as unit vectors. A steady sound matches nothing."""
    hertz, _, spectrum = stft(np.pad(wave, (0, 2 * HOP)), SAMPLE_RATE, nperseg=2 * HOP)
    power = np.abs(spectrum[:, 1 : 1 + len(frame_power(wave))]) ** 2
    level = np.log(np.add.reduceat(power, hertz.searchsorted(_BAND_EDGES)) + 1e-12)
    padded = np.pad(level, ((0, 0), (_CONTEXT, _CONTEXT)), mode="edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _CONTEXT + 1, axis=1)
    around = around - around.mean(axis=2, keepdims=True)
    rows = np.tanh(around / 2).transpose(1, 0, 2).reshape(level.shape[1], -1)
    return (rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True) + 0.5)).astype(np.float32)


def _best_path(likeness: np.ndarray) -> np.ndarray:
    """Dynamic time warping, in which leaving out either end of the columns is a skip like any other."""
    columns = np.arange(likeness.shape[1])
    came_from = np.zeros(likeness.shape, np.int32)
    total = likeness[0] - np.minimum(_BEND * columns, _JUMP)
    for row in range(1, len(likeness)):
        best = np.maximum.accumulate(total)
        where = np.maximum.accumulate(np.where(total == best, columns, 0))
        shifted = np.r_[-np.inf, -np.inf, total]
        ways = np.stack([shifted[1:-1], total - _BEND, shifted[:-2] - _BEND, best - _JUMP])
        came_from[row] = np.choose(ways.argmax(axis=0), [columns - 1, columns, columns - 2, where])
        total = ways.max(axis=0) + likeness[row]
    path = [int((total - np.minimum(_BEND * columns[::-1], _JUMP)).argmax())]
    for row in range(len(likeness) - 1, 0, -1):
        path.append(int(came_from[row, path[-1]]))
    return np.array(path[::-1])
