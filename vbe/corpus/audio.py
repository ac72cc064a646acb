"""The one audio loader: any file in, mono 16 kHz floats out."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soxr

from vbe.corpus.decoding import Sound, Unusable, open_sound
from vbe.corpus.speech import Utterance
from vbe.errors import InputError

SAMPLE_RATE = 16_000

_ROUNDING_SECONDS = 0.01  # lists round their times, so a segment that ends this near the end runs to it


def load_audio(utterance: Utterance) -> np.ndarray:
    with open_sound(utterance.path) as sound:
        return to_sample_rate(read_mono(sound, utterance), sound.rate)


def read_mono(sound: Sound, utterance: Utterance, longest: float = math.inf) -> np.ndarray:
    """The utterance's samples, or its first `longest` seconds."""
    start, end = utterance.span or (0, math.inf)
    first, spare = round(start * sound.rate), round(_ROUNDING_SECONDS * sound.rate)
    count = np.round(min(end, start + longest) * sound.rate) - first
    if (utterance.channel or 0) >= sound.channels:
        raise Unusable("lacks the channel that its list names")
    blocks = [
        _mixed(block) if utterance.channel is None else block[:, utterance.channel].copy()
        for block in sound.blocks(first, count + spare)
    ]
    wave = blocks[0] if len(blocks) == 1 else np.concatenate([np.zeros(0, np.float32), *blocks])
    return wave[: int(count)] if len(wave) == count + spare else wave


def _mixed(block: np.ndarray) -> np.ndarray:
    """The mean of the channels, after turning over those that oppose the loudest.

    Left as they are, they would cancel the voice, and speech that anyone can hear would look anonymous.
    """
    if block.shape[1] == 1:
        return block[:, 0]
    centred = block - block.mean(axis=0)
    opposed = centred[:, np.square(centred).sum(axis=0).argmax()] @ centred < 0
    return np.where(opposed == opposed[0], block, -block).mean(axis=1)


def to_sample_rate(wave: np.ndarray, rate: int) -> np.ndarray:
    return wave if rate == SAMPLE_RATE else soxr.resample(wave, rate, SAMPLE_RATE)


def modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def require_unchanged(utterances: Iterable[Utterance]) -> None:
    for utterance in utterances:
        if utterance.modified is not None and modified(utterance.path) != utterance.modified:
            raise InputError(
                f"{utterance.path.name} was changed or removed during the run: run again once it is final."
            )
