"""SpeechBrain's speaker networks, built from sizes. A model's hyperparams.yaml is code, and is never run."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from speechbrain.lobes.features import Fbank
from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
from speechbrain.lobes.models.Xvector import Xvector
from speechbrain.nnet.pooling import StatisticsPooling
from torch import nn

from vbe.models.checkpoint import fill, read_checkpoint, wrong_model
from vbe.models.torch_settings import prepare_torch

Tensors = Mapping[str, torch.Tensor]

MIDDLE_NOISE = 5  # SpeechBrain's pooling adds from 1 to 9 times its `eps` to the mean, at random


class SpeakerNetwork(nn.Module):
    """Waves of one length to embeddings. A SpeechBrain checkpoint is the state of `embedding_model`."""

    def __init__(self, embedding_model: nn.Module, mel_bands: int) -> None:
        super().__init__()
        self.fbank = Fbank(n_mels=mel_bands)
        self.embedding_model = embedding_model

    def log_mel(self, waves: torch.Tensor) -> torch.Tensor:
        """(waves, samples) to (waves, frames, bands), with each wave's mean removed."""
        bands = self.fbank(waves)
        return bands - bands.mean(dim=1, keepdim=True)

    def forward(self, waves: torch.Tensor) -> torch.Tensor:
        return self.embedding_model(self.log_mel(waves)).squeeze(1)

    @torch.inference_mode()
    def embed_array(self, wave: np.ndarray) -> np.ndarray:
        prepare_torch()
        device = next(self.parameters()).device
        return self(torch.as_tensor(wave, dtype=torch.float32, device=device)[None])[0].cpu().numpy()


def without_noise(network: SpeakerNetwork) -> SpeakerNetwork:
    for layer in network.modules():
        if isinstance(layer, StatisticsPooling):
            layer._get_gauss_noise = lambda shape, device, eps=layer.eps: MIDDLE_NOISE * eps
    return network


def build_ecapa(
    channels: Sequence[int] = (512, 512, 512, 512, 1536),
    embedding_size: int = 192,
    mel_bands: int = 80,
    attention_channels: int = 128,
    se_channels: int = 128,
) -> SpeakerNetwork:
    """An untrained ECAPA-TDNN. The defaults are the sizes of the VoicePrivacy 2024 attacker."""
    model = ECAPA_TDNN(
        mel_bands,
        channels=list(channels),
        lin_neurons=embedding_size,
        attention_channels=attention_channels,
        se_channels=se_channels,
    )
    return SpeakerNetwork(model, mel_bands)


def build_xvector(
    channels: Sequence[int] = (512, 512, 512, 512, 1500), embedding_size: int = 512, mel_bands: int = 24
) -> SpeakerNetwork:
    """An untrained x-vector network. The defaults are the sizes of SpeechBrain's published one."""
    model = Xvector(tdnn_channels=list(channels), lin_neurons=embedding_size, in_channels=mel_bands)
    return SpeakerNetwork(model, mel_bands)


def ecapa_shaped_like(tensors: Tensors) -> SpeakerNetwork:
    layers = ["blocks.0", "blocks.1.tdnn1", "blocks.2.tdnn1", "blocks.3.tdnn1", "mfa"]
    return build_ecapa(
        channels=[len(tensors[f"{layer}.conv.conv.weight"]) for layer in layers],
        embedding_size=len(tensors["fc.conv.weight"]),
        mel_bands=tensors["blocks.0.conv.conv.weight"].shape[1],
        attention_channels=len(tensors["asp.tdnn.conv.conv.weight"]),
        se_channels=len(tensors["blocks.1.se_block.conv1.conv.weight"]),
    )


def xvector_shaped_like(tensors: Tensors) -> SpeakerNetwork:
    return build_xvector(
        channels=[len(tensors[f"blocks.{block}.conv.weight"]) for block in (0, 3, 6, 9, 12)],
        embedding_size=len(tensors["blocks.16.w.weight"]),
        mel_bands=tensors["blocks.0.conv.weight"].shape[1],
    )


def load_ecapa(path: Path) -> SpeakerNetwork:
    return restore(ecapa_shaped_like, read_checkpoint(path), path)


def load_xvector(path: Path) -> SpeakerNetwork:
    return restore(xvector_shaped_like, read_checkpoint(path), path)


def restore(shaped_like: Callable[[Tensors], SpeakerNetwork], tensors: Tensors, path: Path) -> SpeakerNetwork:
    """The frozen network of the tensors that were read at `path`."""
    try:
        network = shaped_like(tensors)
    except (LookupError, TypeError, AssertionError) as error:
        raise wrong_model(path) from error
    fill(network.embedding_model, tensors, path)
    return network.eval().requires_grad_(False)
