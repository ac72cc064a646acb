"""How often a threshold on the likeness to one reference isolates one speaker (Vauquier et al., 2025)."""

import math
from functools import lru_cache

import numpy as np

from vbe.metrics.intervals import Estimate, Speakers, rate_interval
from vbe.metrics.similarity import Scores

ATTEMPTS = 10_000  # over all references, which leaves a standard error of half a point
MOST_INPUTS = 50  # a speaker
MOST_REFERENCES = 200


def singling_out(scores: Scores) -> dict[str, Estimate]:
    """Among the speakers who have one input to test and another to calibrate on."""
    random = np.random.default_rng(0)
    shuffled = random.permutation(len(scores.own))
    order = shuffled[scores.own[shuffled].argsort(kind="stable")]
    speakers, starts, counts = np.unique(scores.own[order], return_index=True, return_counts=True)
    speakers, starts, counts = (
        speakers[counts > 1],
        starts[counts > 1],
        counts[counts > 1].clip(max=MOST_INPUTS),
    )
    if len(speakers) < 2:
        return {"singling_out": Estimate(None)}
    inputs = order[np.repeat(starts, counts) + _places(counts)]
    columns = np.sort(random.permutation(speakers)[:MOST_REFERENCES])
    likeness = scores.only(inputs).against(columns)
    likeness = scores.snapped(likeness - likeness[0])
    # Ties are broken at random, or no threshold would pass 1/N of them, which would flatter a system.
    likeness += 1e-9 * (np.ptp(likeness) or 1) * random.random(likeness.shape)
    rates, references = _isolated(likeness.T, counts), Speakers(columns)
    draws = references.ratios(rates, np.ones(len(rates)))
    return {
        "singling_out": rate_interval(draws, len(references), len(rates) * counts.mean()),
        "singling_out_floor": Estimate(_by_guessing(tuple(np.sort(counts).tolist()))),
    }


@lru_cache(maxsize=16)
def _by_guessing(counts: tuple[int, ...]) -> float:
    """(1 - 1/N)^(N-1), less what a threshold loses by being calibrated on only so many inputs."""
    guesses = np.random.default_rng(0).random((min(1000, math.ceil(2e7 / sum(counts))), sum(counts)))
    return float(_isolated(guesses, np.array(counts), 5 * ATTEMPTS).mean())


def _isolated(likeness: np.ndarray, counts: np.ndarray, attempts: int = ATTEMPTS) -> np.ndarray:
    """For each row, whose columns run through each speaker's inputs in turn.

    An attempt tests one input of each speaker. The rest calibrate, with one speaker weighing as much as
    another, so the threshold is to pass a weight of 1.
    """
    speaker, place = np.repeat(np.arange(len(counts)), counts), _places(counts)
    depth = min(len(speaker), 2 * int(counts.max()) + 30)  # no threshold lies further down
    top = np.sort(np.argpartition(-likeness, depth - 1, axis=1)[:, :depth], axis=1)
    top = np.take_along_axis(top, np.take_along_axis(-likeness, top, 1).argsort(axis=1, kind="stable"), 1)
    values = np.take_along_axis(likeness, top, 1)[None]

    picks = np.random.default_rng(1).integers(counts, size=(math.ceil(attempts / len(top)), len(counts)))
    tested = picks[:, speaker[top]] == place[top]  # attempts, rows, depth
    weight = np.where(tested, 0, 1 / (counts - 1)[speaker[top]])
    passing = weight.cumsum(axis=2) - weight / 2 < 1
    lowest = np.where(passing & ~tested, values, np.inf).min(axis=2, keepdims=True)
    next_below = np.where(passing, -np.inf, np.where(tested, -np.inf, values)).max(axis=2, keepdims=True)
    return ((tested & (values > (lowest + next_below) / 2)).sum(axis=2) == 1).mean(axis=0)


def _places(counts: np.ndarray) -> np.ndarray:
    """Each input's position among its speaker's."""
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
