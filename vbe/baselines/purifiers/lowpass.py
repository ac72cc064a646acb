"""Resampling to the telephone's rate and back, which removes everything above 4 kHz."""

import numpy as np
import soxr

from vbe.corpus.audio import SAMPLE_RATE

LOW_RATE = 8000


def purify(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    narrow = soxr.resample(np.pad(wave, (0, len(wave) % 2)), SAMPLE_RATE, LOW_RATE)
    return soxr.resample(narrow, LOW_RATE, SAMPLE_RATE)[: len(wave)]
