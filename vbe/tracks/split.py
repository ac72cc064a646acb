"""Which utterance plays which part. A split depends on the ids and the seed, never on audio or file order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vbe.corpus.speech import Corpus, LeftOut
from vbe.errors import InputError
from vbe.metrics.chance import can_show_a_leak
from vbe.tracks.evidence import Split

MOST_REFERENCES = 10
LEAST_SECRET = 10**18  # a seed this large cannot be guessed, and also picks the references' recordings


class Label(NamedTuple):
    utterance: str
    speaker: str
    recording: str = ""


def labels_of(corpus: Corpus) -> list[Label]:
    return [Label(u.id, u.speaker, u.recording) for u in corpus.utterances]


def shuffled(labels: Iterable[Label], seed: int) -> list[Label]:
    """In an order that adding or removing other utterances does not disturb."""
    return sorted(labels, key=lambda label: hashlib.sha256(f"{seed} {label.utterance}".encode()).digest())


def by_speaker(labels: Iterable[Label], seed: int) -> dict[str, list[Label]]:
    groups = defaultdict(list)
    for label in shuffled(labels, seed):
        groups[label.speaker].append(label)
    return dict(sorted(groups.items()))


def make_split(roles: Mapping[Label, str], genders: Mapping[str, str]) -> Split:
    table = [
        (label.utterance, label.speaker, genders.get(label.speaker, ""), roles[label], label.recording)
        for label in roles
    ]
    return Split(*(np.array(column) for column in zip(*sorted(table), strict=True)))


def privacy_roles(
    labels: Sequence[Label], seed: int, references: int | None
) -> tuple[dict[Label, str], list[LeftOut]]:
    """The same number of reference utterances for every speaker, and the speakers who have too few."""
    speakers = by_speaker(labels, seed)
    if len(speakers) < 2:
        raise InputError(
            f"Ranking needs at least two speakers, and there is only {next(iter(speakers), 'none')}: "
            "add speech, or state the speakers with --speakers."
        )
    count = references or _reference_count([len(own) for own in speakers.values()])
    roles = dict.fromkeys(labels, "spare")
    too_few = []
    for speaker, own in speakers.items():
        if len(own) > count:
            roles |= _speaker_roles(own, count, secret=seed >= LEAST_SECRET)
        else:
            too_few.append(
                LeftOut(f"speaker {speaker}", f"has {len(own)} of the {count + 1} utterances needed")
            )
    if len(speakers) - len(too_few) < 2:
        remedy = "lower --references" if count > 1 else "add speech, or state the speakers with --speakers"
        raise InputError(
            f"Each speaker needs {count + 1} utterances, {count} as the reference and one as an input, and "
            f"fewer than two of the {len(speakers)} speakers have that many: {remedy}."
        )
    return roles, too_few


def _reference_count(sizes: Sequence[int]) -> int:
    """A third of a typical speaker's utterances, but few enough for nine speakers in ten to take part."""
    usable = [size for size in sizes if size > 1] or [2]
    typical, small = np.quantile(usable, [0.5, 0.1], method="lower")
    return int(np.clip(min(typical // 3, small - 1), 1, MOST_REFERENCES))


def _speaker_roles(own: Sequence[Label], count: int, *, secret: bool) -> dict[Label, str]:
    """References and inputs from different recordings if possible, or the room would help the attacker."""
    recordings = defaultdict(list)
    for label in own:
        recordings[label.recording].append(label)
    smallest_first = sorted(recordings.values(), key=len)
    # What a reference's recording holds besides is not used, so take the small recordings.
    pool: list[Label] = []
    for recording in recordings.values() if secret else smallest_first:
        if len(pool) < count:
            pool += recording
    if len(pool) == len(own):
        pool = smallest_first[-1]
    if len(pool) < count or 10 * (len(own) - len(pool)) < len(own) - count:  # too few inputs would be left
        pool = list(own[:count])
    pooled = set(pool)
    chosen = [label for label in own if label in pooled][:count]
    return {label: "input" for label in own if label not in pooled} | dict.fromkeys(chosen, "reference")


def across_recordings(split: Split) -> np.ndarray | None:
    """Which inputs share no recording with their speaker's references. None if too few speakers have any."""
    recording = np.broadcast_to(split.recording, split.role.shape)
    sitting = np.strings.add(np.strings.add(split.speaker, "\t"), recording)
    enrolled = split.role == "reference"
    unsure = np.isin(split.speaker, split.speaker[enrolled & (recording == "")]) | (recording == "")
    apart = (split.role == "input") & ~unsure & ~np.isin(sitting, sitting[enrolled])
    speakers, everyone = (len(np.unique(split.speaker[chosen])) for chosen in (apart, enrolled))
    return apart if can_show_a_leak(speakers) or (speakers > 1 and 2 * speakers >= everyone) else None


def ranked_inputs(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """Those across recordings if possible, so that the room is not taken for the voice; else all."""
    apart = across_recordings(split)
    return split.of("input") if apart is None else (split.utterance[apart], split.speaker[apart])


def purification_roles(
    tested: Sequence[Label], enrolled: Sequence[Label] | None, seed: int, *, calibrate: bool
) -> dict[Label, str]:
    """Three disjoint sets. With no speech to enrol, half of each speaker's clean speech is set aside."""
    if enrolled is None:
        groups = by_speaker(tested, seed).values()
        enrolled = [label for own in groups for label in own[: len(own) // 2]]
        tested = [label for own in groups for label in own[len(own) // 2 :]]
    roles = dict.fromkeys(tested, "test")
    for own in by_speaker(enrolled, seed).values():
        calibrating = len(own) // 2 if calibrate else 0
        roles |= {label: "calibration" if at < calibrating else "enrolment" for at, label in enumerate(own)}
    return roles
