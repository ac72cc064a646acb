"""Non-stationary spectral gating, with noisereduce's own settings."""

import numpy as np
from noisereduce import reduce_noise

from vbe.corpus.audio import SAMPLE_RATE


def purify(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # In one piece: a chunk of digital silence comes back as NaN, and chunks pass through a file on disk.
    return reduce_noise(wave, SAMPLE_RATE, chunk_size=None)
