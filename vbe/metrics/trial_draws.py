"""Verification trials under each resample of their speakers."""

import numpy as np

from vbe.metrics.intervals import resample_weights


class TrialDraws:
    """`speaker` and `reference` index the same speakers. Who was enrolled need not be known."""

    def __init__(self, target: np.ndarray, speaker: np.ndarray, reference: np.ndarray | None) -> None:
        self._target = target
        self._spoke = speaker[target]
        self._sides = [side[~target] for side in (speaker, reference) if side is not None]
        count = 1 + int(max(side.max() for side in (self._spoke, *self._sides)))
        self._weights = resample_weights(count)
        self.speakers = len(np.unique(self._spoke))
        # As many independent trials would pin a rate down as well.
        self.trials = 4 * len(self._spoke) * (len(self._sides[0]) / len(target))

    def means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Over the targets, and over the others. Here and below, row 0 is the data and the rest resamples."""
        targets, others = self._both(np.zeros(len(values), np.int32), 1, values)
        return targets[:, 0], others[:, 0]

    def shares_below(self, bins: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Of the targets, and of the others, the share that lies in each bin or a lower one."""
        targets, others = self._both(bins, width, None)
        return targets, others.clip(0, 1)

    def _both(self, bins: np.ndarray, width: int, values: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        count = self._weights.shape[1]

        def running(chosen: np.ndarray, side: np.ndarray) -> np.ndarray:
            cells = side.astype(np.int64) * width + bins[chosen]
            sums = np.bincount(cells, None if values is None else values[chosen], count * width)
            sizes = self._weights @ np.bincount(side, minlength=count)
            with np.errstate(invalid="ignore"):  # a resample may hold no such trial
                return self._weights @ sums.reshape(count, width).cumsum(axis=1, dtype=float) / sizes[:, None]

        # A non-target trial has two speakers. Each side's effect is resampled, and the two add.
        others, *second = (running(~self._target, side) for side in self._sides)
        return running(self._target, self._spoke), others + second[0] - others[0] if second else others
