"""One list of trials: of enrolled speakers as in VoicePrivacy, or of utterance pairs as in VoxCeleb."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vbe.corpus.discovery.layouts import read_layout
from vbe.corpus.discovery.sidecars import read_speakers
from vbe.corpus.names import loosely, trail_of
from vbe.corpus.source import Source
from vbe.corpus.tabular.columns import Words, read_fields
from vbe.corpus.tabular.headers import standard
from vbe.errors import InputError

_FORM = "'<enrolled> <utterance> target|nontarget' or '1|0 <utterance> <utterance>'"
_TARGET = {"target", "tgt", "1", "true", "same"}
_LABELS = _TARGET | {"nontarget", "non-target", "imp", "impostor", "0", "-1", "false", "different"}


@dataclass(frozen=True)
class TrialsFile:
    """Each pair once, sorted by reference and utterance."""

    reference: Words
    utterance: Words
    speakers: np.ndarray  # of each distinct utterance; "" when it is known only to be none of the references
    enrolled: np.ndarray | None  # the speaker of each distinct reference, where those are utterances


def are_labels(column: Sequence[str]) -> bool:
    return all(loosely(word) in _LABELS for word in set(column))


def are_targets(label: Words, name: str) -> np.ndarray:
    labels = [loosely(word) for word in label.values.tolist()]
    if wrong := sorted(set(labels) - _LABELS):
        raise InputError(f"{name}: a trial is labelled {wrong[0][:40]!r}; write target or nontarget.")
    return np.isin(labels, list(_TARGET))[label.codes]


def read_trials(source: Source, path: Path) -> TrialsFile:
    columns = read_fields(source, path, _FORM, [3])
    header = standard(column[0] for column in columns)
    if set(header) == set(named := ("reference", "utterance", "label")):
        columns = [columns[header.index(name)][1:] for name in named]
    elif "label" in header and not any(are_labels(column[:1]) for column in columns):
        columns = [column[1:] for column in columns]
    if not columns[0]:
        raise InputError(f"{source.name(path)} has no rows below its header; give a list with some.")
    if label_first := are_labels(columns[0][:1]) and not are_labels(columns[2]):
        columns = [*columns[1:], columns[0]]
    reference, utterance, label = (Words.of(column, source, path) for column in columns)
    return labelled(source, path, reference, utterance, label, paired=label_first)


def labelled(
    source: Source, path: Path, reference: Words, utterance: Words, label: Words, *, paired: bool = False
) -> TrialsFile:
    name = source.name(path)
    target, stated = are_targets(label, name), read_speakers(source, path.parent)
    if paired or _enrols_utterances(reference, utterance, target, stated):
        enrolled, true = _joined_by_targets(reference, utterance, target, stated)
    else:
        enrolled, true = None, _named_by_targets(reference, utterance, target, stated, name)
    owners = reference.values if enrolled is None else enrolled
    source.admit((true.itemsize + owners.itemsize + utterance.values.itemsize) * len(target), path)
    if len(denied := np.flatnonzero(same_speaker(owners, reference, true, utterance) & ~target)):
        whom = "its own speaker" if enrolled is None else "an utterance that target trials join it to"
        raise InputError(
            f"{name}: {utterance[denied[0]]} is a nontarget for {whom}, {reference[denied[0]]}; correct the "
            "lists."
        )
    pairs = np.sort(reference.codes.astype(np.int64) * len(true) + utterance.codes)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # np.unique takes seconds for millions
    return TrialsFile(
        Words(reference.values, pairs // len(true)),
        Words(utterance.values, pairs % len(true)),
        true,
        enrolled,
    )


def _enrols_utterances(
    reference: Words, utterance: Words, target: np.ndarray, stated: Mapping[str, str]
) -> bool:
    references = set(reference.values.tolist())
    if references & set(stated.values()):
        return False
    # Speakers and utterances that are both numbered from 1 have names in common by chance.
    tested = references & {*stated, *utterance.values.tolist()} and not "".join(references).isdigit()
    targets = set(zip(reference.codes[target].tolist(), utterance.codes[target].tolist(), strict=True))
    return bool(tested) or len(targets) > len({one for _, one in targets})


def _named_by_targets(
    reference: Words, utterance: Words, target: np.ndarray, speakers: dict[str, str], name: str
) -> np.ndarray:
    for row in np.flatnonzero(target):
        if (stated := speakers.setdefault(utterance[row], reference[row])) != reference[row]:
            raise InputError(
                f"{name}: {utterance[row]} is a target for {reference[row]}, but its speaker is "
                f"also given as {stated}; correct the lists."
            )
    return np.array([speakers.get(key, "") for key in utterance.values.tolist()])


def _joined_by_targets(
    reference: Words, utterance: Words, target: np.ndarray, stated: Mapping[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    """The speakers of both sides, which intervals resample.

    They are those of utt2spk or the ids if these fit every label, and else the groups that targets join.
    """
    from scipy.sparse import coo_array, csgraph  # slow to import

    ids = np.union1d(reference.values, utterance.values)
    left, right = ids.searchsorted(reference.values), ids.searchsorted(utterance.values)
    keys = ids.tolist()
    for named in ([stated.get(key, "") for key in keys], read_layout(list(map(trail_of, keys))).speakers):
        speakers = np.array(named)
        if (
            all(named)
            and (same_speaker(speakers[left], reference, speakers[right], utterance) == target).all()
        ):
            return speakers[left], speakers[right]
    links = left[reference.codes[target]], right[utterance.codes[target]]
    graph = coo_array((np.ones(target.sum()), links), shape=(len(ids), len(ids)))
    groups = csgraph.connected_components(graph, directed=False)[1]
    speakers = ids[np.unique(groups, return_index=True)[1]][groups]
    return speakers[left], speakers[right]


def same_speaker(enrolled: np.ndarray, reference: Words, true: np.ndarray, utterance: Words) -> np.ndarray:
    """For each trial, whether its two sides have one speaker."""
    names = np.union1d(enrolled, true)
    return names.searchsorted(enrolled)[reference.codes] == names.searchsorted(true)[utterance.codes]
