"""A trained bridge's folder, and whom it must not be evaluated on."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vbe.errors import InputError
from vbe.models.base import ModelCard
from vbe.models.training.folder import Folders
from vbe.models.weights import file_hash

SHIPPED = Path(__file__).with_name("weights").resolve()


@dataclass(frozen=True)
class Description:
    latent: str  # spectrogram, encodec or encodec=SOURCE
    whisper: str | None  # the model that guides it, if any
    speakers: list[str]  # all whom training or validation heard, but for the shipped weights' own
    from_shipped: bool = False  # whether it goes back to those
    steps: int = 1  # of the way back
    training: dict[str, Any] = field(default_factory=dict)  # for the reader: the recipe, the speech, the log
    warnings: list[str] = field(default_factory=list)


BRIDGES = Folders("purifier", Description)


def folder_of(source: str | None) -> Path:
    return Path(source).expanduser().resolve() if source else SHIPPED


def card(source: str | None) -> ModelCard:
    folder = folder_of(source)
    origin = "vbe" if folder == SHIPPED else folder.name
    return ModelCard("bridge", origin, file_hash(folder / BRIDGES.weights), "torch-cpu", "float32", "1")


def check_speakers(source: str | None, speakers: Collection[str]) -> list[str]:
    """Refuse those whom the user's training heard, and give the warnings for a run on the others.

    The shipped weights' speakers draw only a warning: they are plain numbers, which other corpora use too.
    """
    folder = folder_of(source)
    description = BRIDGES.read_description(folder)
    if folder != SHIPPED and (heard := _among(description, speakers)):
        raise InputError(
            f"The purifier {folder.name} was trained on {heard}, which would overstate what it restores: "
            "train it on other speakers."
        )
    warnings = [f"{folder.name}: {warning}" for warning in description.warnings]
    shipped = folder == SHIPPED or description.from_shipped
    if shipped and (heard := _among(BRIDGES.read_description(SHIPPED), speakers)):
        warnings.append(
            f"If this is LibriSpeech, the shipped bridge was trained on {heard}, which overstates what it "
            "restores."
        )
    return warnings


def _among(description: Description, speakers: Collection[str]) -> str:
    both = sorted(set(description.speakers).intersection(speakers))
    return f"{len(both)} of these speakers ({', '.join(both[:5])})" if both else ""
