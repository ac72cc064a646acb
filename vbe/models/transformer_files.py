"""A pretrained speech transformer's files, in the hub's layout. Nothing here imports a model library."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vbe.corpus.audio import SAMPLE_RATE
from vbe.errors import ModelUnavailable
from vbe.models.weights import MissingFiles, Weights, file_hash, hub_folder, source_name

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"
SAFETENSORS = (CONFIG, PREPROCESSOR, "model.safetensors")
TORCH_ARCHIVE = (CONFIG, PREPROCESSOR, "pytorch_model.bin")  # how Microsoft publishes WavLM
WAVE_MODELS = ("wavlm", "wav2vec2")


@dataclass(frozen=True)
class Transformer:
    source: str
    weights: Path
    config: dict[str, Any]
    normalise: bool  # whether it was trained on waves of zero mean and unit variance

    @property
    def has_head(self) -> bool:
        """Whether the weights include a head that gives speaker embeddings."""
        return "ForXVector" in str(self.config.get("architectures"))

    @property
    def revision(self) -> str:
        settings = json.dumps([self.config, self.normalise], sort_keys=True)
        return hashlib.sha256((file_hash(self.weights) + settings).encode()).hexdigest()


def find_transformer(source: str, kinds: Sequence[str]) -> Transformer:
    """The model at a hub id or in a folder, if its `model_type` is among `kinds`."""
    weights = _find_weights(source)
    try:
        config, preprocessor = (json.loads(weights.with_name(n).read_bytes()) for n in (CONFIG, PREPROCESSOR))
        if config["model_type"] in kinds and preprocessor.get("sampling_rate", SAMPLE_RATE) == SAMPLE_RATE:
            normalise = preprocessor.get("do_normalize", config["model_type"] in WAVE_MODELS)
            return Transformer(source_name(source), weights, config, bool(normalise))
    except ValueError, KeyError, TypeError, AttributeError:
        pass
    raise ModelUnavailable(
        f"{source} does not describe a {' or '.join(kinds)} model of 16 kHz speech: name one that does."
    )


def _find_weights(source: str) -> Path:
    """In whichever of the two formats is already at hand; failing that, safetensors first."""
    layouts = sorted((SAFETENSORS, TORCH_ARCHIVE), key=lambda files: not Weights(source, "", files).present())
    for files in layouts:
        try:
            return hub_folder(source, files) / files[-1]
        except ModelUnavailable as error:
            message = str(error).replace(files[-1], f"{SAFETENSORS[-1]} or {TORCH_ARCHIVE[-1]}")
            if not (isinstance(error, MissingFiles) and files[-1] in message):
                break  # the other format would fail in the same way
    raise ModelUnavailable(message)
