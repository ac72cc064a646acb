"""Other speakers' speech as an attacker's training: whether it is fair, and whether it is the system's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vbe.attackers import training_speech
from vbe.attackers.back_end import Labelled
from vbe.attackers.length import length_correction
from vbe.attackers.rerecording import Rerecorded
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.metrics.similarity import centroids
from vbe.models.extraction import extract
from vbe.tracks.attacks import Training, prepared
from vbe.tracks.evidence import Evidence, Split, Vectors
from vbe.tracks.outcome import Outcome

RERECORDED = 300  # training utterances at most
# LibriSpeech's clean and other speech lie under 0.03 apart after the same system, and over 0.15 otherwise.
UNLIKE = 0.07


def refuse_overlap(trained_on: Collection[str], evaluated: Collection[str], who: str) -> None:
    if both := sorted(set(evaluated).intersection(trained_on)):
        raise InputError(
            f"{who} {len(both)} of the evaluated speakers ({', '.join(both[:5])}), which would overstate the "
            "attack: train on other speakers."
        )


def check_training(training: Corpus, evaluated: Sequence[Utterance]) -> None:
    who, speakers = "The training speech holds", {u.speaker for u in evaluated}
    refuse_overlap(training.speakers, speakers, who)
    digests = {u.digest for u in training.utterances}
    refuse_overlap({u.speaker for u in evaluated if u.digest in digests}, speakers, f"{who} recordings of")
    training_speech.check_training(training)


def embed_training(outcome: Outcome, features: Mapping[str, Feature], corpus: Corpus) -> Training:
    speaker, recording = np.array([(u.speaker, u.recording) for u in corpus.utterances]).T
    some = np.random.default_rng(outcome.settings.seed).permutation(len(speaker))[:RERECORDED]
    labelled, seconds = {}, np.array([u.seconds for u in corpus.utterances])
    for name, feature in features.items():
        plain, moved = (
            extract(
                model,
                utterances,
                outcome.progress,
                stage=f"{name}, {stage}",
                cluster=outcome.settings.cluster,
            )
            for model, utterances, stage in (
                (feature, corpus.utterances, "training speech"),
                (Rerecorded(feature), [corpus.utterances[at] for at in some], "changes of recording"),
            )
        )
        vectors, rerecorded = (prepared(np.stack(one), feature.distance) for one in (plain, moved))
        labelled[name] = Labelled(vectors, speaker, recording, rerecorded - vectors[some])
    seen = frozenset(name for name, one in features.items() if one.training_speakers & set(corpus.speakers))
    corrected = {
        name: replace(own, vectors=length_correction(own.vectors, seconds)(own.vectors, seconds))
        for name, own in labelled.items()
    }
    return Training(corrected, scenario_of(outcome, labelled), seen)


def scenario_of(outcome: Outcome, training: Mapping[str, Labelled]) -> str:
    """An attacker is semi-informed only if it trained on speech like the system's, by most features."""
    unlike = [name for name, own in training.items() if _is_unlike(outcome.evidence, name, own)]
    if 2 * len(unlike) < len(training):
        return "semi-informed"
    outcome.warn(
        f"The training speech is unlike the evaluated speech (by {', '.join(unlike)}), so its attackers are "
        "called other-trained, not semi-informed. Anonymise it the same way, from a similar corpus."
    )
    return "other-trained"


def _is_unlike(evidence: Evidence, feature: str, training: Labelled) -> bool:
    utterance, speaker = evidence.get(Split).of("reference")
    gaps = {
        version: _gap(training.vectors, training.speaker, prepared(own.of(utterance), own.distance), speaker)
        for (name, version), own in evidence.all(Vectors).items()
        if name == feature
    }
    original = gaps.pop("original", None)
    [gap] = gaps.values()
    if original is None:
        return gap > UNLIKE
    # The original speech shows how far apart the two corpora are in any case.
    return gap > max(UNLIKE / 3, 2 * original) or gap > max(UNLIKE, original / 1.5)


def _gap(
    first: np.ndarray, first_speaker: np.ndarray, second: np.ndarray, second_speaker: np.ndarray
) -> float:
    """The mean squared distance of two sets' means, in deviations, beyond what other speakers explain."""
    variance = (first.var(axis=0, dtype=float) + second.var(axis=0, dtype=float)) / 2
    variance = np.maximum(variance, 0.01 * np.median(variance[variance > 0]) if variance.any() else 1)
    one, other = centroids(first, first_speaker)[1], centroids(second, second_speaker)[1]
    chance = sum(means.var(axis=0, ddof=1) / len(means) for means in (one, other))
    return float(np.mean((np.square(one.mean(axis=0) - other.mean(axis=0)) - 2 * chance) / variance))
