"""Faster equivalents of SpeechBrain's convolution and pooling layers, for inference on one wave at a time.

The networks stay SpeechBrain's own, but a wave's frames take the place of the batch, so that each frame's
channels lie together in memory. Only the layers here look across frames. All of it is float32: the
differences between speakers lie in the last digits, and bfloat16 moves IdR by most of a point.
"""

import torch
from speechbrain.lobes.models.ECAPA_TDNN import AttentiveStatisticsPooling, SEBlock
from speechbrain.nnet.CNN import Conv1d
from speechbrain.nnet.pooling import StatisticsPooling
from torch import Tensor, nn

from vbe.features.speechbrain.networks import MIDDLE_NOISE, SpeakerNetwork
from vbe.models.products import FrameLinear

_CHANNELS_AT_ONCE = 256  # pooling a few channels at a time keeps what is made of them in the cache


def speed_up(network: SpeakerNetwork) -> SpeakerNetwork:
    """Swap the layers of a frozen `network` in place."""
    _swap_layers(network.embedding_model)
    network.embedding_model.register_forward_pre_hook(lambda _, inputs: inputs[0].transpose(0, 1))
    return network


def _swap_layers(module: nn.Module) -> None:
    for name, layer in module.named_children():
        if isinstance(layer, AttentiveStatisticsPooling):
            setattr(module, name, _AttentivePooling(layer))
        elif isinstance(layer, StatisticsPooling):
            setattr(module, name, _Pooling(layer.eps))
        elif isinstance(layer, SEBlock):
            setattr(module, name, _Excitation(layer))
        elif isinstance(layer, nn.ReLU | nn.LeakyReLU):
            layer.inplace = True
        elif isinstance(layer, Conv1d):
            layer.conv = _Convolution(layer.conv)
            layer.padding = "valid"  # _Convolution pads
        else:
            _swap_layers(layer)


class _Convolution(nn.Module):
    """A convolution with mirrored ends, as one matrix product."""

    def __init__(self, original: nn.Conv1d) -> None:
        super().__init__()
        self.offsets = [tap * original.dilation[0] for tap in range(original.kernel_size[0])]
        self.linear = FrameLinear(original.weight.transpose(1, 2).flatten(1), original.bias)

    def forward(self, x: Tensor) -> Tensor:
        frames = x[..., 0]
        if reach := self.offsets[-1] // 2:
            padded = torch.cat([frames[1 : reach + 1].flip(0), frames, frames[-reach - 1 : -1].flip(0)])
            frames = torch.cat([padded[offset : offset + len(x)] for offset in self.offsets], dim=1)
        return self.linear(frames)[..., None]


class _Excitation(nn.Module):
    def __init__(self, original: SEBlock) -> None:
        super().__init__()
        _swap_layers(original)
        self.gains = nn.Sequential(original.conv1, original.relu, original.conv2, original.sigmoid)

    def forward(self, x: Tensor, lengths: None = None) -> Tensor:
        return x.mul_(self.gains(x.mean(dim=0, keepdim=True)))


class _AttentivePooling(nn.Module):
    """ECAPA's pooling. The wave's mean and deviation are the same at every frame, so they act as a bias."""

    def __init__(self, original: AttentiveStatisticsPooling) -> None:
        super().__init__()
        first = original.tdnn.conv.conv
        channels = first.in_channels // 3
        self.of_frames = FrameLinear(first.weight[:, :channels, 0], None)
        self.of_context = FrameLinear(first.weight[:, channels:, 0], first.bias)
        self.activate = nn.Sequential(original.tdnn.activation, original.tdnn.norm, original.tanh)
        # This layer's bias is the same at every frame too, and cancels in the softmax over time.
        weights = original.conv.conv.weight[..., 0].split(_CHANNELS_AT_ONCE)
        self.scorers = [FrameLinear(weight, None) for weight in weights]
        self.least_variance = original.eps

    def forward(self, x: Tensor, lengths: None = None) -> Tensor:
        frames = x[..., 0]
        context = self.of_context(self._statistics(*_moments(frames)))
        hidden = self.activate(self.of_frames(frames) + context)
        means, variances = [], []
        for values, scorer in zip(frames.split(_CHANNELS_AT_ONCE, dim=1), self.scorers, strict=True):
            scores = scorer(hidden)
            attention = scores.sub_(scores.amax(dim=0)).exp_()
            total = attention.sum(dim=0)
            means.append((attention * values).sum(dim=0) / total)
            variances.append((values - means[-1]).square_().mul_(attention).sum(dim=0) / total)
        return self._statistics(torch.cat(means), torch.cat(variances))[..., None]

    def _statistics(self, mean: Tensor, variance: Tensor) -> Tensor:
        return torch.cat([mean, variance.clamp(self.least_variance).sqrt()])[None]


class _Pooling(nn.Module):
    """The x-vector's pooling."""

    def __init__(self, eps: float) -> None:
        super().__init__()
        self.eps = eps

    def forward(self, x: Tensor, lengths: None = None) -> Tensor:
        mean, variance = _moments(x[:, 0])
        deviation = (variance * len(x) / (len(x) - 1)).sqrt()
        return torch.cat([mean + MIDDLE_NOISE * self.eps, deviation + self.eps])[None, None]


def _moments(frames: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance over time, several times faster than torch.var_mean."""
    means, variances = [], []
    for values in frames.split(_CHANNELS_AT_ONCE, dim=1):
        means.append(values.mean(dim=0))
        variances.append((values - means[-1]).square_().mean(dim=0))
    return torch.cat(means), torch.cat(variances)
