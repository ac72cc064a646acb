"""From a purification run's evidence to its figures: scores, thresholds, ARR and the bits given back."""

import numpy as np

from vbe.corpus.records import VerifierScores
from vbe.metrics.arr import impostor_rate, mean_over_verifiers, restoration
from vbe.metrics.chance import permuted
from vbe.metrics.eer import Trials, all_trials, eer, eer_threshold
from vbe.metrics.intervals import Speakers, difference, share
from vbe.metrics.ranks import Ranks, rank
from vbe.metrics.similarity import Scores
from vbe.tracks.disclosed import rank_figures
from vbe.tracks.evidence import Evidence, Split, Threshold, Vectors
from vbe.tracks.outcome import Figures, Key, labelled
from vbe.tracks.scenarios import score

VERSIONS = ("clean", "protected", "purified")
ENOUGH_SPEAKERS_TO_RANK = 8


def derive_purification(evidence: Evidence) -> Evidence:
    """Each verifier's calibrated threshold, its scores, and with enough speakers, its ranks."""
    derived = Evidence()
    for verifier in _verifiers(evidence):
        if trials := _calibration(evidence, verifier):
            derived.add(Threshold(eer_threshold(trials), "calibrated"), verifier)
        tested, scores = evidence.get(Split).of("test"), version_scores(evidence, verifier)
        derived.add(VerifierScores(*tested, **{v: _own(scores[v]) for v in VERSIONS}), verifier)
        for version in VERSIONS if scores["clean"].references >= ENOUGH_SPEAKERS_TO_RANK else ():
            derived.add(rank(scores[version], *tested), verifier, version, "all")
    return derived


def measure_purification(evidence: Evidence) -> Figures:
    figures: Figures = {}
    for verifier in _verifiers(evidence):
        if trials := _calibration(evidence, verifier):
            figures |= labelled({"eer": eer(trials)}, verifier, "clean")
        if (verifier, "clean", "all") in evidence.all(Ranks):
            figures |= _bits_given_back(evidence, verifier)
        figures |= _impostors(evidence, verifier)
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


def _verifiers(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(feature for feature, _ in evidence.all(Vectors)))


def _calibration(evidence: Evidence, verifier: str) -> Trials | None:
    split, clean = evidence.get(Split), evidence.get(Vectors, verifier, "clean")
    if "calibration" not in split.role:
        return None
    return all_trials(score(clean, split.of("enrolment"), clean, split.of("calibration")))


def version_scores(evidence: Evidence, verifier: str) -> dict[str, Scores]:
    """Each version against the tested speakers' clean centroids."""
    split, clean = evidence.get(Split), evidence.get(Vectors, verifier, "clean")
    tested = split.of("test")
    utterance, speaker = split.of("enrolment")
    relevant = np.isin(speaker, tested[1])
    enrolled = utterance[relevant], speaker[relevant]
    return {v: score(clean, enrolled, evidence.get(Vectors, verifier, v), tested) for v in VERSIONS}


def _impostors(evidence: Evidence, verifier: str) -> Figures:
    """ARR alone would reward a purifier whose every output passes as anyone."""
    threshold, speaker = evidence.get(Threshold, verifier).value, evidence.get(Split).of("test")[1]
    figures: Figures = {}
    for version, scores in version_scores(evidence, verifier).items():
        figures |= labelled({"impostor_rate": impostor_rate(scores, threshold, speaker)}, verifier, version)
    return figures


def _bits_given_back(evidence: Evidence, verifier: str) -> Figures:
    figures: Figures = {}
    for version, scores in version_scores(evidence, verifier).items():
        ranks = evidence.get(Ranks, verifier, version, "all")
        figures |= labelled(rank_figures(ranks, permuted(scores)), verifier, version)
    for name, metric in (("disclosure", "mean_disclosure"), ("identification_rate",) * 2):
        after, before = (figures[Key(verifier, v, "all", metric)] for v in ("purified", "protected"))
        figures |= labelled({f"restored_{name}": difference(after, before)}, verifier, "purified")
    return figures


def _own(scores: Scores) -> np.ndarray:
    return np.concatenate([block[np.arange(len(own)), own] for block, own in scores.blocks()])
