"""What ECAPA and the x-vector share: one SpeechBrain checkpoint, found on the hub or in a folder."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.models.base import ModelCard
from vbe.models.device import torch_engine
from vbe.models.fast_paths import STOCK, Accelerated
from vbe.models.weights import Weights, file_hash, hub_folder, source_name

if TYPE_CHECKING:
    from vbe.features.speechbrain.networks import SpeakerNetwork

CHECKPOINT = "embedding_model.ckpt"
SETTINGS = "hyperparams.yaml"
LABELS = "label_encoder.txt"


class SpeechBrainFeature(Feature, Accelerated["SpeakerNetwork"]):
    """Gives what SpeechBrain's `encode_batch` gives for each wave alone."""

    name: ClassVar[str]
    weights: ClassVar[Weights]

    def __init__(self, source: str | None = None, device: str = "cpu") -> None:
        source = source or self.weights.source
        if source == self.weights.source:
            self.checkpoint = hub_folder(source, self.weights.files) / CHECKPOINT
        else:
            refuse_2026_attacker(Path(source).expanduser().absolute())
            self.checkpoint = find_checkpoint(source)
            self._read_records()
        self._describe(source_name(source), device, recipe="2")

    def _describe(self, source: str, device: str, recipe: str) -> None:
        self.device, revision = device, file_hash(self.checkpoint)
        self.card = ModelCard(self.name, source, revision, torch_engine(device), "float32", recipe)
        self.choose_path("float32")

    @abstractmethod
    def load_network(self) -> SpeakerNetwork:
        """The checkpoint in SpeechBrain's own modules, in float32."""

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return list(self.trace(self.network, waves))

    def trace(self, network: SpeakerNetwork, waves: Sequence[np.ndarray]) -> np.ndarray:
        # One at a time, since padding changes an embedding even when SpeechBrain is told the lengths.
        return np.array([network.embed_array(wave) for wave in waves])

    def build(self, path: str) -> SpeakerNetwork:
        from vbe.features.speechbrain.networks import without_noise
        from vbe.features.speechbrain.speedups import speed_up

        network = self.load_network().to(self.device)
        return without_noise(network) if path == STOCK else speed_up(network)

    def _read_records(self) -> None:
        """A training run keeps them one folder above its checkpoints."""
        from vbe.features.speechbrain.settings import check_settings

        folder = self.checkpoint.parent.resolve()
        of_a_run = folder.name.startswith("CKPT+")
        places = (folder, folder.parent) if of_a_run else (folder,)
        if settings := [place / SETTINGS for place in places if (place / SETTINGS).is_file()]:
            check_settings(settings[0], self.name)
        for labels in (place / LABELS for place in places if of_a_run and (place / LABELS).is_file()):
            listed = labels.read_text(errors="replace").partition("====")[0]
            self.training_speakers = frozenset(re.findall(r"^'(.+)' => \d+$", listed, re.MULTILINE))


def find_checkpoint(source: str) -> Path:
    """In a hub model, in a folder, or in a training run's last `CKPT+*`, which VoicePrivacy evaluates."""
    folder = Path(source).expanduser().absolute()
    saved = [] if (folder / CHECKPOINT).exists() else list(folder.glob(f"CKPT+*/{CHECKPOINT}"))
    if saved:
        return max(saved, key=lambda path: [*map(int, re.findall(r"\d+", path.parent.name))])
    return hub_folder(source, [CHECKPOINT, f"{SETTINGS}*"]) / CHECKPOINT


def refuse_2026_attacker(folder: Path) -> None:
    """Its ECAPA is not SpeechBrain's. The toolkit keeps WavLM beside it, or names that in its settings."""
    places = [folder, *folder.glob("CKPT+*"), *([folder.parent] if folder.name.startswith("CKPT+") else [])]
    settings = (path.read_bytes() for place in places for path in place.glob("*.yaml"))
    if any(any(place.glob("WavLM*.pt")) for place in places) or any(
        b"wavlm_model" in one for one in settings
    ):
        raise InputError(
            f"{folder} holds a VoicePrivacy 2026 attacker (ecapa_ssl), which only the toolkit's code can "
            "load. Run the toolkit's evaluation, then give its saved speaker vectors as --embeddings or "
            "its scores as --scores, with --lists and --scenario semi-informed; or wrap the model in a "
            "function, and give that as --features file.py:name."
        )
