"""VoicePrivacy's enrolment and trial lists."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vbe.corpus.discovery.sidecars import read_genders, read_map, read_speakers
from vbe.corpus.records import TrialList
from vbe.corpus.source import Source, open_source
from vbe.corpus.tabular.columns import Words, read_fields
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits

_ENROLMENT = re.compile(r"enrol+(s|ments?)?")
_TRIALS = re.compile(r"trials?(_(f|m|mixed|all)(?![a-z]))?(_common)?")


@dataclass(frozen=True)
class TrialsFile:
    """A `trials` file, with each pair once, sorted by reference and utterance."""

    reference: Words
    utterance: Words
    speakers: np.ndarray  # of each distinct utterance; "" when it is known only to be none of the references


def read_trial_lists(path: Path, limits: Limits = DESKTOP) -> dict[str, TrialList]:
    """Every trial list at `path`, by its folder's name, each with its own enrolment."""
    with open_source(path, limits) as source:
        lists = {}
        for file in trial_files(source):
            name = list_name(source, file)
            if name in lists:
                raise InputError(
                    f"{source.name()} has two trial folders named {name}; give a folder with one."
                )
            lists[name] = read_trial_list(source, file.parent, _enrolment_folder(source, file.parent))
        return lists


def read_list_genders(path: Path, limits: Limits = DESKTOP) -> dict[str, str]:
    with open_source(path, limits) as source:
        return read_genders(source)


def trial_files(source: Source) -> list[Path]:
    if files := source.few(source.named("trials")):
        return files
    raise InputError(f"{source.name()} has no file named trials; give a folder of VoicePrivacy lists.")


def list_name(source: Source, file: Path) -> str:
    """The name of the folder that holds `file`, which for an archive's top level is the archive's."""
    at_top = source.unpacked and file.parent == source.boundary
    return Path(source.label).name.partition(".")[0] if at_top else file.parent.name


def read_trial_list(source: Source, folder: Path, enrolment_folder: Path) -> TrialList:
    trials, enrolled = read_trials(source, folder / "trials"), _read_enrolment(source, enrolment_folder)
    if absent := set(trials.reference.values.tolist()) - set(enrolled.values()):
        raise InputError(
            f"{source.name(folder / 'trials')} tests speaker {min(absent)}, who is not enrolled in "
            f"{source.name(enrolment_folder)}; give the enrolment that belongs to this list."
        )
    if both := enrolled.keys() & set(trials.utterance.values.tolist()):
        raise InputError(
            f"{source.name(folder / 'trials')} tests {min(both)}, which is also enrolled and would match "
            "itself; remove it from one of the lists."
        )
    utterances = sorted(enrolled)
    return TrialList(
        enrolment_utterance=np.array(utterances),
        enrolment_speaker=np.array([enrolled[utterance] for utterance in utterances]),
        reference=trials.reference.array(),
        utterance=trials.utterance.array(),
        speaker=trials.speakers[trials.utterance.codes],
    )


def read_trials(source: Source, path: Path) -> TrialsFile:
    name = source.name(path)
    fields = read_fields(source, path, "<speaker> <utterance> <target|nontarget>")
    reference, utterance, label = (Words.of(field, source, path) for field in fields)
    labels = np.strings.lower(label.values)
    if wrong := sorted(set(labels.tolist()) - {"target", "nontarget"}):
        raise InputError(f"{name}: a trial is labelled {wrong[0][:40]!r}; write target or nontarget.")
    target = (labels == "target")[label.codes]

    speakers = read_speakers(source, path.parent)
    for row in np.flatnonzero(target):
        if (stated := speakers.setdefault(utterance[row], reference[row])) != reference[row]:
            raise InputError(
                f"{name}: {utterance[row]} is a target for {reference[row]}, but its speaker is "
                f"also given as {stated}; correct the lists."
            )
    true = [speakers.get(key, "") for key in utterance.values.tolist()]
    width = max(map(len, true)) + reference.values.itemsize // 4 + utterance.values.itemsize // 4
    source.admit(4 * width * len(target), path)
    places = {speaker: place for place, speaker in enumerate(reference.values.tolist())}
    own = np.array([places.get(speaker, -1) for speaker in true])[utterance.codes] == reference.codes
    if len(denied := np.flatnonzero(own & ~target)):
        raise InputError(
            f"{name}: {utterance[denied[0]]} is a nontarget for its own speaker, {reference[denied[0]]}; "
            "correct the lists."
        )
    pairs = np.sort(reference.codes.astype(np.int64) * len(true) + utterance.codes)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # np.unique takes seconds for millions
    return TrialsFile(
        Words(reference.values, pairs // len(true)),
        Words(utterance.values, pairs % len(true)),
        np.array(true),
    )


def enrolment_name(trial_folder: str) -> str:
    """libri_dev_trials_f_mcadams goes with libri_dev_enrolls_mcadams."""
    return _TRIALS.sub("enrolls", trial_folder, count=1)


def _enrolment_folder(source: Source, folder: Path) -> Path:
    beside = [path for path in source.siblings(folder) if _ENROLMENT.search(path.name)]
    wanted = enrolment_name(folder.name)
    names = {_ENROLMENT.sub("enrolls", path.name, count=1): path for path in beside}
    # Enrolment lists are the same with and without a system's suffix, so either will do.
    if fitting := [name for name in names if wanted.startswith(name) or name.startswith(wanted)]:
        return names[wanted if wanted in names else min(fitting, key=len)]
    if source.holds(folder / "enrolls"):
        return folder
    if len(beside) == 1 and not {"dev", "test"} <= set(f"{beside[0].name}_{folder.name}".split("_")):
        return beside[0]
    raise InputError(
        f"{source.name(folder)} has no enrolment; put the folder {wanted} beside it, and give both."
    )


def _read_enrolment(source: Source, folder: Path) -> dict[str, str]:
    speakers = read_speakers(source, folder)
    if not speakers:
        raise InputError(
            f"{source.name(folder)} has no utt2spk; add one that gives each utterance's speaker."
        )
    if not source.holds(chosen := folder / "enrolls"):
        return speakers
    utterances = read_map(source, chosen, form="<utterance>")
    if unknown := utterances.keys() - speakers.keys():
        raise InputError(
            f"{source.name(chosen)} lists {min(unknown)}, which is not in utt2spk; add it there."
        )
    return {utterance: speakers[utterance] for utterance in utterances}
