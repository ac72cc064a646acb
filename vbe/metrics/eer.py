"""The equal error rate, by the rule of SpeechBrain and VoicePrivacy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from vbe.metrics.intervals import Estimate, Speakers, rate_interval
from vbe.metrics.similarity import Scores

MAX_TRIALS = 10_000_000  # past this, non-targets are sampled; the sampling error stays under 0.02 points


@dataclass(frozen=True)
class Trials:
    """One entry a trial. It is a target trial where the two speakers are the same."""

    score: np.ndarray
    speaker: np.ndarray  # who spoke, as an index
    reference: np.ndarray  # who was enrolled, as an index into the same speakers

    @property
    def target(self) -> np.ndarray:
        return self.speaker == self.reference

    @cached_property
    def curves(self) -> "ErrorCurves | None":
        """None unless there are trials of both kinds."""
        return _curves(self.score, self.target, self.speaker, self.reference)


@dataclass(frozen=True)
class ErrorCurves:
    """The miss and false alarm rates at rising thresholds: in the data, and in each resample of speakers."""

    exact: tuple[np.ndarray, np.ndarray]
    resampled: tuple[np.ndarray, np.ndarray]
    speakers: int
    trials: float  # as many independent ones would pin a rate down as well

    def estimate(self, rate: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Estimate:
        """A rate that is read from the two curves, with its interval."""
        return rate_interval(np.r_[rate(*self.exact), rate(*self.resampled)], self.speakers, self.trials)


def named_trials(score: np.ndarray, speaker: np.ndarray, reference: np.ndarray) -> Trials:
    index = np.unique(np.concatenate([speaker, reference]), return_inverse=True)[1]
    return Trials(score, index[: len(score)], index[len(score) :])


def all_trials(scores: Scores) -> Trials:
    """Every input against every reference, or against its own and a seeded sample of the others."""
    references = scores.references
    width = min(references, max(2, MAX_TRIALS // len(scores.own)))
    random = np.random.default_rng(0)
    values, columns = [], []
    for block, own in scores.blocks():
        starts = random.integers(references - 1, size=(len(own), 1))
        others = 1 + (starts + random.permutation(references - 1)[: width - 1]) % (references - 1)
        chosen = np.c_[own, (own[:, None] + others) % references].astype(np.int32)
        columns.append(chosen.ravel())
        values.append(np.take_along_axis(block, chosen, axis=1).ravel())
    score = scores.snapped(np.concatenate(values))
    return Trials(score, np.repeat(scores.own.astype(np.int32), width), np.concatenate(columns))


def eer(trials: Trials) -> Estimate:
    """The mean of the miss and false alarm rates where they are closest."""
    return trials.curves.estimate(_closest) if trials.curves else Estimate(None)


def eer_of_labelled(score: np.ndarray, target: np.ndarray, speaker: np.ndarray) -> Estimate:
    """The same where it is known who spoke in each trial, but not who was enrolled."""
    curves = _curves(score, target, np.unique(speaker, return_inverse=True)[1], None)
    return curves.estimate(_closest) if curves else Estimate(None)


def eer_threshold(trials: Trials) -> float:
    """The middle of the gap between scores in which the EER is reached, so no trial lies on the line."""
    thresholds, misses, false_alarms = _error_rates(trials.score[trials.target], trials.score[~trials.target])
    best = np.abs(misses - false_alarms).argmin()
    return float(thresholds[best : best + 2].mean())


def implied_identification_rate(eer: float, references: int) -> float:
    """The IdR that goes with an EER if target and non-target scores are normal with one variance."""
    separation = -2 * ndtri(np.clip(eer, 1e-9, 1 - 1e-9))
    target = ndtri((np.arange(4000) + 0.5) / 4000) + separation
    return float(np.mean(ndtr(target) ** (references - 1)))


def _error_rates(targets: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A target at or below the threshold is a miss, and a non-target above it a false alarm."""
    thresholds = np.sort(np.concatenate([targets, others]))
    thresholds = thresholds[np.r_[True, thresholds[1:] > thresholds[:-1]]]
    misses = np.sort(targets).searchsorted(thresholds, "right") / len(targets)
    false_alarms = (len(others) - np.sort(others).searchsorted(thresholds, "right")) / len(others)
    return thresholds, misses, false_alarms


def _closest(misses: np.ndarray, false_alarms: np.ndarray) -> np.ndarray:
    best = np.abs(misses - false_alarms).argmin(axis=-1)[..., None]
    return (np.take_along_axis(misses, best, -1) + np.take_along_axis(false_alarms, best, -1))[..., 0] / 2


def _curves(
    score: np.ndarray, target: np.ndarray, speaker: np.ndarray, reference: np.ndarray | None
) -> ErrorCurves | None:
    targets, others = np.count_nonzero(target), np.count_nonzero(~target)
    if not targets or not others:
        return None
    thresholds, misses, false_alarms = _error_rates(score[target], score[~target])
    # Resamples are counted at a few hundred thresholds, crowded where the rates cross.
    picks = np.searchsorted(misses - false_alarms, np.linspace(-1, 1, 401) ** 3)
    grid = np.unique(thresholds[np.clip(np.r_[picks - 1, picks], 0, len(thresholds) - 1)])
    count = int(max(speaker.max(), 0 if reference is None else reference.max())) + 1
    weights = Speakers(np.arange(count)).weights
    bins, width = grid.searchsorted(score).astype(np.int32), len(grid) + 1

    def rejected(chosen: np.ndarray, side: np.ndarray) -> np.ndarray:
        counts = np.bincount(side[chosen] * width + bins[chosen], minlength=count * width)
        running = weights @ counts.reshape(count, width).cumsum(axis=1)
        with np.errstate(invalid="ignore"):  # a resample may hold no such trial
            return running[:, :-1] / running[:, -1:]

    # A non-target trial has two speakers. Each side's effect on the rate is resampled, and the two add.
    kept_out = rejected(~target, speaker)
    if reference is not None:
        kept_out = kept_out + rejected(~target, reference) - kept_out[0]
    return ErrorCurves(
        (misses, false_alarms),
        (rejected(target, speaker)[1:], np.clip(1 - kept_out, 0, 1)[1:]),
        len(np.unique(speaker[target])),
        4 * targets * (others / (targets + others)),
    )
