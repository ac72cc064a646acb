"""Scores of inputs against references, made a block at a time so that memory stays flat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

BLOCK_CELLS = 4_000_000
# Stored runs are measured with these two, so they are part of the format.
SHARPNESS = 2
STRANGERS = 0.5  # for each reference


@dataclass(frozen=True)
class Product:
    """Scores that are linear in the inputs, which can be averaged before they meet every reference."""

    inputs: Callable[[Any], np.ndarray]
    references: np.ndarray  # a column each

    def __call__(self, part: Any) -> np.ndarray:
        return self.inputs(part) @ self.references


@dataclass(frozen=True)
class Scores:
    """Every input against every reference; higher is more alike."""

    own: np.ndarray  # for each input, the column of its own speaker
    references: int
    rows: Callable[[Any], np.ndarray]  # for a slice of the inputs, or an array of their positions
    tolerance: float = 0.0  # scores this close differ only by rounding, and are tied

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Runs of inputs, as their scores and their own columns."""
        step = max(1, BLOCK_CELLS // self.references)
        for start in range(0, len(self.own), step):
            part = slice(start, start + step)
            yield self.rows(part), self.own[part]

    def only(self, inputs: np.ndarray) -> Scores:
        """The inputs at these positions."""
        return self.averaged(inputs[:, None])

    def every(self, step: int) -> Scores:
        """Every step-th input."""
        return self if step == 1 else self.only(np.arange(0, len(self.own), step))

    def averaged(self, groups: np.ndarray) -> Scores:
        """One input for each row of `groups`, which lists inputs by one speaker."""
        each = self.rows.inputs if isinstance(self.rows, Product) else self.rows

        def means(part: Any) -> np.ndarray:
            return (
                sum(each(members).astype(float, copy=False) for members in groups[part].T) / groups.shape[1]
            )

        rows = replace(self.rows, inputs=means) if isinstance(self.rows, Product) else means
        return replace(self, own=self.own[groups[:, 0]], rows=rows)

    def against(self, columns: np.ndarray) -> np.ndarray:
        """Every input's scores against just these references."""
        if isinstance(self.rows, Product):
            return self.rows.inputs(slice(None)) @ self.rows.references[:, columns]
        return np.vstack([block[:, columns] for block, _ in self.blocks()])

    def snapped(self, values: np.ndarray) -> np.ndarray:
        """Scores on a fine grid, so that rounding in a matrix product cannot order equal ones."""
        step = 100 * self.tolerance
        return np.round(values / step) * step if step else values


def centroids(vectors: np.ndarray, speaker: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The speakers in sorted order, and the mean vector of each."""
    names, index, counts = np.unique(speaker, return_inverse=True, return_counts=True)
    return names, csr_array((1 / counts[index], (index, np.arange(len(index))))) @ vectors


def compare(inputs: np.ndarray, references: np.ndarray, own: np.ndarray, distance: str) -> Scores:
    """By cosine, or by the negative of the squared Euclidean distance."""
    if distance == "cosine":
        return Scores(
            own, len(references), Product(lambda part: unit(inputs[part]), unit(references).T), 1e-12
        )

    # Measured from the references' mean, a large common offset costs no precision.
    origin = references.mean(axis=0, dtype=float)
    offsets = references - origin
    lengths = np.square(offsets).sum(axis=1)

    def rows(part: slice) -> np.ndarray:
        block = inputs[part] - origin
        return 2 * block @ offsets.T - lengths - np.square(block).sum(axis=1, keepdims=True)

    size = max(np.linalg.norm(references, axis=1).max(), np.linalg.norm(inputs, axis=1).max())
    return Scores(own, len(references), rows, 1e-14 * float(size) ** 2)


def log_odds(standard: np.ndarray) -> np.ndarray:
    """Each standardised score against the input's others. Ranks stay, and one threshold suits all inputs."""
    sharpened = SHARPNESS * standard
    weights, best = np.exp(sharpened), (np.arange(len(standard)), standard.argmax(axis=1))
    # The speaker may be none of the references, so strangers with ordinary scores compete too.
    strangers = STRANGERS * standard.shape[1] * np.exp(SHARPNESS**2 / 2)
    # The best one's rivals are added apart, as taking its weight from the total would leave only rounding.
    greatest, weights[best] = weights[best], 0
    rest = weights.sum(axis=1) + strangers
    rivals = np.subtract((rest + greatest)[:, None], weights, out=weights)
    rivals[best] = rest
    return np.subtract(sharpened, np.log(rivals, out=rivals), out=sharpened)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1, in double precision. A zero row stays zero, and ties with everything."""
    vectors = vectors.astype(float)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
