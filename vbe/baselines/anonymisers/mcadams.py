"""The McAdams anonymiser (Patino et al., 2021): shift the formants and keep the excitation."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vbe.corpus.audio import SAMPLE_RATE

ORDER = 20
HOP = SAMPLE_RATE // 100
FRAME = 2 * HOP
WINDOW = np.sin(np.pi * np.arange(FRAME) / FRAME)  # square-root Hann: applied twice, overlaps sum to one
ALPHA_RANGE = (0.5, 0.9)
PEAK = 32766 / 32768
FRAMES_AT_ONCE = 512


def anonymise(wave: np.ndarray, rng: np.random.Generator, alpha: float | None = None) -> np.ndarray:
    """The VoicePrivacy recipe: a random coefficient unless one is given, and output at full scale."""
    shifted = shift_formants(wave, alpha or rng.uniform(*ALPHA_RANGE))
    return (shifted * (PEAK / (np.abs(shifted).max() or 1))).astype(np.float32)


def shift_formants(wave: np.ndarray, alpha: float) -> np.ndarray:
    """Raise the angle of every complex LPC pole to the power `alpha`. Length and timing are kept."""
    padded = np.pad(wave, (HOP, HOP + -len(wave) % HOP))
    frames = sliding_window_view(padded, FRAME)[::HOP]
    hops = np.zeros((len(frames) + 1, HOP))
    for start in range(0, len(frames), FRAMES_AT_ONCE):
        block = frames[start : start + FRAMES_AT_ONCE] * WINDOW
        old = _burg(block)
        new = _polynomial(_warp(_poles(old), alpha))
        block = _filter(old, new, block) * WINDOW
        hops[start : start + len(block)] += block[:, :HOP]
        hops[start + 1 : start + 1 + len(block)] += block[:, HOP:]
    return hops.ravel()[HOP : HOP + len(wave)]


def _burg(frames: np.ndarray) -> np.ndarray:
    """Each row's prediction polynomial."""
    coefficients = np.zeros((len(frames), ORDER + 1))
    coefficients[:, 0] = 1
    forward, backward = frames, frames
    for order in range(1, ORDER + 1):
        forward, backward = forward[:, 1:], backward[:, :-1]
        energy = np.vecdot(forward, forward) + np.vecdot(backward, backward) + np.finfo(float).tiny
        reflection = (-2 * np.vecdot(forward, backward) / energy)[:, None]
        coefficients[:, : order + 1] += reflection * coefficients[:, order::-1]
        forward, backward = forward + reflection * backward, backward + reflection * forward
    return coefficients


def _poles(polynomials: np.ndarray) -> np.ndarray:
    companions = np.tile(np.eye(ORDER, k=-1), (len(polynomials), 1, 1))
    companions[:, 0] = -polynomials[:, 1:]
    return np.linalg.eigvals(companions)


def _warp(poles: np.ndarray, alpha: float) -> np.ndarray:
    angles = np.sign(poles.imag) * np.abs(np.angle(poles)) ** alpha
    return np.where(poles.imag == 0, poles, np.abs(poles) * np.exp(1j * angles))


def _polynomial(poles: np.ndarray) -> np.ndarray:
    coefficients = np.zeros((len(poles), ORDER + 1), complex)
    coefficients[:, 0] = 1
    for pole in poles.T:
        coefficients[:, 1:] -= pole[:, None] * coefficients[:, :-1]
    return coefficients.real


def _filter(numerators: np.ndarray, denominators: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """`scipy.signal.lfilter` with another filter for every row, stepping through time for all at once."""
    history = sliding_window_view(np.pad(frames, ((0, 0), (ORDER, 0))), ORDER + 1, axis=1)
    output = np.zeros((ORDER + FRAME, len(frames)))
    output[ORDER:] = np.einsum("ftk,fk->tf", history, numerators[:, ::-1].copy())
    feedback = denominators[:, :0:-1].T.copy()
    for time in range(FRAME):
        output[ORDER + time] -= np.einsum("kf,kf->f", feedback, output[time : time + ORDER])
    return output[ORDER:].T
