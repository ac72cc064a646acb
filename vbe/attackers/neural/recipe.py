"""What to train, and how."""

from dataclasses import dataclass
from typing import get_args

from vbe.features.saved import Model
from vbe.models.training.plan import check_recipe

CHUNK_SECONDS = 3
ECAPA_CHANNELS = 512


@dataclass(frozen=True)
class Recipe:
    """The defaults are the sizes of VoicePrivacy's semi-informed attacker."""

    model: Model = "ecapa"
    start_from: str | None = None  # a hub id or a folder of weights to fine-tune
    channels: int | None = None  # of an ECAPA trained from scratch
    epochs: int = 10
    batch: int = 32
    learning_rate: float = 1e-3
    anonymised: bool = True  # whether the training speech is
    seed: int = 0

    def __post_init__(self) -> None:
        from_scratch = self.model == "ecapa" and not self.start_from
        faults = {
            f"There is no model called {self.model!r}: use ecapa, wavlm or phone.": (
                self.model not in get_args(Model)
            ),
            "The phone model is always trained from scratch: leave out --from.": (
                self.model == "phone" and self.start_from
            ),
            "--channels sizes an ECAPA that is trained from scratch: leave it out.": (
                self.channels is not None and not from_scratch
            ),
            "--channels must be a multiple of 8, from 16 to 2048.": (
                self.channels is not None and self.channels not in range(16, 2049, 8)
            ),
        }
        check_recipe(self, faults)
