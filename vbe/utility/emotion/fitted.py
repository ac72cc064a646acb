"""A small emotion classifier that learns from the untouched speech, and never from the speaker it judges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vbe.corpus.speech import Utterance
from vbe.features.transformer.accent import Accent
from vbe.models.device import resolve_device
from vbe.utility.base import NothingToScoreAgainst, Run, Speech
from vbe.utility.emotion.names import emotion_of

FOLDS = 10


class Fitted:
    """It hears an encoder's middle layers. Early ones would take a change of timbre for lost emotion."""

    def __init__(self, untouched: Sequence[Utterance], device: str) -> None:
        self._untouched, self._labels = untouched, np.array([emotion_of(u.emotion) for u in untouched])
        self._fold = {name: at % FOLDS for at, name in enumerate(sorted({u.speaker for u in untouched}))}
        for emotion in np.unique(self._labels):
            if len(set(self._folds(untouched)[self._labels == emotion])) < 2:
                raise NothingToScoreAgainst(
                    f"Too few speakers are {emotion} for UAR's classifier to learn it from others: remove "
                    "that label, or name a pretrained classifier with --emotion."
                )
        self._encoder = Accent(device=resolve_device(device))
        self.card = replace(self._encoder.card, name="emotion", recipe=f"1; {self._encoder.card.recipe}")

    def hear(self, speech: Speech, run: Run) -> dict[str, np.ndarray]:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        found = run(self._encoder, {"": self._untouched, **speech})
        vectors = {version: np.array(own, float) for version, own in found.items()}
        known, taught = vectors.pop(""), self._folds(self._untouched)
        heard = {version: np.empty(len(own), self._labels.dtype) for version, own in speech.items()}
        judged = self._folds(next(iter(speech.values())))
        for fold in np.unique(judged):
            regression = LogisticRegression(alpha=known.shape[1] / 10, class_weight="balanced", max_iter=1000)
            classifier = make_pipeline(StandardScaler(), regression)
            classifier.fit(known[taught != fold], self._labels[taught != fold])
            for version, own in vectors.items():
                heard[version][judged == fold] = classifier.predict(own[judged == fold])
        return heard

    def _folds(self, utterances: Sequence[Utterance]) -> np.ndarray:
        return np.array([self._fold[u.speaker] for u in utterances])
