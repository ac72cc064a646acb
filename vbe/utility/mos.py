"""The quality of the speech, as NISQA predicts it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vbe.metrics.intervals import Estimate, Speakers, mean
from vbe.settings import Settings
from vbe.utility.base import Run, Scored, Speech, UtilityMeasure, labels
from vbe.utility.level import LEVEL_DB, levelled
from vbe.utility.nisqa import Nisqa


@dataclass(frozen=True)
class Quality(Scored):
    mos: np.ndarray

    def figures(self) -> tuple[str, dict[str, Estimate]]:
        return "nisqa", {"mos": mean(self.mos, Speakers(self.speaker), 1, 5)}


class LevelledNisqa(Nisqa):
    """NISQA itself takes two points from a clip that is only 20 dB quieter."""

    def __init__(self, source: str | None = None, device: str = "auto") -> None:
        super().__init__(source, device)
        self.card = replace(self.card, recipe=f"{self.card.recipe}, levelled")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return super().extract([levelled(wave) for wave in waves])


class PredictedQuality(UtilityMeasure):
    kind, record, model_name, model_settings = "quality", Quality, "nisqa", ("nisqa",)

    def __init__(self, settings: Settings, speech: Speech) -> None:
        super().__init__(settings, speech)
        self._model = LevelledNisqa(settings.nisqa, settings.device)
        self.card = self._model.card

    def score(self, speech: Speech, run: Run) -> dict[str, Quality]:
        rated = run(self._model, speech)
        return {
            version: Quality(*labels(speech[version]), np.array(rated[version], float)) for version in speech
        }

    @staticmethod
    def method(about: Mapping[str, Any], settings: Mapping[str, Any], models: Mapping[str, Any]) -> str:
        at_one_level = "levelled" in models["nisqa"]["recipe"]
        level = f"with the speech brought to {LEVEL_DB} dBFS" if at_one_level else "each clip's own level"
        return (
            f"MOS is NISQA's prediction on {about['scored']} of {about['of']} utterances, at 16 kHz and "
            f"{level}; a clip over 52 s gets the mean of its parts."
        )
