"""torch's LSTM with its matrix products in 8-bit integers, for inference only.

Plain rounding to 8 bits is too coarse, because a cell adds up the same error at every step. So weights and
activations are rounded up at some steps and down at others, and the errors cancel in the cell. Integer sums
are exact, so no sequence's result depends on the others in its batch.
"""

import numba
import numpy as np
import torch
from numpy import float32, ndarray
from torch import Tensor, nn

_ROUNDINGS = 8  # of each weight matrix, used in turn
_LARGEST = float32(127)
_HALF = float32(0.5)
# The [9/8] Padé approximant of tanh, in powers of x squared. With x clamped, it is within 1e-5.
_NUMERATOR = tuple(map(float32, (1, 990, 135135, 4729725, 34459425)))
_DENOMINATOR = tuple(map(float32, (45, 13860, 945945, 16216200, 34459425)))
_CLAMP = float32(6.297)

compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"})


class Int8LSTM:
    def __init__(self, original: nn.LSTM) -> None:
        self._layers = [_Layer(*weights) for weights in original.all_weights]

    def last_output(self, frames: Tensor) -> Tensor:
        """From (steps, sequences, size) to (sequences, size). The input is as wide as the state."""
        _, rows, size = frames.shape
        source, *states = (_Signal(rows, size) for _ in range(1 + len(self._layers)))
        cells, output = np.zeros((len(states), rows, size), float32), np.empty((rows, size), float32)
        sums = np.empty((2, rows, 4 * size), np.int32)
        of_input, of_state = torch.from_numpy(sums)
        for step, frame in enumerate(frames):
            below = source
            below.set(frame.float().numpy())
            for layer, state, cell in zip(self._layers, states, cells, strict=True):
                input_weight, state_weight = layer.roundings[step % _ROUNDINGS]
                torch._int_mm(below.integers, input_weight, out=of_input)
                torch._int_mm(state.integers, state_weight, out=of_state)
                _advance(sums, below.scales, state.scales, layer.scales, layer.bias, cell, output)
                state.set(output)
                below = state
        return torch.from_numpy(output)


class _Layer:
    """The weights on the input and on the state, as integers with a scale for each gate."""

    def __init__(self, input_weight: Tensor, state_weight: Tensor, *biases: Tensor) -> None:
        weights = torch.stack([input_weight, state_weight])
        scales = weights.abs().amax(dim=2, keepdim=True) / (int(_LARGEST) - 1)
        running_totals = torch.stack([(weights / scales * n).round() for n in range(_ROUNDINGS + 1)])
        self.roundings = [pair.mT.unbind() for pair in running_totals.diff(dim=0).to(torch.int8)]
        self.scales, self.bias = scales.squeeze(2).numpy(), torch.stack(biases).sum(dim=0).numpy()


class _Signal:
    """The newest activations, as integers with a scale for each sequence."""

    def __init__(self, rows: int, size: int) -> None:
        self._integers, self._residues = np.zeros((rows, size), np.int8), np.zeros((rows, size), float32)
        self.integers, self.scales = torch.from_numpy(self._integers), np.zeros(rows, float32)

    def set(self, values: ndarray) -> None:
        _round(values, self._residues, self._integers, self.scales)


@compiled
def _advance(
    sums: ndarray,
    input_scales: ndarray,
    state_scales: ndarray,
    weight_scales: ndarray,
    bias: ndarray,
    cells: ndarray,
    output: ndarray,
) -> None:
    """One step of the cells, from the integer products with the input and with the state."""
    size = cells.shape[1]
    gates = np.empty(4 * size, float32)
    kinds = gates.reshape(4, size)
    enter, forget, value, leave = kinds[0], kinds[1], kinds[2], kinds[3]  # unpacked, they would not vectorise
    for row in range(len(cells)):
        cell, out, input_scale, state_scale = cells[row], output[row], input_scales[row], state_scales[row]
        for i in range(4 * size):
            of_input = float32(sums[0, row, i]) * input_scale * weight_scales[0, i]
            of_state = float32(sums[1, row, i]) * state_scale * weight_scales[1, i]
            gates[i] = bias[i] + of_input + of_state
        for i in range(size):
            cell[i] = _sigmoid(forget[i]) * cell[i] + _sigmoid(enter[i]) * _tanh(value[i])
        for i in range(size):
            out[i] = _sigmoid(leave[i]) * _tanh(cell[i])


@compiled
def _round(values: ndarray, residues: ndarray, integers: ndarray, scales: ndarray) -> None:
    """Write each row as integers and a scale. What is lost stays in `residues`, and joins the next step."""
    for row in range(len(values)):
        residue = residues[row]
        for i in range(len(residue)):
            residue[i] += values[row, i]
        scale = scales[row] = _largest_size(residue) / _LARGEST
        for i in range(len(residue)):
            rounded = np.rint(residue[i] / scale)
            residue[i] -= rounded * scale
            integers[row, i] = np.int32(rounded)


@compiled
def _largest_size(values: ndarray) -> float32:
    """Never 0. Sizes order as their bits do, and only a maximum of integers is vectorised."""
    bits, largest = values.view(np.int32), float32(1e-30).view(np.int32)
    for i in range(len(bits)):
        largest = max(largest, np.int32(bits[i] & 0x7FFFFFFF))
    return np.int32(largest).view(float32)


@compiled
def _tanh(x: float32) -> float32:
    x = min(max(x, -_CLAMP), _CLAMP)
    return x * _quartic(_NUMERATOR, x * x) / _quartic(_DENOMINATOR, x * x)


@compiled
def _quartic(c: tuple[float32, ...], x: float32) -> float32:
    return (((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]


@compiled
def _sigmoid(x: float32) -> float32:
    return _HALF + _HALF * _tanh(_HALF * x)
