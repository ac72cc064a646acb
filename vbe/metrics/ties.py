"""Which of several systems the data can tell apart."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from vbe.metrics.intervals import Estimate


def pairwise_p(estimates: Sequence[Estimate]) -> np.ndarray:
    """For each pair, the p of a paired test that the two are equal, allowing for all pairs (Holm's method).

    The estimates must share their resamples, as those over the same speakers do.
    """
    values, speakers = (
        np.array([one.value for one in estimates], float),
        min(one.speakers for one in estimates),
    )
    draws = np.array([one.resamples for one in estimates], float)
    first, second = np.triu_indices(len(values), 1)
    covariance = np.atleast_2d(np.cov(draws)) * speakers / (speakers - 1)
    spread = np.sqrt(
        (covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]).clip(1e-18)
    )
    # Finite data biases a figure, so a gap counts only as far as it holds both with and without the bias.
    raw, unbiased = (one[first] - one[second] for one in (values, 2 * values - draws.mean(axis=1)))
    gap = np.where(raw * unbiased > 1e-12, np.minimum(np.abs(raw), np.abs(unbiased)), 0)
    single = 2 * stdtr(speakers - 1, -gap / spread)
    order = single.argsort(kind="stable")
    allowed = np.maximum.accumulate(single[order] * np.arange(len(order), 0, -1)).clip(max=1)
    p = np.ones((len(values), len(values)))
    p[first[order], second[order]] = p[second[order], first[order]] = allowed
    return p
