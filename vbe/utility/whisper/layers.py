"""Stand-ins for the layers of openai-whisper's network, for inference only."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention
from whisper.audio import N_FRAMES
from whisper.model import MultiHeadAttention

from vbe.models.products import Products
from vbe.models.rows import MIXED_CHANNELS

WINDOW_FRAMES = N_FRAMES // 2
ALL_ROWS, ROWS_IN_USE, _STACKED = "all rows", "rows in use", "stacked"  # keys of the decoder's cache
_FRAMES_AT_ONCE = 256  # what is made of them fits the processor's cache
_TOKENS_AHEAD = 32  # room made at once for keys and values, which saves copying them at every token


@dataclass(frozen=True)
class Encoding:
    """What the encoder made of one window."""

    frames: Tensor  # (1, frames, width)
    log_counts: Tensor  # the log of how many of the window's frames each one stands for
    seconds: float  # of audio, without the padding


class InBlocks(nn.Sequential):
    """Layers that take each frame by itself."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat(
            [nn.Sequential.forward(self, part) for part in x.split(_FRAMES_AT_ONCE, dim=1)], dim=1
        )


class _SelfAttention(nn.Module):
    def __init__(self, original: MultiHeadAttention, products: Products) -> None:
        super().__init__()
        self.n_head, self.products = original.n_head, products
        query, key, value = original.query, original.key, original.value
        self.projection = products.linear(
            torch.cat([query.weight, key.weight, value.weight]),
            torch.cat([query.bias, torch.zeros_like(query.bias), value.bias]),
        )
        self.out = products.linear(original.out.weight, original.out.bias)

    def project(self, x: Tensor) -> Tensor:
        """Queries, keys and values, as (3, rows, heads, length, width)."""
        return self.projection(x).unflatten(2, (3, self.n_head, -1)).permute(2, 0, 3, 1, 4)

    def merge(self, heads: Tensor) -> tuple[Tensor, None]:
        return self.out(heads.transpose(1, 2).flatten(2)), None


class EncoderAttention(_SelfAttention):
    """Attention within one window. `mask` is added to the scores: it holds the frames' log counts."""

    def forward(self, x: Tensor, mask: Tensor, kv_cache: None) -> tuple[Tensor, None]:
        projected = self.project(x)
        if not self.products.by_onednn:
            query, key, value = projected
            return self.merge(scaled_dot_product_attention(query, key, value, mask[None]))
        # On AMD processors, plain products beat torch's fused kernel.
        mixed = torch.empty_like(x).unflatten(2, (self.n_head, -1)).transpose(1, 2)
        for head, results in zip(projected[:, 0].to(mask.dtype).unbind(1), mixed[0], strict=True):
            queries, keys, values = head.contiguous()
            queries *= queries.shape[1] ** -0.5
            for start in range(0, len(queries), _FRAMES_AT_ONCE):
                rows = slice(start, start + _FRAMES_AT_ONCE)
                results[rows] = self.products.attend(queries[rows], keys, values, mask)
        return self.merge(mixed)


class TextAttention(_SelfAttention):
    """Attention of the newest tokens to all tokens so far. Rows past the last one in use are skipped."""

    def forward(self, x: Tensor, mask: None, kv_cache: dict) -> tuple[Tensor, None]:
        used = kv_cache[ROWS_IN_USE]
        projected = self.project(x)[:, :used].float()
        query, new = projected[0], projected[1:]
        kept, start = kv_cache.get(self, (new[..., :0, :], 0))
        kept, end = kept[:, :used], start + x.shape[1]
        if end > kept.shape[-2]:
            kept = pad(kept, (0, 0, 0, _TOKENS_AHEAD))
        kept[..., start:end, :] = new
        kv_cache[self] = kept, end
        key, value = kept[..., :end, :]
        heads = scaled_dot_product_attention(query, key, value, is_causal=not start)
        return self.merge(pad(heads, (0, 0, 0, 0, 0, 0, 0, len(x) - used)))


class AudioAttention(nn.Module):
    """Attention of each row of tokens to its own window, which is None once that row has finished.

    Every layer's keys and values are linear in the same frames. So the queries go through the keys' weights,
    and the mixed frames through the values'. That spares making them, and reading them again for each token.
    """

    def __init__(self, original: MultiHeadAttention, products: Products) -> None:
        super().__init__()
        heads, query, value, out = original.n_head, original.query, original.value, original.out
        keys, values = (layer.weight.unflatten(0, (heads, -1)) for layer in (original.key, value))
        self.products = products
        self.to_frames = (keys * keys.shape[1] ** -0.5).to(products.dtype)
        self.from_frames = values.mT.to(products.dtype, copy=True).contiguous()
        self.query = products.linear(query.weight, query.bias)
        # Attention's weights sum to one, so the values' bias passes through it unchanged.
        self.out = products.linear(out.weight, out.bias + out.weight @ value.bias)

    def forward(self, x: Tensor, windows: Sequence[Encoding | None], kv_cache: dict) -> tuple[Tensor, None]:
        heads, width, _ = self.to_frames.shape
        filled = pad(self.query(x), (0, 0, 0, 0, 0, kv_cache[ALL_ROWS] - len(x)))
        queries = filled.to(self.to_frames.dtype).view(-1, heads, width).transpose(0, 1)
        rows = (queries @ self.to_frames).transpose(0, 1).reshape(len(filled), -1, x.shape[2]).contiguous()
        rows = (self._all_at_once if x.is_cuda else self._one_by_one)(rows, windows, kv_cache)
        values = rows.view(-1, heads, x.shape[2]).transpose(0, 1) @ self.from_frames
        return self.out(values.transpose(0, 1).reshape(filled.shape)[: len(x)]), None

    def _all_at_once(self, rows: Tensor, windows: Sequence[Encoding | None], cache: dict) -> Tensor:
        """A GPU waits on each call. All windows are padded to one length, so none affects another."""
        if _STACKED not in cache:
            frames = rows.new_zeros(len(rows), WINDOW_FRAMES, rows.shape[2])
            log_counts = rows.new_full((len(rows), 1, WINDOW_FRAMES), torch.finfo(rows.dtype).min)
            for at, window in enumerate(filter(None, windows)):
                length = len(window.log_counts)
                frames[at, :length], log_counts[at, 0, :length] = window.frames[0], window.log_counts
            cache[_STACKED] = frames, log_counts
        frames, log_counts = cache[_STACKED]
        return torch.baddbmm(log_counts, rows, frames.mT).softmax(-1) @ frames

    def _one_by_one(self, rows: Tensor, windows: Sequence[Encoding | None], cache: dict) -> Tensor:
        for at, window in enumerate(windows):  # the other rows are spare
            if window is not None:
                score, mix = cache.get(at) or cache.setdefault(at, self._products_with(window))
                rows[at] = mix(score(rows[at]).softmax(-1))
        return rows

    def _products_with(self, window: Encoding) -> tuple[nn.Module, nn.Module]:
        """The frames' mean cancels in the scores and passes through the mix, so it need take no digits."""
        mean, idle = window.frames[0].float().mean(dim=0), -len(window.log_counts) % MIXED_CHANNELS
        frames = pad(window.frames[0] - mean, (0, 0, 0, idle))
        log_counts = pad(window.log_counts, (0, idle), value=-torch.inf)
        return self.products.linear(frames, log_counts), self.products.linear(frames.T, mean)
