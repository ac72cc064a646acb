"""The paper's phone feature: how often a speaker uses each pseudo-phone, a code of a small VQ-VAE."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.features.saved import WEIGHTS, read_description, read_weights
from vbe.models.base import ModelCard
from vbe.models.device import torch_engine
from vbe.models.lazy import loaded_once
from vbe.models.weights import Weights, file_hash

if TYPE_CHECKING:
    from vbe.features.phone.network import PhoneNetwork

SHIPPED = Path(__file__).with_name("weights")


class Phone(Feature):
    """`source` is a folder that `vbe attacker train --model phone` wrote."""

    distance = "euclidean"
    weights = Weights("shipped with vbe, trained on LibriSpeech", "CC BY 4.0")

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        self._folder, self.device = Path(source or SHIPPED).expanduser().resolve(), device
        description = read_description(self._folder)
        if (model := description.model) != "phone":
            raise InputError(f"{source} holds an attacker of the kind {model}: give its path without phone=.")
        if source:
            self.training_speakers = frozenset(description.speakers)
        origin, revision = self._folder.name if source else "vbe", file_hash(self._folder / WEIGHTS)
        self.card = ModelCard("phone", origin, revision, torch_engine(device), "float32", recipe="1")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._network.embed_array(wave) for wave in waves]

    @loaded_once
    def _network(self) -> PhoneNetwork:
        from vbe.features.phone.network import PhoneNetwork
        from vbe.models.checkpoint import fill

        fill(network := PhoneNetwork(), read_weights(self._folder), self._folder / WEIGHTS)
        return network.eval().to(self.device)
