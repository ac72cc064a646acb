"""VoicePrivacy's enrolment and trial lists."""

import re
from pathlib import Path

import numpy as np

from vbe.corpus.discovery.sidecars import read_genders, read_map, read_speakers
from vbe.corpus.records import TrialList
from vbe.corpus.source import Source, open_source
from vbe.corpus.trials_file import TrialsFile, read_trials
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits

TRIALS = "a list of trials as text, or a folder of them"

_ENROLMENT = re.compile(r"enrol+(s|ments?)?")
_TRIALS = re.compile(r"trials?(_(f|m|mixed|all)(?![a-z]))?(_common)?")


def read_trial_lists(path: Path, limits: Limits = DESKTOP) -> dict[str, TrialList]:
    """Every trial list at `path`, by its folder's name, each with its own enrolment."""
    with open_source(path, limits, TRIALS) as source:
        lists = {}
        for file in trial_files(source):
            name = list_name(source, file)
            if name in lists:
                raise InputError(
                    f"{source.name()} has two trial folders named {name}; give a folder with one."
                )
            try:
                lists[name] = read_trial_list(source, file.parent, _enrolment_folder(source, file.parent))
            except InputError:
                _of_speakers(source, file)  # a list of another kind is the better explanation
                raise
        return lists


def read_list_genders(path: Path, limits: Limits = DESKTOP) -> dict[str, str]:
    with open_source(path, limits) as source:
        return read_genders(source)


def trial_files(source: Source) -> list[Path]:
    if files := source.few(source.named("trials") or list(filter(is_trials, source.files))):
        return files
    if source.path != source.root:
        return [source.path]
    raise InputError(f"{source.name()} has no file named trials; give a folder of VoicePrivacy lists.")


def is_trials(file: Path) -> bool:
    """By the names that VoxCeleb and Kaldi's recipes give their lists."""
    named = re.search(r"trials|veri_test|list_test|vox.*[oeh]_clean|pairs", file.name, re.IGNORECASE)
    return (
        bool(named)
        and "score" not in file.name.lower()
        and file.suffix in ("", ".txt", ".lst", ".csv", ".kaldi")
    )


def list_name(source: Source, file: Path) -> str:
    """The name of the folder that holds `file`, which for an archive's top level is the archive's."""
    if file.name not in ("trials", "scores"):
        return file.stem
    at_top = source.unpacked and file.parent == source.boundary
    return Path(source.label).name.partition(".")[0] if at_top else file.parent.name


def read_trial_list(source: Source, folder: Path, enrolment_folder: Path) -> TrialList:
    trials, enrolled = _of_speakers(source, folder / "trials"), _read_enrolment(source, enrolment_folder)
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


def _of_speakers(source: Source, path: Path) -> TrialsFile:
    if (trials := read_trials(source, path)).enrolled is not None:
        raise InputError(
            f"{source.name(path)} tries utterance against utterance, which takes your own scores; give "
            "them with --scores, or give a list that enrols speakers."
        )
    return trials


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
