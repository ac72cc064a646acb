"""Resynthesis from a mel spectrogram, which discards the phase and the fine spectral detail."""

import numpy as np
from librosa import griffinlim, stft
from librosa.filters import mel

from vbe.corpus.audio import SAMPLE_RATE

N_FFT = 1024
HOP = 256
ITERATIONS = 32

_TO_MEL = mel(sr=SAMPLE_RATE, n_fft=N_FFT, n_mels=80)
_FROM_MEL = np.linalg.pinv(_TO_MEL)  # librosa's own inverse runs an optimiser, which is far slower


def purify(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    bands = _TO_MEL @ np.abs(stft(wave, n_fft=N_FFT, hop_length=HOP))
    magnitude = (_FROM_MEL @ bands).clip(min=0)
    return griffinlim(magnitude, n_iter=ITERATIONS, hop_length=HOP, init=None, length=len(wave))
