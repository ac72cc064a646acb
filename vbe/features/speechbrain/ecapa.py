"""SpeechBrain's ECAPA-TDNN, the verifier of the VoicePrivacy challenges."""

from typing import TYPE_CHECKING

from vbe.features.speechbrain.feature import CHECKPOINT, SpeechBrainFeature
from vbe.models.weights import Weights

if TYPE_CHECKING:
    from vbe.features.speechbrain.networks import SpeakerNetwork


class Ecapa(SpeechBrainFeature):
    name = "ecapa"
    weights = Weights("speechbrain/spkrec-ecapa-voxceleb", "Apache-2.0", (CHECKPOINT,))

    def load_network(self) -> SpeakerNetwork:
        from vbe.features.speechbrain.networks import load_ecapa

        return load_ecapa(self.checkpoint)

    def working_megabytes(self, seconds: float) -> float:
        return 60 + 7 * seconds
