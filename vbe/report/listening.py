"""A run's excerpts as its page shows them: each version's words, and whether it can still be played."""

from dataclasses import dataclass

from vbe.corpus.speech import Utterance
from vbe.errors import InputError
from vbe.report.analysis import differences
from vbe.store.listening import checked_wave, get_excerpts
from vbe.store.runs import Visitor, get_evidence
from vbe.tracks.evidence import Transcripts


@dataclass(frozen=True)
class Version:
    name: str
    seconds: float
    heard: list[tuple[str, str]]  # as in Misheard; empty if it was not transcribed
    fault: str  # why it cannot be played


@dataclass(frozen=True)
class Listened:
    reason: str
    remark: str
    utterance: Utterance
    versions: list[Version]


def listening(run_id: int, visitor: Visitor) -> list[Listened]:
    if not (excerpts := get_excerpts(run_id, visitor)):
        return []
    transcripts = get_evidence(run_id, visitor, embeddings=False).all(Transcripts)
    found = []
    for excerpt in excerpts:
        spoken = {name: clip.utterance for name, clip in excerpt.versions.items()}
        versions = [
            Version(name, one.seconds, _heard(transcripts.get((name,)), one), _fault(one))
            for name, one in spoken.items()
        ]
        found.append(Listened(excerpt.reason, excerpt.remark, next(iter(spoken.values())), versions))
    return found


def _heard(transcripts: Transcripts | None, utterance: Utterance) -> list[tuple[str, str]]:
    if not transcripts or utterance.id not in transcripts.utterance:
        return []
    return differences(transcripts, transcripts.utterance.tolist().index(utterance.id))


def _fault(utterance: Utterance) -> str:
    try:
        checked_wave(utterance)
    except InputError as error:
        return str(error)
    return ""
