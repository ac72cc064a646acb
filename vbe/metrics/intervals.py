"""95% intervals by resampling speakers, since one speaker's utterances are not independent."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A figure with its interval. Figures over the same speakers share draws, so their resamples pair up."""

    value: float | None
    low: float | None = None
    high: float | None = None
    resamples: np.ndarray | None = field(default=None, compare=False, repr=False)
    speakers: int = field(default=0, compare=False)  # how many it rests on


@lru_cache(maxsize=3)
def resample_weights(speakers: int) -> np.ndarray:
    """Row 0 is the data as it is, so that one computation gives a figure and its resamples."""
    draws = np.random.default_rng(0).multinomial(speakers, np.full(speakers, 1 / speakers), RESAMPLES)
    weights = np.vstack([np.ones(speakers), draws])
    weights.flags.writeable = False
    return weights


class Speakers:
    """The speakers behind some utterances, and how often each resample draws each of them."""

    def __init__(self, speaker: np.ndarray) -> None:
        self.names, self.index = np.unique(speaker, return_inverse=True)
        self.weights = resample_weights(len(self.names))

    def __len__(self) -> int:
        return len(self.names)

    def leaving_out(self) -> np.ndarray:
        """Weights that leave out one speaker at a time, or one group of them when there are hundreds."""
        groups = min(len(self), 200)
        return (np.arange(len(self)) % groups != np.arange(groups)[:, None]).astype(float)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The sum of one value an utterance: in the data, then in each resample."""
        return self.weights @ np.bincount(self.index, values, len(self))

    def ratios(self, numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
        below = self.totals(denominator)
        return np.divide(self.totals(numerator), below, out=np.full(len(below), np.nan), where=below > 0)


def interval(draws: np.ndarray, speakers: int, least: float = -np.inf, most: float = np.inf) -> Estimate:
    """From a figure followed by its resamples.

    The interval is centred on the figure less its estimated bias, then stretched, if need be, to hold the
    figure itself.
    """
    value, resamples = float(draws[0]), draws[1:]
    if np.isnan(value):
        return Estimate(None)
    if speakers < 2:
        return Estimate(value)
    if np.nanstd(resamples) < 1e-9:  # no spread in these speakers does not make the figure certain
        return Estimate(value, None, None, resamples, speakers)
    centre = 2 * value - np.nanmean(resamples)
    reach = _quantile(resamples, speakers) * np.sqrt(_variance(resamples, speakers))
    low, high = np.clip([centre - reach, centre + reach], least, most)
    return Estimate(value, min(float(low), value), max(float(high), value), resamples, speakers)


def rate_interval(draws: np.ndarray, speakers: int, trials: float) -> Estimate:
    """Wilson's interval, for the number of independent trials that would vary as the resamples do.

    Unlike the resamples' own spread, it does not shrink to a point when the rate is 0 or 1.
    """
    value, resamples = float(draws[0]), draws[1:]
    if np.isnan(value):
        return Estimate(None)
    low, high = _wilson(value, resamples, speakers, trials) if speakers > 1 else (0.0, 1.0)
    return Estimate(value, low, high, resamples, speakers)


def divergence_interval(draws: np.ndarray, left_out: np.ndarray, most: float, trials: float) -> Estimate:
    """For MeanD, which finite data inflates, and which varies least near 0 and near its maximum.

    Resampling with replacement misses part of its bias and spread when ranks are sparsely filled, so both
    come from the jackknife: `left_out` holds the figure without each speaker in turn.
    """
    value, resamples, groups = float(draws[0]), draws[1:], len(left_out)
    bias, spread = (groups - 1) * (left_out.mean() - value), (groups - 1) * left_out.std() / np.sqrt(groups)
    noise = (resamples - resamples.mean()) * spread / max(resamples.std(), 1e-12)
    low, high = np.clip(most * np.array(_wilson(value / most, noise / most, groups, trials)) - bias, 0, most)
    return Estimate(value, min(float(low), value), max(float(high), value), value + bias + noise, groups)


def share(hit: np.ndarray, among: np.ndarray, speakers: Speakers) -> Estimate:
    """The share of the `among` utterances that are hits."""
    involved = len(np.unique(speakers.index[among]))
    return rate_interval(speakers.ratios(hit * among, among), involved, among.sum())


def mean(values: np.ndarray, speakers: Speakers, least: float = -np.inf, most: float = np.inf) -> Estimate:
    """The mean of one value an utterance, passing over NaN."""
    known = ~np.isnan(values)
    return interval(speakers.ratios(np.where(known, values, 0), known), len(speakers), least, most)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """`first` minus `second`, by a paired resample. Both must come from the same speakers."""
    if first.value is None or second.value is None:
        return Estimate(None)
    value, speakers = first.value - second.value, min(first.speakers, second.speakers)
    if first.resamples is None or second.resamples is None:
        return Estimate(value)
    gap = interval(np.r_[value, first.resamples - second.resamples], speakers)
    if gap.low is not None:
        return gap
    if speakers > 1 and np.nanstd(first.resamples) > 1e-9:  # the two move exactly together
        return Estimate(value, value, value)
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Estimate(value)
    # Neither varies, as with rates of 0 and 1, so their own bounds are combined (Newcombe's method).
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - below), float(value + above))


def _wilson(rate: float, resamples: np.ndarray, speakers: int, trials: float) -> tuple[float, float]:
    spread, variance = rate * (1 - rate), _variance(resamples, speakers)
    independent = spread / variance if variance * trials > spread > 1e-12 else trials
    pull = _quantile(resamples, speakers) ** 2 / independent
    reach = np.sqrt(max(pull * spread + pull**2 / 4, 0))
    low, high = ((rate + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return float(np.clip(low, 0, rate)), float(np.clip(high, rate, 1))


def _quantile(resamples: np.ndarray, speakers: int) -> float:
    """Student's t, widened by Edgeworth's term for skew: a few speakers often make most of the errors."""
    spread = np.nanstd(resamples)
    skew = np.nanmean((resamples - np.nanmean(resamples)) ** 3) / spread**3 if spread > 1e-9 else 0
    # The term is a small correction, and Wilson's form is skewed already, so it is capped.
    return float(stdtrit(speakers - 1, 0.975) * (1 + min(skew**2, 0.25)))


def _variance(resamples: np.ndarray, speakers: int) -> float:
    return float(np.nanvar(resamples)) * speakers / (speakers - 1)
