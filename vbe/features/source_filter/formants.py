"""Where the resonances of the vocal tract lie, how sharp they are, and how they move together.

An anonymiser that shifts formants scrambles the energy at any fixed frequency. To the logarithms of the
resonances' own frequencies it adds little more than an offset, and it leaves their correlations alone.
"""

import numpy as np
from scipy import fft

from vbe.features.source_filter.prediction import (
    ORDER,
    SourceFilterFeature,
    louder_and_softer,
    predictors,
    spectra,
)

PAUSE_PERCENTILE = 30
QUANTILES = (5, 25, 50, 75, 95)
_GRID = np.linspace(0, np.pi, 513)


class Formants(SourceFilterFeature):
    name = "formants"
    recipe = "1"

    def statistics(self, wave: np.ndarray) -> list[np.ndarray]:
        polynomials, energy = predictors(spectra(wave))
        lines, level = line_frequencies(polynomials), np.log(energy)
        gaps = np.log(np.diff(lines, prepend=0, append=np.pi).clip(1e-4))  # a narrow gap is a sharp resonance
        speech, pauses = louder_and_softer(np.c_[np.log(lines), gaps, level], level, PAUSE_PERCENTILE)
        shape = np.c_[gaps, level]
        return [
            np.percentile(speech[:, :-1], QUANTILES, axis=0),
            pauses[:, :-1].mean(axis=0),
            _log_correlations(speech),
            _log_correlations(np.c_[shape[2:-2], shape[4:] - shape[:-4]]),
        ]


def line_frequencies(polynomials: np.ndarray) -> np.ndarray:
    """Each filter's line spectral frequencies: where its all-pass form has turned by a multiple of pi."""
    response = fft.rfft(polynomials, 2 * (len(_GRID) - 1))
    steps = 2 * np.angle(response[:, 1:] * response[:, :-1].conj()) + (ORDER + 1) * _GRID[1]
    phases = np.pad((steps % (2 * np.pi)).cumsum(axis=1), ((0, 0), (1, 0)))
    multiples = np.pi * np.arange(1, ORDER + 1)
    return np.array([np.interp(multiples, phase, _GRID) for phase in phases])


def _log_correlations(rows: np.ndarray) -> np.ndarray:
    """The matrix logarithm, under which correlation matrices can be compared as plain vectors."""
    scores = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-6)
    values, vectors = np.linalg.eigh(scores.T @ scores / len(rows))
    return ((vectors * np.log(values + 0.1)) @ vectors.T)[np.triu_indices(len(values))]
