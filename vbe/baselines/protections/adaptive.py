"""A protection made to survive the purifiers: it descends through them, in turn."""

from itertools import cycle
from pkgutil import resolve_name

import numpy as np
import torch
from torch import Tensor

from vbe.baselines import purifiers
from vbe.baselines.protections.descent import descend, towards, unit
from vbe.baselines.protections.encoders import dvector
from vbe.models.torch_settings import prepare_torch

SNR = 20.0
# The two that restore most take three turns in four.
TURNS = ("bridge", "denoise", "bridge", "lowpass", "bridge", "denoise", "bridge", "mel")
STRIDES = np.geomspace(1, 0.2, 2 * len(TURNS)).tolist()
UNPURIFIED = 0.5  # the say of the wave as it is, against 1 for the purified wave


def protect(wave: np.ndarray, rng: np.random.Generator, snr: float = SNR) -> np.ndarray:
    prepare_torch()
    clean = torch.tensor(wave, dtype=torch.float32)
    plain, turns = towards(dvector(clean), dvector), cycle(TURNS)

    def slope(protected: Tensor) -> Tensor:
        """A purifier need have no gradient: on the way back it counts as doing nothing."""
        purify = resolve_name(f"{purifiers.__name__}.{purifiers.PURIFIERS[next(turns)][0]}")
        purified = torch.tensor(purify(protected.numpy(), rng), dtype=torch.float32)
        return unit(plain(purified) + UNPURIFIED * plain(protected))

    return descend(clean, rng, snr, slope, STRIDES).numpy()
