"""A 1-D U-Net of residual TDNN blocks, told the step through FiLM. Tensors are (batch, frames, width)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad, silu

WIDTH = 256
LEVELS = 2  # each halves the frame rate
DILATIONS = (1, 2, 4)  # at the lowest rate
STEP_SIZE = 8  # of the step's code


class UNet(nn.Module):
    """It gives a gain and an addition for each latent, so it can both mask and synthesise.

    Untrained, the gains are 1 and the additions 0, and the guide has no say.
    """

    centre: Tensor  # of the inputs
    spread: Tensor  # of the latents

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(()))
        self.entry, self.guide = nn.Linear(inputs, WIDTH), _zeroed(nn.Linear(1, WIDTH, bias=False))
        self.down, self.up = (nn.ModuleList(Block() for _ in range(LEVELS)) for _ in range(2))
        self.merge = nn.ModuleList(nn.Linear(2 * WIDTH, WIDTH) for _ in range(LEVELS))
        self.split = nn.ModuleList(nn.Linear(WIDTH, 2 * WIDTH) for _ in range(LEVELS))
        self.middle = nn.ModuleList(Block(dilation) for dilation in DILATIONS)
        self.last, self.exit = Block(), _zeroed(nn.Linear(WIDTH, 2 * size))

    def forward(self, features: Tensor, step: Tensor, guide: Tensor | None) -> tuple[Tensor, Tensor]:
        """`step` runs from 0 to 1, and has one value for each item of the batch."""
        batch, frames, _ = features.shape
        code = torch.cos(step[:, None, None] * torch.arange(STEP_SIZE, device=step.device))
        states = self.entry((features - self.centre) / self.spread)
        if guide is not None:
            states = states + self.guide(guide)
        states, skipped = pad(states, (0, 0, 0, -frames % 2**LEVELS)), []
        for block, merge in zip(self.down, self.merge, strict=True):
            skipped.append(block(states, code))
            states = merge(skipped[-1].reshape(batch, -1, 2 * WIDTH))
        for block in self.middle:
            states = block(states, code)
        for block, split in zip(self.up, self.split, strict=True):
            states = block(skipped.pop() + split(states).reshape(batch, -1, WIDTH), code)
        gain, addition = self.exit(self.last(states, code)[:, :frames]).float().chunk(2, dim=2)
        return 2 * torch.sigmoid(gain / 2), addition * self.spread / 3

    def matrices(self) -> list[nn.Parameter]:
        """The large ones, but for the last."""
        weights = (one for one in self.parameters() if one.ndim == 2 and one is not self.exit.weight)
        return [one for one in weights if min(one.shape) > STEP_SIZE]


class Block(nn.Module):
    """The convolution is one matrix product over three shifted copies, which a CPU does fastest."""

    def __init__(self, dilation: int = 1) -> None:
        super().__init__()
        self.dilation = dilation
        self.context, self.mix = nn.Linear(3 * WIDTH, WIDTH), _zeroed(nn.Linear(WIDTH, WIDTH))
        self.film = _zeroed(nn.Linear(STEP_SIZE, 2 * WIDTH))

    def forward(self, states: Tensor, code: Tensor) -> Tensor:
        padded = pad(layer_norm(states, (WIDTH,)), (0, 0, self.dilation, self.dilation))
        shifted = [padded.narrow(1, shift * self.dilation, states.shape[1]) for shift in range(3)]
        scale, offset = self.film(code).chunk(2, dim=2)
        return states + self.mix(silu(torch.addcmul(offset, self.context(torch.cat(shifted, 2)), 1 + scale)))


def _zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
