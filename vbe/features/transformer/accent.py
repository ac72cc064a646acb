"""Statistics of a speech encoder's middle layers, which hold how each sound is pronounced.

A voice converter is driven by layers like these, so it passes on much of what they say about the speaker.
"""

from vbe.features.transformer.encoder import Encoder
from vbe.models.transformer_files import SAFETENSORS
from vbe.models.weights import Weights


class Accent(Encoder):
    weights = Weights("openai/whisper-base", "Apache-2.0", SAFETENSORS)
    name, recipe = "accent", "1; mean and deviation of two middle layers"
    middle = True
