"""How much each feature counts in a fusion, by cross-validation on the labelled speech alone."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from vbe.attackers.back_end import Labelled, learnt_scores

FOLDS = 3
MOST_SPEAKERS = 100  # with the next, this keeps the work flat however large the corpus is
MOST_UTTERANCES = 40  # a speaker
RIDGE = 0.3


def fusion_weights(features: Mapping[str, Labelled]) -> dict[str, float]:
    """None is negative, and they add up to 1. Every feature's vectors are of the same utterances."""
    fold = _folds(first := next(iter(features.values())))
    names = np.unique(first.speaker[fold >= 0])
    weights = np.zeros(len(features))
    if len(names) > 1 and len(features) > 1:
        parts = [(fold == one, (fold >= 0) & (fold != one)) for one in np.unique(fold[fold >= 0])]
        own = np.concatenate([names.searchsorted(first.speaker[held]) for held, _ in parts])
        scores = [
            np.vstack([learnt_scores(known.only(rest), known.vectors[held]).matrix() for held, rest in parts])
            for known in features.values()
        ]
        weights = _most_likely(np.stack(scores, axis=-1).astype(float), own)
    weights = weights if weights.any() else np.ones(len(features))  # nothing told the speakers apart
    return dict(zip(features, (weights / weights.sum()).tolist(), strict=True))


def _folds(known: Labelled) -> np.ndarray:
    """Each utterance's fold, or -1. Where a speaker has several recordings, whole ones are held back."""
    random, fold = np.random.default_rng(0), np.full(len(known.speaker), -1)
    names, counts = np.unique(known.speaker, return_counts=True)
    for turn, name in enumerate(random.permutation(names[counts > 1])[:MOST_SPEAKERS]):
        own = random.permutation(np.flatnonzero(known.speaker == name))[:MOST_UTTERANCES]
        sitting = np.unique(known.recording[own], return_inverse=True)[1]
        fold[own] = (turn + (sitting if sitting.any() else np.arange(len(own)))) % FOLDS
    return fold


def _most_likely(scores: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Softmax regression on scores shaped (utterances, speakers, features)."""
    true = scores[np.arange(len(own)), own].mean(axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(scores @ weights, axis=1)
        expected = np.einsum("us,usf->f", np.exp(logs), scores) / len(own)
        value = RIDGE * weights @ weights - logs[np.arange(len(own)), own].mean()
        return value, 2 * RIDGE * weights + expected - true

    return minimize(loss, np.zeros(len(true)), jac=True, bounds=[(0, None)] * len(true)).x
