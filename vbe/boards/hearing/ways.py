"""The ways in which an attacker listens to an entry's files, given the pack's own in the same order."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from vbe.boards.hearing.pulses import upright
from vbe.boards.hearing.quietness import added_noise, quietness
from vbe.boards.hearing.source import stray_decibels, stray_source
from vbe.boards.hearing.stretch import spoken_part
from vbe.boards.hearing.threads import side_by_side
from vbe.boards.hearing.waveform import holds_original
from vbe.cache import Cache
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.faults import sample_fault
from vbe.corpus.speech import Utterance
from vbe.files import replacing

Files = Sequence[Utterance]
Step = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of an entry's wave and the pack's
_RECIPE = 2  # raise it with any change to a step
_SURVEY = np.dtype([("bare", bool), ("stray", float), ("quietness", float, (2, 4))])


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
    surveys = np.stack([*side_by_side(_survey, cut, pack)])
    if (bare := surveys["bare"]).mean() > 0.5:  # so the rest are only buried deeper
        return Listening([pack], bare=len(pack))
    cut = [untouched if holds else one for untouched, one, holds in zip(pack, cut, bare, strict=True)]
    tidy = [*side_by_side(partial(_through, upright, scratch=scratch), cut, pack)]
    plain = [
        one if one.digest == own.digest else sent for own, sent, one in zip(pack, given, cut, strict=True)
    ]
    noise_db = max(added_noise(surveys["quietness"]), stray_decibels(surveys["stray"]))
    return Listening([tidy] if tidy == plain else [tidy, plain], int(bare.sum()), noise_db)


def _survey(one: Utterance, untouched: Utterance) -> np.ndarray:
    if one.digest == untouched.digest:
        return np.array((False, np.nan, 0), _SURVEY)
    cache, pair = Cache(f"heard-{_RECIPE}-survey"), _pair(one, untouched)
    if (found := cache.get(pair)) is None:
        waves = load_audio(one), load_audio(untouched)
        bare = holds_original(*waves)
        rest = (np.nan, 0) if bare else (stray_source(*waves), quietness(*waves))
        cache.put(pair, found := np.array((bare, *rest), _SURVEY))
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
    with replacing(path := folder / f"{digest}.wav") as scratch:  # another thread may be reading its twin
        soundfile.write(scratch, wave, SAMPLE_RATE, "FLOAT", format="WAV")
    seconds = len(wave) / SAMPLE_RATE
    return replace(
        utterance, path=path, span=None, channel=None, seconds=seconds, digest=digest, modified=None
    )
