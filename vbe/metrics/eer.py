"""The equal error rate, by the rule of SpeechBrain and VoicePrivacy."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from vbe.metrics.hull import Hull
from vbe.metrics.intervals import Estimate, rate_interval
from vbe.metrics.similarity import Scores
from vbe.metrics.trial_draws import TrialDraws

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
    def draws(self) -> TrialDraws | None:
        """None unless there are trials of both kinds."""
        target = self.target
        return TrialDraws(target, self.speaker, self.reference) if target.any() and not target.all() else None

    @cached_property
    def curves(self) -> ErrorCurves | None:
        return ErrorCurves(self.score, self.target, self.draws) if self.draws else None


class ErrorCurves:
    """The miss and false alarm rates at rising thresholds: in the data, and in each resample of speakers."""

    def __init__(self, score: np.ndarray, target: np.ndarray, draws: TrialDraws) -> None:
        thresholds, misses, false_alarms = _error_rates(score[target], score[~target])
        # Resamples are counted at a few hundred thresholds, crowded where the rates cross.
        picks = np.searchsorted(misses - false_alarms, np.linspace(-1, 1, 401) ** 3)
        grid = np.unique(thresholds[np.clip(np.r_[picks - 1, picks], 0, len(thresholds) - 1)])
        missed, rejected = draws.shares_below(grid.searchsorted(score), len(grid) + 1)
        self._exact, self._drawn = (misses, false_alarms), (missed[:, :-1], 1 - rejected[:, :-1])
        self._draws = draws

    def eer(self) -> Estimate:
        rates = np.r_[_closest(*self._exact), _closest(*self._drawn)[1:]]
        return rate_interval(rates, self._draws.speakers, self._draws.trials)

    @cached_property
    def hulls(self) -> tuple[Hull, Hull]:
        """The data's own; then, on fewer thresholds, the data's and each resample's."""
        misses, false_alarms = self._exact
        corners = np.r_[misses[1:] > misses[:-1], True]  # only a threshold just below a target can be one
        step = math.ceil(self._drawn[0].shape[1] / 150)
        return (
            Hull(misses[None, corners], false_alarms[None, corners]),
            Hull(*(rates[:, ::step] for rates in self._drawn)),
        )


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
    return trials.curves.eer() if trials.curves else Estimate(None)


def eer_of_labelled(score: np.ndarray, target: np.ndarray, speaker: np.ndarray) -> Estimate:
    """The same where it is known who spoke in each trial, but not who was enrolled."""
    draws = TrialDraws(target, np.unique(speaker, return_inverse=True)[1], None)
    return ErrorCurves(score, target, draws).eer()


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
