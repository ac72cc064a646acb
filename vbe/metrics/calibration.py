"""Cllr, its minimum, and the EER on the convex hull of the ROC (Brümmer and du Preez, 2006)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vbe.metrics.eer import Trials
from vbe.metrics.hull import Hull
from vbe.metrics.intervals import Estimate, interval, rate_interval


def cllr(trials: Trials) -> Estimate:
    if not trials.draws:
        return Estimate(None)
    bits = np.logaddexp(0, np.where(trials.target, -trials.score, trials.score)) / np.log(2)
    return interval(np.mean(trials.draws.means(bits), axis=0), trials.draws.speakers, least=0)


def cllr_min(trials: Trials) -> Estimate:
    return _on_the_hull(trials, Hull.cost, most=1)


def rocch_eer(trials: Trials) -> Estimate:
    return _on_the_hull(trials, Hull.eer, most=0.5)


def _on_the_hull(trials: Trials, figure: Callable[[Hull], np.ndarray], most: float) -> Estimate:
    """A hull is fitted to the very trials that it scores, so it errs low, and the interval reaches higher."""
    if not (trials.draws and trials.curves):
        return Estimate(None)
    exact, drawn = map(figure, trials.curves.hulls)
    moves = drawn[1:] - drawn[0]
    found = rate_interval(np.r_[exact, exact + moves], trials.draws.speakers, trials.draws.trials)
    return replace(found, high=float(min(most, (found.high or 0) + max(0, -np.nanmean(moves)))))
