"""Recognition and new speech, in the manner of VoicePrivacy's B3. Only the words pass between the two."""

import numpy as np

from vbe.baselines.anonymisers.hub import RECOGNISER, fetching
from vbe.baselines.anonymisers.respeak.synthesiser import Synthesiser
from vbe.models.device import fastest_precision
from vbe.models.lazy import loaded_once
from vbe.utility.ctc import Ctc


class Respeaker:
    def __call__(self, wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        speak, recogniser = self._models
        return speak(recogniser.words(wave), rng)

    @loaded_once
    def _models(self) -> tuple[Synthesiser, Ctc]:
        """Unlike Whisper's words, CTC's have no punctuation to tell of the speaker's pauses."""
        synthesiser = Synthesiser()  # first, so that a missing extra is reported before any download
        with fetching():
            return synthesiser, Ctc(RECOGNISER, "cpu", fastest_precision("cpu"))


anonymise = Respeaker()
