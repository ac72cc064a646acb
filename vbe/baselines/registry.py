"""The baselines by name. A baseline's libraries are imported only when it is loaded."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from vbe.errors import InputError

if TYPE_CHECKING:
    import numpy as np

# Mono 16 kHz in and out, with the same length and timing. All randomness comes from the generator.
Transform = Callable[["np.ndarray", "np.random.Generator"], "np.ndarray"]

DEFAULT_SNR = 26.0
SNR_RANGE = (0, 60)


@dataclass(frozen=True)
class Baseline:
    kind: Literal["anonymiser", "protection", "purifier"]
    function: str  # its Transform, within this package
    description: str


BASELINES = {
    "mcadams": Baseline(
        "anonymiser", "mcadams:anonymise", "Shift the formants by a random McAdams coefficient"
    ),
    "protect": Baseline(
        "protection", "protection:protect", "Add a quiet perturbation that misleads the d-vector encoder"
    ),
    "lowpass": Baseline("purifier", "purifiers.lowpass:purify", "Resample to 8 kHz and back"),
    "quantise": Baseline("purifier", "purifiers.quantise:purify", "Round the samples to 8 bits"),
    "codec": Baseline("purifier", "purifiers.codec:purify", "Encode as Opus at 16 kbit/s and decode"),
    "denoise": Baseline("purifier", "purifiers.denoise:purify", "Remove noise by spectral gating"),
    "mel": Baseline("purifier", "purifiers.mel:purify", "Resynthesise from 80 mel bands by Griffin-Lim"),
}
PURIFIERS = tuple(name for name, baseline in BASELINES.items() if baseline.kind == "purifier")


def check_choice(name: str, snr: float | None) -> None:
    if name not in BASELINES:
        raise InputError(f"There is no baseline called {name!r}: use one of {', '.join(BASELINES)}.")
    if snr is not None and BASELINES[name].kind != "protection":
        raise InputError(f"The baseline {name} has no SNR to set: leave it out, or use protect.")
    if snr is not None and not SNR_RANGE[0] <= snr <= SNR_RANGE[1]:
        raise InputError(f"An SNR of {snr:g} dB is out of range: give {SNR_RANGE[0]} to {SNR_RANGE[1]} dB.")


def load_baseline(name: str, snr: float | None = None) -> Transform:
    check_choice(name, snr)
    function = resolve_name(f"{__package__}.{BASELINES[name].function}")
    return function if snr is None else partial(function, snr=snr)
