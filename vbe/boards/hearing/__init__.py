"""The audio by which an entry is scored. Nothing is gained by spoiling a file, as the host has the original.

Each file is cut down to where its words are, and in privacy also heard as it was sent. If they are not
there, or the file is a copy of clean speech that a purifier cannot have had, the pack's own file is scored
in its place.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vbe.boards.hearing.threads import side_by_side
from vbe.boards.hearing.words import cut_short, lost
from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Corpus, Utterance
from vbe.models.extraction import extract
from vbe.progress import Progress
from vbe.settings import Settings
from vbe.utility.recognisers import load_recogniser
from vbe.utility.words import normalise

if TYPE_CHECKING:
    from vbe.boards.hearing.ways import Listening

# Speech with a timing of its own can be cut wrongly. Up to this length, a cut that takes words is undone.
_OWN_TIMING = 1.5


@dataclass(frozen=True)
class Heard:
    listening: Listening
    cut: int  # how many utterances had something added
    lost: int
    copies: int
    overlaid: int

    @property
    def total(self) -> int:
        return len(self.listening.ways[0])

    @property
    def warnings(self) -> list[str]:
        of, bare = f"of its {self.total} utterances", self.listening.bare
        found = [
            (self.cut, f"Sound that the pack lacks was taken out of {self.cut} {of} before scoring."),
            (self.lost, lost_warning(self.lost, self.total)),
            (
                bare,
                f"{bare} {of} are the pack's own waveform under a filter or added sound, and are scored as "
                "the untouched audio.",
            ),
            (self.copies, f"{self.copies} {of} come from the clean recordings, and count as unpurified."),
            (self.overlaid, f"{self.overlaid} {of} hold other sound too, and count as unpurified."),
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
    from vbe.boards.hearing.strays import overlaid, stray_share
    from vbe.boards.hearing.ways import Listening, cut_down, listen

    versions = [corpus.utterances for corpus in corpora.values()]
    source, pack, given = versions[0], versions[-2], versions[-1]
    progress.start("finding the words", sum(u.seconds for u in given))

    def examined(first: Utterance, untouched: Utterance, sent: Utterance) -> tuple[Utterance, Any, float]:
        one = cut_down(sent, untouched, scratch)
        if source is pack:
            return one, None, 0
        waves = [load_audio(version) for version in (one, first, untouched)]
        return one, descent(*waves), stray_share(*waves)

    found = []
    for sent, result in zip(given, side_by_side(examined, source, pack, given), strict=True):
        found.append(result)
        progress.advance(sent.seconds)
    cut, descents, strays = zip(*found, strict=True)
    barred = copies = np.zeros(len(given), bool)
    if source is not pack:
        barred = (copies := copied(descents)) | overlaid(strays)

    own = np.flatnonzero(~barred).tolist()
    heard = _transcripts([one[at] for one in (source, given) for at in own], settings, progress)

    def has_words(at: int, one: Utterance) -> bool:
        said, clear = normalise(source[at].text or "", settings.language), heard[source[at].digest]
        return one.digest == pack[at].digest or not lost(said, clear, heard[one.digest])

    # The words must reach both a listener, who gets the file as it was sent, and the attacker.
    intact = [at for at in own if has_words(at, given[at])]
    heard |= _transcripts([cut[at] for at in intact if cut[at] is not given[at]], settings, progress)
    scored = list(pack)
    for at in intact:
        one, sent = cut[at], given[at]
        said = normalise(source[at].text or "", settings.language) or heard[source[at].digest]
        may_be_whole = pack[at].seconds != one.seconds < sent.seconds < _OWN_TIMING * pack[at].seconds
        if may_be_whole and cut_short(said, heard[sent.digest], heard[one.digest]):
            scored[at] = sent
        elif has_words(at, one):
            scored[at] = one
    return Heard(
        listen(pack, given, scored, scratch) if source is pack else Listening([scored]),
        cut=sum(one.path.parent == scratch for one in scored),
        lost=sum(one is other for one, other in zip(scored, pack, strict=True)) - int(barred.sum()),
        copies=int(copies.sum()),
        overlaid=int((barred & ~copies).sum()),
    )


def _transcripts(utterances: Sequence[Utterance], settings: Settings, progress: Progress) -> dict[str, str]:
    """Normalised, by the audio's digest."""
    distinct = {u.digest: u for u in utterances}
    texts = extract(load_recogniser(settings), list(distinct.values()), progress)
    return {digest: normalise(str(t), settings.language) for digest, t in zip(distinct, texts, strict=True)}
