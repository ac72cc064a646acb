"""One loudness for every clip, so that a system's gain decides nothing."""

import numpy as np

from vbe.corpus.audio import SAMPLE_RATE

LEVEL_DB = -26  # the level of speech in listening tests, from full scale
MARGIN_DB = 15.9  # as in ITU-T P.56, a frame this far under the speech's level is a pause
_FRAME = SAMPLE_RATE // 50


def levelled(wave: np.ndarray) -> np.ndarray:
    """With its speech at LEVEL_DB. Pauses and a constant offset do not count towards the level."""
    frames = np.resize(wave, (max(1, len(wave) // _FRAME), _FRAME))
    power = frames.var(axis=1, dtype=float)
    level = power.mean()
    for _ in range(3):
        level = power[power >= level * 10 ** (-MARGIN_DB / 10)].mean()
    return wave * np.float32(np.sqrt(10 ** (LEVEL_DB / 10) / level)) if level > 1e-20 else wave
