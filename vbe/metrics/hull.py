"""The convex hull of the ROC, which is also the best calibration of the scores that keeps their order."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import xlogy


class Hull:
    """Of each row of miss and false alarm rates at rising thresholds."""

    def __init__(self, misses: np.ndarray, false_alarms: np.ndarray) -> None:
        self._rows = len(misses)
        targets = np.diff(misses, prepend=0, append=1)
        others = np.diff(np.maximum.accumulate(1 - false_alarms, axis=1), prepend=0, append=1)
        held = (targets + others > 1e-12) & ~np.isnan(misses + false_alarms).any(axis=1, keepdims=True)
        row, targets, others = held.nonzero()[0], targets[held], others[held]
        # Each row lies above the last, so one regression serves them all.
        starts = isotonic_regression(2 * row + targets / (targets + others), weights=targets + others).blocks[
            :-1
        ]
        self._row = row[starts]
        self._targets, self._others = np.add.reduceat(targets, starts), np.add.reduceat(others, starts)

    def eer(self) -> np.ndarray:
        """Each side's line meets the diagonal at or below the point where the hull does."""
        before = np.unique(self._row, return_inverse=True)[1]  # each earlier row adds up to 1
        misses, rejected = (np.cumsum(one) - one - before for one in (self._targets, self._others))
        meeting = misses + (1 - rejected - misses) * self._targets / (self._targets + self._others)
        highest = np.full(self._rows, np.nan)
        np.fmax.at(highest, self._row, meeting)
        return highest.round(10).clip(0, 0.5) + 0.0

    def cost(self) -> np.ndarray:
        """Cllr, when each side's slope is the likelihood ratio of its scores."""
        both = self._targets + self._others
        nats = -sum(xlogy(one, one / both) for one in (self._targets, self._others))
        bits = np.bincount(self._row, nats, self._rows) / (2 * np.log(2))
        return np.where(np.bincount(self._row, minlength=self._rows), bits.clip(0, 1), np.nan)
