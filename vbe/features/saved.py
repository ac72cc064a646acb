"""A trained attacker's folder, and what it says of the attacker."""

from dataclasses import dataclass, field
from typing import Any, Literal

from vbe.models.training.folder import Folders

Model = Literal["ecapa", "wavlm", "phone"]


@dataclass(frozen=True)
class Description:
    model: Model
    anonymised: bool  # whether the training speech was
    speakers: list[str]  # all whom training or validation heard
    network: dict[str, Any] = field(default_factory=dict)  # what the weights' shapes do not tell
    training: dict[str, Any] = field(default_factory=dict)  # for the reader: the recipe, the speech, the log
    warnings: list[str] = field(default_factory=list)


ATTACKERS = Folders("attacker", Description)
DESCRIPTION, WEIGHTS = ATTACKERS.description, ATTACKERS.weights
save, read_description, read_weights = ATTACKERS.save, ATTACKERS.read_description, ATTACKERS.read_weights
