"""Which bridge to train, and how."""

from dataclasses import dataclass

from vbe.models.training.plan import check_recipe


@dataclass(frozen=True)
class PurifierRecipe:
    """The defaults adapt the shipped weights."""

    latent: str = "spectrogram"  # or encodec, or encodec=SOURCE
    whisper: str | None = None  # a hub id or a folder, to guide the bridge
    start_from: str | None = None  # an earlier training's folder
    from_scratch: bool = False  # as EnCodec's is anyway, unless it has a start
    steps: int = 1  # of the way back; two restored less for held-back speakers
    epochs: int = 10
    batch: int = 16
    learning_rate: float = 1e-3
    seed: int = 0

    def __post_init__(self) -> None:
        faults = {
            f"There is no latent space called {self.latent!r}: use spectrogram, encodec or encodec=SOURCE.": (
                self.latent != "spectrogram" and self.latent.partition("=")[0] != "encodec"
            ),
            "--from and --from-scratch contradict each other: give one.": self.start_from
            and self.from_scratch,
            "--steps must be from 1 to 100.": not 1 <= self.steps <= 100,
        }
        check_recipe(self, faults)
