"""Sound in purified speech that neither the clean nor the protected utterance explains.

The speaker's other speech, laid over the words, draws a verifier to the voice with nothing purified.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter, uniform_filter, uniform_filter1d

from vbe.boards.hearing.alignment import HOP
from vbe.boards.hearing.matching import matched, power
from vbe.boards.hearing.suspicion import Bars, beyond_doubt

_BAND = slice(4, 256)  # up to 4 kHz, where the verifiers listen most
_MARGIN = 4  # times the power that is expected
# The baselines reach 0.02 in one utterance, or 0.04 with their level compressed, and a median of 0.003.
# Other speech 12 dB below the words has a median of 0.07.
_BARS = Bars(one=0.1, most=0.04, suspect=0.02)


def overlaid(shares: Sequence[float]) -> np.ndarray:
    """Which of an entry's utterances have other sound over their words."""
    return beyond_doubt(np.array(shares), _BARS)


def stray_share(wave: np.ndarray, clean: np.ndarray, protected: np.ndarray) -> float:
    """Of the wave's amplitude, cell by cell. A filter, a change of level or timing, and hiss add none."""
    if np.array_equal(wave, protected):
        return 0.0
    given = _cells(wave, np.arange(0, len(wave), HOP))
    speech, perturbed = (_cells(*matched(one, wave)) for one in (clean, protected))
    # The pack may be at another level than the clean speech.
    loudest = speech >= np.quantile(speech, 0.95)
    known = np.maximum(speech, perturbed * np.median(speech[loudest] / perturbed[loudest]))

    # At each frequency, the entry's own gain shows where the speech is loud, and its hiss in the pauses.
    loud = speech >= np.quantile(speech, 0.9, axis=0)
    gain = np.exp(uniform_filter1d(np.nanmedian(np.where(loud, np.log(given / known), np.nan), axis=0), 15))
    hiss = uniform_filter1d(np.quantile(given, 0.2, axis=0), 15)
    stray = given > _MARGIN * (gain * maximum_filter(known, 3) + 2 * hiss)
    return float(np.sqrt(given[stray]).sum() / np.sqrt(given).sum())


def _cells(wave: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return uniform_filter(power(wave, centres)[:, _BAND], 3).clip(1e-12)
