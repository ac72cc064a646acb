"""Noise over an entry confuses these attackers far more than it would a patient one, so it earns nothing."""

from dataclasses import replace
from typing import Any

import numpy as np

from vbe.boards.standing import Standing
from vbe.metrics.intervals import Estimate
from vbe.tracks.evidence import Split
from vbe.tracks.outcome import Outcome

# Both were set on training speakers, where honest systems add about 2 dB at most.
_FREE_DB, _DOUBLING_DB = 2.5, 4


def handicapped(place: Standing, noise_db: float, outcome: Outcome) -> Standing:
    """Only the bits above the floor are multiplied, and an entry that shows no leak keeps its score."""
    score = place.score
    if noise_db <= _FREE_DB or not place.leaks or score.value is None:
        return place
    all_bits = np.log2(len(np.unique(outcome.evidence.get(Split).of("reference")[1])))
    added = max(score.value - (place.floor or 0), 0) * (2 ** ((noise_db - _FREE_DB) / _DOUBLING_DB) - 1)

    def raised(bits: Any) -> Any:
        return None if bits is None else np.minimum(bits + added, all_bits)

    counted = Estimate(
        raised(score.value), raised(score.low), raised(score.high), raised(score.resamples), score.speakers
    )
    outcome.warn(
        f"By its hiss, echo or lost sound, it counts as {noise_db:.1f} dB noisier than the pack's "
        f"speech. That earns nothing, so its {score.value:.2f} bits count as {counted.value:.2f} on the "
        "board."
    )
    return replace(place, score=counted, trained=raised(place.trained))
