"""The beta-binomial model of the rank histogram, held to the observed share at rank 1."""

from collections.abc import Callable

import numpy as np
from scipy.optimize.elementwise import find_minimum
from scipy.special import betaln, digamma

LOG_BETA_GRID = np.arange(-12, 13, 1.5)

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of log beta, for some rows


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
        return -np.vecdot(p[row], _log_pmf(others, _alpha(others, beta, log_first[row]), beta))

    # The first row is the data, and gets the whole search. Most resamples have their best near its own.
    rows = np.arange(len(p))
    start = LOG_BETA_GRID[loss(LOG_BETA_GRID, np.zeros(len(LOG_BETA_GRID))).argmin()]
    log_beta = np.r_[np.nan, _nearby(loss, rows[1:], start)]
    log_beta[np.isnan(log_beta)] = _searched(loss, rows[np.isnan(log_beta)])
    beta = np.exp(log_beta)
    return _alpha(others, beta, log_first), beta


def _searched(loss: Loss, rows: np.ndarray) -> np.ndarray:
    """Over the whole grid, then between the neighbours of its best point."""
    best = np.argmin([loss(np.full(len(rows), point), rows) for point in LOG_BETA_GRID], axis=0)
    log_beta = LOG_BETA_GRID[best]
    # At either end of the grid the model has reached its limit: two spikes, or a binomial.
    if (inside := (best > 0) & (best < len(LOG_BETA_GRID) - 1)).any():
        bracket = tuple(LOG_BETA_GRID[best[inside] + step] for step in (-1, 0, 1))
        found = find_minimum(loss, bracket, args=(rows[inside],), tolerances={"xatol": 1e-5, "fatol": 1e-13})
        log_beta[inside] = np.where(np.isfinite(found.x), found.x, log_beta[inside])
    return log_beta


def _nearby(loss: Loss, rows: np.ndarray, start: float) -> np.ndarray:
    """By parabolas through ever closer points. NaN where they do not settle in a clear dip."""
    log_beta, close = np.full(len(rows), start), np.full(len(rows), abs(start) < 6)
    for reach in (0.5, 0.15, 0.02):
        below, middle, above = (loss(log_beta[close] + side * reach, rows[close]) for side in (-1, 0, 1))
        curvature = (below + above - 2 * middle) / reach**2
        steps = (below - above) / (2 * reach * np.maximum(curvature, 1e-9))
        log_beta[close] += steps
        close[close] = (np.abs(steps) < 3 * reach) & (curvature > 1e-3)
    return np.where(close, log_beta, np.nan)


def _alpha(others: int, beta: np.ndarray, log_first: np.ndarray) -> np.ndarray:
    """Solve for p(1). Its log is convex and falling in alpha, so Newton's steps rise to the root."""
    # By Jensen's inequality, this start lies below it.
    alpha = others * np.expm1(-log_first / others) / (digamma(beta + others) - digamma(beta))
    wanted = log_first + betaln(beta, others)
    for _ in range(100):
        excess = betaln(alpha + beta, others) - wanted
        if np.abs(excess).max(initial=0) < 1e-9:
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
