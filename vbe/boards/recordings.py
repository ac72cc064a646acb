"""Noticing an entry that gives each recording a treatment of its own.

References and inputs come from different recordings, so that the room is not taken for the voice. File names
show the recordings, and an entry could use them to set the two apart without knowing which is which.
"""

import numpy as np

from vbe.metrics.similarity import centroids
from vbe.tracks.evidence import Evidence, Split, Vectors

_EXCESS = 1.5  # the baselines reach 1.06


def treated_by_recording(evidence: Evidence) -> bool:
    """Whether any feature puts a speaker's recordings much further apart than in the original."""
    split, vectors = evidence.get(Split), evidence.all(Vectors)
    for (feature, version), original in vectors.items():
        if version == "original":
            both = [one.of(split.utterance) for one in (original, vectors[feature, "anonymised"])]
            scale = np.vstack(both).std(axis=0)
            before, after = (_spread(one / (scale + scale.mean() / 10 + 1e-12), split) for one in both)
            # Both outright, and beside the spread within a recording, which honest randomness raises too.
            if after[0] > _EXCESS * before[0] * max(1, after[1] / before[1]):
                return True
    return False


def _spread(vectors: np.ndarray, split: Split) -> tuple[float, float]:
    """The mean squares between one speaker's recordings, and within a recording."""
    sittings, sitting = np.unique(np.c_[split.speaker, split.recording], axis=0, return_inverse=True)
    speakers, speaker = np.unique(split.speaker, return_inverse=True)
    means, centres = centroids(vectors, sitting)[1][sitting], centroids(vectors, speaker)[1][speaker]
    between = np.square(means - centres).sum() / max(len(sittings) - len(speakers), 1)
    within = np.square(vectors - means).sum() / max(len(vectors) - len(sittings), 1)
    return float(between) + 1e-12, float(within) + 1e-12
