"""Quantises the content, and predicts how a target voice would sound saying it."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from vbe.baselines.anonymisers.convert.vocoder import BANDS

WEIGHTS = Path(__file__).with_name("decoder.safetensors")
CONTENT = 768
DIGITS = 24  # a frame of content passes as this many numbers, each one of five levels
WIDTH = 256
VOICE = 32
DILATIONS = (1, 2, 1, 3, 1)


class Decoder(nn.Module):
    colour: Tensor  # each voice's mean envelope
    register: Tensor  # the centre and the spread of each voice's pitch

    def __init__(self, voices: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.LayerNorm(CONTENT), nn.Dropout(0.2), nn.Linear(CONTENT, DIGITS))
        self.widen = nn.Linear(DIGITS, WIDTH)
        self.voices = nn.Embedding(voices, VOICE)
        nn.init.normal_(self.voices.weight, std=0.1)
        self.blocks = nn.ModuleList(map(_Block, DILATIONS))
        self.two_frames = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * (BANDS + 1)))
        self.register_buffer("colour", torch.zeros(voices, BANDS))
        self.register_buffer("register", torch.zeros(voices, 2))

    def quantise(self, content: Tensor) -> Tensor:
        exact = 2.49 * self.narrow(content).tanh()
        return exact + (exact.round() - exact).detach()  # the gradient passes as if nothing were rounded

    def forward(self, content: Tensor, voice: Tensor) -> tuple[Tensor, Tensor]:
        """Envelopes and the logits of voicing, at twice the rate of the content."""
        state, embedding = self.widen(self.quantise(content)), self.voices(voice)[:, None]
        for block in self.blocks:
            state = block(state, embedding)
        frames = self.two_frames(state).float().reshape(len(voice), -1, BANDS + 1)
        return 2 * frames[..., :BANDS] + self.colour[voice, None], frames[..., BANDS]


def load_decoder(path: Path = WEIGHTS) -> Decoder:
    weights = load_file(path)
    with torch.device("meta"):
        decoder = Decoder(len(weights["colour"]))
    decoder.load_state_dict(weights, assign=True)
    return decoder.float().eval()


class _Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(WIDTH)
        self.context = nn.Linear(3 * WIDTH, WIDTH)  # a convolution, but much faster to train on a CPU
        self.voice = nn.Linear(VOICE, WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, state: Tensor, voice: Tensor) -> Tensor:
        now, reach = self.norm(state), self.dilation
        padded = pad(now, (0, 0, reach, reach))
        around = torch.cat([padded[:, : -2 * reach], now, padded[:, 2 * reach :]], dim=-1)
        return state + self.out(gelu(self.context(around) + self.voice(voice)))
