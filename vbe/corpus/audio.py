"""The one audio loader: any file in, mono 16 kHz floats out."""

import numpy as np
import soundfile
import soxr

from vbe.corpus.speech import Utterance

SAMPLE_RATE = 16_000


def load_audio(utterance: Utterance) -> np.ndarray:
    with soundfile.SoundFile(utterance.path) as file:
        rate = file.samplerate
        start, end = (round(time * rate) for time in utterance.span) if utterance.span else (0, file.frames)
        file.seek(start)
        wave = file.read(end - start, dtype="float32", always_2d=True).mean(axis=1)
    return wave if rate == SAMPLE_RATE else soxr.resample(wave, rate, SAMPLE_RATE)
