"""The privacy track: how many bits of a speaker's identity survive anonymisation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vbe.corpus.languages import language_of, language_of_set
from vbe.corpus.records import TrialList
from vbe.corpus.speech import Corpus, LeftOut
from vbe.errors import InputError
from vbe.limits import MAX_COMPARISONS, MAX_RANKED, MAX_SPEAKERS
from vbe.progress import Progress
from vbe.settings import Settings
from vbe.tracks import semi_informed
from vbe.tracks.attacks import Training, field
from vbe.tracks.cautions import cautions
from vbe.tracks.disclosed import Measured, derive_privacy, measure_privacy
from vbe.tracks.evidence import Evidence, Split
from vbe.tracks.measure import completed
from vbe.tracks.models import embed, load_features
from vbe.tracks.outcome import Outcome
from vbe.tracks.split import Label, across_recordings, labels_of, make_split, privacy_roles
from vbe.tracks.strongest import POOLED, WORDS
from vbe.tracks.utility import Apart, load_utility, measure_utility, score_utility
from vbe.tracks.words import word_vectors
from vbe.utility.base import Speech

DEFAULT_FEATURES = ("ecapa", "dvector", "f0", "encoder", "formants", "excitation", "accent", "rhythm")


def evaluate_speech(
    corpora: Mapping[str, Corpus],
    lists: Mapping[str, TrialList],
    training: Corpus | None,
    settings: Settings,
    progress: Progress,
    genders: Mapping[str, str] | None = None,
    apart: Mapping[str, Apart] | None = None,
    amend: Callable[[Evidence], Evidence] | None = None,
) -> Outcome:
    """`corpora` holds the "original" speech if there is any, then the "anonymised", checked and paired."""
    outcome = Outcome("privacy", "audio", settings, progress)
    anonymised = corpora["anonymised"]
    outcome.record_speech(corpora)
    split = plan(outcome, labels_of(anonymised), {**anonymised.genders, **(genders or {})}, lists)
    used = set(split.utterance.tolist())
    speech = {version: [u for u in corpus.utterances if u.id in used] for version, corpus in corpora.items()}
    if training:
        outcome.record_speech({"training": training})
        semi_informed.check_training(training, speech["anonymised"])
    _check_speech(outcome, speech)

    features = load_features(outcome, DEFAULT_FEATURES)
    for name, feature in features.items():
        semi_informed.refuse_overlap(
            feature.training_speakers, split.speaker.tolist(), f"{name} was trained on"
        )
    utility = load_utility(outcome, speech, apart or {})

    for name, feature in features.items():
        wanted = {"adapted": speech["anonymised"]} if feature.informed else speech
        for version, vectors in embed(outcome, feature, wanted).items():
            outcome.evidence.add(vectors, name, version)
    taught = semi_informed.embed_training(outcome, features, training) if training and features else None
    known = conclude(outcome, taught, amend)
    score_utility(outcome, utility, speech, apart or {})
    if words := word_vectors(outcome, speech["anonymised"]):
        outcome.evidence.add(words, WORDS, "anonymised")
        outcome.evidence = completed("privacy", outcome.evidence | field(outcome.evidence, only=[WORDS]))
        outcome.figures = measure_privacy(outcome.evidence, known=known) | measure_utility(outcome.evidence)
    outcome.pick_excerpts(corpora)
    return outcome


def plan(
    outcome: Outcome, labels: Sequence[Label], genders: Mapping[str, str], lists: Mapping[str, TrialList]
) -> Split:
    """Record the trial lists as far as the speech covers them, and the split into references and inputs."""
    check_size(len({label.speaker for label in labels}), len(labels))
    if lists:
        labels = _listed(outcome, labels, lists)
    roles, too_few = privacy_roles(labels, outcome.settings.seed, outcome.settings.references)
    outcome.leave_out("the ranking", too_few)
    split = make_split(roles, genders)
    outcome.record_split(split)
    if across_recordings(split) is not None:
        mixed = [label._replace(recording="") for label in labels]
        roles, _ = privacy_roles(mixed, outcome.settings.seed, outcome.settings.references)
        outcome.evidence.add(make_split(roles, genders), POOLED)
    return split


def check_size(speakers: int, utterances: int) -> None:
    if speakers > MAX_SPEAKERS or utterances > MAX_RANKED or speakers * utterances > MAX_COMPARISONS:
        raise InputError(
            f"{speakers:,} speakers and {utterances:,} utterances are too many to rank (the limits are "
            f"{MAX_SPEAKERS:,}, {MAX_RANKED:,}, and {MAX_COMPARISONS:,} multiplied): evaluate a part."
        )


def conclude(
    outcome: Outcome, training: Training | None = None, amend: Callable[[Evidence], Evidence] | None = None
) -> Measured:
    """`amend` may change the attackers' scores before they are ranked."""
    outcome.evidence |= field(outcome.evidence, training, outcome.progress)
    outcome.evidence = amend(outcome.evidence) if amend else outcome.evidence
    outcome.evidence |= derive_privacy(outcome.evidence)
    outcome.figures |= measure_privacy(outcome.evidence, outcome.progress, known := Measured())
    for caution in cautions(outcome.evidence, outcome.figures):
        outcome.warn(caution)
    return known


def listed_speakers(lists: Mapping[str, TrialList]) -> dict[str, str]:
    """Utterance id to speaker, for every utterance whose speaker the lists state."""
    return {
        utterance: speaker
        for one in lists.values()
        for ids, speakers in ((one.utterance, one.speaker), (one.enrolment_utterance, one.enrolment_speaker))
        for utterance, speaker in zip(ids.tolist(), speakers.tolist(), strict=True)
        if speaker
    }


def _check_speech(outcome: Outcome, speech: Speech) -> None:
    if len(languages := sorted({language_of(u) for u in speech["anonymised"]} - {""})) > 1:
        outcome.warn(
            f"The speech is in several languages ({', '.join(languages)}). They tell speakers apart whatever "
            "the system does, and add to the bits: evaluate each apart."
        )
    if "original" not in speech:
        return
    pairs = list(zip(*speech.values(), strict=True))
    if same := sum(a.digest == b.digest for a, b in pairs):
        outcome.warn(f"{same} of the {len(pairs)} anonymised utterances are the original audio, unchanged.")
    if not 1 / 1.45 < (stretch := np.median([b.seconds / a.seconds for a, b in pairs])) < 1.45:
        outcome.warn(
            f"The anonymised utterances last {stretch:.2g} times as long as the original: is their sample "
            "rate right?"
        )


def _listed(outcome: Outcome, labels: Sequence[Label], lists: Mapping[str, TrialList]) -> list[Label]:
    """Record each list, and return the speech that they name."""
    present = np.array([label.utterance for label in labels])
    listed: set[str] = set()
    for name, whole in lists.items():
        wanted = np.union1d(whole.enrolment_utterance, whole.utterance)
        missing = np.setdiff1d(wanted, present).tolist()
        covered = _covered(whole, present)
        if missing:
            outcome.leave_out(name, [LeftOut(utterance, "listed, but not found") for utterance in missing])
        if 2 * len(covered.utterance) < len(whole.utterance):
            outcome.warn(f"The list {name} is not scored, as most of its trials have no speech.")
            continue
        if len(covered.utterance) < len(whole.utterance):
            outcome.warn(
                f"The EER of {name} rests on {len(covered.utterance)} of its {len(whole.utterance)} trials."
            )
        outcome.evidence.add(covered, name)
        listed.update(wanted.tolist())
    if (
        len(
            languages := sorted({language_of_set(name) for (name,) in outcome.evidence.all(TrialList)} - {""})
        )
        > 1
    ):
        raise InputError(
            f"The lists are in several languages ({', '.join(languages)}), which would tell speakers apart "
            "and inflate the bits: give one language's trial folder as --lists, or the whole data folder "
            "with --suffix."
        )
    if not listed:
        raise InputError(
            f"The trial lists name utterances such as {missing[0]}, which the speech lacks (it has "
            f"{present[0]}): file names must be the lists' utterance ids."
        )
    if unlisted := len(labels) - len(listed.intersection(present.tolist())):
        outcome.warn(f"{unlisted} utterances are in none of the lists, and are not used.")
    return [label for label in labels if label.utterance in listed]


def _covered(trials: TrialList, present: np.ndarray) -> TrialList:
    enrolled = np.isin(trials.enrolment_utterance, present)
    kept = np.isin(trials.utterance, present) & np.isin(trials.reference, trials.enrolment_speaker[enrolled])
    return replace(
        trials,
        enrolment_utterance=trials.enrolment_utterance[enrolled],
        enrolment_speaker=trials.enrolment_speaker[enrolled],
        reference=trials.reference[kept],
        utterance=trials.utterance[kept],
        speaker=trials.speaker[kept],
    )
