"""Faster stand-ins for torch's linear layer, for inference only. All of vbe's private operators are here.

On x86 they call oneDNN, with the weights laid out once. torch would lay them out at every call, or in float32
call MKL, which on AMD processors has under half the speed. Elsewhere torch's own products serve.
"""

import platform

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

_USUAL_ROWS = 256
_ROW_MULTIPLE = 16


class Linear(nn.Module):
    """Computes and answers in `dtype`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = weight.detach().to(dtype).contiguous()
        self.bias = None if bias is None else bias.detach().to(dtype, copy=True)
        if _on_onednn(weight):
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, _USUAL_ROWS)

    def forward(self, x: Tensor) -> Tensor:
        return product(x.to(self.weight.dtype), self.weight, self.bias)


class FrameLinear(Linear):
    """For the frames of one clip. oneDNN compiles a kernel for each shape, so idle frames keep those few."""

    def forward(self, x: Tensor) -> Tensor:
        frames = x.flatten(0, -2)
        count = len(frames)
        if count > 1 and count % _ROW_MULTIPLE:
            frames = pad(frames, (0, 0, 0, -count % _ROW_MULTIPLE))
        return super().forward(frames)[:count].unflatten(0, x.shape[:-1])


def with_frame_layers(network: nn.Module) -> nn.Module:
    """Swap the linear layers of a float32 network that takes one clip at a time, in place."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, FrameLinear(layer.weight, layer.bias, torch.float32))
    return network


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias`."""
    if _on_onednn(x):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return linear(x, weight, bias)


def _on_onednn(tensor: Tensor) -> bool:
    return (
        tensor.is_cpu and platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()
    )
