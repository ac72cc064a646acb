"""Whisper, wav2vec2 and WavLM from the transformers library, as the features here use them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import gelu

from vbe.corpus.audio import SAMPLE_RATE
from vbe.models.transformer_files import Transformer
from vbe.models.transformer_loading import configure, load_pretrained, own_settings, pieces, standardised


class WhisperLayers(nn.Module):
    """Three early or two middle layers of Whisper's encoder, run on the speech alone, with no padding.

    The early ones go without positions, with which they tell more of a wave's length than of its speaker.
    """

    def __init__(self, model: Transformer, middle: bool = False) -> None:
        super().__init__()
        self._middle = middle
        depth = _depth(model, "encoder_layers", middle)
        whisper = load_pretrained(transformers.WhisperModel, model, encoder_layers=depth, decoder_layers=0)
        self.encoder = whisper.encoder
        self._log_mel = transformers.WhisperFeatureExtractor(whisper.config.num_mel_bins)

    def forward(self, wave: Tensor) -> list[Tensor]:
        with torch.autocast(wave.device.type, enabled=False):
            mel = self._log_mel(
                wave.cpu().numpy(), sampling_rate=SAMPLE_RATE, padding="do_not_pad", return_tensors="pt"
            )
        first = gelu(self.encoder.conv1(mel.input_features.to(wave.device)))
        states = [first.mT[:, ::2], gelu(self.encoder.conv2(first)).mT]
        if self._middle:
            states[-1] = states[-1] + self.encoder.embed_positions.weight[: states[-1].shape[1]]
        for layer in self.encoder.layers:
            states.append(layer(states[-1], None))
        return _chosen(states, len(self.encoder.layers), self._middle)


class WaveLayers(nn.Module):
    """Three early or two middle layers of wav2vec2 or WavLM."""

    def __init__(self, model: Transformer, middle: bool = False) -> None:
        super().__init__()
        self._middle = middle
        depth = _depth(model, "num_hidden_layers", middle)
        self.encoder = load_pretrained(transformers.AutoModel, model, num_hidden_layers=depth)
        self._normalise = model.normalise

    def forward(self, wave: Tensor) -> list[Tensor]:
        wave = standardised(wave) if self._normalise else wave
        states = self.encoder(wave[None], output_hidden_states=True).hidden_states
        return _chosen(states, self.encoder.config.num_hidden_layers, self._middle)


def load_layers(model: Transformer, *, middle: bool) -> nn.Module:
    return (WhisperLayers if model.config["model_type"] == "whisper" else WaveLayers)(model, middle)


def _depth(model: Transformer, setting: str, middle: bool) -> int:
    """How many layers to run. Early ones hold the voice, middle ones the sounds, and late ones the words."""
    layers = model.config.get(setting, 0)
    return max(1, 3 * layers // 4 if middle else layers // 3)


def _chosen(states: Sequence[Tensor], depth: int, middle: bool) -> list[Tensor]:
    """Evenly spaced, up to the last."""
    count, step = (2, max(1, depth // 3)) if middle else (3, max(1, depth // 2))
    return [state[0] for state in states[-1 - (count - 1) * step :: step]]


@torch.inference_mode()
def layer_states(layers: nn.Module, wave: np.ndarray, device: str, precision: str = "float32") -> Tensor:
    """Shaped (layers, frames, channels), with a frame every 20 ms."""
    with torch.autocast(torch.device(device).type, torch.bfloat16, enabled=precision == "bfloat16"):
        parts = [torch.stack([state.float() for state in layers(piece)]) for piece in pieces(wave, device)]
    return torch.cat(parts, dim=1)


@torch.inference_mode()
def layer_statistics(
    layers: nn.Module, wave: np.ndarray, device: str, precision: str = "float32"
) -> np.ndarray:
    """Each channel's mean and deviation over time, shaped (layers, 2, channels)."""
    states = layer_states(layers, wave, device, precision)
    mean = states.mean(dim=1, keepdim=True)
    return torch.cat([mean, (states - mean).square_().mean(dim=1, keepdim=True).sqrt()], dim=1).cpu().numpy()


class HeadedNetwork(nn.Module):
    """wav2vec2 or WavLM under the library's x-vector head: waves of one length to embeddings."""

    def __init__(self, model: Any, normalise: bool) -> None:
        super().__init__()
        self.model = model
        self.normalise = normalise
        del model.objective  # the classifier of the speakers it was trained on

    @property
    def settings(self) -> dict[str, Any]:
        config = self.model.config.to_dict()
        return {"model_type": config["model_type"], "normalise": self.normalise} | own_settings(config)

    def forward(self, waves: Tensor) -> Tensor:
        return self.model(standardised(waves) if self.normalise else waves).embeddings

    @torch.inference_mode()
    def embed_array(self, wave: np.ndarray) -> np.ndarray:
        parts = [self(piece[None])[0] for piece in pieces(wave, self.model.device)]
        return torch.stack(parts).mean(dim=0).cpu().numpy()


def load_headed(model: Transformer) -> HeadedNetwork:
    return HeadedNetwork(load_pretrained(transformers.AutoModelForAudioXVector, model), model.normalise)


def add_head(model: Transformer) -> HeadedNetwork:
    """A model without a head, under an untrained one that weighs all of its layers."""
    body = load_pretrained(transformers.AutoModel, model)
    body.config.use_weighted_layer_sum = True
    headed = transformers.AutoModelForAudioXVector.from_config(body.config)
    setattr(headed, headed.base_model_prefix, body)
    return HeadedNetwork(headed, model.normalise)


def restore_headed(settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> HeadedNetwork:
    """From a network's `settings` and the state of its `model`."""
    with torch.device("meta"):
        model = transformers.AutoModelForAudioXVector.from_config(configure(settings))
    network = HeadedNetwork(model, settings["normalise"])
    model.load_state_dict(tensors, assign=True)
    return network.eval()
