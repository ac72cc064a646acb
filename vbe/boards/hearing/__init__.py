"""The audio by which an entry is scored. Nothing is gained by spoiling a file, as the host has the original.

Each file is cut down to where its words are. If they are not there, or the file is a copy of clean speech
that a purifier cannot have had, the pack's own file is scored in its place.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from vbe.boards.hearing.words import cut_short, lost
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.faults import sample_fault
from vbe.corpus.speech import Corpus, Utterance
from vbe.models.extraction import extract
from vbe.progress import Progress
from vbe.settings import Settings
from vbe.utility.recognisers import load_recogniser
from vbe.utility.words import normalise

# Speech with a timing of its own can be cut wrongly. Up to this length, a cut that takes words is undone.
_OWN_TIMING = 1.5


@dataclass(frozen=True)
class Heard:
    corpus: Corpus
    cut: int  # how many utterances had something added
    lost: int
    copies: int

    @property
    def warnings(self) -> list[str]:
        of = f"of its {len(self.corpus.utterances)} utterances"
        found = [
            (self.cut, f"Sound that the pack lacks was taken out of {self.cut} {of} before scoring."),
            (self.lost, lost_warning(self.lost, len(self.corpus.utterances))),
            (self.copies, f"{self.copies} {of} come from the clean recordings, and count as unpurified."),
        ]
        return [warning for count, warning in found if count]


def lost_warning(count: int, total: int) -> str:
    return (
        f"The words are lost in {count} of its {total} utterances, which are scored as the untouched audio."
    )


def hear(corpora: Mapping[str, Corpus], settings: Settings, scratch: Path, progress: Progress) -> Heard:
    """`corpora` ends with the pack and the entry. In purification, the clean speech comes before them."""
    # These import SciPy's signal package, which would slow the start of every command.
    from vbe.boards.hearing.copies import copied, descent
    from vbe.boards.hearing.stretch import spoken_part

    *_, entry = corpora.values()
    versions = [corpus.utterances for corpus in corpora.values()]
    source, pack, given = versions[0], versions[-2], versions[-1]
    progress.start("finding the words", entry.seconds)
    cut, descents = [], []
    for first, untouched, utterance in zip(source, pack, given, strict=True):
        before, whole = load_audio(untouched), load_audio(utterance)
        part = whole if utterance.digest == untouched.digest else spoken_part(whole, before)
        cut.append(utterance if part is whole or sample_fault(part) else _saved(part, utterance, scratch))
        if source is not pack:
            descents.append(descent(part if len(part) else whole, load_audio(first), before))
        progress.advance(utterance.seconds)

    heard, scored = _transcripts([*source, *given, *cut], settings, progress), []
    copies = copied(descents) if descents else np.zeros(len(given), bool)
    for first, untouched, sent, one, copy in zip(source, pack, given, cut, copies, strict=True):
        said, clear = normalise(first.text or "", settings.language), heard[first.digest]
        may_be_whole = one.seconds < sent.seconds < _OWN_TIMING * untouched.seconds
        if may_be_whole and cut_short(said or clear, heard[sent.digest], heard[one.digest]):
            one = sent
        intact = one.digest == untouched.digest or not lost(said, clear, heard[one.digest])
        scored.append(one if intact and not copy else untouched)
    return Heard(
        replace(entry, utterances=tuple(scored)),
        cut=sum(one.path.parent == scratch for one in scored),
        lost=sum(one is other for one, other in zip(scored, pack, strict=True)) - int(copies.sum()),
        copies=int(copies.sum()),
    )


def _transcripts(utterances: Sequence[Utterance], settings: Settings, progress: Progress) -> dict[str, str]:
    """Normalised, by the audio's digest."""
    distinct = {u.digest: u for u in utterances}
    texts = extract(load_recogniser(settings), list(distinct.values()), progress)
    return {digest: normalise(str(t), settings.language) for digest, t in zip(distinct, texts, strict=True)}


def _saved(wave: np.ndarray, utterance: Utterance, folder: Path) -> Utterance:
    digest = hashlib.sha256(wave.tobytes()).hexdigest()
    soundfile.write(path := folder / f"{utterance.id}.wav", wave, SAMPLE_RATE, "FLOAT")
    seconds = len(wave) / SAMPLE_RATE
    return replace(
        utterance, path=path, span=None, channel=None, seconds=seconds, digest=digest, modified=None
    )
