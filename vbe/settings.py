"""The choices that both tracks share, validated in one place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vbe.errors import InputError
from vbe.metrics.definitions import UTILITY_OPTIONS
from vbe.models.specs import Spec, is_own, without_folders


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to evaluate. A model named here must load; a default one that cannot is listed as unavailable."""

    # Names, `name=SOURCE`, saved attackers or your own; None for the defaults. One string may hold several.
    features: Sequence[Spec] | Spec | None = None
    utility: Sequence[str] | str | None = None  # such as "wer" and "mos"; None for the defaults, () for none
    seed: int = 0
    speakers: str | None = None  # a regular expression whose group picks the speaker out of a file's path
    references: int | None = None  # reference utterances a speaker, in the privacy track
    whisper: str | None = None  # a size, a hub id or a folder
    asr: Spec | None = None  # in place of Whisper: a CTC model's hub id or folder, or your own recogniser
    transcripts: str | None = None  # what a recogniser made of the output: a file, or `VERSION=FILE,...`
    language: str = "en"
    nisqa: str | None = None  # a weights file
    emotion: str | None = None  # a pretrained classifier's hub id or folder
    utility_subset: int | None = None  # score utility on this many utterances, chosen by the seed
    device: str = "auto"
    cluster: str | None = None  # the address of a Dask scheduler

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", _several(self.features))
        for name in ("whisper", "asr", "transcripts", "nisqa", "emotion"):
            if isinstance(path := getattr(self, name), Path):
                object.__setattr__(self, name, str(path))
        utility = _several(self.utility)
        utility = utility and tuple(str(name).lower() for name in utility)
        object.__setattr__(self, "utility", () if utility == ("none",) else utility)
        if self.features == ():
            raise InputError("No feature was named: give at least one, such as dvector.")
        if unknown := set(self.utility or ()) - set(UTILITY_OPTIONS):
            raise InputError(
                f"There is no utility measure called {min(unknown)!r}: use {', '.join(UTILITY_OPTIONS)} or "
                "none."
            )
        if sum(one is not None for one in (self.whisper, self.asr, self.transcripts)) > 1:
            raise InputError(
                "WER comes from one recogniser: give only one of --whisper, --asr and --transcripts."
            )
        for name, least in (("seed", 0), ("references", 1), ("utility_subset", 1)):
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(
                    f"{name.replace('_', ' ').capitalize()} must be {least} or more, not {value}."
                )

    @property
    def feature_specs(self) -> tuple[Spec, ...]:
        """Empty for the defaults."""
        return _several(self.features) or ()

    @property
    def runs_code(self) -> bool:
        return any(is_own(spec) for spec in (*self.feature_specs, self.asr or ""))

    def shareable(self) -> dict[str, Any]:
        """As a run records them: with no path or address of this machine, since runs are shared."""
        return vars(self) | {
            "features": [without_folders(spec) for spec in self.feature_specs] or None,
            "whisper": self.whisper and without_folders(self.whisper),
            "asr": None if self.asr is None else without_folders(self.asr),
            "transcripts": self.transcripts and ",".join(map(without_folders, self.transcripts.split(","))),
            "nisqa": self.nisqa and Path(self.nisqa).name,
            "emotion": self.emotion and without_folders(self.emotion),
            "cluster": self.cluster is not None,
        }


def _several(given: Sequence[Spec] | Spec | Path | None) -> tuple[Spec, ...] | None:
    """As a tuple without repeats."""
    if given is None:
        return None
    if isinstance(given, str):
        given = given.split(",")
    specs = [given] if callable(given) or isinstance(given, Path) else given
    named = (spec if callable(spec) else str(spec).strip() for spec in specs)
    return tuple({spec if isinstance(spec, str) else id(spec): spec for spec in named if spec != ""}.values())


DEFAULTS = Settings()
