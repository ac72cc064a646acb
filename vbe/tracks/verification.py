"""From a purification run's evidence to its figures: scores, thresholds, ARR and the bits given back."""

import numpy as np

from vbe.corpus.records import VerifierScores
from vbe.metrics.arr import mean_over_verifiers, restoration
from vbe.metrics.eer import all_trials, eer, eer_threshold
from vbe.metrics.intervals import Speakers, difference, share
from vbe.metrics.similarity import Scores
from vbe.tracks.evidence import Evidence, Split, Threshold, Vectors
from vbe.tracks.outcome import Figures, Key, labelled
from vbe.tracks.scenarios import rank_figures, score

VERSIONS = ("clean", "protected", "purified")
ENOUGH_SPEAKERS_TO_RANK = 8


def measure_purification(evidence: Evidence) -> Figures:
    """Every purification figure. Scores, calibrated thresholds and ranks are added to the evidence."""
    figures: Figures = {}
    for verifier in dict.fromkeys(feature for feature, _ in evidence.all(Vectors)):
        figures |= _calibrate(evidence, verifier) | _verify(evidence, verifier)
    rates = []
    for (verifier,), scores in evidence.all(VerifierScores).items():
        threshold = evidence.get(Threshold, verifier).value
        restored = restoration(scores.protected, scores.purified, threshold, scores.voice)
        rates.append(restored["arr"])
        figures |= labelled(restored, verifier, "purified")
        for version in VERSIONS:
            if (given := ~np.isnan(getattr(scores, version))).any():
                verified = share(getattr(scores, version) >= threshold, given, Speakers(scores.voice))
                figures |= labelled({"verified": verified}, verifier, version)
    return figures | labelled({"arr": mean_over_verifiers(rates)}, "mean", "purified")


def _calibrate(evidence: Evidence, verifier: str) -> Figures:
    split, clean = evidence.get(Split), evidence.get(Vectors, verifier, "clean")
    if "calibration" not in split.role:
        return {}
    trials = all_trials(score(clean, split.of("enrolment"), clean, split.of("calibration")))
    evidence.add(Threshold(eer_threshold(trials), "calibrated"), verifier)
    return labelled({"eer": eer(trials)}, verifier, "clean")


def _verify(evidence: Evidence, verifier: str) -> Figures:
    """Score each version against the tested speakers' clean centroids, and rank it among them."""
    split, clean = evidence.get(Split), evidence.get(Vectors, verifier, "clean")
    tested = split.of("test")
    utterance, speaker = split.of("enrolment")
    relevant = np.isin(speaker, tested[1])
    enrolled = utterance[relevant], speaker[relevant]
    scores = {v: score(clean, enrolled, evidence.get(Vectors, verifier, v), tested) for v in VERSIONS}
    evidence.add(
        VerifierScores(*tested, **{version: _own(scores[version]) for version in VERSIONS}), verifier
    )

    if scores["clean"].references < ENOUGH_SPEAKERS_TO_RANK:
        return {}
    figures: Figures = {}
    for version in VERSIONS:
        figures |= rank_figures(evidence, scores[version], tested, verifier, version)
    for name, metric in (("disclosure", "mean_disclosure"), ("identification_rate",) * 2):
        after, before = (figures[Key(verifier, v, "all", metric)] for v in ("purified", "protected"))
        figures |= labelled({f"restored_{name}": difference(after, before)}, verifier, "purified")
    return figures


def _own(scores: Scores) -> np.ndarray:
    return np.concatenate([block[np.arange(len(own)), own] for block, own in scores.blocks()])
