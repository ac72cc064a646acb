"""The ways in which an attacker listens to an entry's files, given the pack's own in the same order."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from vbe.boards.hearing.overlays import added_noise, holds_original, pause_depths
from vbe.boards.hearing.pulses import upright
from vbe.boards.hearing.stretch import spoken_part
from vbe.cache import Cache
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.faults import sample_fault
from vbe.corpus.speech import Utterance

Files = Sequence[Utterance]
Step = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of an entry's wave and the pack's
_RECIPE = 1  # raise it with any change to a step


@dataclass(frozen=True)
class Listening:
    ways: Sequence[Files]  # the entry's utterances, in each way of listening to them
    bare: int = 0  # how many still hold the pack's waveform
    noise_db: float = 0  # how much noisier than the pack the rest leave it


def cut_down(sent: Utterance, untouched: Utterance, scratch: Path) -> Utterance:
    """The file itself, if nothing was added to it."""
    return _through(spoken_part, sent, untouched, scratch)


def listen(pack: Files, given: Files, cut: Files, scratch: Path) -> Listening:
    """Cut down and upright, then as it was sent, so that tidying it can never weaken the attacker.

    Where `cut` is the pack's own audio, or still holds its waveform, both ways take the pack's file.
    """
    overlays = np.array([*map(_overlay, cut, pack, strict=True)])
    bare = overlays[:, 0] > 0
    if bare.mean() > 0.5:  # so the rest are only buried deeper
        return Listening([pack], bare=len(pack))
    tidy, plain = [], []
    for untouched, sent, one, holds in zip(pack, given, cut, bare, strict=True):
        one = untouched if holds else one
        tidy.append(_through(upright, one, untouched, scratch))
        plain.append(one if one.digest == untouched.digest else sent)
    return Listening(
        [tidy] if tidy == plain else [tidy, plain], int(bare.sum()), added_noise(overlays[:, 1:])
    )


def _overlay(one: Utterance, untouched: Utterance) -> np.ndarray:
    """Whether it holds the pack's waveform, then the depth of the pack's pauses and of its own."""
    if one.digest == untouched.digest:
        return np.zeros(3)
    cache, pair = Cache(f"heard-{_RECIPE}-overlay"), _pair(one, untouched)
    if (found := cache.get(pair)) is None:
        waves = load_audio(one), load_audio(untouched)
        found = np.array((1.0, 0, 0) if holds_original(*waves) else (0, *pause_depths(*waves)))
        cache.put(pair, found)
    return found


def _pair(one: Utterance, untouched: Utterance) -> str:
    return hashlib.sha256(f"{one.digest} {untouched.digest}".encode()).hexdigest()


def _through(step: Step, one: Utterance, untouched: Utterance, scratch: Path) -> Utterance:
    """Most files come through unchanged, which the cache remembers for when they are sent again."""
    unchanged, pair = Cache(f"heard-{_RECIPE}-{step.__name__}"), _pair(one, untouched)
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
