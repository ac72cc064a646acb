"""What makes a recording unusable. Scored anyway, silence or a stump would look like perfect privacy."""

import numpy as np

from vbe.corpus.audio import SAMPLE_RATE
from vbe.corpus.decoding import Sound
from vbe.limits import MAX_CHANNELS, MAX_UTTERANCE_SECONDS, MIN_UTTERANCE_SECONDS, SAMPLE_RATES

TOO_LONG = f"longer than {MAX_UTTERANCE_SECONDS} s, so it has to be cut into utterances"

_FRAME = SAMPLE_RATE // 50
_SILENCE = 1e-4  # -80 dB of full scale, about three steps of 16-bit audio
_LEAST_SOUND_SECONDS = 0.1
_LOUDEST = 16.0  # floats may overshoot 1, but not as far as integers stored without scaling


def header_fault(sound: Sound, seconds: float) -> str:
    if not SAMPLE_RATES[0] <= sound.rate <= SAMPLE_RATES[1]:
        return f"sampled at {sound.rate} Hz, outside {SAMPLE_RATES[0]} to {SAMPLE_RATES[1]} Hz"
    if sound.channels > MAX_CHANNELS:
        return f"has more than {MAX_CHANNELS} channels"
    return TOO_LONG if seconds > MAX_UTTERANCE_SECONDS else ""


def sample_fault(wave: np.ndarray) -> str:
    if not len(wave):
        return "empty"
    if not np.isfinite(wave).all():
        return "has samples that are NaN or infinite"
    if np.abs(wave).max() > _LOUDEST:
        return "has samples far outside -1 to 1"
    if len(wave) < MIN_UTTERANCE_SECONDS * SAMPLE_RATE:
        return f"shorter than {MIN_UTTERANCE_SECONDS} s"
    levels = wave[: len(wave) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)
    return "silent" if (levels > _SILENCE).sum() * _FRAME < _LEAST_SOUND_SECONDS * SAMPLE_RATE else ""
