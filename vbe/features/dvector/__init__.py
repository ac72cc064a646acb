"""Resemblyzer's d-vector: the mean embedding of overlapping 1.6 s windows of speech.

The weights come from Resemblyzer's package. The package itself is not imported: it needs pkg_resources, which
setuptools no longer has.
"""

from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vbe.features.base import Feature
from vbe.features.dvector.speech import speech_mask, volume_gain
from vbe.models.base import ModelCard
from vbe.models.device import torch_engine
from vbe.models.lazy import loaded_once
from vbe.models.weights import Weights, file_hash, hub_folder, source_name

if TYPE_CHECKING:
    from vbe.features.dvector.network import DVectorNetwork

_CHECKPOINT = "pretrained.pt"


class DVector(Feature):
    weights = Weights("the Resemblyzer package", "Apache-2.0")

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        self._source = source and str(hub_folder(source, [_CHECKPOINT]) / _CHECKPOINT)
        self.device = device
        self.card = ModelCard(
            name="dvector",
            source=source_name(source) if source else "resemblyzer",
            revision=file_hash(self._checkpoint()),
            engine=torch_engine(device),
            precision="float32",
            recipe="4",
        )

    @loaded_once
    def network(self) -> DVectorNetwork:
        """In float32 and frozen, but gradients flow through it to the wave."""
        from vbe.features.dvector.network import load_network

        return load_network(self._checkpoint()).to(self.device)

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        levelled = (wave * volume_gain(wave) for wave in waves)
        return self.network.embed(wave[speech_mask(wave)] for wave in levelled)

    def working_megabytes(self, seconds: float) -> float:
        return 80 + seconds

    def _checkpoint(self) -> Path:
        packaged = distribution("resemblyzer").locate_file(f"resemblyzer/{_CHECKPOINT}")
        return Path(self._source or str(packaged))
