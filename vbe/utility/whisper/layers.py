"""Faster stand-ins for the linear and attention layers of openai-whisper's network, for inference only."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, linear, scaled_dot_product_attention
from whisper.model import MultiHeadAttention

_QUERIES_AT_ONCE = 256  # their scores fit the processor's cache


class Linear(nn.Module):
    """A linear layer of one precision. On x86 its weights are laid out for oneDNN once, not on every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = weight.detach().to(dtype).contiguous()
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
    seconds: float  # of audio, without the padding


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
        query = (query * query.shape[-1] ** -0.5).contiguous()
        mixed = torch.empty_like(query)
        for head in range(self.n_head):
            score = Linear(key[0, head], mask, query.dtype)
            mix = Linear(value[0, head].T, None, query.dtype)
            for start in range(0, x.shape[1], _QUERIES_AT_ONCE):
                rows = (0, head, slice(start, start + _QUERIES_AT_ONCE))
                mixed[rows] = mix(score(query[rows]).softmax(-1))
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

    def forward(self, x: Tensor, windows: Sequence[Encoding | None], kv_cache: dict) -> tuple[Tensor, None]:
        query = self.heads(self.query(x))
        query = query * query.shape[-1] ** -0.5
        mixed = torch.zeros_like(query)
        for row, window in enumerate(windows):
            if window is None:
                continue
            if (self, row) not in kv_cache:
                keys, values = (self.heads(layer(window.frames))[0] for layer in (self.key, self.value))
                kv_cache[self, row] = keys.mT.contiguous(), values.contiguous()
            keys, values = kv_cache[self, row]
            weights = (_product(query[row], keys) + window.log_counts).softmax(-1)
            mixed[row] = _product(weights.to(values.dtype), values)
        return self.merge(mixed)


def _product(vectors: Tensor, matrices: Tensor) -> Tensor:
    """`vectors @ matrices`, a head at a time. For a few bfloat16 vectors, summing rows is faster."""
    if vectors.dtype == torch.float32:
        return vectors @ matrices
    heads, count, length = vectors.shape
    sums = embedding_bag(
        _row_numbers(heads, count, length),
        matrices.flatten(0, 1),
        mode="sum",
        per_sample_weights=vectors.flatten(0, 1),
    )
    return sums.view(heads, count, -1)


@cache
def _row_numbers(heads: int, count: int, length: int) -> Tensor:
    return torch.arange(heads * length, dtype=torch.int32).view(heads, length).repeat_interleave(count, dim=0)
