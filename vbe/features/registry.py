"""From what the user typed to a feature. A feature's module is imported only when it is asked for."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.features.own import OwnFeature
from vbe.models.device import resolve_device
from vbe.models.specs import Spec, is_own
from vbe.models.weights import Weights


@dataclass(frozen=True)
class BuiltIn:
    where: str  # its class, within this package
    meaning: str

    @property
    def kind(self) -> Any:
        return resolve_name(f"{__package__}.{self.where}")


FEATURES = {
    "ecapa": BuiltIn("speechbrain.ecapa:Ecapa", "SpeechBrain's ECAPA-TDNN speaker embedding"),
    "xvector": BuiltIn("speechbrain.xvector:XVector", "SpeechBrain's x-vector speaker embedding"),
    "dvector": BuiltIn("dvector:DVector", "Resemblyzer's speaker embedding"),
    "f0": BuiltIn("f0:F0", "a histogram of pitch"),
    "encoder": BuiltIn("transformer.encoder:Encoder", "statistics of a pretrained speech encoder's layers"),
    "formants": BuiltIn("source_filter.formants:Formants", "statistics of the vocal tract's resonances"),
    "excitation": BuiltIn("source_filter.excitation:Excitation", "statistics of the voice source"),
    "accent": BuiltIn("transformer.accent:Accent", "how speech sounds are pronounced"),
    "rhythm": BuiltIn(
        "transformer.rhythm:Rhythm", "the durations of sounds and pauses, and the shape of the pitch"
    ),
    "wavlm": BuiltIn("transformer.wavlm:WavLM", "WavLM's speaker embedding"),
    "phone": BuiltIn("phone:Phone", "a histogram of learned speech sounds"),
}
# Any of these may be named in a privacy run. The words come from its transcripts.
CUES = {name: one.meaning for name, one in FEATURES.items()} | {"words": "which words are said"}
# Rows that vbe itself writes. The figures of a user's model must never pass for these.
_TAKEN = {*CUES, "fusion", "mean", "whisper", "nisqa", "embeddings", "scores"}


def load_feature(spec: Spec, device: str = "auto") -> Feature:
    """The feature for a name, `name=SOURCE` (a hub id or a folder), a saved attacker or the user's own."""
    device = resolve_device(device)
    if isinstance(spec, str):
        name, equals, source = spec.partition("=")
        if name in FEATURES:
            if equals and not source:
                raise InputError(f"{spec} names no source: put a folder or a hub id after the equals sign.")
            return FEATURES[name].kind(source or None, device)
        if not is_own(spec):
            return _named_apart(_saved(spec, device), "trained")
    return _named_apart(OwnFeature(spec), "own")


def feature_weights() -> dict[str, Weights]:
    """Where each feature's default weights come from. Nothing is downloaded."""
    return {name: feature.kind.weights for name, feature in FEATURES.items()}


def _saved(spec: str, device: str) -> Feature:
    if not os.path.lexists(path := os.path.expanduser(spec)) or spec.endswith(".py"):  # noqa: PTH111
        raise InputError(
            f"There is no feature called {spec!r}: use {', '.join(FEATURES)}, words (for privacy), "
            "the path of a saved attacker, or your own as file.py:name, module:name or file.onnx."
        )
    from vbe.features.trained import load_attacker

    return load_attacker(Path(path), device)


def _named_apart(feature: Feature, ending: str) -> Feature:
    if feature.card.name.lower() in _TAKEN:
        feature.card = replace(feature.card, name=f"{feature.card.name}-{ending}")
    return feature
