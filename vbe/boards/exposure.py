"""Scoring an utterance as the original audio, as the attacker of the original speech would.

Putting the original among the processed speech is not enough. An attacker who has learnt the processed
voices misses it there, so spoiling a file would pay.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from vbe.tracks.attacks import field
from vbe.tracks.evidence import Evidence, Learnt, Split, Vectors
from vbe.tracks.scenarios import splits


def exposed(untouched: Collection[str], evidence: Evidence) -> Evidence:
    """With the learning attackers' scores for these utterances taken from the original."""
    if not untouched:
        return evidence
    plain = Evidence()
    for key, split in evidence.all(Split).items():
        plain.add(split, *key)
    for (feature, version), vectors in evidence.all(Vectors).items():
        if version == "original":
            plain.add(vectors, feature, "anonymised")
    on_original, changed = field(plain).all(Learnt), Evidence()
    for (feature, scenario, subset), learnt in evidence.all(Learnt).items():
        if theirs := on_original.get((feature, "reference-informed", subset)):
            chosen = np.isin(learnt.utterance, _given_away(splits(evidence)[subset], untouched))[:, None]
            inputs = np.hstack([learnt.inputs * ~chosen, theirs.inputs * chosen])
            references = np.hstack([learnt.references, theirs.references])
            changed.add(replace(learnt, inputs=inputs, references=references), feature, scenario, subset)
    return evidence | changed


def _given_away(split: Split, untouched: Collection[str]) -> np.ndarray:
    """Also all of a speaker's inputs if most of their references are spoilt, which would hide the rest."""
    spoilt, reference = np.isin(split.utterance, list(untouched)), split.role == "reference"
    speakers, own = np.unique(split.speaker[reference], return_inverse=True)
    hidden = speakers[2 * np.bincount(own, spoilt[reference]) > np.bincount(own)]
    return split.utterance[spoilt | np.isin(split.speaker, hidden)]
