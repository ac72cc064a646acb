"""Thresholds that would pass for a protection that held, and other signs that an ARR misleads."""

from collections.abc import Iterator

import numpy as np

from vbe.corpus.records import VerifierScores
from vbe.errors import InputError
from vbe.metrics.intervals import Estimate
from vbe.metrics.ranks import Ranks
from vbe.tracks.evidence import Evidence, Threshold
from vbe.tracks.outcome import Figures, Key

FEW_BLOCKED = 30
OUT_OF_REACH = 0.1  # a threshold that no more of the clean speech reaches is refused
STRICT = 0.8  # and below this share, it draws a warning
MORE_IMPOSTORS = 0.02


def check_threshold(verifier: str, scores: VerifierScores, threshold: Threshold) -> None:
    """Refuse one at which even a perfect purifier would restore next to nothing."""
    if threshold.origin == "calibrated":
        return
    value, every = threshold.value, np.r_[scores.clean, scores.protected, scores.purified]
    if np.nanmax(np.abs(every)) <= 1 < abs(value):
        raise InputError(
            f"Every score lies between -1 and 1, so the threshold cannot be {value:g}: give it on the "
            "scores' own scale, such as 0.75."
        )
    clean = scores.clean[~np.isnan(scores.clean)]
    reached = np.count_nonzero(clean >= value)
    if len(clean) and reached <= OUT_OF_REACH * len(clean) and (scores.protected < value).any():
        raise InputError(
            f"Only {reached} of {len(clean)} clean utterances reach the threshold of {value:g} for "
            f"{verifier} (their median score is {np.median(clean):.3f}), so every purifier would seem to "
            "fail: give a lower threshold, and check that the enrolled speakers are the same."
        )


def doubts(evidence: Evidence, figures: Figures) -> Iterator[str]:
    for (verifier,), scores in evidence.all(VerifierScores).items():
        yield from _about_scores(verifier, scores, evidence.get(Threshold, verifier).value)
        clean, purified = (
            figures.get(Key(verifier, v, "all", "impostor_rate")) for v in ("clean", "purified")
        )
        if clean and purified:
            yield from _about_impostors(verifier, clean, purified)
    for (verifier, version, _), ranks in evidence.all(Ranks).items():
        if version == "protected" and ranks.better.mean() > 0.6 * (ranks.references - 1):
            yield (
                f"For {verifier}, the protection pushes the true speaker towards the last rank. That "
                "discloses bits too, so the bits given back understate the purifier: read the gain in IdR."
            )


def _about_scores(verifier: str, scores: VerifierScores, threshold: float) -> Iterator[str]:
    blocked, clean = np.count_nonzero(scores.protected < threshold), scores.clean[~np.isnan(scores.clean)]
    if not blocked:
        yield (
            f"The protection blocked no utterance for {verifier}, so its ARR is undefined (0 of 0) "
            "and is left out of the mean. This does not mean that the protection held."
        )
    elif blocked < FEW_BLOCKED:
        yield (
            f"The ARR for {verifier} rests on few utterances: the protection blocked {blocked} of "
            f"{len(scores.protected)}."
        )
    if np.mean(scores.protected > scores.clean) > 0.9:
        yield f"For {verifier}, the protected speech scores above the clean: are the two swapped?"
    elif (reached := np.count_nonzero(clean >= threshold)) < STRICT * len(clean):
        yield (
            f"For {verifier}, only {reached} of {len(clean)} clean utterances reach the threshold, so even a "
            "perfect purifier would have a low ARR. This flatters the protection."
        )
    elif not len(clean) and max(scores.protected.max(), scores.purified.max()) < threshold:
        yield (
            f"No score reaches the threshold of {threshold:g}, and no clean scores show that it can be "
            "reached: add a column called clean before concluding that the protection held."
        )


def _about_impostors(verifier: str, clean: Estimate, purified: Estimate) -> Iterator[str]:
    if clean.value is None or purified.low is None:
        yield f"With one tested speaker, {verifier} cannot show whether the purifier lets impostors in."
    elif purified.low > clean.value + MORE_IMPOSTORS:
        yield (
            f"For {verifier}, purified speech passes as another speaker in {purified.value:.1%} of trials, "
            f"against {clean.value:.1%} for clean speech. The purifier makes voices alike, so its ARR "
            "overstates how much of each voice it restores."
        )
