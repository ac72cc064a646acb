"""Why two runs' figures cannot be set against each other."""

import numpy as np

from vbe.store.records import Run
from vbe.tracks.evidence import Evidence, Split


def other_inputs(first: Run, other: Run, evidence: tuple[Evidence, Evidence]) -> str:
    """The cause, for two runs whose scored utterances or references are known to differ."""
    ours, theirs = (run.provenance["settings"] for run in (first, other))
    one, another = (own.all(Split).get(()) for own in evidence)
    if one and another:
        counts = [len(np.unique(split.speaker[split.role != "spare"])) for split in (one, another)]
        if counts[0] != counts[1]:
            return f"another N ({counts[0]} and {counts[1]} speakers)"
        if len(odd := np.setxor1d(one.utterance, another.utterance)):
            return f"{len(odd)} utterances are in only one run, such as {odd[0]}"
    for setting in ("seed", "references", "utility_subset", "language"):
        if ours.get(setting) != theirs.get(setting):
            values = " and ".join(
                "default" if own.get(setting) is None else str(own[setting]) for own in (ours, theirs)
            )
            return f"another --{setting.replace('_', '-')} ({values})"
    if one and another and not np.array_equal(one.recording, another.recording):
        return "other recordings are known"
    return "other inputs or transcripts"


def same_audio(first: Run, other: Run) -> bool:
    """Whether the two systems' outputs are sample for sample the same."""
    ours, theirs = (
        run.provenance["data"].get("purified") or run.provenance["data"].get("anonymised")
        for run in (first, other)
    )
    return bool(ours and theirs and ours["fingerprint"] == theirs["fingerprint"])


def models_of(run: Run, names: set[str]) -> list[tuple[object, ...]]:
    """What decides the output of these models of a run."""
    cards = run.provenance["models"]
    return [
        (name, *(cards.get(name, {}).get(part) for part in ("revision", "recipe"))) for name in sorted(names)
    ]
