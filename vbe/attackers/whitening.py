"""Whitening against the ways one speaker's vectors vary: the words, the room, the anonymiser's draw."""

from dataclasses import dataclass

import numpy as np

from vbe.metrics.similarity import centroids, unit

# The training speakers' own differences are damped a little too, so that a few broad traits, such as gender,
# do not drown the finer ones.
BETWEEN_SPEAKERS = 0.1


@dataclass(frozen=True)
class Whitening:
    mean: np.ndarray
    scale: np.ndarray
    directions: np.ndarray  # orthonormal columns
    variances: np.ndarray  # along each of them

    def apply(self, vectors: np.ndarray, shrinkage: float) -> np.ndarray:
        """Unit vectors. `shrinkage` is added to every variance, since few examples underrate most of them."""
        scaled = ((vectors - self.mean) / self.scale).astype(np.float32)
        removed = 1 - np.sqrt(shrinkage / (self.variances + shrinkage))
        return unit(scaled - (scaled @ self.directions * removed) @ self.directions.T).astype(np.float32)


def fit_whitening(vectors: np.ndarray, speaker: np.ndarray) -> Whitening:
    names, means = centroids(vectors, speaker)
    index, mean = names.searchsorted(speaker), vectors.mean(axis=0, dtype=float)
    within = vectors - means.astype(np.float32)[index]
    within /= np.sqrt(max(len(vectors) - len(names), 1))
    scale = np.linalg.norm(within, axis=0)
    # A value that hardly varied in training is not thereby reliable, so none is scaled up beyond the median.
    scale = np.maximum(scale, np.median(scale[scale > 0]) if scale.any() else 1)
    rows = np.vstack([within, (means - mean) * np.sqrt(BETWEEN_SPEAKERS / len(names))], dtype=np.float32)
    rows /= scale
    return Whitening(mean, scale, *_principal_axes(rows))


def _principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Through the smaller of the two Gram matrices, which is several times quicker than an SVD."""
    wide = len(rows) < rows.shape[1]
    variances, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = variances > 1e-3
    variances, axes = variances[kept], axes[:, kept]
    return (rows.T @ axes / np.sqrt(variances) if wide else axes), variances
