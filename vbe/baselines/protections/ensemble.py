"""A protection against several encoders at once, as AntiFake is, in the hope that it carries over to more."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from vbe.baselines.protections.descent import Embed, descend, towards, unit
from vbe.baselines.protections.encoders import load_encoder
from vbe.models.lazy import LOADING
from vbe.models.torch_settings import prepare_torch

SNR = 20.0
ENCODERS = "dvector,whisper"
STRIDES = (1, 1, 0.5, 0.5, 0.5, 0.25, 0.25, 0.25)


def protect(
    wave: np.ndarray, rng: np.random.Generator, snr: float = SNR, source: str = ENCODERS
) -> np.ndarray:
    """`source` lists the encoders, with commas between them."""
    prepare_torch()
    clean = torch.tensor(wave, dtype=torch.float32)
    with LOADING:
        encoders = _encoders(source)
    slopes = [towards(embed(clean), embed) for embed in encoders]

    def slope(protected: Tensor) -> Tensor:
        """Each encoder has an equal say, whatever the scale of its scores."""
        return unit(torch.stack([one(protected) for one in slopes]).sum(dim=0))

    return descend(clean, rng, snr, slope, STRIDES).numpy()


@lru_cache(1)
def _encoders(source: str) -> list[Embed]:
    return [load_encoder(spec.strip()) for spec in source.split(",")]
