"""The authentication restoration rate: of the utterances a protection blocked, the share verified again."""

from collections.abc import Sequence

import numpy as np

from vbe.metrics.intervals import Estimate, Speakers, rate_interval, share
from vbe.metrics.similarity import Scores


def restoration(
    protected: np.ndarray, purified: np.ndarray, threshold: float, speaker: np.ndarray
) -> dict[str, Estimate]:
    """ARR with its counts, and the shares blocked and broken. A score equal to the threshold is verified."""
    speakers = Speakers(speaker)
    blocked, verified = protected < threshold, purified >= threshold
    return {
        "arr": share(verified, blocked, speakers),
        "restored_count": Estimate(float(np.sum(blocked & verified))),
        "blocked_count": Estimate(float(blocked.sum())),
        "test_count": Estimate(float(len(blocked))),
        "blocked": share(blocked, np.ones_like(blocked), speakers),
        "broken": share(~verified, ~blocked, speakers),
        "broken_count": Estimate(float(np.sum(~blocked & ~verified))),
        "threshold": Estimate(threshold),
    }


def impostor_rate(scores: Scores, threshold: float, speaker: np.ndarray) -> Estimate:
    """The share of trials in which an utterance is verified as one of the other speakers."""
    passed = ((block >= threshold, own) for block, own in scores.blocks())
    accepted = np.concatenate([one.sum(axis=1) - one[np.arange(len(own)), own] for one, own in passed])
    trials, speakers = np.full(len(accepted), scores.references - 1), Speakers(speaker)
    return rate_interval(speakers.ratios(accepted, trials), len(speakers), trials.sum())


def mean_over_verifiers(rates: Sequence[Estimate]) -> Estimate:
    """The mean of the defined rates. Its bounds are the means of theirs, which errs on the wide side."""
    defined = [rate for rate in rates if rate.value is not None]
    if not defined:
        return Estimate(None)
    value, low, high = np.array([(rate.value, rate.low, rate.high) for rate in defined], float).mean(axis=0)
    # A verifier with nothing blocked in a resample is left out of that resample's mean, as it would be here.
    resamples = np.ma.masked_invalid([rate.resamples for rate in defined]).mean(axis=0).filled(np.nan)
    return Estimate(float(value), float(low), float(high), resamples, max(rate.speakers for rate in defined))


def arr_curve(protected: np.ndarray, purified: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """ARR at each threshold; NaN where nothing is blocked."""
    blocked = protected < thresholds[:, None]
    with np.errstate(invalid="ignore"):
        return (blocked & (purified >= thresholds[:, None])).sum(axis=1) / blocked.sum(axis=1)
