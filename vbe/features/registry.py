"""From what the user typed to a feature. A feature's module is imported only when it is asked for."""

import os
from pathlib import Path
from pkgutil import resolve_name

from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.features.device import resolve_device
from vbe.features.weights import Weights

_CLASSES = {
    "ecapa": "vbe.features.ecapa:Ecapa",
    "xvector": "vbe.features.xvector:XVector",
    "dvector": "vbe.features.dvector:DVector",
    "f0": "vbe.features.f0:F0",
    "encoder": "vbe.features.encoder:Encoder",
    "formants": "vbe.features.formants:Formants",
    "excitation": "vbe.features.excitation:Excitation",
    "wavlm": "vbe.features.wavlm:WavLM",
    "phone": "vbe.features.phone:Phone",
}
FEATURES = tuple(_CLASSES)


def load_feature(spec: str, device: str = "auto") -> Feature:
    """The feature for a name, `name=SOURCE` (a hub id or a folder), or the path of a saved attacker."""
    device = resolve_device(device)
    name, equals, source = spec.partition("=")
    if name in _CLASSES:
        if equals and not source:
            raise InputError(f"{spec} names no source: put a folder or a hub id after the equals sign.")
        return resolve_name(_CLASSES[name])(source or None, device)
    if os.path.lexists(path := os.path.expanduser(spec)):  # noqa: PTH111 (pathlib raises on odd names)
        return resolve_name("vbe.features.trained:load_attacker")(Path(path), device)
    raise InputError(
        f"There is no feature called {spec!r}: use {', '.join(FEATURES)} or the path of a saved attacker."
    )


def split_spec(spec: str) -> tuple[str, str]:
    """What stands before a spec's source, and the source: a name has none, and a path is all source."""
    name, equals, source = spec.partition("=")
    return (name + equals, source) if name in _CLASSES else ("", spec)


def feature_weights() -> dict[str, Weights]:
    """Where each feature's default weights come from. Nothing is downloaded."""
    return {name: resolve_name(where).weights for name, where in _CLASSES.items()}
