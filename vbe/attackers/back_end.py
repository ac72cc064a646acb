"""A linear back end over any feature. It learns from labelled vectors, and scores each input alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vbe.attackers.whitening import fit_whitening, variation
from vbe.metrics.similarity import centroids, unit

RERECORDING_SHARE = 0.3  # how much a simulated change of recording counts beside a speaker's own variation


@dataclass(frozen=True)
class Labelled:
    """Vectors whose speakers the attacker knows."""

    vectors: np.ndarray
    speaker: np.ndarray
    recording: np.ndarray  # "" where it is not known
    shifts: np.ndarray | None = None  # how some of the vectors moved when their speech was recorded anew

    def only(self, chosen: np.ndarray) -> Labelled:
        return Labelled(self.vectors[chosen], self.speaker[chosen], self.recording[chosen], self.shifts)


@dataclass(frozen=True)
class Factors:
    """Scores as `inputs @ references.T`, which stays small however many speakers there are."""

    inputs: np.ndarray
    references: np.ndarray  # in the sorted order of their speakers

    def matrix(self) -> np.ndarray:
        return self.inputs @ self.references.T


def learnt_scores(references: Labelled, inputs: np.ndarray, training: Labelled | None = None) -> Factors:
    """Cosines to each speaker's mean, whitened by what the references and any training speech show."""
    known = filter(None, (references, training))
    whitening = fit_whitening(
        [variation(one.vectors, one.speaker, _changes_of_recording(one)) for one in known]
    )
    scaled = whitening.scaled(references.vectors)
    divided = whitening.divided(scaled)
    lengths = _root(np.vecdot(scaled, divided))
    means, directions = (centroids(one / lengths, references.speaker)[1] for one in (scaled, divided))
    return standardised(whitening.scaled(inputs), directions / _root(np.vecdot(means, directions)))


def plain_scores(references: Labelled, inputs: np.ndarray, distance: str) -> Factors:
    """The feature's own scores, with nothing learnt."""
    means = centroids(references.vectors, references.speaker)[1]
    if distance == "cosine":
        return standardised(inputs, unit(means))
    return standardised(np.c_[inputs, np.ones(len(inputs))], np.c_[2 * means, -np.vecdot(means, means)])


def fused(parts: Sequence[Factors], weights: Sequence[float]) -> Factors:
    inputs = np.hstack([weight * part.inputs for part, weight in zip(parts, weights, strict=True)])
    return standardised(inputs, np.hstack([part.references for part in parts]))


def standardised(inputs: np.ndarray, references: np.ndarray) -> Factors:
    """Each input's scores get a mean of 0 and a deviation of 1 over the references."""
    references = references - references[0]  # first, so that equal references become exactly zero
    references = references - references.mean(axis=0)
    if (count := len(references)) <= references.shape[1]:
        inputs, references = inputs @ references.T, np.eye(count)
    spread = _root(np.vecdot(inputs @ (references.T @ references / count), inputs))
    return Factors((inputs / spread).astype(np.float32), references.astype(np.float32))


def _changes_of_recording(known: Labelled) -> np.ndarray:
    """Real ones, between the recordings of a speaker who has several, and simulated ones."""
    pairs, sitting = np.unique(np.c_[known.speaker, known.recording], axis=0, return_inverse=True)
    means = centroids(known.vectors, sitting)[1]
    names, centres = centroids(means, pairs[:, 0])
    several = np.bincount(own := names.searchsorted(pairs[:, 0]))[own] > 1
    # Weighed by the share of speakers who show it, or one speaker's two rooms would count for everyone's.
    changes = [(means - centres[own])[several] / np.sqrt(max(len(pairs) - len(names), len(names)))]
    if known.shifts is not None:
        changes.append(known.shifts * np.sqrt(RERECORDING_SHARE / len(known.shifts)))
    return np.vstack(changes)


def _root(squares: np.ndarray) -> np.ndarray:
    """As a column to divide by. What has no length stays zero, and ties with everything."""
    return np.sqrt(np.where(squares > 0, squares, 1))[:, None]
