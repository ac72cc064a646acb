"""The quality of the speech, as NISQA predicts it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vbe.metrics.intervals import Estimate, Speakers, mean
from vbe.settings import Settings
from vbe.utility.base import Run, Scored, Speech, UtilityMeasure, labels


@dataclass(frozen=True)
class Quality(Scored):
    mos: np.ndarray

    def figures(self) -> tuple[str, dict[str, Estimate]]:
        return "nisqa", {"mos": mean(self.mos, Speakers(self.speaker), 1, 5)}


class PredictedQuality(UtilityMeasure):
    kind, record, model_name, model_settings = "quality", Quality, "nisqa", ("nisqa",)

    def __init__(self, settings: Settings, speech: Speech) -> None:
        from vbe.utility.nisqa import Nisqa

        super().__init__(settings, speech)
        self._model = Nisqa(settings.nisqa, settings.device)
        self.card = self._model.card

    def score(self, speech: Speech, run: Run) -> dict[str, Quality]:
        rated = run(self._model, speech)
        return {
            version: Quality(*labels(speech[version]), np.array(rated[version], float)) for version in speech
        }

    @staticmethod
    def method(about: Mapping[str, Any], settings: Mapping[str, Any], models: Mapping[str, Any]) -> str:
        return (
            f"MOS is NISQA's prediction on {about['scored']} of {about['of']} utterances, at 16 kHz and each "
            "clip's own level; a clip over 52 s gets the mean of its parts."
        )
