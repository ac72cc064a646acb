"""The few utterances of a run that are worth hearing. They say where audio lies, so they are no evidence."""

import hashlib
import io
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile

from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.decoding import Unusable
from vbe.corpus.records import VerifierScores
from vbe.corpus.speech import Corpus, Utterance
from vbe.home import location
from vbe.metrics.ranks import Ranks
from vbe.metrics.row import Metric
from vbe.tracks.evidence import Evidence, Threshold, Transcripts
from vbe.tracks.strongest import LEAK_P, leak_p, strongest

EACH = 3  # utterances for each reason
Picks = Iterator[tuple[str, str]]  # an utterance, and what sets it apart


@dataclass(frozen=True)
class Clip:
    utterance: Utterance
    copy: bytes | None = None  # as FLAC, of audio that will not outlast the run


@dataclass(frozen=True)
class Excerpt:
    reason: str
    remark: str
    versions: dict[str, Clip]  # the untouched speech first


def excerpts(evidence: Evidence, metrics: Sequence[Metric], corpora: Mapping[str, Corpus]) -> list[Excerpt]:
    """`corpora` must still be open. Its last version is the system's output."""
    speech = {version: {u.id: u for u in corpus.utterances} for version, corpus in corpora.items()}
    *_, output = speech
    reasons = {
        "Most exposed": _exposed(evidence, metrics) if output == "anonymised" else iter(()),
        "Restored": _restored(evidence),
        "Worst transcribed": _misheard(evidence, output),
    }
    picked = [(reason, *pick) for reason, picks in reasons.items() for pick in islice(picks, EACH)]
    ordinary = [("Examples", name, "") for name in islice(speech[output], EACH)]
    return [
        Excerpt(reason, remark, {version: _clip(own[name]) for version, own in speech.items()})
        for reason, name, remark in picked or ordinary
    ]


def digest(wave: np.ndarray) -> str:
    """As the audio check takes it."""
    return hashlib.sha256(wave.tobytes()).hexdigest()


def encoded(wave: np.ndarray, file_format: str) -> bytes:
    """In 16 bits, and turned down if it would clip."""
    buffer = io.BytesIO()
    soundfile.write(buffer, wave / max(1, np.abs(wave).max()), SAMPLE_RATE, "PCM_16", format=file_format)
    return buffer.getvalue()


def _exposed(evidence: Evidence, metrics: Sequence[Metric]) -> Picks:
    """An identified utterance by each of the speakers who are identified most often."""
    if not (best := strongest(metrics)) or (leak_p(metrics) or 0) > LEAK_P:
        return  # any order would be noise
    ranks = evidence.get(Ranks, *best.attacker)
    speakers, index, counts = np.unique(ranks.speaker, return_inverse=True, return_counts=True)
    found, place = (np.bincount(index, values) / counts for values in (ranks.first, ranks.middle))
    for at in np.lexsort((place, -found.round(9))):
        if (
            len(own := ranks.utterance[(index == at) & (ranks.first == 1)])
            and found[at] > 1 / ranks.references
        ):
            yield (
                str(own[0]),
                f"{best.feature} ({best.scenario}) picks speaker {speakers[at]} out of {ranks.references} in "
                f"this utterance, and in {len(own)} of their {counts[at]} in all.",
            )


def _restored(evidence: Evidence) -> Picks:
    """Those that most verifiers accept again, and of them, those whose scores rose most."""
    remarks: dict[str, list[str]] = {}
    rises: dict[str, float] = {}
    for (verifier,), scores in evidence.all(VerifierScores).items():
        threshold = evidence.get(Threshold, verifier).value
        for at in np.flatnonzero((scores.protected < threshold) & (scores.purified >= threshold)):
            name, before, after = str(scores.utterance[at]), scores.protected[at], scores.purified[at]
            rises[name] = rises.get(name, 0) + after - before
            remarks.setdefault(name, []).append(
                f"Its {verifier} score rose from {before:.3f} to {after:.3f}; the threshold is "
                f"{threshold:.3f}."
            )
    for name in sorted(remarks, key=lambda name: (-len(remarks[name]), -rises[name])):
        yield name, " ".join(remarks[name])


def _misheard(evidence: Evidence, version: str) -> Picks:
    if heard := evidence.all(Transcripts).get((version,)):
        for at in worst_first(heard):
            errors, words = heard.errors[at], heard.words[at]
            yield str(heard.utterance[at]), f"{errors} error{'s' * int(errors > 1)} in {words} words."


def worst_first(transcripts: Transcripts) -> np.ndarray:
    """The rows that have errors."""
    rates = transcripts.errors / np.maximum(transcripts.words, 1)
    return np.lexsort((-transcripts.errors, -rates))[: np.count_nonzero(rates)]


def _clip(utterance: Utterance) -> Clip:
    """Uploads, unpacked archives and the baselines' output lie in folders that are soon emptied."""
    path = utterance.path.resolve()
    if any(path.is_relative_to(folder.resolve()) for folder in (Path(tempfile.gettempdir()), location())):
        with suppress(Unusable, OSError):  # a lost file must not cost a finished run
            if digest(wave := load_audio(utterance)) == utterance.digest:
                return Clip(utterance, encoded(wave, "FLAC"))
    return Clip(replace(utterance, path=path))
