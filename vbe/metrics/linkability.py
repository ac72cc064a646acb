"""D_sys: how far apart the scores of targets and of others lie (Gomez-Barrero et al., 2018)."""

import numpy as np

from vbe.metrics.eer import Trials
from vbe.metrics.intervals import Estimate, interval

TARGETS_A_BIN = 10
MOST_BINS = 100
_OUTERMOST = 0.01  # of either kind of trial, at either end


def linkability(trials: Trials) -> dict[str, Estimate]:
    """With what scores that hold no identity would give, as noise in the histograms lifts it."""
    targets = int(trials.target.sum())
    width = min(targets // TARGETS_A_BIN, MOST_BINS)
    if not trials.draws or width < 2:
        return {"linkability": Estimate(None)}
    edges = np.linspace(*_range(trials), width + 1)
    bins = edges[1:-1].searchsorted(trials.score, "right")
    own, others = (np.diff(below, prepend=0).clip(0) for below in trials.draws.shares_below(bins, width))

    random, pooled = np.random.default_rng(0), np.bincount(bins, minlength=width) / len(bins)
    dealt = (random.multinomial(count, pooled, 200) / count for count in (targets, len(bins) - targets))
    floor = _d_sys(*dealt)
    return {
        "linkability": interval(_d_sys(own, others), trials.draws.speakers, 0, 1),
        "linkability_floor": Estimate(float(floor.mean()), *np.quantile(floor, [0.025, 0.975]).tolist()),
    }


def _range(trials: Trials) -> tuple[float, float]:
    """That of the scores, but for far outliers. One of those would put all the rest in a single bin."""
    kinds = [trials.score[trials.target == kind] for kind in (True, False)]
    low = min(np.quantile(scores, _OUTERMOST, method="higher") for scores in kinds)
    high = max(np.quantile(scores, 1 - _OUTERMOST, method="lower") for scores in kinds)
    span = high - low or np.inf
    return max(trials.score.min(), low - span), min(trials.score.max(), high + span)


def _d_sys(targets: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From the share of each kind of trial in each bin."""
    local = (targets - others).clip(0) / np.maximum(targets + others, 1e-300)
    return np.trapezoid(local * targets)
