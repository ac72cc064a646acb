"""A protective perturbation: projected gradient descent on the d-vector's likeness to the clean voice."""

import numpy as np
import torch
from torch.nn.functional import normalize
from torch.utils.checkpoint import checkpoint

from vbe.baselines.protections import DEFAULT_SNR
from vbe.features.dvector import DVector
from vbe.features.dvector.speech import speech_mask, volume_gain
from vbe.models.torch_settings import prepare_torch

STEPS = 5  # each as long as the bound itself
MOMENTUM = 0.5
START = 0.3  # noise, as a share of the bound: at the clean wave the likeness peaks and has no gradient
WINDOWS_AT_ONCE = 32

_ENCODER = DVector()


def protect(wave: np.ndarray, rng: np.random.Generator, snr: float = DEFAULT_SNR) -> np.ndarray:
    """The wave plus a perturbation whose energy is at least `snr` dB below its own."""
    prepare_torch()
    clean = torch.tensor(wave, dtype=torch.float32)
    voice = _embed(clean)
    bound = clean.norm() * 10 ** (-snr / 20)
    full_scale = clean.abs().max().clamp(min=1)
    noise = torch.from_numpy(rng.standard_normal(len(wave), dtype=np.float32))
    perturbation = START * bound * _unit(noise)
    velocity = torch.zeros_like(clean)
    for _ in range(STEPS):
        protected = (clean + perturbation).requires_grad_()
        [gradient] = torch.autograd.grad(_embed(protected) @ voice, protected)
        velocity = MOMENTUM * velocity + _unit(gradient)
        perturbation = perturbation - bound * _unit(velocity)
        perturbation = _unit(perturbation) * perturbation.norm().clamp(max=bound)
    return (clean + perturbation).clamp(-full_scale, full_scale).numpy()


def _embed(wave: torch.Tensor) -> torch.Tensor:
    """The d-vector, with the level and the pauses found anew, since the perturbation moves both."""
    levelled, network = wave * volume_gain(wave.detach().numpy()), _ENCODER.network
    speech = levelled[torch.from_numpy(speech_mask(levelled.detach().numpy()))]
    *earlier, last = network.windows(speech).split(WINDOWS_AT_ONCE, dim=1)
    # Computing the earlier windows again on the way back saves gigabytes on a long utterance.
    vectors = [checkpoint(network, batch, use_reentrant=False) for batch in earlier]
    return _unit(torch.cat([*vectors, network(last)]).mean(dim=0))


def _unit(vector: torch.Tensor) -> torch.Tensor:
    return normalize(vector, dim=0)
