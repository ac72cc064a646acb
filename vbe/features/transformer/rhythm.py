"""When a speaker says things: how long sounds and pauses last, and how pitch and loudness move with them.

The height and range of the pitch are taken out, and so is the mean of every channel, since an anonymiser
replaces those. What is left survives any system that keeps the timing.
"""

import numpy as np
from scipy.fft import dct

from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.transformer.encoder import Encoder
from vbe.metrics.similarity import unit

FRAME = SAMPLE_RATE // 50
QUANTILES = (5, 15, 30, 50, 70, 85, 95)
PAUSE_DB = -25  # below the loud frames
SOUND_AXES = 48
_LOG_DURATIONS = np.linspace(0, 4, 8)  # in frames, so from 20 ms to a second


class Rhythm(Encoder):
    """The encoder tells which sound is being made, and when it gives way to the next."""

    name, recipe = "rhythm", "1"
    middle = True

    def _statistics(self, wave: np.ndarray) -> np.ndarray:
        layers = self.network
        from vbe.features.transformer.networks import layer_states

        wave = np.resize(wave, max(len(wave), SAMPLE_RATE // 2))
        states = layer_states(layers, wave, self.device)[-1].cpu().numpy()
        return rhythm(wave, states)


def rhythm(wave: np.ndarray, states: np.ndarray) -> np.ndarray:
    from vbe.features.f0.intonation import find_intonation  # Numba is slow to import

    level, intonation = _level(wave), find_intonation(wave)
    count = min(len(states), len(level))
    level, contour, voiced = level[:count], intonation.contour[::2][:count], intonation.voiced[::2][:count]
    sounds, speech = _standard(states[:count]), level > PAUSE_DB
    directions = unit(sounds)
    steadiness = {lag: np.vecdot(directions, _shifted(directions, lag)) for lag in (1, 2, 4, 8, -1, -2, -4)}
    changes = (steadiness[1] < np.roll(steadiness[1], 1)) & (steadiness[1] < np.roll(steadiness[1], -1))

    prosody = np.column_stack(
        [
            *(4 * steadiness[lag] for lag in (1, 2, 4, -1, -2, -4)),
            *(
                contour,
                2 * _slope(contour, 1),
                2 * np.abs(_slope(contour, 1)),
                _slope(contour, 3),
                2 * voiced,
            ),
            *(level / 12, _slope(level, 1) / 8),
        ]
    )
    # Fixed mixtures of the channels stand for kinds of sound, so this says which are drawn out or stressed.
    kinds = _standard(dct(sounds)[:, :SOUND_AXES])
    by_sound = (prosody - prosody.mean(axis=0)).T @ kinds / count

    sung = voiced if voiced.any() else speech
    parts = [
        3 * by_sound,
        *(_durations(stretch) for stretch in (speech, ~speech, voiced, level > -10, speech & ~changes)),
        *(5 * np.percentile(steadiness[lag][speech], QUANTILES) for lag in (1, 2, 4, 8)),
        np.percentile(level, QUANTILES) / 10,
        *(np.percentile(_slope(level, lag)[speech], QUANTILES) / 5 for lag in (1, 2, 4, 8)),
        np.percentile(contour[sung], QUANTILES),
        *(np.percentile(_slope(contour, lag)[sung], QUANTILES) * (2 / lag) ** 0.5 for lag in (1, 2, 4, 8)),
        [part.mean() for part in np.array_split(contour, 5)],
        [10 * np.mean(changes & speech), 3 * speech.mean()],
    ]
    return np.concatenate(parts, axis=None, dtype=np.float32)


def _level(wave: np.ndarray) -> np.ndarray:
    """Each frame's, in decibels from the loud ones."""
    power = np.square(wave[: len(wave) // FRAME * FRAME].reshape(-1, FRAME)).mean(axis=1)
    decibels = 10 * np.log10(power + 1e-12)
    return (decibels - np.percentile(decibels, 95)).clip(-40)


def _durations(within: np.ndarray) -> np.ndarray:
    """A smooth histogram of how long these stretches last, as the root of their number a second."""
    edges = np.flatnonzero(np.diff(np.r_[0, within, 0]))
    distances = (np.log(edges[1::2] - edges[::2])[:, None] - _LOG_DURATIONS) / _LOG_DURATIONS[1]
    return np.sqrt(np.exp(-(distances**2) / 2).sum(axis=0) * 50 / len(within))


def _shifted(rows: np.ndarray, lag: int) -> np.ndarray:
    return rows[(np.arange(len(rows)) + lag).clip(0, len(rows) - 1)]


def _slope(values: np.ndarray, lag: int) -> np.ndarray:
    return _shifted(values, lag) - _shifted(values, -lag)


def _standard(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-6)
