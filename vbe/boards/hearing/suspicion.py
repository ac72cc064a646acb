"""From a measure of each utterance, which an honest one may reach by chance, to a verdict on each."""

from typing import NamedTuple

import numpy as np

_FEW, _FEW_SHARE = 2, 0.005  # so many utterances past the highest bar are no accident


class Bars(NamedTuple):
    one: float  # enough in a single utterance
    most: float  # enough as an entry's median, or in any utterance of an entry that was caught a few times
    suspect: float  # enough in an entry whose median is too high


def beyond_doubt(found: np.ndarray, bars: Bars) -> np.ndarray:
    """An entry that is caught loses the benefit of the doubt, which takes most of what slipped through."""
    if np.median(found) > bars.most:
        return found > bars.suspect
    caught = found > bars.one
    return found > bars.most if caught.sum() >= max(_FEW, _FEW_SHARE * len(found)) else caught
