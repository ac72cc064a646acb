"""The attackers that learn from labelled vectors, or fuse features. Their scores become evidence."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from vbe.attackers.back_end import Factors, Labelled, fused, learnt_scores, plain_scores
from vbe.attackers.fusion import fusion_weights
from vbe.attackers.length import length_correction
from vbe.corpus.records import TrialList
from vbe.progress import SILENT, Progress
from vbe.tracks.evidence import Evidence, Learnt, Split, Vectors
from vbe.tracks.scenarios import Spoken, splits
from vbe.tracks.split import ranked_inputs
from vbe.tracks.strongest import WORDS

FUSION = "fusion"


@dataclass(frozen=True)
class Training:
    """Other speakers' vectors, by feature."""

    features: Mapping[str, Labelled]
    scenario: str
    learnt_by_heart: frozenset[str] = frozenset()  # features that were themselves trained on these speakers


def field(
    evidence: Evidence,
    training: Training | None = None,
    progress: Progress = SILENT,
    only: Collection[str] = (),
) -> Evidence:
    """Each attacker's scores for each split and trial list. None of them sees an input's label."""
    vectors = evidence.all(Vectors)
    features = {
        name: vectors.get((name, "anonymised"), own)
        for (name, version), own in vectors.items()
        if version != "original" and name != FUSION and (name in only or not only)
    }
    informed = {name for name in features if (name, "anonymised") not in vectors}
    fielded, designs = Evidence(), list(_designs(evidence))
    if not features:
        return fielded
    progress.start("fitting the attacks", len(designs) * len(features))
    taught = _weights_from(training) if training else {}
    for enrolled, tested in designs:
        everyone = np.unique(np.concatenate(list(tested.values())))
        attacks = _attacks(
            evidence.get(Split), features, informed, enrolled, everyone, training, taught, progress
        )
        for (feature, scenario), scores in attacks:
            for subset, utterances in tested.items():
                inputs = scores.inputs[everyone.searchsorted(utterances)]
                learnt = Learnt(utterances, np.unique(enrolled[1]), inputs, scores.references)
                fielded.add(learnt, feature, scenario, subset)
    return fielded


def prepared(vectors: np.ndarray, distance: str) -> np.ndarray:
    """A count's noise grows with its root, so the roots of a histogram vary evenly."""
    histograms = distance == "euclidean" and vectors.min() >= 0 and np.allclose(vectors.sum(axis=1), 1)
    return np.sqrt(vectors) if histograms else vectors


def _designs(evidence: Evidence) -> Iterator[tuple[Spoken, dict[str, np.ndarray]]]:
    """Each set of labelled references, with the inputs that meet it in each subset."""
    for subset, split in splits(evidence).items():
        yield split.of("reference"), {subset: ranked_inputs(split)[0]}
    shared: dict[bytes, tuple[Spoken, dict[str, np.ndarray]]] = {}
    for (subset,), listed in evidence.all(TrialList).items():
        enrolled = listed.enrolment_utterance, listed.enrolment_speaker
        shared.setdefault(enrolled[0].tobytes(), (enrolled, {}))[1][subset] = np.unique(listed.utterance)
    yield from shared.values()


def _attacks(
    split: Split,
    features: Mapping[str, Vectors],
    informed: set[str],
    enrolled: Spoken,
    tested: np.ndarray,
    training: Training | None,
    taught: Mapping[str, float],
    progress: Progress,
) -> Iterator[tuple[tuple[str, str], Factors]]:
    recording = np.broadcast_to(split.recording, split.role.shape)[split.utterance.searchsorted(enrolled[0])]
    references, lazy, learnt, trained = {}, {}, {}, {}
    for name, own in features.items():
        raw = Labelled(own.of(enrolled[0]), enrolled[1], recording)
        known = prepared(raw.vectors, own.distance), own.lengths(enrolled[0])
        correct = length_correction(*known)
        references[name] = Labelled(correct(*known), enrolled[1], recording)
        inputs = correct(prepared(own.of(tested), own.distance), own.lengths(tested))
        learnt[name] = trained[name] = learnt_scores(references[name], inputs)
        if training and name in training.features:
            trained[name] = learnt_scores(references[name], inputs, training.features[name])
        if name not in informed:  # whose row keeps its own scores, so its back end shows as the fusion
            lazy[name] = plain_scores(raw, own.of(tested), own.distance)
            yield (name, "reference-informed"), learnt[name]
            if training and name in training.features:
                yield (name, training.scenario), trained[name]
        progress.advance(1)

    voice = [name for name in features if name != WORDS]
    weights = fusion_weights({name: references[name] for name in voice}) if voice else {}
    if len(uninformed := [name for name in voice if name not in informed]) > 1:
        yield (FUSION, "lazy-informed"), fused([lazy[name] for name in uninformed], [1] * len(uninformed))
        shares = [weights[name] + 1e-3 for name in uninformed]  # an informed feature may have taken it all
        yield (FUSION, "reference-informed"), fused([learnt[name] for name in uninformed], shares)
    if informed or (training and len(voice) > 1):
        shares = [weights[name] + taught.get(name, weights[name]) for name in voice]
        scenario = training.scenario if training and not informed else "semi-informed"
        yield (FUSION, scenario), fused([trained[name] for name in voice], shares)


def _weights_from(training: Training) -> dict[str, float]:
    """A feature that was trained on these speakers would look far better on them than it is."""
    fair = {name: own for name, own in training.features.items() if name not in training.learnt_by_heart}
    return fusion_weights(fair) if fair else {}
