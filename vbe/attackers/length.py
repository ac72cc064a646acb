"""Takes an utterance's length out of its vector. It tells how much was said, and is no trait of the voice."""

from collections.abc import Callable

import numpy as np

DEGREE = 3
LEAST_EXAMPLES = 60  # with fewer, the regression would take much of the voices too

Correction = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of vectors, given their seconds


def length_correction(vectors: np.ndarray, seconds: np.ndarray) -> Correction:
    """A regression on these vectors. It leaves no speaker leaning towards long or short utterances."""
    if len(vectors) < LEAST_EXAMPLES or not seconds.all():
        return lambda others, _: others
    shortest, middle, longest = np.percentile(seconds, [1, 50, 99])

    def powers(lengths: np.ndarray) -> np.ndarray:
        return np.log(lengths.clip(shortest, longest) / middle)[:, None] ** np.arange(1, DEGREE + 1)

    given = powers(seconds)
    slopes = np.linalg.lstsq(given - given.mean(axis=0), vectors - vectors.mean(axis=0), rcond=1e-3)[0]
    return lambda others, lengths: (others - powers(lengths) @ slopes).astype(np.float32)
