"""Whitening against the ways one speaker's vectors vary: the words, the room, the anonymiser's draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from vbe.metrics.similarity import centroids

# The speakers' own differences are damped a little too, so that a few broad traits, such as gender, do not
# drown the finer ones.
BETWEEN_SPEAKERS = 0.1
SHRINKAGE = 0.3  # with as many examples as dimensions


@dataclass(frozen=True)
class Whitening:
    mean: np.ndarray
    scale: np.ndarray
    rows: np.ndarray  # the covariance of scaled vectors is rows.T @ rows
    shrinkage: float  # added to every variance, since few examples underrate most of them

    def scaled(self, vectors: np.ndarray) -> np.ndarray:
        return ((vectors - self.mean) / self.scale).astype(np.float32)

    def divided(self, scaled: np.ndarray) -> np.ndarray:
        """By the covariance, through the smaller of the two Gram matrices."""
        rows, wide = self.rows, len(self.rows) < self.rows.shape[1]
        gram = (rows @ rows.T if wide else rows.T @ rows).astype(float)
        gram[np.diag_indices_from(gram)] += self.shrinkage
        if not wide:
            return solve(gram, scaled.T, assume_a="pos").T
        return (scaled - solve(gram, rows @ scaled.T, assume_a="pos").T @ rows) / self.shrinkage


@dataclass(frozen=True)
class Variation:
    """How one set of labelled vectors varies, as rows of covariances."""

    mean: np.ndarray
    within: np.ndarray
    between: np.ndarray
    examples: int


def variation(vectors: np.ndarray, speaker: np.ndarray, nuisance: np.ndarray) -> Variation:
    """`nuisance` holds further rows: changes that say nothing about the speaker."""
    mean = vectors.mean(axis=0, dtype=float)
    centred = (vectors - mean).astype(np.float32)
    names, means = centroids(centred, speaker)
    within = centred - means.astype(np.float32)[names.searchsorted(speaker)]
    within /= np.sqrt(max(len(vectors) - len(names), 1))
    return Variation(
        mean, np.vstack([within, nuisance], dtype=np.float32), means / np.sqrt(len(names)), len(vectors)
    )


def fit_whitening(sets: Sequence[Variation]) -> Whitening:
    """The first set is the speech under attack, and gives the mean. Others come from other corpora.

    Each counts by the root of its size, so that a large corpus does not drown the one that matters.
    """
    sizes = np.array([one.examples for one in sets])
    shares = np.sqrt(sizes) / np.sqrt(sizes).sum()
    within, between = (
        np.vstack([getattr(one, kind) * share**0.5 for one, share in zip(sets, shares.tolist(), strict=True)])
        for kind in ("within", "between")
    )
    # With one vector a speaker there is no variation within one to go by.
    scale = np.linalg.norm(within if within.any() else between, axis=0)
    # A value that hardly varied is not thereby reliable, so none is scaled up beyond the median.
    scale = np.maximum(scale, np.median(scale[scale > 0]) if scale.any() else 1)
    rows = np.vstack([within, between * BETWEEN_SPEAKERS**0.5], dtype=np.float32)
    rows /= scale
    shrinkage = SHRINKAGE * np.sqrt(len(scale) * np.sum(shares**2 / sizes))
    return Whitening(sets[0].mean, scale, rows[rows.any(axis=1)], float(shrinkage))
