"""The source of the voice with the vocal tract taken away: its harmonics, and the shape of its pulses.

The pulses' shape lies in the phase of the wave, which no spectrogram shows. An anonymiser that filters or
stretches the recording, and does not synthesise it afresh, passes it on.
"""

from itertools import combinations_with_replacement, pairwise

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from vbe.corpus.audio import SAMPLE_RATE
from vbe.features.source_filter.prediction import (
    FLOOR,
    SourceFilterFeature,
    louder_and_softer,
    residual,
    spectra,
)

BAND_EDGES_HZ = (0, 500, 1200, 2000, 3000)
PULSE_RATE = SAMPLE_RATE // 2
SMOOTHING = PULSE_RATE // 40  # longer than a pitch period, shorter than a speech sound
LAGS = np.arange(-128, 128)


class Excitation(SourceFilterFeature):
    name = "excitation"
    recipe = "1"

    def statistics(self, wave: np.ndarray) -> list[np.ndarray]:
        source = residual(wave)
        return [*_harmonics(source), *_pulses(source)]


def _harmonics(source: np.ndarray) -> list[np.ndarray]:
    """The fine spectrum up to 2 kHz, and the cepstrum over the periods of speech."""
    spectrum = np.log(np.abs(spectra(source, 1024, 160)[:, :200]) + FLOOR)
    level = spectrum.mean(axis=1)
    spectrum -= level[:, None]
    cepstrum = fft.irfft(spectrum, 1024, norm="ortho")[:, 24:320]
    voiced, _ = louder_and_softer(cepstrum, cepstrum.max(axis=1), 50)
    groups = (*louder_and_softer(spectrum[:, :128], level, 50), voiced)
    return [moment(rows, axis=0) for rows in groups for moment in (np.mean, np.std)]


def _pulses(source: np.ndarray) -> list[np.ndarray]:
    """The average wave around a burst of energy in each band, and how the bands' bursts line up."""
    length, size = len(source) // 2, fft.next_fast_len(len(source) // 2 + len(LAGS))
    spectrum, hertz = fft.rfft(source, 2 * size)[:size], np.arange(size) * PULSE_RATE / size
    bands = [
        fft.ifft(spectrum * ((low < hertz) & (hertz <= high)))[:length]
        for low, high in pairwise(BAND_EDGES_HZ)
    ]
    whole = np.sum(bands, axis=0)
    loudness = _loudness(whole)
    weight = np.minimum(loudness / np.percentile(loudness, 70), 1)  # pauses count for little

    def bursts(envelope: np.ndarray) -> np.ndarray:
        return fft.rfft((envelope - uniform_filter1d(envelope, SMOOTHING)) * weight, size)

    def correlation(first: np.ndarray, second: np.ndarray, lags: np.ndarray) -> np.ndarray:
        return fft.irfft(first.conj() * second, size)[lags] / weight.sum()

    whole, *bands = (band / _loudness(band) for band in (whole, *bands))
    envelopes, lowest = [bursts(np.abs(band)) for band in bands], fft.rfft(bands[0].real, size)
    return [
        correlation(bursts(np.abs(whole) ** 2), fft.rfft(whole.real, size), LAGS),
        *(4 * correlation(envelope, lowest, LAGS[::4]) for envelope in envelopes),
        *(8 * correlation(a, b, LAGS[32:-32:3]) for a, b in combinations_with_replacement(envelopes, 2)),
    ]


def _loudness(band: np.ndarray) -> np.ndarray:
    return np.sqrt(uniform_filter1d(np.abs(band).astype(float) ** 2, SMOOTHING).clip(FLOOR**2)).astype(
        np.float32
    )
