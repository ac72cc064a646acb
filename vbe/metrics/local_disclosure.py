"""Local information disclosure: the bits that calibrated scores give away (Šterns et al., 2026)."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from vbe.metrics.intervals import Estimate, Speakers, mean
from vbe.metrics.similarity import Scores

FOLDS = 5
MOST_SCORES = 10_000_000  # past this, an even sample of the inputs
_STEP = 1 / 32  # the regression takes standardised scores in bins this narrow, each at its mean


def local_disclosure(scores: Scores) -> dict[str, Estimate]:
    """Each speaker's inputs are scored with a weight that was learnt from the other folds' speakers."""
    scores = scores.every(math.ceil(len(scores.own) * scores.references / MOST_SCORES))
    speakers = Speakers(scores.own)
    if len(speakers) < 2:
        return {"local_disclosure": Estimate(None)}
    standard = np.vstack([_standardised(block, scores.tolerance) for block, _ in scores.blocks()])
    fold = speakers.index % FOLDS
    weights = _weights(standard, scores.own, fold)

    standard *= weights[fold, None]
    standard -= standard.max(axis=1, keepdims=True)
    nats = standard[np.arange(len(fold)), scores.own] - np.log(np.exp(standard, out=standard).mean(axis=1))
    found = mean(nats.round(12) / np.log(2) + 0.0, speakers, most=math.log2(scores.references))
    return {
        # A weight that is only noise loses a little on every speaker, where the true one, 0, loses nothing.
        "local_disclosure": found if found.high is None else replace(found, high=max(found.high, 0.0)),
        "local_disclosure_weight": Estimate(float(weights[fold].mean())),
    }


def _standardised(block: np.ndarray, tolerance: float) -> np.ndarray:
    centred = block - block.mean(axis=1, keepdims=True, dtype=float)
    alike = np.ptp(block, axis=1, keepdims=True) <= tolerance
    return centred / np.where(alike, np.inf, np.sqrt(np.vecdot(centred, centred) / block.shape[1])[:, None])


def _weights(standard: np.ndarray, own: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """For each fold, the slope of a class-balanced logistic regression on the others, with a ridge of 1."""
    folds, lowest = int(fold.max()) + 1, standard.min()
    width = int((standard.max() - lowest) / _STEP) + 1
    cells = ((standard - lowest) / _STEP).astype(np.int64) + 2 * width * fold[:, None]
    cells[np.arange(len(own)), own] += width  # the targets' bins follow the others'
    counts, sums = (
        np.bincount(cells.ravel(), values, 2 * width * folds).reshape(folds, 2, width)
        for values in (None, standard.ravel())
    )
    counts, sums = counts.sum(axis=0) - counts, sums.sum(axis=0) - sums
    points = np.stack([sums / counts.clip(1), np.ones(counts.shape)], axis=-1)
    shares = counts * counts.sum(axis=(1, 2), keepdims=True) / (2 * counts.sum(axis=2, keepdims=True))
    label, ridge, fitted = np.array([[0], [1]]), np.diag([1, 1e-9]), np.zeros((folds, 2))
    for _ in range(100):  # Newton's steps
        belief = expit(np.einsum("fcbp,fp->fcb", points, fitted))
        slope = np.einsum("fcb,fcbp->fp", shares * (belief - label), points) + fitted @ ridge
        curve = np.einsum("fcb,fcbp,fcbq->fpq", shares * belief * (1 - belief), points, points) + ridge
        fitted -= (step := np.linalg.solve(curve, slope[..., None])[..., 0])
        if np.abs(step).max() < 1e-9:
            break
    return fitted[:, 0]
