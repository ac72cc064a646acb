"""A pitch contour, parted from the height and the range of the voice that spoke it."""

from dataclasses import dataclass, field

import numpy as np

from vbe.features.f0 import HIGHEST_HZ, LOWEST_HZ
from vbe.features.f0.pyin import pyin

_USUAL_HZ = 150
_LEAST_SPREAD = 0.03  # half a semitone, or a monotone's jitter would be blown up into a melody
_FURTHEST = 2.5  # spreads from the centre; beyond lie mostly the tracker's octave errors


@dataclass(frozen=True)
class Intonation:
    contour: np.ndarray  # one standardised value every 10 ms, bridged where there is no voice
    centre: float  # this and the spread are of the logarithm of the pitch
    spread: float
    voiced: np.ndarray = field(
        default_factory=lambda: np.zeros(0, bool)
    )  # for each value, where it was measured

    @property
    def hertz(self) -> np.ndarray:
        return np.exp(self.centre + self.spread * self.contour)


def find_intonation(wave: np.ndarray) -> Intonation:
    pitch = np.log(pyin(wave, LOWEST_HZ, HIGHEST_HZ))
    [voiced] = np.nonzero(~np.isnan(pitch))
    if not len(voiced):
        return Intonation(np.zeros(len(pitch)), np.log(_USUAL_HZ), _LEAST_SPREAD, ~np.isnan(pitch))
    low, centre, high = np.percentile(pitch[voiced], [16, 50, 84])
    spread = max((high - low) / 2, _LEAST_SPREAD)
    contour = (np.interp(np.arange(len(pitch)), voiced, pitch[voiced]) - centre) / spread
    return Intonation(contour.clip(-_FURTHEST, _FURTHEST), centre, spread, ~np.isnan(pitch))
