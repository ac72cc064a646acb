"""Similarity rank disclosure: the bits about a speaker that a rank gives away."""

import numpy as np
from scipy.special import xlogy

from vbe.metrics.fit import fit
from vbe.metrics.intervals import Estimate, Speakers, divergence_interval, rate_interval
from vbe.metrics.ranks import Ranks, histogram, weighted_histograms


def mean_disclosure(p: np.ndarray) -> np.ndarray:
    """MeanD, the divergence of p(k) from uniform. Here and below, ranks lie along the last axis."""
    return _bits(xlogy(p, p.shape[-1] * p).sum(axis=-1))


def max_disclosure(p: np.ndarray) -> np.ndarray:
    return _bits(np.log(p.shape[-1] * p.max(axis=-1)))


def identification_rate(p: np.ndarray) -> np.ndarray:
    return p[..., 0]


def rank_spread(p: np.ndarray) -> np.ndarray:
    # The margin keeps rounding from lifting a rank that holds exactly its fair share.
    return (p.shape[-1] * p > 1 + 1e-7).mean(axis=-1)


def _bits(nats: np.ndarray) -> np.ndarray:
    return np.where(nats > 1e-9, nats / np.log(2), 0.0)


def disclosure(ranks: Ranks, *, with_fit: bool = True) -> dict[str, Estimate]:
    """The four figures, then the same from the fitted model and how well it fits. Needs two speakers."""
    speakers, inputs = Speakers(ranks.speaker), len(ranks.speaker)
    drawn, all_bits = len(speakers.weights), float(np.log2(ranks.references))
    observed = weighted_histograms(ranks, speakers.index, np.r_[speakers.weights, speakers.leaving_out()])

    def figures(p: np.ndarray, suffix: str) -> dict[str, Estimate]:
        bits, p = mean_disclosure(p), p[:drawn]
        return {
            f"mean_disclosure{suffix}": divergence_interval(bits[:drawn], bits[drawn:], all_bits, inputs),
            f"max_disclosure{suffix}": _peak_interval(p, len(speakers), inputs),
            f"identification_rate{suffix}": rate_interval(identification_rate(p), len(speakers), inputs),
            f"rank_spread{suffix}": Estimate(float(rank_spread(p[0]))),
        }

    if not with_fit:
        return figures(observed, "")
    fitted = fit(observed, inputs)
    goodness = Estimate(_fit_p((observed - fitted)[:drawn]))
    return figures(observed, "") | figures(fitted, "_fit") | {"fit_p": goodness}


def _peak_interval(p: np.ndarray, speakers: int, inputs: int) -> Estimate:
    """MaxD from the commonest rank's share. If resamples disagree on that rank, it may be no peak at all."""
    peak, value = p[0].argmax(), float(max_disclosure(p[0]))
    share = rate_interval(p[:, peak], speakers, inputs)
    low, high = np.log2(np.maximum(p.shape[1] * np.array([share.low, share.high], float), 1))
    settled = np.mean(p.argmax(axis=1) == peak) >= 0.95
    return Estimate(value, min(float(low), value) if settled else 0.0, max(float(high), value))


def _fit_p(residuals: np.ndarray) -> float:
    """How often resampling alone opens as wide a gap between the cumulative histogram and its model."""
    gaps = np.cumsum(residuals, axis=1)
    by_chance = np.abs(gaps[1:] - gaps[0]).max(axis=1)
    return float((1 + np.count_nonzero(by_chance >= np.abs(gaps[0]).max() - 1e-6)) / len(gaps))


def input_disclosure(ranks: Ranks) -> np.ndarray:
    """The bits that each input's rank discloses. Their mean is MeanD."""
    p = histogram(ranks)
    bits = np.log2(ranks.references * p, out=np.zeros_like(p), where=p > 0)
    running = np.r_[0, np.cumsum(bits)]
    return (running[ranks.better + ranks.tied] - running[ranks.better]) / ranks.tied
