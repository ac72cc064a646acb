"""A round trip through Opus."""

import io

import numpy as np
import soundfile

from vbe.corpus.audio import SAMPLE_RATE

COMPRESSION = 0.96  # libsndfile maps 0 to 256 kbit/s and 1 to 6, so this is 16


def purify(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    encoded = io.BytesIO()
    soundfile.write(encoded, wave, SAMPLE_RATE, "OPUS", format="OGG", compression_level=COMPRESSION)
    encoded.seek(0)
    return soundfile.read(encoded, dtype="float32")[0]
