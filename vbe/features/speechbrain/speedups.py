"""Faster equivalents of SpeechBrain's two networks, for inference on one wave at a time.

A wave is a matrix with a row for each frame, so a convolution is one matrix product. Idle rows follow the
wave's `count` frames, since oneDNN compiles a kernel for each shape. All of it is float32: the differences
between speakers lie in the last digits, and bfloat16 moves IdR by most of a point.
"""

import torch
from speechbrain.lobes.models.ECAPA_TDNN import (
    ECAPA_TDNN,
    AttentiveStatisticsPooling,
    SERes2NetBlock,
    TDNNBlock,
)
from speechbrain.lobes.models.Xvector import Xvector
from torch import Tensor, nn

from vbe.features.speechbrain.networks import MIDDLE_NOISE, SpeakerNetwork
from vbe.models.products import Linear, with_idle_rows

_CHANNELS_AT_ONCE = 256  # pooling a few channels at a time keeps what is made of them in the cache


def speed_up(network: SpeakerNetwork) -> SpeakerNetwork:
    """Swap the model of a frozen `network` in place."""
    model = network.embedding_model
    network.embedding_model = _Ecapa(model) if isinstance(model, ECAPA_TDNN) else _XVector(model)
    return network


class _XVector(nn.Module):
    def __init__(self, original: Xvector) -> None:
        super().__init__()
        *layers, pooling, self.last = original.blocks
        self.layers = [
            _Layer(convolution.conv, norm.norm, activation.negative_slope)
            for convolution, activation, norm in zip(layers[::3], layers[1::3], layers[2::3], strict=True)
        ]
        self.eps = pooling.eps

    def forward(self, bands: Tensor) -> Tensor:
        frames, count = with_idle_rows(bands[0]), bands.shape[1]
        for layer in self.layers:
            frames = layer(frames, count)
        mean, variance = _moments(frames[:count])
        deviation = (variance * count / (count - 1)).sqrt()
        return self.last(torch.cat([mean + MIDDLE_NOISE * self.eps, deviation + self.eps])[None, None])


class _Ecapa(nn.Module):
    def __init__(self, original: ECAPA_TDNN) -> None:
        super().__init__()
        first, *blocks = original.blocks
        self.first, self.blocks, self.joint = _layer(first), [*map(_Block, blocks)], _layer(original.mfa)
        self.pooling, self.norm = _AttentivePooling(original.asp), original.asp_bn
        self.last = _linear(original.fc.conv)

    def forward(self, bands: Tensor) -> Tensor:
        count = bands.shape[1]
        outputs = [self.first(with_idle_rows(bands[0]), count)]
        for block in self.blocks:
            outputs.append(block(outputs[-1], count))
        return self.last(self.norm(self.pooling(self.joint(torch.cat(outputs[1:], dim=1), count), count)))


class _Layer(nn.Module):
    """A convolution with mirrored ends, a rectifier with `slope` below zero, and a batch norm."""

    def __init__(self, convolution: nn.Conv1d, norm: nn.BatchNorm1d, slope: float = 0) -> None:
        super().__init__()
        taps = torch.arange(convolution.kernel_size[0], device=convolution.weight.device)
        self.offsets = (taps - len(taps) // 2) * convolution.dilation[0]
        self.linear, self.slope = _linear(convolution), slope
        assert norm.running_mean is not None and norm.running_var is not None
        self.scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        self.shift = norm.bias - norm.running_mean * self.scale

    def forward(self, frames: Tensor, count: int) -> Tensor:
        rectified = self.rectified(frames, count)
        return torch.addcmul(self.shift, rectified, self.scale, out=rectified)

    def rectified(self, frames: Tensor, count: int) -> Tensor:
        """Without the batch norm."""
        if len(self.offsets) > 1:
            wanted = (torch.arange(len(frames), device=frames.device)[:, None] + self.offsets).abs()
            mirrored = (count - 1 - (count - 1 - wanted).abs()).clamp(min=0)
            frames = frames.index_select(0, mirrored.ravel()).view(len(frames), -1)
        return self.linear.rectified(frames, self.slope)


class _Block(nn.Module):
    def __init__(self, original: SERes2NetBlock) -> None:
        super().__init__()
        self.first, self.last = _layer(original.tdnn1), _layer(original.tdnn2)
        self.chain = [_layer(block) for block in original.res2net_block.blocks]
        self.shortcut = _linear(original.shortcut.conv) if original.shortcut else nn.Identity()
        squeeze, excite = _linear(original.se_block.conv1.conv), _linear(original.se_block.conv2.conv)
        self.gains = nn.Sequential(squeeze, nn.ReLU(), excite, nn.Sigmoid())

    def forward(self, frames: Tensor, count: int) -> Tensor:
        hidden, carried = self.first(frames, count), 0
        for layer, part in zip(self.chain, hidden.chunk(len(self.chain) + 1, dim=1)[1:], strict=True):
            part.copy_(carried := layer(part + carried, count))
        # The last batch norm and the gains act on whole channels, so one pass applies both.
        last, hidden = self.last, self.last.rectified(hidden, count)
        gains = self.gains(hidden[:count].mean(dim=0, keepdim=True) * last.scale + last.shift)
        torch.addcmul(self.shortcut(frames), hidden, last.scale * gains, out=hidden)
        return hidden.add_(last.shift * gains)


class _AttentivePooling(nn.Module):
    """The wave's mean and deviation are the same at every frame, so they act as a bias."""

    def __init__(self, original: AttentiveStatisticsPooling) -> None:
        super().__init__()
        first = original.tdnn.conv.conv
        channels = first.in_channels // 3
        self.of_frames = Linear(first.weight[:, :channels, 0], None)
        self.of_context = Linear(first.weight[:, channels:, 0], first.bias)
        self.activate = nn.Sequential(original.tdnn.activation, original.tdnn.norm, original.tanh)
        # This layer's bias is the same at every frame too, and cancels in the softmax over time.
        weights = original.conv.conv.weight[..., 0].split(_CHANNELS_AT_ONCE)
        self.scorers = [Linear(weight, None) for weight in weights]
        self.least_variance = original.eps

    def forward(self, frames: Tensor, count: int) -> Tensor:
        context = self.of_context(self._statistics(*_moments(frames[:count])))
        hidden = self.activate(self.of_frames(frames) + context)
        means, variances = [], []
        for values, scorer in zip(frames[:count].split(_CHANNELS_AT_ONCE, dim=1), self.scorers, strict=True):
            scores = scorer(hidden)[:count]
            attention = scores.sub_(scores.amax(dim=0)).exp_()
            total = attention.sum(dim=0)
            means.append((attention * values).sum(dim=0) / total)
            variances.append((values - means[-1]).square_().mul_(attention).sum(dim=0) / total)
        return self._statistics(torch.cat(means), torch.cat(variances))

    def _statistics(self, mean: Tensor, variance: Tensor) -> Tensor:
        return torch.cat([mean, variance.clamp(self.least_variance).sqrt()])[None]


def _layer(block: TDNNBlock) -> _Layer:
    return _Layer(block.conv.conv, block.norm.norm)


def _linear(convolution: nn.Conv1d) -> Linear:
    return Linear(convolution.weight.transpose(1, 2).flatten(1), convolution.bias)


def _moments(frames: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance over time, several times faster than torch.var_mean."""
    means, variances = [], []
    for values in frames.split(_CHANNELS_AT_ONCE, dim=1):
        means.append(values.mean(dim=0))
        variances.append((values - means[-1]).square_().mean(dim=0))
    return torch.cat(means), torch.cat(variances)
