"""Trained attackers as features: those that `vbe attacker train` saved, and VoicePrivacy's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vbe.corpus.audio import SAMPLE_RATE
from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.features.phone import Phone
from vbe.features.saved import DESCRIPTION, WEIGHTS, Description, read_description, read_weights
from vbe.features.speechbrain.ecapa import Ecapa
from vbe.features.speechbrain.feature import CHECKPOINT, refuse_2026_attacker
from vbe.features.transformer.wavlm import WavLM
from vbe.models.base import ModelCard
from vbe.models.device import torch_engine
from vbe.models.lazy import loaded_once
from vbe.models.weights import file_hash

if TYPE_CHECKING:
    from vbe.features.speechbrain.networks import SpeakerNetwork
    from vbe.features.transformer.networks import HeadedNetwork

_SHORTEST_TRIMMED = SAMPLE_RATE // 10  # the convolutions need a few frames


def load_attacker(path: Path, device: str = "cpu") -> Feature:
    """The attacker in a folder, which gives it its name."""
    folder = (path.parent if path.name in (DESCRIPTION, WEIGHTS, CHECKPOINT) else path).resolve()
    refuse_2026_attacker(folder)
    if folder.name.startswith("CKPT+") or any(folder.glob("CKPT+*")):
        feature: Feature = VoicePrivacyEcapa(folder, device)
    elif (folder / CHECKPOINT).exists():
        raise InputError(
            f"{path} holds a SpeechBrain model, not a training run: write ecapa={path} or, if it was trained "
            "on anonymised speech, move it into a subfolder called CKPT+1."
        )
    else:
        description = read_description(folder)
        feature = _saved_attacker(folder, description, device)
        feature.informed, feature.training_speakers = description.anonymised, frozenset(description.speakers)
        feature.warnings = description.warnings
    feature.card = replace(feature.card, name=folder.name)
    return feature


class VoicePrivacyEcapa(Ecapa):
    """As in VoicePrivacy's evaluation, zeros at the ends of a wave are cut: they would shift its mean."""

    informed = True

    def __init__(self, folder: Path, device: str) -> None:
        super().__init__(str(folder), device)
        self.card = replace(self.card, recipe=f"{self.card.recipe}; trimmed")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        pairs = ((np.trim_zeros(wave), wave) for wave in waves)
        return super().extract([cut if len(cut) >= _SHORTEST_TRIMMED else wave for cut, wave in pairs])


class SavedEcapa(Ecapa):
    def __init__(self, folder: Path, device: str) -> None:
        self.checkpoint = folder / WEIGHTS
        self._describe(folder.name, device, recipe="1")

    def load_network(self) -> SpeakerNetwork:
        from vbe.features.speechbrain.networks import ecapa_shaped_like, restore

        return restore(ecapa_shaped_like, read_weights(self.checkpoint.parent), self.checkpoint)


class SavedWavLM(Feature):
    working_megabytes = WavLM.working_megabytes

    def __init__(self, folder: Path, description: Description, device: str) -> None:
        self._folder, self._settings, self.device = folder, description.network, device
        revision, recipe = file_hash(folder / WEIGHTS), f"1; {file_hash(folder / DESCRIPTION)[:16]}"
        self.card = ModelCard("wavlm", folder.name, revision, torch_engine(device), "float32", recipe)

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._network.embed_array(wave) for wave in waves]

    @loaded_once
    def _network(self) -> HeadedNetwork:
        from vbe.features.transformer.networks import restore_headed
        from vbe.models.checkpoint import wrong_model

        tensors = read_weights(self._folder)
        try:
            network = restore_headed(self._settings, tensors)
        except Exception as error:  # settings that do not fit the weights fail in many ways
            raise wrong_model(self._folder / WEIGHTS) from error
        return network.to(self.device)


def _saved_attacker(folder: Path, description: Description, device: str) -> Feature:
    match description.model:
        case "ecapa":
            return SavedEcapa(folder, device)
        case "wavlm":
            return SavedWavLM(folder, description, device)
        case "phone":
            return Phone(str(folder), device)
