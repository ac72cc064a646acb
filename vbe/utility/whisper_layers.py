"""Faster stand-ins for the linear and attention layers of openai-whisper's network, for inference only."""

import platform
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention
from whisper.model import MultiHeadAttention

_QUERIES_AT_ONCE = 256  # their scores fit the processor's cache


class Linear(nn.Module):
    """A linear layer of one precision. On x86 its weights are laid out for oneDNN once, not on every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = weight.detach().to(dtype)
        self.bias = None if bias is None else bias.detach().to(dtype, copy=True)
        if (
            weight.is_cpu
            and platform.machine() in ("x86_64", "AMD64")
            and torch.backends.mkldnn.is_available()
        ):
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, _QUERIES_AT_ONCE)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        if self.weight.is_mkldnn:
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")
        return linear(x, self.weight, self.bias)


@dataclass(frozen=True)
class Encoding:
    """What the encoder made of one window."""

    frames: Tensor  # (1, frames, width)
    log_counts: Tensor  # the log of how many of the window's frames each one stands for


class _Attention(nn.Module):
    def __init__(self, original: MultiHeadAttention) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (
            original.query,
            original.key,
            original.value,
            original.out,
        )
        self.n_head = original.n_head

    def heads(self, x: Tensor) -> Tensor:
        return x.unflatten(2, (self.n_head, -1)).transpose(1, 2)

    def merge(self, heads: Tensor) -> tuple[Tensor, None]:
        return self.out(heads.transpose(1, 2).flatten(2)), None


class EncoderAttention(_Attention):
    """Attention within one window. `mask` is added to the scores: it holds the frames' log counts."""

    def forward(self, x: Tensor, mask: Tensor, kv_cache: None) -> tuple[Tensor, None]:
        query, key, value = (self.heads(layer(x)) for layer in (self.query, self.key, self.value))
        if query.dtype == torch.float32:
            return self.merge(scaled_dot_product_attention(query, key, value, mask[None]))
        # torch's fused kernel gains nothing from bfloat16 on AMD processors; plain products do.
        query, mask = query * query.shape[-1] ** -0.5, mask.to(query.dtype)
        mixed = torch.empty_like(query)
        for head in range(self.n_head):
            keys, values = key[0, head].contiguous(), value[0, head].contiguous()
            for start in range(0, x.shape[1], _QUERIES_AT_ONCE):
                rows = (0, head, slice(start, start + _QUERIES_AT_ONCE))
                mixed[rows] = linear(query[rows].contiguous(), keys, mask).softmax(-1) @ values
        return self.merge(mixed)


class TextAttention(_Attention):
    """Attention of the newest tokens to all tokens so far."""

    def forward(self, x: Tensor, mask: None, kv_cache: dict) -> tuple[Tensor, None]:
        query, key, value = (self.heads(layer(x)).float() for layer in (self.query, self.key, self.value))
        if not (first := self not in kv_cache):
            key, value = (torch.cat(pair, dim=2) for pair in zip(kv_cache[self], (key, value), strict=True))
        kv_cache[self] = key, value
        return self.merge(scaled_dot_product_attention(query, key, value, is_causal=first))


class AudioAttention(_Attention):
    """Attention of each row of tokens to its own window, which is None once that row has finished."""

    def forward(self, x: Tensor, windows: list[Encoding | None], kv_cache: dict) -> tuple[Tensor, None]:
        query = self.heads(self.query(x)).float()
        mixed = torch.zeros_like(query)
        for row, window in enumerate(windows):
            if window is None:
                continue
            if (self, row) not in kv_cache:
                kv_cache[self, row] = [
                    self.heads(layer(window.frames)).float().contiguous() for layer in (self.key, self.value)
                ]
            key, value = kv_cache[self, row]
            mixed[row] = scaled_dot_product_attention(query[row, None], key, value, window.log_counts[None])
        return self.merge(mixed)
