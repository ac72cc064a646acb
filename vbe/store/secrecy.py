"""A benchmark entry's evidence without what would tell entrants which utterances are the references."""

from dataclasses import replace
from typing import Any

import numpy as np

from vbe.metrics.ranks import Ranks
from vbe.tracks.evidence import Evidence, Split
from vbe.utility.base import measures


def without_split(evidence: Evidence) -> Evidence:
    """Ranks lose their utterances. Speakers are renumbered too, as a count of inputs betrays a recording."""
    shown, split, random = Evidence(), evidence.get(Split), np.random.default_rng()
    speakers, first = np.unique(split.speaker, return_index=True)
    aliases = np.array([f"speaker {number + 1}" for number in random.permutation(len(speakers))])
    blank = np.full(len(speakers), "")
    order = aliases.argsort()
    shown.add(Split(blank, aliases[order], split.gender[first][order], blank))
    for key, ranks in evidence.all(Ranks).items():
        named = replace(ranks, utterance=np.full(len(ranks.speaker), ""))
        named = replace(named, speaker=aliases[speakers.searchsorted(ranks.speaker)])
        order = random.permutation(len(ranks.speaker))
        columns: dict[str, Any] = {n: a[order] for n, a in vars(named).items() if isinstance(a, np.ndarray)}
        shown.add(replace(named, **columns), *key)
    for measure in measures().values():
        for key, record in evidence.all(measure.record).items():
            shown.add(record, *key)
    return shown
