"""An emotion classifier in the Transformers library's layout, from the hub or a folder."""

from collections.abc import Sequence

import numpy as np

from vbe.errors import InputError
from vbe.utility.base import Run, Speech
from vbe.utility.emotion.names import emotion_of
from vbe.utility.wave_model import WaveModel


class Pretrained(WaveModel):
    """It chooses among the speech's own emotions, though it may know more."""

    head = "AutoModelForAudioClassification"

    def __init__(self, source: str, emotions: Sequence[str], device: str) -> None:
        super().__init__(source, "emotion", device)
        known = {emotion_of(label): int(at) for at, label in self.model.config.get("id2label", {}).items()}
        if unknown := [one for one in emotions if one not in known]:
            raise InputError(
                f"{source} does not know the emotion {unknown[0]}, only {', '.join(known) or 'none'}: rename "
                "or remove that label, or name another classifier."
            )
        self._emotions, self._columns = np.array(emotions), [known[one] for one in emotions]

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [np.mean(self.logits(wave), axis=0) for wave in waves]

    def hear(self, speech: Speech, run: Run) -> dict[str, np.ndarray]:
        return {
            version: self._emotions[np.array(logits)[:, self._columns].argmax(axis=1)]
            for version, logits in run(self, speech).items()
        }
