"""The peers of the speaker features, each through its own public loader. The tests compare with them too."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

_HYPERPARAMS = """
compute_features: !new:speechbrain.lobes.features.Fbank {{n_mels: {bands}}}
mean_var_norm: !new:speechbrain.processing.features.InputNormalization
    norm_type: sentence
    std_norm: false
embedding_model: !new:speechbrain.lobes.models.{network}
modules:
    compute_features: !ref <compute_features>
    mean_var_norm: !ref <mean_var_norm>
    embedding_model: !ref <embedding_model>
    classifier: !new:torch.nn.Identity
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables: {{embedding_model: !ref <embedding_model>}}
"""


def ecapa_yaml(channels: int = 1024) -> str:
    sizes = f"input_size: 80, channels: {[channels] * 4 + [3 * channels]}, lin_neurons: 192"
    return _HYPERPARAMS.format(bands=80, network=f"ECAPA_TDNN.ECAPA_TDNN {{{sizes}}}")


def xvector_yaml() -> str:
    return _HYPERPARAMS.format(bands=24, network="Xvector.Xvector {in_channels: 24, lin_neurons: 512}")


def write_random_model(folder: Path, yaml: str, waves: Sequence[np.ndarray]) -> None:
    """A model in SpeechBrain's published layout, with seeded random weights.

    Its batch norms are fitted to `waves`. Left at their defaults, all speech would get nearly the same
    embedding, and any two implementations would seem to agree.
    """
    import torch
    from hyperpyyaml import load_hyperpyyaml

    torch.manual_seed(0)
    parts = load_hyperpyyaml(yaml)
    for layer in parts["embedding_model"].modules():
        if isinstance(layer, torch.nn.BatchNorm1d):
            layer.momentum = 1.0
    with torch.no_grad():
        bands = parts["compute_features"](torch.tensor(np.stack([np.resize(w, 24_000) for w in waves])))
        parts["embedding_model"](bands - bands.mean(dim=1, keepdim=True))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "hyperparams.yaml").write_text(yaml)
    torch.save(parts["embedding_model"].state_dict(), folder / "embedding_model.ckpt")


def speechbrain_encoder(folder: Path) -> Any:
    from speechbrain.inference.classifiers import EncoderClassifier

    return EncoderClassifier.from_hparams(str(folder), run_opts={"device": "cpu"})


def import_resemblyzer() -> ModuleType:
    """Its voice detector asks pkg_resources, which setuptools has dropped, for its own version number."""
    sys.modules["pkg_resources"] = SimpleNamespace(get_distribution=distribution)  # type: ignore[assignment]
    try:
        with warnings.catch_warnings(action="ignore"):
            import resemblyzer
    finally:
        del sys.modules["pkg_resources"]
    return resemblyzer


def resemblyzer_encoder() -> Any:
    """Its weights are in a format that torch reads only when told to trust it."""
    with (
        patch.dict(os.environ, TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"),
        warnings.catch_warnings(action="ignore"),
    ):
        return import_resemblyzer().VoiceEncoder("cpu", verbose=False)


def librosa_pitch(wave: np.ndarray) -> np.ndarray:
    import librosa

    return librosa.pyin(wave, fmin=65, fmax=450, sr=16_000, hop_length=160)[0]
