"""The emotion that the speech kept, as a classifier that knows only untouched speech hears it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vbe.metrics.intervals import Estimate
from vbe.metrics.recall import unweighted_average_recall
from vbe.settings import Settings
from vbe.utility.base import NothingToScoreAgainst, Run, Scored, Speech, UtilityMeasure, labels
from vbe.utility.emotion.names import emotion_of


@dataclass(frozen=True)
class Emotions(Scored):
    label: np.ndarray
    heard: np.ndarray

    def figures(self) -> tuple[str, dict[str, Estimate]]:
        return "emotion", {
            "uar": unweighted_average_recall(self.label, self.heard, self.speaker),
            "uar_floor": Estimate(1 / len(np.unique(self.label))),
        }

    @property
    def answers(self) -> np.ndarray:
        return self.label


class EmotionKept(UtilityMeasure):
    kind, record, model_name, model_settings = "emotions", Emotions, "emotion", ("emotion",)
    by_default = False

    def __init__(self, settings: Settings, speech: Speech) -> None:
        from vbe.utility.emotion.fitted import Fitted
        from vbe.utility.emotion.pretrained import Pretrained

        super().__init__(settings, speech)
        labelled = [u for u in next(iter(speech.values())) if emotion_of(u.emotion)]
        emotions = sorted({emotion_of(u.emotion) for u in labelled})
        if len(emotions) < 2:
            raise NothingToScoreAgainst(
                "UAR needs speech with labels of at least two emotions: add an emotion column to its "
                "manifest, or a utt2emo file."
            )
        self.needs_untouched, self.about["emotions"] = not settings.emotion, emotions
        if self.needs_untouched and len(speech) == 1:
            raise NothingToScoreAgainst(
                "UAR's classifier learns from the original speech: add --original, or name a pretrained one "
                "with --emotion."
            )
        self._model = (
            Pretrained(settings.emotion, emotions, settings.device)
            if settings.emotion
            else Fitted(labelled, settings.device)
        )
        self.card = self._model.card

    def scorable(self, speech: Speech) -> Speech:
        if missing := sum(not emotion_of(u.emotion) for u in next(iter(speech.values()))):
            self.warnings.append(f"{missing} utterances have no emotion label, and are left out of UAR.")
        return {version: [u for u in own if emotion_of(u.emotion)] for version, own in speech.items()}

    def score(self, speech: Speech, run: Run) -> dict[str, Emotions]:
        return {
            version: Emotions(
                *labels(speech[version]), np.array([emotion_of(u.emotion) for u in speech[version]]), heard
            )
            for version, heard in self._model.hear(speech, run).items()
        }

    @staticmethod
    def method(about: Mapping[str, Any], settings: Mapping[str, Any], models: Mapping[str, Any]) -> str:
        classifier = (
            f"{settings['emotion']}, held to those emotions"
            if settings["emotion"]
            else "a logistic regression over a speech encoder's statistics, fitted to other speakers' "
            "untouched speech in up to ten folds"
        )
        return (
            f"UAR is the mean recall of {', '.join(about['emotions'])} on {about['scored']} of {about['of']} "
            f"utterances{' of ' + about['set'] if 'set' in about else ''}, by {classifier}."
        )
