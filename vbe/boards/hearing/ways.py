"""The ways in which an attacker listens to an entry's files, given the pack's own in the same order."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from vbe.boards.hearing.pulses import upright
from vbe.boards.hearing.stretch import spoken_part
from vbe.cache import Cache
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.faults import sample_fault
from vbe.corpus.speech import Utterance

Files = Sequence[Utterance]
Step = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of an entry's wave and the pack's
_RECIPE = 1  # raise it with any change to a step


def cut_down(sent: Utterance, untouched: Utterance, scratch: Path) -> Utterance:
    """The file itself, if nothing was added to it."""
    return _through(spoken_part, sent, untouched, scratch)


def ways_to_listen(pack: Files, given: Files, cut: Files, scratch: Path) -> list[Files]:
    """Cut down and upright, then as it was sent, so that tidying it can never weaken the attacker.

    Where `cut` holds the pack's own audio, both ways do.
    """
    tidy, plain = [], []
    for untouched, sent, one in zip(pack, given, cut, strict=True):
        tidy.append(_through(upright, one, untouched, scratch))
        plain.append(one if one.digest == untouched.digest else sent)
    return [tidy] if tidy == plain else [tidy, plain]


def _through(step: Step, one: Utterance, untouched: Utterance, scratch: Path) -> Utterance:
    """Most files come through unchanged, which the cache remembers for when they are sent again."""
    unchanged = Cache(f"heard-{_RECIPE}-{step.__name__}")
    pair = hashlib.sha256(f"{one.digest} {untouched.digest}".encode()).hexdigest()
    if one.digest == untouched.digest or unchanged.get(pair) is not None:
        return one
    heard = step(wave := load_audio(one), load_audio(untouched))
    if heard is not wave and not sample_fault(heard):
        return _saved(heard, one, scratch)
    unchanged.put(pair, np.array(True))
    return one


def _saved(wave: np.ndarray, utterance: Utterance, folder: Path) -> Utterance:
    digest = hashlib.sha256(wave.tobytes()).hexdigest()
    soundfile.write(path := folder / f"{digest}.wav", wave, SAMPLE_RATE, "FLOAT")
    seconds = len(wave) / SAMPLE_RATE
    return replace(
        utterance, path=path, span=None, channel=None, seconds=seconds, digest=digest, modified=None
    )
