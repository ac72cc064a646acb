"""SpeechBrain's x-vector, without the random noise that its pooling adds."""

from typing import TYPE_CHECKING

from vbe.features.speechbrain.feature import CHECKPOINT, SpeechBrainFeature
from vbe.models.weights import Weights

if TYPE_CHECKING:
    from vbe.features.speechbrain.networks import SpeakerNetwork


class XVector(SpeechBrainFeature):
    name = "xvector"
    weights = Weights("speechbrain/spkrec-xvect-voxceleb", "Apache-2.0", (CHECKPOINT,))

    def load_network(self) -> SpeakerNetwork:
        from vbe.features.speechbrain.networks import load_xvector

        return load_xvector(self.checkpoint)
