"""Faster stand-ins for torch's linear layer, for inference only. All of vbe's private operators are here.

On x86 they call oneDNN, with the weights laid out once. torch would lay them out at every call, or in float32
call MKL, which on AMD processors has under half the speed. Elsewhere torch's own products serve.
"""

import platform
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu_, linear, pad

from vbe.models.fast_paths import STOCK
from vbe.models.rows import ZERO, rounded, softmax

_USUAL_ROWS = 256
_ROW_MULTIPLE = 16


@dataclass(frozen=True)
class Products:
    """Makes the layers of one path, such as bfloat16+int8: the first for activations, int8 for weights."""

    path: str
    device: str

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if "bfloat16" in self.path else torch.float32

    @property
    def weight_bits(self) -> int:
        """0 where the weights are not integers."""
        return int(self.path.partition("+int")[2] or 0)

    @cached_property
    def by_onednn(self) -> bool:
        return self.path != STOCK and _has_onednn(self.device)

    def linear(self, weight: Tensor, bias: Tensor | None) -> nn.Module:
        if self.weight_bits:
            return Int8Linear(weight, bias, self.weight_bits)
        return Linear(weight, bias, self.dtype, stock=self.path == STOCK)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        """Attention among matrices of `dtype` by oneDNN, for queries that are already scaled."""
        return _product(softmax(_product(queries, keys, bias)), values.T, None)


class Linear(nn.Module):
    """Computes and answers in `dtype`."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype = torch.float32, stock: bool = False
    ) -> None:
        super().__init__()
        self.weight = weight.detach().to(dtype)
        self.bias = None if bias is None else bias.detach().to(dtype, copy=True)
        if not stock and _has_onednn(weight.device.type):
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight.contiguous(), _USUAL_ROWS)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        return (_product if self.weight.is_mkldnn else linear)(x, self.weight, self.bias)

    def rectified(self, x: Tensor, slope: float) -> Tensor:
        """Followed by a leaky ReLU, which oneDNN applies on the way out."""
        if not self.weight.is_mkldnn:
            return leaky_relu_(self(x), slope)
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "leaky_relu", [slope], "")


class FrameLinear(Linear):
    """For the frames of one clip."""

    def forward(self, x: Tensor) -> Tensor:
        frames = x.flatten(0, -2)
        return super().forward(with_idle_rows(frames))[: len(frames)].unflatten(0, x.shape[:-1])


class Int8Linear(nn.Module):
    """Computes in 8-bit integers, with a scale for each row, so that no row depends on another.

    A few huge channels would leave the others no digits. So inputs and weights are first turned by one
    rotation, which spreads each channel over its neighbours and cancels in the product.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, weight_bits: int = 8) -> None:
        super().__init__()
        integers, steps = rounded(weight.detach(), 2 ** (weight_bits - 1) - 1)
        signed = integers.bitwise_xor_(ZERO).view(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(signed, [_USUAL_ROWS, weight.shape[1]])
        self._steps, self._zeros = steps.ravel(), torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach().to(torch.float32, copy=True)

    def forward(self, x: Tensor) -> Tensor:
        integers, steps = rounded(x)  # unsigned, since oneDNN has no fast kernel for signed inputs
        weight, unscaled = (self._weight, self._steps, self._zeros), (None, 1.0, 0, torch.float32)
        sums = torch.ops.onednn.qlinear_pointwise(integers, 1.0, ZERO, *weight, *unscaled, "none", [], "")
        return torch.addcmul(self._bias, sums, steps, out=sums)


def with_idle_rows(frames: Tensor) -> Tensor:
    """oneDNN compiles a kernel for each shape, and these keep the shapes few."""
    idle = -len(frames) % _ROW_MULTIPLE
    return pad(frames, (0, 0, 0, idle)) if idle and len(frames) > 1 else frames


def with_frame_layers(network: nn.Module) -> nn.Module:
    """Swap the linear layers of a float32 network that takes one clip at a time, in place."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, FrameLinear(layer.weight, layer.bias))
    return network


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def _has_onednn(device: str) -> bool:
    x86 = platform.machine() in ("x86_64", "AMD64")
    return device == "cpu" and x86 and torch.backends.mkldnn.is_available()
