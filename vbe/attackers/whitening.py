"""Whitening against the ways one speaker's vectors vary: the words, the room, the anonymiser's draw."""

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


def fit_whitening(vectors: np.ndarray, speaker: np.ndarray, nuisance: np.ndarray | None = None) -> Whitening:
    """`nuisance` holds further rows of the covariance: changes that say nothing about the speaker."""
    mean = vectors.mean(axis=0, dtype=float)
    centred = (vectors - mean).astype(np.float32)
    names, means = centroids(centred, speaker)
    within = centred - means.astype(np.float32)[names.searchsorted(speaker)]
    within /= np.sqrt(max(len(vectors) - len(names), 1))
    if nuisance is not None:
        within = np.vstack([within, nuisance], dtype=np.float32)
    # With one vector a speaker there is no such variation to go by.
    scale = np.linalg.norm(within, axis=0) if within.any() else centred.std(axis=0)
    # A value that hardly varied is not thereby reliable, so none is scaled up beyond the median.
    scale = np.maximum(scale, np.median(scale[scale > 0]) if scale.any() else 1)
    rows = np.vstack([within, means * np.sqrt(BETWEEN_SPEAKERS / len(names))], dtype=np.float32)
    rows /= scale
    return Whitening(
        mean, scale, rows[rows.any(axis=1)], SHRINKAGE * (vectors.shape[1] / len(vectors)) ** 0.5
    )
