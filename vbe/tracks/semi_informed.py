"""The quick attack's place in a run: back ends fitted on other speakers' anonymised speech."""

from collections.abc import Collection, Mapping, Sequence

from vbe.attackers import quick
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.tracks.evidence import Vectors
from vbe.tracks.outcome import Outcome


def refuse_overlap(trained_on: Collection[str], evaluated: Sequence[Utterance], who: str) -> None:
    if both := sorted({u.speaker for u in evaluated}.intersection(trained_on)):
        raise InputError(
            f"{who} {len(both)} of the evaluated speakers ({', '.join(both[:5])}), which would overstate the "
            "attack: train on other speakers."
        )


def check_training(training: Corpus, evaluated: Sequence[Utterance]) -> None:
    who = "The training speech holds"
    refuse_overlap(training.speakers, evaluated, who)
    digests = {u.digest for u in training.utterances}
    refuse_overlap({u.speaker for u in evaluated if u.digest in digests}, evaluated, f"{who} recordings of")
    quick.check_training(training)


def attack(outcome: Outcome, features: Mapping[str, Feature], training: Corpus) -> None:
    """Add each feature's adapted vectors to the evidence, and their fusion."""
    settings, evidence = outcome.settings, outcome.evidence
    back_ends, adapted = {}, {}
    for name, feature in features.items():
        back_ends[name] = quick.fit_back_end(
            feature, training, seed=settings.seed, progress=outcome.progress, cluster=settings.cluster
        )
        raw = evidence.get(Vectors, name, "anonymised")
        adapted[name] = back_ends[name].transform(raw.embedding)
    # A feature that was trained on these speakers would look far better on them than it is.
    fair = {n: back_ends[n] for n, f in features.items() if f.training_speakers.isdisjoint(training.speakers)}
    if len(fair) > 1:
        outcome.provenance["fusion_weights"] = quick.fusion_weights(fair)
        adapted["fusion"] = quick.fuse({name: adapted[name] for name in fair}, fair)
    for name, vectors in adapted.items():
        evidence.add(Vectors(raw.utterance, vectors.astype("float32"), "cosine"), name, "adapted")
