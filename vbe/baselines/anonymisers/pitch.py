"""A plain pitch shift, which moves the formants with it. Shifting back undoes it."""

import librosa
import numpy as np

from vbe.baselines.anonymisers import DEFAULT_SEMITONES
from vbe.corpus.audio import SAMPLE_RATE

FRAME = 512  # the library's default suits music, and smears speech


def anonymise(wave: np.ndarray, rng: np.random.Generator, semitones: float = DEFAULT_SEMITONES) -> np.ndarray:
    padded = np.pad(wave, (0, FRAME))  # so that the shortest wave still fills a frame
    return librosa.effects.pitch_shift(padded, sr=SAMPLE_RATE, n_steps=semitones, n_fft=FRAME)[: len(wave)]
