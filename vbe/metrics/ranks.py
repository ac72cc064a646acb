"""Where each input's own speaker stands among the references."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from vbe.metrics.similarity import Scores


@dataclass(frozen=True)
class Ranks:
    """An input's rank is shared evenly over `better + 1` to `better + tied`."""

    utterance: np.ndarray
    speaker: np.ndarray
    better: np.ndarray  # how many references are more alike than the input's own
    tied: np.ndarray  # how many are exactly as alike, its own included
    references: int

    @property
    def middle(self) -> np.ndarray:
        """Each input's rank; the middle of its span where there is a tie."""
        return self.better + (self.tied + 1) / 2

    @property
    def first(self) -> np.ndarray:
        """Each input's share of rank 1."""
        return (self.better == 0) / self.tied


def rank(scores: Scores, utterance: np.ndarray, speaker: np.ndarray) -> Ranks:
    better, tied = [], []
    for block, own in scores.blocks():
        target = block[np.arange(len(own)), own, None]
        above = np.count_nonzero(block > target + scores.tolerance, axis=1)
        better.append(above)
        tied.append(np.count_nonzero(block >= target - scores.tolerance, axis=1) - above)
    return Ranks(utterance, speaker, np.concatenate(better), np.concatenate(tied), scores.references)


def histogram(ranks: Ranks) -> np.ndarray:
    """p(k), the share of inputs at each rank."""
    return weighted_histograms(ranks, np.zeros(len(ranks.better), int), np.ones((1, 1)))[0]


def weighted_histograms(ranks: Ranks, group: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """p(k) for each row of `weights`, which says how many times each group of inputs counts."""
    # An input steps the count up where its span of ranks starts and down where it ends.
    columns = np.r_[ranks.better, ranks.better + ranks.tied]
    steps = csr_array(
        (np.r_[1 / ranks.tied, -1 / ranks.tied], (np.r_[group, group], columns)),
        shape=(weights.shape[1], ranks.references + 1),
    )
    counts = np.cumsum(weights @ steps, axis=1)[:, :-1]
    counts[counts < 1e-9] = 0  # what rounding leaves in an empty rank
    return counts / counts.sum(axis=1, keepdims=True)


def with_fewer_references(p: np.ndarray, references: int) -> np.ndarray:
    """p(k) if each input met only its own reference and a random choice of the others (hypergeometric)."""
    log_factorial = gammaln(np.arange(len(p)) + 1)

    def log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    others, kept = len(p) - 1, references - 1
    result = np.zeros(references)
    for better in np.flatnonzero(p).tolist():
        worse = others - better
        still = np.arange(max(0, kept - worse), min(better, kept) + 1)
        ways = log_choose(better, still) + log_choose(worse, kept - still)
        result[still] += p[better] * np.exp(ways - log_choose(others, kept))
    return result
