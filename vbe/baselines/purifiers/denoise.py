"""Non-stationary spectral gating, with noisereduce's own settings."""

import numpy as np
from noisereduce import reduce_noise

from vbe.corpus.audio import SAMPLE_RATE


def purify(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # a long stretch of digital silence comes back as 0 / 0
        return np.nan_to_num(reduce_noise(wave, SAMPLE_RATE))
