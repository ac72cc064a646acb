"""The bridge itself: its forward process, its loss, and its way back to clean speech.

With a cosine schedule a(t), VocalBridge's input is sqrt(a) z + sqrt(1 - a) e + c_in d, for a clean latent z,
noise e and a perturbation d. Divided by sqrt(a), that is z + s e + (s / s_last)^2 d, with s^2 = (1 - a) / a.
The network estimates z, from which the paper's target follows.
"""

import math
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from vbe.baselines.purifiers.bridge.latents import Latent, Spectrogram
from vbe.baselines.purifiers.bridge.network import UNet
from vbe.baselines.purifiers.bridge.saved import BRIDGES
from vbe.models.checkpoint import fill
from vbe.models.device import fastest_precision

LAST_NOISE = 0.05  # s at the last step, in deviations of the latents
AT_LAST_STEP = 0.8  # the share of training examples; the way back starts there, and does most there
LEAK = 2.0  # the weight of the error along the perturbation
FAINT = 0.06  # the power of a perturbation below which an example gains no more weight


def load_latent(spec: str) -> Latent:
    name, _, source = spec.partition("=")
    if name == "spectrogram":
        return Spectrogram()
    from vbe.baselines.purifiers.bridge.encodec import ENCODEC, Encodec

    return Encodec(source or ENCODEC)


def noise_level(step: Tensor) -> Tensor:
    """s for the cosine schedule, at a step given as a share of the last."""
    return torch.tan(step * math.atan(LAST_NOISE))


def bridged(clean: Tensor, protected: Tensor, noise: Tensor, step: Tensor) -> Tensor:
    """The forward process, from the clean latents at step 0 to the noised protected ones at 1."""
    level = noise_level(step)[:, None, None]
    return clean + level * noise + (level / LAST_NOISE) ** 2 * (protected - clean)


class Bridge(nn.Module):
    """Called with clean and protected waves, it gives its training loss."""

    def __init__(self, latent: str, whisper: str | None, steps: int = 1) -> None:
        super().__init__()
        self.steps = steps  # of the way back
        self.latent, self.timing = load_latent(latent), None
        if whisper:
            from vbe.baselines.purifiers.bridge.guidance import PhoneTiming

            self.timing = PhoneTiming(whisper)
        size = self.latent.size
        self.network = UNet(size + self.latent.outline(torch.ones(size)).numel(), size)

    def filled_from(self, folder: Path) -> Self:
        fill(self.network, BRIDGES.read_weights(folder), folder / BRIDGES.weights)
        return self

    @torch.no_grad()
    def take_scale(self, waves: Tensor) -> None:
        """Before training from scratch, since each latent space has its own."""
        latents = self.latent.encode(waves)
        self.network.spread.copy_((latents - latents.mean(dim=(0, 1))).std())
        self.network.centre.copy_(self._features(latents).mean(dim=(0, 1)))

    def forward(self, clean_waves: Tensor, protected_waves: Tensor) -> Tensor:
        clean, protected = self.latent.encode(clean_waves), self.latent.encode(protected_waves)
        step = (torch.rand(len(clean), device=clean.device) / (1 - AT_LAST_STEP)).clamp(max=1)
        noised = bridged(clean, protected, torch.randn_like(clean) * self.network.spread, step)
        estimate = self._estimate(noised, step, self._guide(protected_waves, clean))

        outline = self.latent.outline(clean)
        error, coarse_error, perturbation = (
            difference / self.network.spread
            for difference in (
                estimate - clean,
                self.latent.outline(estimate) - outline,
                self.latent.outline(protected) - outline,
            )
        )
        power = _mean(perturbation.square())
        # Least squares alone only shrinks a perturbation, and a verifier is still misled by what remains.
        # So the part of the error that lies along the perturbation costs more than the rest.
        leak = _mean(coarse_error * perturbation).square() / (power + FAINT / 20)
        losses = _mean(error.square()) + _mean(coarse_error.square()) + LEAK * leak
        weights = (power + FAINT).rsqrt()  # or loud perturbations would be all that is learnt
        return losses @ weights / weights.sum()

    @torch.inference_mode()
    def purify(self, wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        level = float(wave.std()) or 1
        waves = torch.tensor(wave / level, dtype=torch.float32)[None]
        return self.latent.decode(self.restore(waves, rng), waves)[0].numpy() * level

    def restore(self, waves: Tensor, rng: np.random.Generator) -> Tensor:
        """The clean latents of protected waves: noise them to the last step, and walk back."""
        estimate = protected = self.latent.encode(waves)
        noise = torch.from_numpy(rng.standard_normal(protected.shape, np.float32)).to(protected.device)
        guide = self._guide(waves, protected)
        for remaining in range(self.steps, 0, -1):
            step = protected.new_full((len(waves),), remaining / self.steps)
            estimate = self._estimate(
                bridged(estimate, protected, noise * self.network.spread, step), step, guide
            )
        return estimate

    def _estimate(self, noised: Tensor, step: Tensor, guide: Tensor | None) -> Tensor:
        features, device = self._features(noised), noised.device.type
        quick = self.training and fastest_precision(device) == "bfloat16"
        with torch.autocast(device, torch.bfloat16, enabled=quick):
            gain, addition = self.network(features, step, guide)
        return gain * noised + addition

    def _features(self, latents: Tensor) -> Tensor:
        return torch.cat([latents, self.latent.outline(latents)], dim=2)

    def _guide(self, waves: Tensor, latents: Tensor) -> Tensor | None:
        return self.timing(waves, latents.shape[1]) if self.timing else None


def _mean(values: Tensor) -> Tensor:
    return values.mean(dim=(1, 2))
