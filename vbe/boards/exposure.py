"""Scoring an utterance as the original audio, as the attacker of the original speech would.

Putting the original among the processed speech is not enough. An attacker who has learnt the processed
voices misses it there, so spoiling a file would pay.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from vbe.metrics.ranks import Ranks
from vbe.tracks.attacks import field
from vbe.tracks.evidence import KINDS, Evidence, Learnt, Split, Vectors
from vbe.tracks.measure import completed, measure
from vbe.tracks.outcome import Figures, Outcome
from vbe.tracks.scenarios import splits


def expose(outcome: Outcome, untouched: Collection[str]) -> None:
    """Take the learning attackers' scores for these utterances from the original, and measure again."""
    if untouched:
        outcome.evidence, outcome.figures = measured(_exposed(outcome.evidence, untouched))


def measured(evidence: Evidence, without: Collection[str] = ()) -> tuple[Evidence, Figures]:
    """Ranked afresh, `without` the attackers who learnt in these scenarios."""
    kept = Evidence()
    for kind in KINDS.values():
        records: dict[tuple[str, ...], object] = evidence.all(kind)
        for key, record in records.items():
            if kind is not Ranks and not (kind is Learnt and key[1] in without):
                kept.add(record, *key)
    kept = completed("privacy", kept)
    return kept, measure("privacy", kept)


def _exposed(evidence: Evidence, untouched: Collection[str]) -> Evidence:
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
