"""The best of several attackers on the same inputs, without the luck that made it the best."""

from collections.abc import Sequence

import numpy as np

from vbe.metrics.intervals import Estimate, Speakers


def best_of(
    estimates: Sequence[Estimate], by_input: np.ndarray, speaker: np.ndarray, least: float = 0
) -> tuple[int, Estimate]:
    """Which attacker is highest, and what choosing the highest is worth.

    Each estimate is the mean of its row of `by_input`. Every resample of speakers picks its own best
    attacker, who is then scored on the speakers that it left out. A clear winner keeps its figure,
    and no figure is taken below `least`.
    """
    speakers, values = Speakers(speaker), np.array([one.value for one in estimates], float)
    best, weights = int(values.round(9).argmax()), speakers.weights[1:]
    totals = np.array([np.bincount(speakers.index, row) for row in by_input]).T
    picked = (weights @ totals + 1e-9 * (np.arange(len(values)) == best)).argmax(axis=1)
    picks = (weights == 0).T @ np.eye(len(values))[picked]
    luck = (totals[:, best] - np.vecdot(picks, totals) / picks.sum(axis=1)).sum() / len(speaker)
    value = max(values[best] - (luck if luck > 1e-9 else 0), min(least, values[best]))

    close = np.flatnonzero(
        (np.bincount(picked, minlength=len(values)) > 0.01 * len(picked)) | (np.arange(len(values)) == best)
    )
    draws = np.array([estimates[at].resamples for at in close.tolist()], float)
    lows = np.array([estimates[at].low for at in close.tolist()], float)
    low = np.max(values[close] - _widening(draws) * (values[close] - lows))
    high = max(one.high or 0 for one in estimates)
    highest, own = draws.max(axis=0), draws[close == best][0]
    resamples = highest - highest.mean() + own.mean() - (values[best] - value)
    return best, Estimate(
        float(value), float(np.clip(low, 0, value)), high, resamples, estimates[best].speakers
    )


def _widening(draws: np.ndarray) -> float:
    """How much further the luckiest of these attackers strays than any one of them does."""
    strays = (draws - draws.mean(axis=1, keepdims=True)) / (draws.std(axis=1, keepdims=True) + 1e-9)
    alone = np.quantile(strays, 0.975, axis=1).max()
    return float(np.quantile(strays.max(axis=0), 0.975) / alone) if alone > 0.1 else 1.0
