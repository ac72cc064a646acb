"""A learned purifier: a diffusion bridge from protected to clean speech, after VocalBridge."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vbe.baselines.purifiers.bridge.saved import BRIDGES, folder_of
from vbe.models.lazy import LOADING
from vbe.models.torch_settings import prepare_torch

if TYPE_CHECKING:
    from pathlib import Path

    from vbe.baselines.purifiers.bridge.diffusion import Bridge


def purify(wave: np.ndarray, rng: np.random.Generator, source: str | None = None) -> np.ndarray:
    """`source` is a folder that `vbe purifier train` wrote. Without it, the shipped weights are used."""
    folder = folder_of(source)
    with LOADING:
        bridge = _loaded(folder, (folder / BRIDGES.weights).stat().st_mtime_ns)
    prepare_torch()
    return bridge.purify(wave, rng)


@lru_cache(1)
def _loaded(folder: Path, modified: int) -> Bridge:
    """`modified` tells a folder's new weights from those that it held before."""
    from vbe.baselines.purifiers.bridge.diffusion import Bridge

    description = BRIDGES.read_description(folder)
    return Bridge(description.latent, description.whisper, description.steps).filled_from(folder).eval()
