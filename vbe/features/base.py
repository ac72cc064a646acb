"""What a speaker feature is."""

from collections.abc import Sequence
from typing import Literal

from vbe.models.base import Extractor

Distance = Literal["cosine", "euclidean"]


class Feature(Extractor):
    """An extractor of fixed-length vectors that may tell speakers apart."""

    distance: Distance = "cosine"
    informed: bool = False  # trained on anonymised speech, which makes its attack semi-informed
    training_speakers: frozenset[str] = frozenset()  # where known; these must not be evaluated
    warnings: Sequence[str] = ()  # from its training; every run that uses it repeats them
