"""What perfect anonymisation would score on this much data, and whether a system differs from it."""

import math
from functools import cache

import numpy as np

from vbe.metrics.disclosure import max_disclosure, mean_disclosure
from vbe.metrics.intervals import Estimate
from vbe.metrics.similarity import Scores

PAIRINGS = 1000
MOST_INPUTS = 20_000  # the permutation test takes an even sample of more


@cache
def chance_floor(references: int, inputs: int) -> dict[str, Estimate]:
    """The mean and the central 95% of MeanD and MaxD when every input's rank is drawn at random."""
    p = np.random.default_rng(0).multinomial(inputs, np.full(references, 1 / references), 1000) / inputs
    return {
        name: Estimate(float(bits.mean()), *np.quantile(bits, [0.025, 0.975]).tolist())
        for name, bits in (
            ("mean_disclosure_floor", mean_disclosure(p)),
            ("max_disclosure_floor", max_disclosure(p)),
        )
    }


def permutation_p(scores: Scores) -> float:
    """How often dealing the references to the speakers at random discloses as much as the true pairing."""
    return p_of(permuted(scores)[0])


def permuted(scores: Scores) -> np.ndarray:
    """MeanD, and the mean log of the rank negated, for the true pairing and then for random ones.

    Whole speakers are permuted, so that the likeness of one speaker's inputs is not mistaken for a leak.
    Attackers with the same speakers meet the same pairings.
    """
    scores = scores.every(math.ceil(len(scores.own) / MOST_INPUTS))
    references, inputs, tested = scores.references, len(scores.own), np.unique(scores.own)
    dealt = np.tile(np.arange(references)[:, None], PAIRINGS)
    dealt[tested, 1:] = np.random.default_rng(0).permuted(dealt[tested, 1:], axis=0)  # column 0 is the truth

    counts = np.zeros(PAIRINGS * references)
    offsets = np.arange(PAIRINGS) * references
    for block, own in scores.blocks():
        for start in range(0, len(own), 2000):
            part = slice(start, start + 2000)
            places = _places(scores.snapped(block[part]), dealt[own[part]])
            counts += np.bincount((places + offsets).ravel(), minlength=len(counts))
    p = counts.reshape(PAIRINGS, references) / inputs  # from the last rank to the first
    return np.array([mean_disclosure(p), -p @ np.log(references - np.arange(references))])


def p_of(statistic: np.ndarray) -> float:
    """From its value for the true pairing, followed by those for random ones."""
    return float(np.mean(statistic >= statistic[0] - 1e-12))


def joint_p(statistics: np.ndarray) -> float:
    """The same for the most striking of many rows, each in deviations from its own mean."""
    spread = statistics.std(axis=1, keepdims=True)
    scores = (statistics - statistics.mean(axis=1, keepdims=True)) / np.where(spread > 1e-9, spread, np.inf)
    return p_of(scores.max(axis=0).round(9))


def can_show_a_leak(speakers: int) -> bool:
    """Fewer allow so few pairings that even a total leak could be luck."""
    return speakers >= 5


def _places(block: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Where the given columns fall in each sorted row. Any fixed rule for ties keeps the test exact."""
    if block.shape[1] <= columns.shape[1]:
        order = block.argsort(axis=1, kind="stable")  # the default sort orders ties by the kind of processor
        return np.take_along_axis(order.argsort(axis=1), columns, axis=1)
    chosen = np.take_along_axis(block, columns, axis=1)
    return np.array(
        [row.searchsorted(some) for row, some in zip(np.sort(block, axis=1), chosen, strict=True)]
    )
