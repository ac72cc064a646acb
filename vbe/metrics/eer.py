"""The equal error rate, by the rule of SpeechBrain and VoicePrivacy."""

from dataclasses import dataclass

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
    target = trials.target
    targets, others = np.count_nonzero(target), np.count_nonzero(~target)
    if not targets or not others:
        return Estimate(None)
    thresholds, misses, false_alarms = _error_rates(trials.score[target], trials.score[~target])
    value = _closest(misses, false_alarms)
    # Resamples are counted at a few hundred thresholds, crowded where the rates cross.
    picks = np.searchsorted(misses - false_alarms, np.linspace(-1, 1, 401) ** 3)
    grid = np.unique(thresholds[np.clip(np.r_[picks - 1, picks], 0, len(thresholds) - 1)])
    draws = np.r_[value, _resampled(trials, grid)]
    speakers = len(np.unique(trials.speaker[target]))
    return rate_interval(draws, speakers, 4 * targets * (others / (targets + others)))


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


def _resampled(trials: Trials, grid: np.ndarray) -> np.ndarray:
    count = int(max(trials.speaker.max(), trials.reference.max())) + 1
    weights = Speakers(np.arange(count)).weights
    bins, width, target = grid.searchsorted(trials.score).astype(np.int32), len(grid) + 1, trials.target

    def rejected(chosen: np.ndarray, speaker: np.ndarray) -> np.ndarray:
        counts = np.bincount(speaker[chosen] * width + bins[chosen], minlength=count * width)
        running = weights @ counts.reshape(count, width).cumsum(axis=1)
        with np.errstate(invalid="ignore"):  # a resample may hold no such trial
            return running[:, :-1] / running[:, -1:]

    # A non-target trial has two speakers. Each side's effect on the rate is resampled, and the two add.
    by_speaker, by_reference = rejected(~target, trials.speaker), rejected(~target, trials.reference)
    false_alarms = np.clip(1 - (by_speaker + by_reference - by_speaker[0]), 0, 1)
    return _closest(rejected(target, trials.speaker), false_alarms)[1:]
