"""The purification track: whether a protected voice is verified again once a purifier has cleaned it."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from vbe.corpus.names import sentence_of
from vbe.corpus.records import VerifierScores
from vbe.corpus.speech import Corpus, LeftOut, Utterance
from vbe.errors import InputError
from vbe.features.base import Feature
from vbe.models.specs import without_folders
from vbe.progress import SILENT, Progress
from vbe.settings import Settings
from vbe.tracks.evidence import Split, Threshold
from vbe.tracks.models import embed, load_features
from vbe.tracks.outcome import Outcome
from vbe.tracks.restoration_checks import check_threshold, doubts
from vbe.tracks.split import Label, labels_of, make_split, purification_roles
from vbe.tracks.utility import load_utility, score_utility
from vbe.tracks.verification import derive_purification, measure_purification

# Published by Abbasihafshejani et al. (arXiv:2601.02444) for these checkpoints.
PAPER_THRESHOLDS = {"ecapa": 0.419, "xvector": 0.951, "dvector": 0.750}
DEFAULT_VERIFIERS = tuple(PAPER_THRESHOLDS)
FEW_CALIBRATED = 40

# A number for the one verifier, a number for each verifier by name, "paper", or None to calibrate.
ThresholdChoice = float | str | Mapping[str, float] | None


def evaluate_speech(
    corpora: Mapping[str, Corpus],
    enrol: Corpus | None,
    threshold: ThresholdChoice,
    settings: Settings,
    progress: Progress,
) -> Outcome:
    """`corpora` holds the "clean", "protected" and "purified" speech, checked and paired."""
    outcome = Outcome("purification", "audio", settings, progress)
    outcome.record_speech({**corpora, "enrolment": enrol} if enrol else corpora)
    thresholds = _thresholds(threshold, settings)
    split = plan(outcome, corpora["clean"], enrol, calibrate=threshold is None)
    tested, used = set(split.of("test")[0].tolist()), set(split.utterance.tolist())
    speech = {
        version: [u for u in corpus.utterances if u.id in tested] for version, corpus in corpora.items()
    }
    set_aside = [u for u in (enrol or corpora["clean"]).utterances if u.id in used and u.id not in tested]
    all_clean = sorted(speech["clean"] + set_aside, key=lambda u: u.id)

    verifiers = load_verifiers(outcome, threshold)
    for name, verifier in verifiers.items():
        if verifier.distance != "cosine":
            raise InputError(f"{name} is no speaker verifier: use {', '.join(DEFAULT_VERIFIERS)}.")
        if threshold is not None:
            if not (given := thresholds.get(name) or thresholds.get("")):
                raise InputError(f"There is no threshold for {name}: give one, or leave --threshold out.")
            outcome.evidence.add(given, name)
    utility = load_utility(outcome, speech)

    for name, verifier in verifiers.items():
        for version, vectors in embed(outcome, verifier, speech | {"clean": all_clean}).items():
            outcome.evidence.add(vectors, name, version)
    conclude_purification(outcome)
    score_utility(outcome, utility, speech)
    outcome.pick_excerpts(corpora)
    return outcome


def load_verifiers(outcome: Outcome, threshold: ThresholdChoice) -> dict[str, Feature]:
    named = [name for name in _thresholds(threshold, outcome.settings) if name]
    return load_features(outcome, named or DEFAULT_VERIFIERS)


def check(clean: Corpus, enrol: Corpus | None, threshold: ThresholdChoice, settings: Settings) -> None:
    """Raise the input error that an evaluation would, before any work is spent on it."""
    _thresholds(threshold, settings)
    plan(Outcome("purification", "audio", settings, SILENT), clean, enrol, calibrate=threshold is None)


def plan(outcome: Outcome, clean: Corpus, enrol: Corpus | None, *, calibrate: bool) -> Split:
    """Record the enrolment, calibration and test sets."""
    enrolled = _enrolled(outcome, clean, enrol) if enrol else None
    roles = purification_roles(labels_of(clean), enrolled, outcome.settings.seed, calibrate=calibrate)
    known = {label.speaker for label, role in roles.items() if role == "enrolment"}
    strangers = sorted(label for label in roles if label.speaker not in known)
    roles = {label: role for label, role in roles.items() if label.speaker in known}
    if "test" not in roles.values():
        raise InputError(
            f"No tested speaker, such as {strangers[0].speaker}, has other clean speech to enrol: give "
            "--enrol a folder with other utterances by the same speakers, under the same speaker "
            "names and under file names that the test utterances do not have."
        )
    outcome.leave_out(
        "the test", [LeftOut(label.utterance, "its speaker has no enrolment") for label in strangers]
    )
    split = make_split(roles, {**(enrol.genders if enrol else {}), **clean.genders})
    if calibrate:
        calibrating = split.of("calibration")[1]
        if len(np.unique(calibrating)) < 2:
            raise InputError(
                "Calibrating a threshold needs spare clean speech by at least two speakers: give --enrol a "
                "folder with more, or give --threshold."
            )
        if len(calibrating) < FEW_CALIBRATED:
            outcome.warn(
                f"The thresholds are calibrated on only {len(calibrating)} utterances: give more speech to "
                "enrol."
            )
    outcome.record_split(split)
    return split


def _enrolled(outcome: Outcome, clean: Corpus, enrol: Corpus) -> list[Label]:
    """A test utterance is never enrolled: not under another name, nor resampled under its own."""

    def names(utterance: Utterance) -> set[object]:
        return {utterance.id, (utterance.speaker, sentence_of(utterance.id))}

    digests, taken = {u.digest for u in clean.utterances}, set().union(*map(names, clean.utterances))
    other_audio = [u for u in enrol.utterances if u.digest not in digests]
    kept = [u for u in other_audio if not names(u) & taken]
    if namesakes := len(other_audio) - len(kept):
        outcome.warn(f"{namesakes} enrolment files are named like test utterances, and so are not enrolled.")
    return labels_of(replace(enrol, utterances=tuple(kept)))


def conclude_purification(outcome: Outcome) -> None:
    outcome.evidence |= derive_purification(outcome.evidence)
    for (verifier,), scores in outcome.evidence.all(VerifierScores).items():
        check_threshold(verifier, scores, outcome.evidence.get(Threshold, verifier))
    outcome.figures |= measure_purification(outcome.evidence)
    for doubt in doubts(outcome.evidence, outcome.figures):
        outcome.warn(doubt)


def number(threshold: object) -> float:
    try:
        value = float(threshold)  # type: ignore[arg-type]
    except TypeError, ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"The threshold {threshold!r} is not a number such as 0.75.")
    return value


def _thresholds(choice: ThresholdChoice, settings: Settings) -> dict[str, Threshold]:
    """By verifier name; "" stands for the only verifier."""
    if choice is None:
        return {}
    if choice == "paper":
        if custom := [
            name for name in map(without_folders, settings.feature_specs) if name not in PAPER_THRESHOLDS
        ]:
            raise InputError(
                f"The paper gives no threshold for {custom[0]}: leave --threshold out to calibrate one."
            )
        return {name: Threshold(value, "paper") for name, value in PAPER_THRESHOLDS.items()}
    if isinstance(choice, str) and "=" in choice:
        pairs = (part.partition("=") for part in choice.split(","))
        choice = {name.strip(): number(value) for name, _, value in pairs}
    if not isinstance(choice, Mapping):
        choice = {"": number(choice)}
        if len(settings.feature_specs or DEFAULT_VERIFIERS) > 1:
            raise InputError(
                "Each verifier scores on its own scale, so one threshold cannot serve several: name one with "
                "--features, or give --threshold ecapa=0.42,xvector=0.95,dvector=0.75."
            )
    if outside := [value for value in choice.values() if not -1 <= number(value) <= 1]:
        raise InputError(f"A threshold is a cosine, between -1 and 1, so it cannot be {outside[0]}.")
    return {name: Threshold(number(value), "given") for name, value in choice.items()}
