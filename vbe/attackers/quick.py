"""The quick semi-informed attack: a linear back end over fixed features, and the fusion of several.

Whatever is chosen here is chosen on training speakers held back from the fit. Evaluated speech is only ever
transformed, one vector at a time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from vbe.attackers.held_back import hold_back, repeated_speakers
from vbe.attackers.whitening import Whitening, fit_whitening
from vbe.corpus.speech import Corpus
from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.metrics.eer import Trials, eer
from vbe.models.extraction import extract
from vbe.progress import SILENT, Progress

FEATURES = ("encoder", "formants", "excitation")  # what the attack adds to a run's default features
LEAST_SPEAKERS = 4
FOLDS = 3
FOLD_SPEAKERS = 60  # at most, so that the number of trials stays flat however large the corpus is
SHRINKAGES = (0.03, 0.1, 0.3, 1.0, 3.0)
FUSION_RIDGE = 0.02


@dataclass(frozen=True)
class BackEnd:
    whitening: Whitening
    shrinkage: float
    histograms: bool
    held_back: Trials  # the same trials for every feature, given one corpus and seed

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        """Rows of the feature to unit vectors, to be averaged and compared by cosine."""
        return self.whitening.apply(_prepared(vectors, self.histograms), self.shrinkage)


def check_training(training: Corpus) -> None:
    if (count := len(repeated_speakers(training.utterances))) < LEAST_SPEAKERS:
        raise InputError(
            f"The training speech has {count} speakers with two utterances or more, and the attack needs "
            f"{LEAST_SPEAKERS} to learn how one voice varies: add speech, if possible 40 speakers or more."
        )


def fit_back_end(
    feature: Feature,
    training: Corpus,
    *,
    seed: int = 0,
    progress: Progress = SILENT,
    cluster: str | None = None,
) -> BackEnd:
    check_training(training)
    stage = f"{feature.card.name}, training speech"
    vectors = np.stack(extract(feature, training.utterances, progress, stage=stage, cluster=cluster))
    progress.start(f"{feature.card.name}, fitting the attack", FOLDS + 1)
    return fit_to_vectors(vectors, training, feature.distance == "euclidean", seed, progress)


def fit_to_vectors(
    vectors: np.ndarray,
    training: Corpus,
    histograms: bool = False,
    seed: int = 0,
    progress: Progress = SILENT,
) -> BackEnd:
    """`vectors` has a row for each utterance of the corpus."""
    vectors, speaker = _prepared(vectors, histograms), np.array([u.speaker for u in training.utterances])
    folds: dict[float, list[Trials]] = {shrinkage: [] for shrinkage in SHRINKAGES}
    for names in _folds(training, seed):
        held = np.isin(speaker, names)
        whitening = fit_whitening(vectors[~held], speaker[~held])
        design = hold_back([training.utterances[i] for i in np.flatnonzero(held)], training.genders, seed)
        for shrinkage, trials in folds.items():
            trials.append(design.trials(whitening.apply(vectors[held], shrinkage)))
        progress.advance(1)
    pooled = {shrinkage: _pooled(trials) for shrinkage, trials in folds.items()}
    best = min(reversed(SHRINKAGES), key=lambda shrinkage: eer(pooled[shrinkage]).value or 0)
    return BackEnd(fit_whitening(vectors, speaker), best, histograms, pooled[best])


def fuse(transformed: Mapping[str, np.ndarray], back_ends: Mapping[str, BackEnd]) -> np.ndarray:
    """The features side by side, each scaled so that its products count by its weight."""
    weights = fusion_weights({name: back_ends[name] for name in transformed})
    return np.hstack([transformed[name] * weight**0.5 for name, weight in weights.items() if weight])


def fusion_weights(back_ends: Mapping[str, BackEnd]) -> dict[str, float]:
    """By logistic regression on the held-back trials. None is negative, and they add up to 1."""
    scores = np.column_stack([back_end.held_back.score for back_end in back_ends.values()])
    target = next(iter(back_ends.values())).held_back.target
    spread = scores[~target].std(axis=0) + 1e-3
    signed = np.where(target, 1, -1)[:, None] * np.c_[scores / spread, np.ones(len(scores))]
    share = np.where(target, 0.5 / target.sum(), 0.5 / (~target).sum())
    ridge = np.r_[np.full(len(spread), FUSION_RIDGE), 0]

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        margin = signed @ w
        gradient = 2 * ridge * w - (share * expit(-margin)) @ signed
        return share @ np.logaddexp(0, -margin) + ridge @ w**2, gradient

    bounds = [(0, None)] * len(spread) + [(None, None)]
    weights = minimize(loss, np.zeros(len(ridge)), jac=True, bounds=bounds).x[:-1] / spread
    weights = weights if weights.any() else np.ones(len(spread))  # no feature told the speakers apart
    return dict(zip(back_ends, (weights / weights.sum()).tolist(), strict=True))


def _prepared(vectors: np.ndarray, histograms: bool) -> np.ndarray:
    """A count's noise grows with its root, so the roots of a histogram vary evenly."""
    return np.sqrt(vectors) if histograms else vectors


def _folds(training: Corpus, seed: int) -> list[Sequence[str]]:
    names = np.random.default_rng(seed).permutation(repeated_speakers(training.utterances)).tolist()
    count = min(FOLDS, len(names) // 2)
    dealt = sorted(names[: count * FOLD_SPEAKERS], key=lambda name: training.genders.get(name, ""))
    return [dealt[fold::count] for fold in range(count)]


def _pooled(folds: Sequence[Trials]) -> Trials:
    shifted = [
        (trials.score, trials.speaker + fold * FOLD_SPEAKERS, trials.reference + fold * FOLD_SPEAKERS)
        for fold, trials in enumerate(folds)
    ]
    return Trials(*map(np.concatenate, zip(*shifted, strict=True)))
