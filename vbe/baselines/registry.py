"""The baselines by name. A baseline's libraries are imported only when it is loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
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
WITH_SOURCE = ("bridge", "ensemble")


def split_source(name: Spec) -> tuple[str, str | None]:
    """`bridge=FOLDER` as the baseline and its source. The user's own function is no baseline."""
    base, equals, source = ("" if is_own(name) else str(name)).partition("=")
    return base, source if equals else None


@dataclass(frozen=True)
class Option:
    label: str
    baselines: tuple[str, ...]
    least: float
    most: float


OPTIONS = {
    "snr": Option("SNR", tuple(PROTECTIONS), *SNR_RANGE),
    "semitones": Option("semitones", ("pitch",), -MOST_SEMITONES, MOST_SEMITONES),
    "alpha": Option("McAdams coefficient", ("mcadams",), 0.1, 1),
}


def check_choice(name: Spec, **options: float | None) -> None:
    if is_own(name):  # it takes whatever its function does
        return
    base, source = split_source(name)
    if base not in BASELINES:
        raise InputError(
            f"There is no baseline called {name!r}: use one of {', '.join(BASELINES)}, or your own as "
            "file.py:name or module:name."
        )
    if source is not None and not (source and base in WITH_SOURCE):
        raise InputError(f"{name} cannot be used: give {base} alone, bridge=FOLDER or ensemble=ENCODERS.")
    for key, value in options.items():
        if key not in OPTIONS:
            raise InputError(f"No baseline has a parameter called {key}: use {', '.join(OPTIONS)}.")
        option = OPTIONS[key]
        if value is not None and base not in option.baselines:
            raise InputError(
                f"The baseline {without_folders(name)} has no {option.label} to set: leave it out, or use "
                f"{option.baselines[0]}."
            )
        if value is not None and not (isinstance(value, Real) and option.least <= value <= option.most):
            raise InputError(
                f"{value} is out of range for the {option.label}: give {option.least:g} to {option.most:g}."
            )


def load_baseline(name: str, **options: float | None) -> Transform:
    check_choice(name, **options)
    base, source = split_source(name)
    given = {key: value for key, value in {**options, "source": source}.items() if value is not None}
    return partial(resolve_name(BASELINES[base].function), **given)
