"""The unweighted average recall of a classifier."""

import numpy as np

from vbe.metrics.intervals import Estimate, Speakers, rate_interval


def unweighted_average_recall(true: np.ndarray, heard: np.ndarray, speaker: np.ndarray) -> Estimate:
    """The mean, over the classes that occur, of the share of each that is recognised."""
    speakers = Speakers(speaker)
    classes, sizes = np.unique(true, return_counts=True)
    recalls = [speakers.ratios((true == one) & (heard == one), true == one) for one in classes]
    return rate_interval(np.nanmean(recalls, axis=0), len(speakers), len(classes) ** 2 / np.sum(1 / sizes))
