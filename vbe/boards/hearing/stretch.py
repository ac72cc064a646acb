"""What of an entry's file is listened to: the stretch where the words are, without added drones.

A hum or a burst of noise hides no one from a person, who listens past it, but it swamps features that sum
up a whole file. The original tells only where to cut, and none of it enters the result. The recogniser hears
the same cut as the attacker, so misleading the cut loses the words.
"""

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening

from vbe.boards.hearing.alignment import HOP, align, frame_power
from vbe.boards.hearing.drones import without_drones
from vbe.boards.hearing.pulses import own_samples

_PAUSE = 10 ** (-25 / 10)  # of the speech's power
_LEAST_CUT = 10  # frames; an ordinary change of timing skips fewer
_MARGIN = 3  # frames
_SAME_TIMING = 0.9  # the share of frames that keep the original's pace


def spoken_part(wave: np.ndarray, original: np.ndarray) -> np.ndarray:
    """The wave itself, if nothing was added to it."""
    # A drone would mislead the cut. One that is cut out anyway must not cost the speech its frequencies.
    quiet = without_drones(wave, original)
    place = align(original, quiet)
    if len(wave) > len(original) + _MARGIN * HOP and (own := own_samples(quiet, original, place)) is not None:
        return without_drones(wave[own], original)
    cut = _added(wave, quiet, original, place)
    if not cut.any():
        return quiet
    return without_drones(wave[~np.repeat(binary_dilation(cut), HOP)[: len(wave)]], original)


def _added(wave: np.ndarray, quiet: np.ndarray, original: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Which frames match nothing in the original, or are loud where it is silent."""
    before, after = frame_power(original), frame_power(quiet)
    spoken = before > _PAUSE * np.quantile(before, 0.9)
    near_speech = binary_dilation(spoken, iterations=_MARGIN)

    matched = np.zeros(len(after), bool)
    matched[place] = True
    # Slower speech skips single frames, which are its own.
    added = binary_opening(~matched, np.ones(_LEAST_CUT, bool))
    words = np.zeros(len(after), bool)
    words[place[near_speech]] = True
    level = np.quantile(after[place[spoken]], 0.75) if spoken.any() else np.inf
    outside = binary_opening(~words, np.ones(_MARGIN, bool))
    cut = (added & (after > _PAUSE * level)) | (outside & (after > 2 * level))
    cut |= binary_opening(added, np.ones(5 * _LEAST_CUT, bool))
    # A longer file that keeps the original's pace has no pauses of its own.
    if len(after) > len(before) + _MARGIN and np.mean(np.diff(place) == 1) > _SAME_TIMING:
        cut |= binary_opening(~matched, np.ones(_MARGIN + 1, bool))
    # The alignment is a little loose, so a cut spreads over neighbours that are far louder than expected.
    expected = np.zeros(len(after))
    np.maximum.at(expected, place, before * level / np.quantile(before[spoken], 0.75) if spoken.any() else 0)
    return binary_dilation(
        cut, iterations=_LEAST_CUT // 2, mask=frame_power(wave) > np.maximum(10 * expected, level / 4)
    )
