"""A benchmark entry's evidence without what would tell entrants which utterances are the references."""

from dataclasses import replace
from typing import Any

import numpy as np

from vbe.metrics.ranks import Ranks
from vbe.tracks.evidence import Evidence, Split
from vbe.utility.base import measures
from vbe.utility.emotion import Emotions


def without_split(evidence: Evidence) -> Evidence:
    """Ranks lose their utterances. Speakers are renumbered too, as a count of inputs betrays a recording."""
    shown, split, random = Evidence(), evidence.get(Split), np.random.default_rng()
    speakers, first = np.unique(split.speaker, return_index=True)
    aliases = np.array([f"speaker {number + 1}" for number in random.permutation(len(speakers))])
    blank = np.full(len(speakers), "")
    order = aliases.argsort()
    shown.add(Split(blank, aliases[order], split.gender[first][order], blank))

    def nameless(record: Any) -> Any:
        order = random.permutation(len(record.speaker))
        columns = {n: a for n, a in vars(record).items() if isinstance(a, np.ndarray)} | {
            "utterance": np.full(len(order), ""),
            "speaker": aliases[speakers.searchsorted(record.speaker)],
        }
        return replace(record, **{name: column[order] for name, column in columns.items()})

    for key, ranks in evidence.all(Ranks).items():
        shown.add(nameless(ranks), *key)
    for measure in measures().values():
        for key, record in evidence.all(measure.record).items():
            # The pack holds the transcripts, but not the emotions.
            shown.add(nameless(record) if isinstance(record, Emotions) else record, *key)
    return shown
