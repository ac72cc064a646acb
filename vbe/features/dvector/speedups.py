"""The d-vector's LSTM in less precision, as far as Resemblyzer's weights bear it."""

import math
from copy import deepcopy

import torch
from torch import Tensor
from torch.nn.functional import pad

from vbe.features.dvector.int8_lstm import Int8LSTM
from vbe.features.dvector.network import N_MELS, SIZE, DVectorNetwork, in_equal_batches
from vbe.features.dvector.speech import WINDOW_STEP_FRAMES

# Driven hard, the first layer turns chaotic and magnifies rounding errors a thousandfold. In 18,000 windows
# of clean and distorted speech, that happened only once the RMS of its output had passed 0.27.
_CALM_RMS = 0.2
_SHRILL_POWER = 5  # with this much in the upper bands it is seldom calm, so bfloat16 is not worth a try
_SETTLING_FRAMES = 32
_WINDOWS_AT_ONCE = 192


class QuickStates:
    """Stands in for `DVectorNetwork.states`: the first layer in bfloat16 while calm, the rest in int8."""

    def __init__(self, network: DVectorNetwork) -> None:
        self._exact_first = network.first
        self._rough_first = deepcopy(network.first).bfloat16()
        self._rest = Int8LSTM(network.rest)

    def __call__(self, mel: Tensor) -> Tensor:
        batches = mel.split(_WINDOWS_AT_ONCE, dim=1)
        return torch.cat([self._rest.last_output(self._first(batch)) for batch in batches])

    def _first(self, mel: Tensor) -> Tensor:
        frames = torch.empty(*mel.shape[:2], SIZE, dtype=torch.bfloat16)
        calm = mel[..., N_MELS // 2 :].sum(dim=2).amax(dim=0) < _SHRILL_POWER
        if calm.any():
            frames[:, calm] = rough = self._by_halves(mel[:, calm].bfloat16())
            calm[calm.clone()] = rough.norm(dim=2).amax(dim=0) < _CALM_RMS * math.sqrt(SIZE)
        if not calm.all():
            frames[:, ~calm] = in_equal_batches(self._exactly, mel[:, ~calm])
        return frames

    def _by_halves(self, mel: Tensor) -> Tensor:
        """A calm layer soon forgets how it started, so a window can end on the run that starts the next."""
        heads, tails = mel[: WINDOW_STEP_FRAMES + _SETTLING_FRAMES], mel[WINDOW_STEP_FRAMES:]
        followed = (tails == heads[: len(tails)].roll(-1, dims=1)).all(dim=2).all(dim=0)
        followed[-1] = False
        own_tails = pad(tails[:, ~followed], (0, 0, 0, 0, 0, len(heads) - len(tails)))
        runs = in_equal_batches(self._roughly, torch.cat([heads, own_tails], dim=1))
        count = len(followed)
        endings = torch.where(followed, torch.arange(count) + 1, count + (~followed).cumsum(dim=0) - 1)
        return torch.cat([runs[:, :count], runs[_SETTLING_FRAMES : len(tails), endings]])

    def _exactly(self, mel: Tensor) -> Tensor:
        return self._exact_first(mel)[0].bfloat16()

    def _roughly(self, mel: Tensor) -> Tensor:
        # The cells sum over 160 frames. They stay in float32, which cuts the error of bfloat16 tenfold.
        cells = torch.zeros(1, mel.shape[1], SIZE)
        return self._rough_first(mel, (cells.bfloat16(), cells))[0]
