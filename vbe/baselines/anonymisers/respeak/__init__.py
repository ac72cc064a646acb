"""Recognition and new speech, in the manner of VoicePrivacy's B3. Only the words pass between the two."""

import numpy as np

from vbe.baselines.anonymisers.respeak.recogniser import Recogniser
from vbe.baselines.anonymisers.respeak.synthesiser import Synthesiser
from vbe.models.lazy import loaded_once
from vbe.models.torch_settings import prepare_torch


class Respeaker:
    def __call__(self, wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        prepare_torch()
        speak, recognise = self._models
        return speak(recognise(wave), rng)

    @loaded_once
    def _models(self) -> tuple[Synthesiser, Recogniser]:
        return Synthesiser(), Recogniser()  # in this order, a missing extra is reported before any download


anonymise = Respeaker()
