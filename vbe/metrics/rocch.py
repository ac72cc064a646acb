"""The EER on the convex hull of the ROC (Brümmer and du Preez, 2006)."""

import numpy as np

from vbe.metrics.eer import Trials
from vbe.metrics.intervals import Estimate


def rocch_eer(trials: Trials) -> Estimate:
    return trials.curves.estimate(_on_the_hull) if trials.curves else Estimate(None)


def _on_the_hull(misses: np.ndarray, false_alarms: np.ndarray) -> np.ndarray:
    """It is the least error rate at the worst prior, so no hull need be built."""
    if misses.ndim == 1:  # of millions of thresholds, only those just below a target can be on the hull
        corners = np.r_[misses[1:] > misses[:-1], True]
        misses, false_alarms = misses[corners], false_alarms[corners]
    gaps = misses - false_alarms
    low, high = np.zeros((*gaps.shape[:-1], 1)), np.ones((*gaps.shape[:-1], 1))
    for _ in range(16):
        prior = (low + high) / 2
        errors = false_alarms + prior * gaps
        best = errors.argmin(axis=-1, keepdims=True)
        least, slope = (np.take_along_axis(one, best, axis=-1) for one in (errors, gaps))
        trivial = np.minimum(prior, 1 - prior)  # of accepting or rejecting everyone
        rising = np.where(trivial < least, prior < 0.5, slope > 0)
        low, high = np.where(rising, prior, low), np.where(rising, high, prior)
    return np.minimum(least, trivial)[..., 0]
