"""A protective perturbation: projected gradient descent on the d-vector's likeness to the clean voice."""

import numpy as np
import torch

from vbe.baselines.protections import DEFAULT_SNR
from vbe.baselines.protections.descent import descend, towards
from vbe.baselines.protections.encoders import dvector
from vbe.models.torch_settings import prepare_torch

STRIDES = (1, 1, 1, 1, 1)


def protect(wave: np.ndarray, rng: np.random.Generator, snr: float = DEFAULT_SNR) -> np.ndarray:
    """The wave plus a perturbation whose energy is at least `snr` dB below its own."""
    prepare_torch()
    clean = torch.tensor(wave, dtype=torch.float32)
    return descend(clean, rng, snr, towards(dvector(clean), dvector), STRIDES).numpy()
