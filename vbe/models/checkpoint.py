"""Reading torch checkpoints as tensors only, so that no code in them can run."""

import hashlib
import io
import pickle
import warnings
from collections.abc import Mapping
from pathlib import Path

import torch

from vbe.errors import ModelUnavailable

_OLD_FORMAT = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)


def read_checkpoint(path: Path, inside: str | None = None, trusted: str = "") -> dict[str, torch.Tensor]:
    """The named tensors in a checkpoint, or in its entry `inside`.

    torch cannot read its format from before 1.6 safely, so such a file must have the SHA-256 `trusted`.
    """
    saved = path.read_bytes()
    old = saved.startswith(_OLD_FORMAT)
    if old and hashlib.sha256(saved).hexdigest() != trusted:
        raise ModelUnavailable(
            f"{path} is in torch's format from before 1.6, which cannot be read safely: if you trust it, "
            "load it with weights_only=False and save it again."
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            content = torch.load(io.BytesIO(saved), map_location="cpu", weights_only=not old)
        tensors = content[inside] if inside else content
        return {name: value.detach() for name, value in tensors.items()}
    except Exception as error:  # a damaged file fails in many ways
        raise ModelUnavailable(
            f"{path} is damaged or holds more than tensors: replace it with a sound checkpoint."
        ) from error


def fill(network: torch.nn.Module, tensors: Mapping[str, torch.Tensor], path: Path) -> None:
    """Give a network all of its weights, from the checkpoint that was read at `path`."""
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise wrong_model(path) from error


def wrong_model(path: Path) -> ModelUnavailable:
    return ModelUnavailable(f"{path} holds another kind of network: name this feature's own checkpoint.")
