"""Faster equivalents of SpeechBrain's convolution and pooling layers, for inference on one wave at a time.

The networks stay SpeechBrain's own. Layers that run on every frame may use bfloat16. Statistics over time,
and all that follows them, stay in float32: the differences between speakers lie in their last digits.
"""

import torch
from speechbrain.lobes.models.ECAPA_TDNN import AttentiveStatisticsPooling
from speechbrain.nnet.CNN import Conv1d
from speechbrain.nnet.pooling import StatisticsPooling
from torch import nn

from vbe.features.speechbrain.networks import SpeakerNetwork

_CHANNELS_AT_ONCE = 256  # pooling a few channels at a time keeps its float32 copies small
_FRAME_MULTIPLE = 32
# x86 builds hand float32 products to MKL, which on AMD processors has half the speed of oneDNN.
_HAS_MKL = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()


def speed_up(network: SpeakerNetwork, precision: str) -> SpeakerNetwork:
    """Swap the layers of `network` in place."""
    _swap_layers(network.embedding_model.eval().requires_grad_(False), getattr(torch, precision))
    return network


def _swap_layers(module: nn.Module, dtype: torch.dtype) -> None:
    for name, layer in module.named_children():
        if isinstance(layer, AttentiveStatisticsPooling):
            setattr(module, name, _AttentivePooling(layer, dtype))
        elif isinstance(layer, StatisticsPooling):
            setattr(module, name, _Pooling(layer.eps))
        elif isinstance(layer, Conv1d):
            layer.conv = _Convolution(layer.conv, torch.float32 if name == "fc" else dtype)
            layer.padding = "valid"  # _Convolution pads, faster than torch does in bfloat16
        else:
            _swap_layers(layer, dtype)


class _Convolution(nn.Module):
    """A convolution with mirrored ends, as one matrix product. torch's reorders its weights every call."""

    def __init__(self, original: nn.Conv1d, dtype: torch.dtype) -> None:
        super().__init__()
        assert original.bias is not None
        self.offsets = [tap * original.dilation[0] for tap in range(original.kernel_size[0])]
        self.weight = nn.Buffer(original.weight.transpose(1, 2).flatten(1).to(dtype).contiguous())
        self.bias = nn.Buffer(original.bias.to(dtype))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        frames = x[0].to(self.weight.dtype)
        if reach := self.offsets[-1] // 2:
            before, after = frames[:, 1 : reach + 1].flip(1), frames[:, -reach - 1 : -1].flip(1)
            padded = torch.cat([before, frames, after], dim=1)
            frames = torch.cat([padded[:, offset : offset + frames.shape[1]] for offset in self.offsets])
        return _product(self.weight, frames, self.bias)[None]


class _AttentivePooling(nn.Module):
    """ECAPA's pooling. The wave's mean and deviation are the same at every frame, so they act as a bias."""

    def __init__(self, original: AttentiveStatisticsPooling, dtype: torch.dtype) -> None:
        super().__init__()
        first = original.tdnn.conv.conv
        channels = first.in_channels // 3
        self.frame_weight = nn.Buffer(first.weight[:, :channels, 0].to(dtype).contiguous())
        self.context_weight = nn.Buffer(first.weight[:, channels:, 0].contiguous())
        self.bias = nn.Buffer(first.bias.detach())
        self.activate = nn.Sequential(original.tdnn.activation, original.tdnn.norm, original.tanh)
        # This layer's bias is the same at every frame too, and cancels in the softmax over time.
        self.score_weight = nn.Buffer(original.conv.conv.weight[:, :, 0].to(dtype))
        self.least_variance = original.eps

    def forward(self, x: torch.Tensor, lengths: None = None) -> torch.Tensor:
        frames = x[0]
        mean, variance = _moments(frames)
        context = torch.addmv(self.bias, self.context_weight, self._statistics(mean, variance))
        hidden = self.activate((_product(self.frame_weight, frames) + context[:, None])[None])[0].to(
            frames.dtype
        )
        means, variances = [], []
        weights = self.score_weight.split(_CHANNELS_AT_ONCE)
        for rows, weight in zip(frames.split(_CHANNELS_AT_ONCE), weights, strict=True):
            values, attention = rows.float(), _product(weight, hidden).float().softmax(dim=1)
            means.append((attention * values).sum(dim=1))
            variances.append((values - means[-1][:, None]).square_().mul_(attention).sum(dim=1))
        return self._statistics(torch.cat(means), torch.cat(variances))[None, :, None]

    def _statistics(self, mean: torch.Tensor, variance: torch.Tensor) -> torch.Tensor:
        return torch.cat([mean, variance.clamp(self.least_variance).sqrt()])


class _Pooling(nn.Module):
    """The x-vector's pooling. SpeechBrain adds noise of 1 to 9 `eps` to the mean; this adds the middle."""

    def __init__(self, eps: float) -> None:
        super().__init__()
        self.eps = eps

    def forward(self, x: torch.Tensor, lengths: None = None) -> torch.Tensor:
        mean, variance = _moments(x[0].T)
        deviation = (variance * x.shape[1] / (x.shape[1] - 1)).sqrt()
        return torch.cat([mean + 5 * self.eps, deviation + self.eps])[None, None]


def _product(weight: torch.Tensor, frames: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """oneDNN compiles a kernel for each new shape. Idle frames, dropped afterwards, keep the shapes few."""
    length = frames.shape[1]
    if length > 1:
        frames = nn.functional.pad(frames, (0, -length % _FRAME_MULTIPLE))
    if frames.dtype == torch.float32 and frames.is_cpu and _HAS_MKL:
        result = torch.mkldnn_convolution(frames[None], weight[..., None], bias, [0], [1], [1], 1)[0]
    else:
        result = weight @ frames if bias is None else torch.addmm(bias[:, None], weight, frames)
    return result[:, :length]


def _moments(frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each channel's mean and variance over time, several times faster than torch.var_mean."""
    means, variances = [], []
    for rows in frames.split(_CHANNELS_AT_ONCE):
        values = rows.float()
        means.append(values.mean(dim=1))
        variances.append((values - means[-1][:, None]).square_().mean(dim=1))
    return torch.cat(means), torch.cat(variances)
