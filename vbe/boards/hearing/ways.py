"""The ways in which an attacker listens to an entry's files, given the pack's own in the same order."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import ArrayLike

from vbe.boards.hearing.pauses import added_noise, quietness
from vbe.boards.hearing.pulses import upright
from vbe.boards.hearing.source import restored, spoilt, stray_source
from vbe.boards.hearing.stretch import spoken_part
from vbe.boards.hearing.waveform import holds_original
from vbe.cache import Cache
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.faults import sample_fault
from vbe.corpus.speech import Utterance

Files = Sequence[Utterance]
Step = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of an entry's wave and the pack's
Measure = Callable[[np.ndarray, np.ndarray], ArrayLike]
_RECIPE = 5  # raise it with any change to a step


@dataclass(frozen=True)
class Listening:
    ways: Sequence[Files]  # the entry's utterances, in each way of listening to them
    bare: int = 0  # how many still hold the pack's waveform
    noise_db: float = 0  # how much noisier than the pack the rest leave it
    restored: int = 0  # how many are also heard as the pack restores them


def cut_down(sent: Utterance, untouched: Utterance, scratch: Path) -> Utterance:
    """The file itself, if nothing was added to it."""
    return _through(spoken_part, sent, untouched, scratch)


def listen(pack: Files, given: Files, cut: Files, scratch: Path) -> Listening:
    """Cut down and upright, then as it was sent, so that tidying it can never weaken the attacker.

    Where `cut` is the pack's own audio, or still holds its waveform, every way takes the pack's file.
    """
    bare = _measured(holds_original, cut, pack, False)
    if bare.mean() > 0.5:  # so the rest are only buried deeper
        return Listening([pack], bare=len(pack))
    cut = [untouched if holds else one for untouched, one, holds in zip(pack, cut, bare, strict=True)]
    chosen = spoilt(_measured(stray_source, cut, pack, np.nan))
    tidy, plain, whole = [], [], []
    for untouched, sent, one, restore in zip(pack, given, cut, chosen, strict=True):
        tidy.append(_through(upright, one, untouched, scratch))
        plain.append(one if one.digest == untouched.digest else sent)
        whole.append(_through(restored, one, untouched, scratch) if restore else tidy[-1])
    return Listening(
        [tidy, *(way for way in (plain, whole) if way != tidy)],
        int(bare.sum()),
        added_noise(_measured(quietness, cut, pack, np.zeros((2, 3)))),
        int(chosen.sum()),
    )


def _measured(measure: Measure, files: Files, pack: Files, if_untouched: ArrayLike) -> np.ndarray:
    cache, found = _cache(measure), []
    for one, untouched in zip(files, pack, strict=True):
        known = if_untouched if one.digest == untouched.digest else cache.get(_pair(one, untouched))
        if known is None:
            known = np.array(measure(load_audio(one), load_audio(untouched)))
            cache.put(_pair(one, untouched), known)
        found.append(known)
    return np.array(found)


def _cache(work: Measure) -> Cache:
    return Cache(f"heard-{_RECIPE}-{work.__name__}")


def _pair(one: Utterance, untouched: Utterance) -> str:
    return hashlib.sha256(f"{one.digest} {untouched.digest}".encode()).hexdigest()


def _through(step: Step, one: Utterance, untouched: Utterance, scratch: Path) -> Utterance:
    """Most files come through unchanged, which the cache remembers for when they are sent again."""
    unchanged, pair = _cache(step), _pair(one, untouched)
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
