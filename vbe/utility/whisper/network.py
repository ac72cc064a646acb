"""openai-whisper's network with the hub's weights, and an encoder that spends little on padding."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn.functional import gelu
from whisper.audio import HOP_LENGTH, N_SAMPLES, SAMPLE_RATE, log_mel_spectrogram
from whisper.model import AudioEncoder, ResidualAttentionBlock, TextDecoder

from vbe.errors import ModelUnavailable
from vbe.models.products import Products
from vbe.utility.whisper.layers import (
    ALL_ROWS,
    ROWS_IN_USE,
    WINDOW_FRAMES,
    AudioAttention,
    EncoderAttention,
    Encoding,
    InBlocks,
    TextAttention,
)

FRAME_SAMPLES = 2 * HOP_LENGTH
MARGIN_FRAMES = 25  # at least this much padding after the speech is kept in full
EDGE_FRAMES = 4  # at the end of the window, kept in full
PADDING_STRIDE = 5  # of the rest, one frame in this many is kept
PADDING_TAPER = 1.6  # above 1, more of those lie near the speech, where they draw more attention
_LEADERS = 8
_SHAPE_STEP = 32  # oneDNN compiles kernels for each number of frames, so only some numbers are used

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
    def __init__(self, weights: Path, config: Mapping[str, int], products: Products, thin: bool) -> None:
        super().__init__()
        self.device, self.products, self.thin = products.device, products, thin
        with torch.device("meta"):
            self.encoder = AudioEncoder(config["num_mel_bins"], WINDOW_FRAMES, *_sizes(config, "encoder"))
            self.decoder = TextDecoder(
                config["vocab_size"], config["max_target_positions"], *_sizes(config, "decoder")
            )
        self._load(weights)

    def encode(self, wave: np.ndarray, thin: bool = False) -> Encoding:
        """Hear at most 30 s."""
        encoder = self.encoder
        whole, positions, counts = thinned_window(len(wave) if thin or self.thin else N_SAMPLES)
        # Until their positions are added, all frames of padding are alike: one of them serves for the rest.
        length = min(whole + 1 + EDGE_FRAMES, WINDOW_FRAMES)
        sources = positions.clamp(max=whole)
        sources[-EDGE_FRAMES:] = torch.arange(length - EDGE_FRAMES, length)
        padding = length * FRAME_SAMPLES - len(wave)
        mel = log_mel_spectrogram(wave.astype(np.float32), encoder.conv1.in_channels, padding)
        frames = gelu(encoder.conv2(gelu(encoder.conv1(mel.to(self.device)))))
        x = (frames.T[sources] + encoder.positional_embedding[positions])[None]
        log_counts = counts.log().to(self.device, self.products.dtype)
        for block in encoder.blocks:
            x = block(x, mask=log_counts)
        return Encoding(encoder.ln_post(x).to(log_counts.dtype), log_counts, len(wave) / SAMPLE_RATE)

    def read(self, tokens: Tensor, position: int, windows: Sequence[Encoding | None], cache: dict) -> Tensor:
        """The decoder's state after each of `tokens`, which follow the `position` tokens in `cache`."""
        decoder = self.decoder
        used = 1 + max(at for at, window in enumerate(windows) if window is not None)
        cache[ROWS_IN_USE], cache[ALL_ROWS] = used, len(tokens)
        if self.products.weight_bits:  # sums of integers are the same however many rows there are
            tokens = tokens[:used]
        x = decoder.token_embedding(tokens) + decoder.positional_embedding[position:][: tokens.shape[1]]
        for block in decoder.blocks:
            x = block(x, windows, kv_cache=cache)
        return decoder.ln(x)

    def logits(self, states: Tensor) -> Tensor:
        """Less precision could turn a close contest, so the leaders are scored again in float32."""
        rough = self._vocabulary(states).float()
        leaders = rough.topk(_LEADERS, sorted=False).indices
        exact = (self.decoder.token_embedding(leaders) * states[..., None, :]).sum(-1)
        return rough.scatter_(-1, leaders, exact)

    def _load(self, weights: Path) -> None:
        """A block at a time, so that only its float32 weights are in memory beside the finished layers."""
        shapes = {name: tensor.shape for name, tensor in self.state_dict().items()}
        names = _stored_names(weights, shapes)

        def fill(module: nn.Module, prefix: str) -> None:
            file = safe_open(weights, "pt")  # mapped anew, or all of it would count as memory in use
            tensors = {
                # Only the big matrices are not copied: a layer that needs them in this form keeps the map.
                name: file.get_tensor(names[prefix + name]).to(
                    self.device, torch.float32, copy=tensor.ndim != 2
                )
                for name, tensor in module.state_dict().items()
                if tensor.is_meta
            }
            module.requires_grad_(False).load_state_dict(tensors, strict=False, assign=True)

        for name, block in list(self.named_modules()):
            if isinstance(block, ResidualAttentionBlock):
                fill(block, f"{name}.")
                self._swap_layers(block)
        fill(self, "")
        self._vocabulary = self.products.linear(self.decoder.token_embedding.weight, None)

    def _swap_layers(self, block: ResidualAttentionBlock) -> None:
        products = self.products
        block.attn = (TextAttention if block.cross_attn else EncoderAttention)(block.attn, products)
        block.cross_attn = block.cross_attn and AudioAttention(block.cross_attn, products)
        first, last = (products.linear(layer.weight, layer.bias) for layer in block.mlp[::2])
        block.mlp = InBlocks(first, nn.GELU(), last)


def thinned_window(samples: int) -> tuple[int, Tensor, Tensor]:
    """How many leading frames are all kept; each kept frame's position; how many frames each stands for.

    Whisper was trained on speech padded to 30 s, and mishears without the padding. Neighbouring frames
    of padding are nearly alike, though, so one in a few is kept and attention counts it for the others.
    """
    edge = WINDOW_FRAMES - EDGE_FRAMES
    whole = min(math.ceil((samples / FRAME_SAMPLES + MARGIN_FRAMES) / _SHAPE_STEP) * _SHAPE_STEP, edge)
    steps = torch.linspace(0, 1, math.ceil((edge - whole) / PADDING_STRIDE) + 1, dtype=torch.float64)
    thinned = (whole + (edge - whole) * steps**PADDING_TAPER).round().long().unique()
    bounds = torch.cat([torch.arange(whole), thinned, torch.arange(edge + 1, WINDOW_FRAMES + 1)])
    counts = bounds.diff()
    return whole, bounds[:-1] + counts // 2, counts.float()


def _sizes(config: Mapping[str, int], part: str) -> tuple[int, int, int]:
    return config["d_model"], config[f"{part}_attention_heads"], config[f"{part}_layers"]


def _stored_names(weights: Path, shapes: Mapping[str, torch.Size]) -> dict[str, str]:
    """The file's name for each of ours. Only its header is read, so no fault of a device is blamed on it."""
    with suppress(SafetensorError):
        file = safe_open(weights, "pt")
        # proj_out is a copy of the token embedding.
        names = {_renamed(name): name for name in file.offset_keys() if name != "proj_out.weight"}
        if {ours: tuple(file.get_slice(name).get_shape()) for ours, name in names.items()} == shapes:
            return names
    raise ModelUnavailable(
        f"{weights} is damaged or does not match its config.json: replace it with a sound copy."
    )


def _renamed(name: str) -> str:
    for old, new in _RENAMES.items():
        name = name.replace(old, new)
    return name
