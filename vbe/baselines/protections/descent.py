"""Projected gradient descent on a wave, within a bound on the perturbation's energy."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

MOMENTUM = 0.5
START = 0.3  # noise, as a share of the bound: at the clean wave the likeness peaks and has no gradient

Embed = Callable[[Tensor], Tensor]  # a wave to a unit vector, with gradients
Slope = Callable[[Tensor], Tensor]  # a wave to the unit direction in which it grows more like a voice


def descend(
    clean: Tensor, rng: np.random.Generator, snr: float, slope: Slope, strides: Sequence[float]
) -> Tensor:
    """The wave plus a perturbation at least `snr` dB below it. A stride is a step's share of that bound."""
    bound = clean.norm() * 10 ** (-snr / 20)
    noise = torch.from_numpy(rng.standard_normal(len(clean), dtype=np.float32))
    perturbation = START * bound * unit(noise)
    velocity = torch.zeros_like(clean)
    for stride in strides:
        velocity = MOMENTUM * velocity + slope(clean + perturbation)
        perturbation = perturbation - stride * bound * unit(velocity)
        perturbation = unit(perturbation) * perturbation.norm().clamp(max=bound)
    return perturbed(clean, perturbation)


def towards(voice: Tensor, embed: Embed) -> Slope:
    def slope(wave: Tensor) -> Tensor:
        wave = wave.detach().requires_grad_()
        return unit(torch.autograd.grad(embed(wave) @ voice, wave)[0])

    return slope


def perturbed(clean: Tensor, perturbation: Tensor) -> Tensor:
    full_scale = clean.abs().max().clamp(min=1)
    return (clean + perturbation).clamp(-full_scale, full_scale)


def unit(vector: Tensor) -> Tensor:
    return normalize(vector, dim=0)
