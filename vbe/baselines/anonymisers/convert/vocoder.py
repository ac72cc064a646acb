"""A source-filter vocoder: pulses and noise, shaped every 10 ms by a spectral envelope."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal.windows import hann

from vbe.corpus.audio import SAMPLE_RATE

HOP = SAMPLE_RATE // 100
BANDS = 64
_FFT = 1024
_HERTZ = scipy.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
_MELS = np.log1p(_HERTZ / 700)
_CENTRES = np.linspace(0, _MELS[-1], BANDS)
_TRIANGLES = np.array([np.interp(_MELS, _CENTRES, band) for band in np.eye(BANDS)], np.float32)
_PULSED = np.interp(_HERTZ, [0, 2500, 8000], [1, 0.99, 0.4]).astype(np.float32)  # a voice is breathier above
_FLOOR = 1e-8
_FRAMES_AT_ONCE = 512


def envelopes(wave: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """Each frame's log power in BANDS mel bands, free of the ripple of its harmonics."""
    # Three periods long, a window has the same power wherever the pulses fall in it.
    phase = (np.arange(_FFT) - _FFT // 2) * pitch[:, None] / (3 * SAMPLE_RATE)
    windows = np.cos(np.pi * phase.clip(-0.5, 0.5)) ** 2
    power = np.abs(scipy.fft.rfft(_frames(wave, _FFT) * windows)) ** 2 / (windows**2).sum(1, keepdims=True)
    # A sinc over the lags is a moving mean over frequency, here one harmonic wide.
    lags = scipy.fft.fftfreq(_FFT, SAMPLE_RATE / _FFT)
    smooth = scipy.fft.rfft(scipy.fft.irfft(power) * np.sinc(lags * pitch[:, None])).real
    return np.log(smooth.clip(0) @ _TRIANGLES.T / _TRIANGLES.sum(axis=1) + _FLOOR)


def voicing(wave: np.ndarray) -> np.ndarray:
    """How periodic each frame is below 2 kHz, from 0 to 1."""
    window, periods = hann(4 * HOP), slice(SAMPLE_RATE // 450, SAMPLE_RATE // 65)
    power = np.abs(scipy.fft.rfft(_frames(wave, len(window)) * window, _FFT)) ** 2
    correlation = scipy.fft.irfft(power * ((_HERTZ > 70) & (_HERTZ < 2000)))
    taper = np.correlate(window, window, "full")[len(window) - 1 :] / (window @ window)
    peak = (correlation[:, periods] / taper[periods] ** 0.5).max(axis=1) / (correlation[:, 0] + _FLOOR)
    return np.interp(peak, [0.4, 0.65], [0, 1])


def synthesise(
    envelope: np.ndarray, voiced: np.ndarray, pitch: np.ndarray, length: int, rng: np.random.Generator
) -> np.ndarray:
    """`length` samples. Frame i of the other arrays is centred on sample i * HOP."""
    window = hann(2 * HOP, sym=False).astype(np.float32)
    pulses = _frames(_pulses(np.interp(np.arange(length) / HOP, np.arange(len(pitch)), pitch)), len(window))
    noise = _frames(rng.standard_normal(length, np.float32), len(window))
    wave = np.zeros(len(pitch) * HOP + _FFT, np.float32)
    for start in range(0, len(pitch), _FRAMES_AT_ONCE):
        block = slice(start, start + _FRAMES_AT_ONCE)
        share = voiced[block, None] * _PULSED
        source = np.sqrt(share) * scipy.fft.rfft(pulses[block] * window, _FFT)
        source += np.sqrt(1 - share) * scipy.fft.rfft(noise[block] * window, _FFT)
        for i, frame in enumerate(scipy.fft.irfft(source * _filters(envelope[block])), start):
            wave[i * HOP : i * HOP + _FFT] += frame
    return wave[HOP : HOP + length]


def _frames(wave: np.ndarray, size: int) -> np.ndarray:
    return sliding_window_view(np.pad(wave, size // 2), size)[::HOP]


def _pulses(pitch: np.ndarray) -> np.ndarray:
    """Equal harmonics up to the Nyquist frequency, summed in closed form, with the power of unit noise."""
    half_phase = np.pi * ((np.cumsum(pitch / SAMPLE_RATE) + 0.5) % 1 - 0.5)
    terms = 2 * np.floor(SAMPLE_RATE / 2 / pitch) + 1
    total = terms * np.sinc(terms * half_phase / np.pi) / np.sinc(half_phase / np.pi) - 1
    return (total * np.sqrt(pitch / SAMPLE_RATE)).astype(np.float32)


def _filters(envelope: np.ndarray) -> np.ndarray:
    """Of minimum phase, like a vocal tract: it rings after a pulse and never before."""
    cepstrum = scipy.fft.irfft(envelope @ _TRIANGLES)[:, : _FFT // 2]
    cepstrum[:, 0] /= 2
    return np.exp(scipy.fft.rfft(cepstrum, _FFT))
