"""Rounding to 8 bits. They span the utterance's peak, so that quiet speech is not rounded to silence."""

import numpy as np

LARGEST = 127


def purify(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    step = (np.abs(wave).max() or 1) / LARGEST
    return np.round(wave / step) * step
