"""openai-whisper's network with the hub's weights, and an encoder that spends little on padding."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import gelu
from whisper.audio import HOP_LENGTH, N_FRAMES, N_SAMPLES, log_mel_spectrogram
from whisper.model import AudioEncoder, TextDecoder

from vbe.errors import ModelUnavailable
from vbe.features.device import prepare_torch
from vbe.utility.whisper_layers import AudioAttention, EncoderAttention, Encoding, Linear, TextAttention

WINDOW_FRAMES = N_FRAMES // 2
MARGIN = 25
STRIDE = 1

# From the hub's names for the weights to openai-whisper's, applied in this order.
_RENAMES = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


class Network(nn.Module):
    def __init__(self, weights: Path, config: Mapping[str, int], device: str, precision: str) -> None:
        super().__init__()
        prepare_torch()
        self.device = device
        try:
            self._load(weights, config)
        except (SafetensorError, RuntimeError, KeyError) as error:
            raise ModelUnavailable(
                f"{weights} is damaged or does not match its config.json: replace it with a sound copy."
            ) from error
        self._swap_layers(getattr(torch, precision))

    def encode(self, wave: np.ndarray) -> Encoding:
        """Hear at most 30 s."""
        encoder = self.encoder
        mel = log_mel_spectrogram(wave.astype(np.float32), encoder.conv1.in_channels, N_SAMPLES - len(wave))
        positions, counts = (t.to(self.device) for t in kept_frames(len(wave)))
        frames = gelu(encoder.conv2(gelu(encoder.conv1(mel.to(self.device)))))
        x = (frames.T[positions] + encoder.positional_embedding[positions])[None]
        for block in encoder.blocks:
            x = block(x, mask=counts.log())
        return Encoding(encoder.ln_post(x), counts.log())

    def read(self, tokens: Tensor, position: int, windows: list[Encoding | None], cache: dict) -> Tensor:
        """The decoder's state after each of `tokens`, which follow the `position` tokens in `cache`."""
        decoder = self.decoder
        x = decoder.token_embedding(tokens) + decoder.positional_embedding[position:][: tokens.shape[1]]
        for block in decoder.blocks:
            x = block(x, windows, kv_cache=cache)
        return decoder.ln(x)

    def _load(self, weights: Path, config: Mapping[str, int]) -> None:
        def sizes(part: str) -> tuple[int, int, int]:
            return config["d_model"], config[f"{part}_attention_heads"], config[f"{part}_layers"]

        with torch.device("meta"):
            self.encoder = AudioEncoder(config["num_mel_bins"], WINDOW_FRAMES, *sizes("encoder"))
            self.decoder = TextDecoder(
                config["vocab_size"], config["max_target_positions"], *sizes("decoder")
            )
        tensors = {_renamed(name): t.float() for name, t in load_file(weights, self.device).items()}
        tensors.pop("proj_out.weight", None)  # a copy of the token embedding
        self.load_state_dict(tensors, assign=True)
        self.requires_grad_(False)

    def _swap_layers(self, dtype: torch.dtype) -> None:
        for name, layer in list(self.named_modules()):
            if isinstance(layer, nn.Linear):
                self.set_submodule(name, Linear(layer.weight, layer.bias, dtype))
        for block in self.encoder.blocks:
            block.attn = EncoderAttention(block.attn)
        for block in self.decoder.blocks:
            block.attn, block.cross_attn = TextAttention(block.attn), AudioAttention(block.cross_attn)
        self.logits = Linear(self.decoder.token_embedding.weight, None, dtype)


def kept_frames(samples: int) -> tuple[Tensor, Tensor]:
    dense = min(samples // (2 * HOP_LENGTH) + MARGIN, WINDOW_FRAMES)
    starts = torch.cat([torch.arange(dense), torch.arange(dense, WINDOW_FRAMES, STRIDE)])
    counts = starts.diff(append=torch.tensor([WINDOW_FRAMES]))
    return starts + counts // 2, counts.float()


def _renamed(name: str) -> str:
    for old, new in _RENAMES.items():
        name = name.replace(old, new)
    return name
