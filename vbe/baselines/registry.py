"""The baselines by name. A baseline's libraries are imported only when it is loaded."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vbe.baselines.anonymisers import ANONYMISERS, MOST_SEMITONES
from vbe.baselines.protections import PROTECTIONS, SNR_RANGE
from vbe.baselines.purifiers import PURIFIERS
from vbe.errors import InputError
from vbe.models.specs import Spec, is_own, without_folders

if TYPE_CHECKING:
    import numpy as np

# Mono 16 kHz in and out. All but respeak keep the length and timing. All randomness comes from the generator.
Transform = Callable[["np.ndarray", "np.random.Generator"], "np.ndarray"]


@dataclass(frozen=True)
class Baseline:
    kind: str  # anonymiser, protection or purifier
    function: str  # its Transform
    description: str


BASELINES = {
    name: Baseline(kind, f"{__package__}.{kind}s.{function}", description)
    for kind, table in (("anonymiser", ANONYMISERS), ("protection", PROTECTIONS), ("purifier", PURIFIERS))
    for name, (function, description) in table.items()
}
_WITH_SOURCE = ("bridge", "ensemble")


def split_source(name: Spec) -> tuple[str, str | None]:
    """`bridge=FOLDER` as the baseline and its source. The user's own function is no baseline."""
    base, equals, source = ("" if is_own(name) else str(name)).partition("=")
    return base, source if equals else None


def check_choice(name: Spec, snr: float | None = None, semitones: float | None = None) -> None:
    base, source = split_source(name)
    if not is_own(name) and base not in BASELINES:
        raise InputError(
            f"There is no baseline called {name!r}: use one of {', '.join(BASELINES)}, or your own as "
            "file.py:name or module:name."
        )
    if source is not None and not (source and base in _WITH_SOURCE):
        raise InputError(f"{name} cannot be used: give {base} alone, bridge=FOLDER or ensemble=ENCODERS.")
    if snr is not None and base not in PROTECTIONS:
        raise InputError(
            f"The baseline {without_folders(name)} has no SNR to set: leave it out, or use protect."
        )
    if snr is not None and not SNR_RANGE[0] <= snr <= SNR_RANGE[1]:
        raise InputError(f"An SNR of {snr:g} dB is out of range: give {SNR_RANGE[0]} to {SNR_RANGE[1]} dB.")
    if semitones is not None and name != "pitch":
        raise InputError(
            f"The baseline {without_folders(name)} has no semitones to set: leave them out, or use pitch."
        )
    if semitones is not None and not abs(semitones) <= MOST_SEMITONES:
        raise InputError(
            f"A shift of {semitones:g} semitones is out of range: give -{MOST_SEMITONES} to {MOST_SEMITONES}."
        )


def load_baseline(name: str, snr: float | None = None, semitones: float | None = None) -> Transform:
    check_choice(name, snr, semitones)
    base, source = split_source(name)
    options = {"snr": snr, "semitones": semitones, "source": source}
    given = {key: value for key, value in options.items() if value is not None}
    return partial(resolve_name(BASELINES[base].function), **given)
