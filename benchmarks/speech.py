"""The audio that every contender gets: short clips, long clips and degraded speech."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, zip_longest
from pathlib import Path

import numpy as np
import soundfile

from vbe.baselines.anonymisers.mcadams import anonymise
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.reading import find_speech
from vbe.corpus.speech import Utterance

KINDS = ("short", "long", "degraded")
LONG_SECONDS = 35  # at least; more than Whisper's window
_IN_A_ROW = 4  # clips of one speaker, so that even a few minutes of a set allow an identification rate


@dataclass(frozen=True)
class Speech:
    sets: dict[str, list[Utterance]]
    warm_up: Utterance  # in none of the sets

    def first(self, kind: str, seconds: float) -> list[Utterance]:
        return list(_first(self.sets[kind], seconds))


def build_speech(corpus: Path, folder: Path, seconds: float) -> Speech:
    """Write about `seconds` of each kind into `folder`, as FLAC."""
    with find_speech(corpus) as found:
        warm_up, *utterances = sorted(found.utterances, key=lambda u: (u.speaker, u.id))
        speakers = [list(own) for _, own in groupby(utterances, lambda u: u.speaker)]
        short = (_write(folder / "short", [u], load_audio(u)) for u in _take_turns(speakers, _IN_A_ROW))
        long = _take_turns([_joined(own, folder / "long") for own in speakers], 2)
        sets = {"short": list(_first(short, seconds)), "long": list(_first(long, seconds))}
        rng = np.random.default_rng(0)
        sets["degraded"] = [
            _write(folder / "degraded", [u], anonymise(load_audio(u), rng)) for u in sets["short"]
        ]
        return Speech(sets, _write(folder, [warm_up], load_audio(warm_up)))


def _take_turns(speakers: Sequence[Iterable[Utterance]], in_a_row: int) -> Iterator[Utterance]:
    turns = [iter(own) for own in speakers]
    rounds = zip_longest(*[turn for turn in turns for _ in range(in_a_row)])
    return filter(None, chain.from_iterable(rounds))


def _joined(utterances: Sequence[Utterance], folder: Path) -> Iterator[Utterance]:
    parts, waves = [], []
    for utterance in utterances:
        parts.append(utterance)
        waves.append(load_audio(utterance))
        if sum(map(len, waves)) >= LONG_SECONDS * SAMPLE_RATE:
            yield _write(folder, parts, np.concatenate(waves))
            parts, waves = [], []


def _first(utterances: Iterable[Utterance], seconds: float) -> Iterator[Utterance]:
    for utterance in utterances:
        yield utterance
        seconds -= utterance.seconds
        if seconds <= 0:
            return


def _write(folder: Path, parts: Sequence[Utterance], wave: np.ndarray) -> Utterance:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{parts[0].id}.flac"
    soundfile.write(path, wave, SAMPLE_RATE)
    return Utterance(
        parts[0].id,
        parts[0].speaker,
        path,
        text=" ".join(part.text or "" for part in parts),
        seconds=len(wave) / SAMPLE_RATE,
        digest=hashlib.sha256(path.read_bytes()).hexdigest(),
    )
