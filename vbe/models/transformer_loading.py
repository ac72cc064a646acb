"""Pretrained networks from the transformers library, and waves in the pieces that they take."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.functional import layer_norm

from vbe.corpus.audio import SAMPLE_RATE
from vbe.errors import ModelUnavailable
from vbe.models.torch_settings import prepare_torch
from vbe.models.transformer_files import Transformer

LONGEST_PIECE = 20 * SAMPLE_RATE  # attention grows with the square of the length
SHORTEST_PIECE = SAMPLE_RATE // 2  # a speaker head needs 16 frames
_UNUSED = ("masked_spec_embed", "objective.weight")  # except in other people's training

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def pieces(wave: np.ndarray, device: str) -> tuple[Tensor, ...]:
    """All of a wave, in equal parts that a transformer can take. A very short wave is repeated."""
    prepare_torch()
    samples = torch.tensor(
        np.resize(wave, max(len(wave), SHORTEST_PIECE)), dtype=torch.float32, device=device
    )
    return samples.tensor_split(math.ceil(len(samples) / LONGEST_PIECE))


def configure(settings: Mapping[str, Any]) -> Any:
    classes: dict[str, Any] = {"num_labels": len(settings["id2label"])} if settings.get("id2label") else {}
    return transformers.CONFIG_MAPPING[settings["model_type"]](**own_settings(settings) | classes)


def own_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the architecture alone. The general ones can name code for the library to fetch and run."""
    own = transformers.CONFIG_MAPPING[settings["model_type"]]().to_dict().keys()
    general = transformers.PreTrainedConfig().to_dict().keys()
    return {name: value for name, value in settings.items() if name in own - general}


def load_pretrained(kind: Any, model: Transformer, **changes: Any) -> Any:
    """A `kind` of network with the model's weights. None may be unfit: the library would make them up."""
    try:
        with warnings.catch_warnings(action="ignore"):
            network, found = kind.from_pretrained(
                model.weights.parent,
                config=configure(model.config | changes),
                use_safetensors=model.weights.suffix == ".safetensors",
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # objective.weight has a column for each training speaker
            )
        unfit = [*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])]
        if all(name.endswith(_UNUSED) for name in unfit):
            return network.eval()
        cause = None
    except Exception as error:  # a damaged file fails in many ways
        cause = error
    raise ModelUnavailable(
        f"{model.weights} is damaged or does not match its config.json: replace it with a sound copy."
    ) from cause


def standardised(waves: Tensor) -> Tensor:
    return layer_norm(waves, waves.shape[-1:], eps=1e-7)
