"""The beta-binomial model of the rank histogram, held to the observed share at rank 1."""

import numpy as np
from scipy.optimize.elementwise import find_minimum
from scipy.special import betaln, digamma

LOG_BETA_GRID = np.arange(-12, 13, 1.5)


def beta_binomial(references: int, alpha: np.ndarray | float, beta: np.ndarray | float) -> np.ndarray:
    """p(k) when k - 1 is beta-binomial(N - 1, alpha, beta). Ranks lie along the last axis."""
    return np.exp(_log_pmf(references - 1, np.asarray(alpha), np.asarray(beta)))


def fit(p: np.ndarray, inputs: int) -> np.ndarray:
    """The fitted histogram for each row of `p`.

    With two references, or every input at rank 1, the constraint leaves nothing to fit and the histogram is
    its own model.
    """
    fitted = p.copy()
    free = p[:, 0] < 1 - 1e-9
    if p.shape[1] > 2 and free.any():
        fitted[free] = beta_binomial(p.shape[1], *parameters(p[free], inputs))
    fitted[:, 0] = np.where(p[:, 0] > 0, p[:, 0], fitted[:, 0])  # exactly, so that the two round alike
    return fitted


def parameters(p: np.ndarray, inputs: int) -> tuple[np.ndarray, np.ndarray]:
    """The most likely alpha and beta for each row of `p`, among those that give its p(1).

    No beta-binomial has p(1) = 0, so an empty rank 1 is taken to hold half an input.
    """
    others = p.shape[1] - 1
    log_first = np.log(np.where(p[:, 0] > 0, p[:, 0], 0.5 / max(inputs, others + 1)))

    def loss(log_beta: np.ndarray, row: np.ndarray) -> np.ndarray:
        row, beta = row.astype(int), np.exp(log_beta)
        return -(p[row] * _log_pmf(others, _alpha(others, beta, log_first[row]), beta)).sum(axis=-1)

    rows = np.arange(len(p))
    best = np.argmin([loss(np.full(len(p), point), rows) for point in LOG_BETA_GRID], axis=0)
    log_beta = LOG_BETA_GRID[best]
    # At either end of the grid the model has reached its limit: two spikes, or a binomial.
    inside = rows[(best > 0) & (best < len(LOG_BETA_GRID) - 1)]
    if len(inside):
        bracket = tuple(LOG_BETA_GRID[best[inside] + step] for step in (-1, 0, 1))
        found = find_minimum(loss, bracket, args=(inside,), tolerances={"xatol": 1e-5, "fatol": 1e-13})
        log_beta[inside] = np.where(np.isfinite(found.x), found.x, log_beta[inside])
    beta = np.exp(log_beta)
    return _alpha(others, beta, log_first), beta


def _alpha(others: int, beta: np.ndarray, log_first: np.ndarray) -> np.ndarray:
    """Solve for p(1). Its log is convex and falling in alpha, so Newton's steps rise to the root."""
    alpha = np.zeros_like(beta)
    for _ in range(100):
        excess = _log_first(others, alpha, beta) - log_first
        if np.abs(excess).max() < 1e-9:
            break
        alpha = alpha + excess / (digamma(alpha + beta + others) - digamma(alpha + beta))
    return np.maximum(alpha, 1e-300)


def _log_pmf(others: int, alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """Built from the ratio of each rank to the one before, which is cheaper than gamma functions."""
    k = np.arange(others)
    ratios = (others - k) / (k + 1) * (alpha[..., None] + k) / (beta[..., None] + (others - 1 - k))
    first = _log_first(others, alpha, beta)
    return np.cumsum(np.concatenate([first[..., None], np.log(ratios)], axis=-1), axis=-1)


def _log_first(others: int, alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
    return np.asarray(betaln(alpha + beta, others) - betaln(beta, others))
