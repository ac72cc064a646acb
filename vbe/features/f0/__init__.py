"""The paper's F0 feature: a normalised histogram of the pitch that pYIN finds."""

from collections.abc import Sequence

import numpy as np

from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.models.base import ModelCard
from vbe.models.weights import Weights

LOWEST_HZ = 65
HIGHEST_HZ = 450
BINS = 107


class F0(Feature):
    distance = "euclidean"
    weights = Weights("no weights", "Apache-2.0")

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        if source:
            raise InputError(f"f0 has no weights to take from {source}: write f0 alone.")
        recipe = f"1; {LOWEST_HZ}-{HIGHEST_HZ} Hz; {BINS} bins"
        self.card = ModelCard("f0", "pYIN", revision="", engine="numba", precision="float64", recipe=recipe)

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        from vbe.features.f0.pyin import pyin

        return [histogram(pyin(wave, LOWEST_HZ, HIGHEST_HZ)) for wave in waves]

    def working_megabytes(self, seconds: float) -> float:
        return 30 + seconds


def histogram(pitch: np.ndarray) -> np.ndarray:
    """The share of voiced frames in each bin, the bins being equal in semitones. NaN marks an unvoiced frame.

    With no voiced frame, as in a whisper, every pitch is as likely as any other, and the histogram is flat.
    """
    counts, _ = np.histogram(pitch[~np.isnan(pitch)], np.geomspace(LOWEST_HZ, HIGHEST_HZ, BINS + 1))
    return (counts / counts.sum() if counts.any() else np.full(BINS, 1 / BINS)).astype(np.float32)
