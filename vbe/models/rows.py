"""The work around a fast matrix product, a row at a time. torch would pass over all rows many times.

The loops are of the plain kind that the compiler turns into vector instructions.
"""

import numba
import numpy as np
import torch
from torch import Tensor

MIXED_CHANNELS = 32  # by five rounds of sums and differences
LARGEST, ZERO = 127, 128  # of a byte

compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)


def rounded(rows: Tensor, largest: int = LARGEST) -> tuple[Tensor, Tensor]:
    """Each row turned by a Hadamard rotation and rounded to bytes, and the value of one step in each."""
    values = rows.float().contiguous().numpy()
    integers, steps = np.empty(values.shape, np.uint8), np.empty((*values.shape[:-1], 1), np.float32)
    _round(values.reshape(steps.size, -1), largest, integers.reshape(steps.size, -1), steps.ravel())
    return torch.from_numpy(integers), torch.from_numpy(steps)


def softmax(scores: Tensor) -> Tensor:
    """Of each row of a matrix on the CPU, which may be overwritten."""
    if scores.dtype != torch.bfloat16:
        return scores.softmax(-1)
    _bfloat16_softmax(scores.view(torch.uint16).numpy())
    return scores


@compiled
def _round(rows: np.ndarray, largest: int, integers: np.ndarray, steps: np.ndarray) -> None:
    row, spare = np.empty(rows.shape[1], np.float32), np.empty(rows.shape[1], np.float32)
    for at in range(len(rows)):
        _sums_and_differences(rows[at], row)
        for _ in range(2):
            _sums_and_differences(row, spare)
            _sums_and_differences(spare, row)
        top = np.int32(1 << 28)  # the bits of a tiny number; sizes compare as their bits do
        for i in range(len(row)):
            top = max(top, np.int32(np.float32(row[i]).view(np.int32) & 0x7FFFFFFF))
        gain = np.float32(largest) / np.int32(top).view(np.float32)
        for i in range(len(row)):
            integers[at, i] = np.int32(row[i] * gain + np.float32(ZERO + 0.5))
        steps[at] = MIXED_CHANNELS**-0.5 / gain


@compiled
def _sums_and_differences(row: np.ndarray, out: np.ndarray) -> None:
    half = len(row) // 2
    for i in range(half):
        first, second = row[2 * i], row[2 * i + 1]
        out[i], out[np.uint64(half + i)] = first + second, first - second


@compiled
def _bfloat16_softmax(scores: np.ndarray) -> None:
    """A bfloat16 is the upper half of a float32's bits."""
    row = np.empty(scores.shape[1], np.float32)
    for at in range(len(scores)):
        top = np.int32(-(1 << 31))
        for i in range(len(row)):
            top = max(top, _in_order(np.int32(scores[at, i] << 16)))
        largest, total = np.int32(_in_order(top)).view(np.float32), np.float32(0)
        for i in range(len(row)):
            row[i] = _exp(np.int32(scores[at, i] << 16).view(np.float32) - largest)
            total += row[i]
        share = np.float32(1) / total
        for i in range(len(row)):
            scores[at, i] = (np.float32(row[i] * share).view(np.int32) + 0x8000) >> 16


@compiled
def _in_order(bits: np.int32) -> np.int32:
    """From a float's bits to an integer that compares as the float does, and back."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@compiled
def _exp(x: np.float32) -> np.float32:
    """To four digits, of which bfloat16 keeps under three: a cubic between two powers of 2."""
    power = max(x * np.float32(1 / np.log(2)), np.float32(-80))
    whole = np.floor(power)
    rest = power - whole
    cubic = np.float32(1) + rest * (
        np.float32(0.695834) + rest * (np.float32(0.226067) + rest * np.float32(0.078025))
    )
    return np.int32(np.float32(cubic).view(np.int32) + (np.int32(whole) << 23)).view(np.float32)
