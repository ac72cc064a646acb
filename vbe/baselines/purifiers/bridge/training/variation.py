"""Each chunk is varied anew, so that the bridge learns speech and not one protection's few examples."""

import math

import numpy as np
import soxr
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from vbe.baselines.purifiers.bridge.latents import HOP, istft, power_of, stft

CHUNK = 191 * HOP  # 192 frames, which the U-Net halves without padding
SPEEDS = (0.9, 1.1)  # these make new voices
UNPROTECTED = 0.1  # the share of chunks with no perturbation, which the bridge must leave alone
LOUDER = 0.25  # the share whose perturbation is raised by up to 12 dB, not just moved by up to 4
LOUDEST = 0.25  # no perturbation is raised beyond this share of the speech's power
NOISY = 0.25  # the share that also gets a made-up perturbation
NOISE_SNR = (5, 30)

Range = tuple[int, int]


def varied_chunk(samples: np.ndarray, power: float, random: np.random.Generator) -> np.ndarray:
    """A clean and a protected chunk, scaled as if the whole protected utterance had an RMS of about 1."""
    speed = random.uniform(*SPEEDS)
    length = math.ceil(CHUNK * speed) + 1
    start = random.integers(max(1, len(samples) - length))
    stretch = np.resize(samples[start : start + length], (length, 2)).astype(np.float32)
    clean, perturbation = soxr.resample(stretch, speed, 1, "MQ")[:CHUNK].T

    decibels = random.uniform(0, 12) if random.random() < LOUDER else random.uniform(-4, 4)
    gain = min(10 ** (decibels / 10), max(1, LOUDEST / (power or 1))) * (random.random() > UNPROTECTED)
    protected, total = clean + math.sqrt(gain) * perturbation, 1 + gain * power
    if random.random() < NOISY:
        noise = 10 ** (-random.uniform(*NOISE_SNR) / 10)
        protected, total = protected + math.sqrt(noise) * _made_up(clean, random), total + noise
    return np.stack([clean, protected]) * (10 ** (random.uniform(-2, 2) / 20) / math.sqrt(total))


def _made_up(clean: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Coloured, patchy noise at an RMS of 1, which more or less hides inside the speech."""
    power = power_of(stft(torch.tensor(clean))) + 1e-3
    followed = power if random.random() < 0.5 else power.mean(dim=1, keepdim=True)
    colour = _patches((1, 2), (2, 12), power, random)
    patches = _patches((10, 100), (5, 40), power, random)
    tilt = torch.linspace(0, -random.uniform(0, 3), power.shape[1])
    shape = (random.uniform(0, 0.4) * followed.log() + colour + patches + tilt).exp()
    white = torch.view_as_complex(torch.from_numpy(random.standard_normal((*power.shape, 2), np.float32)))
    noise = istft(shape * white, len(clean))
    return (noise / noise.std()).numpy()


def _patches(times: Range, bands: Range, like: Tensor, random: np.random.Generator) -> Tensor:
    """A smooth random field, with a number of knots each way from these ranges."""
    knots = random.integers(*times), random.integers(*bands)
    coarse = torch.from_numpy(random.standard_normal((1, 1, *knots), np.float32)) * random.random()
    return interpolate(coarse, like.shape, mode="bilinear", align_corners=True)[0, 0]
