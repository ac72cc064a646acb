"""A targeted protection, in the manner of Attack-VC and AntiFake: the d-vector is led to another voice."""

from functools import cache

import numpy as np
import soundfile
import torch
from torch import Tensor

from vbe.baselines.protections.descent import MOMENTUM, perturbed, towards
from vbe.baselines.protections.encoders import dvector
from vbe.models.torch_settings import prepare_torch
from vbe.sample import SPEECH

SNR = 16.0
STEPS = 10
STRIDE = 0.25  # of the bound
CANDIDATES = 4  # the target is one of this many voices that are least like the speaker


def protect(wave: np.ndarray, rng: np.random.Generator, snr: float = SNR) -> np.ndarray:
    """Every sample moves by at most the wave's RMS less `snr` dB, so the perturbation is a broad hiss."""
    prepare_torch()
    clean, voices = torch.tensor(wave, dtype=torch.float32), _voices()
    slope = towards(voices[(voices @ dvector(clean)).argsort()[rng.integers(CANDIDATES)]], dvector)
    bound = clean.square().mean().sqrt() * 10 ** (-snr / 20)
    perturbation = velocity = torch.zeros_like(clean)
    for _ in range(STEPS):
        velocity = MOMENTUM * velocity + slope(clean + perturbation)
        perturbation = (perturbation + STRIDE * bound * velocity.sign()).clamp(-bound, bound)
    return perturbed(clean, perturbation).numpy()


@cache
def _voices() -> Tensor:
    """The sample's synthetic voices, so that no real person is imitated."""
    waves = (soundfile.read(path, dtype="float32")[0] for path in sorted(SPEECH.glob("*/*_01.opus")))
    return torch.stack([dvector(torch.from_numpy(wave)) for wave in waves])
