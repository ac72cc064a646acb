"""Both tracks from the user's own vectors or scores, with no audio and no model."""

from collections.abc import Mapping

import numpy as np

from vbe.attackers.back_end import Labelled
from vbe.attackers.training_speech import require_speakers
from vbe.corpus.matching import renamed, told
from vbe.corpus.records import Embeddings, ScoreTable, TrialList, VerifierScores
from vbe.corpus.speech import LeftOut
from vbe.errors import InputError
from vbe.progress import Progress
from vbe.settings import Settings
from vbe.tracks.attacks import Training, prepared
from vbe.tracks.evidence import Threshold, Vectors
from vbe.tracks.outcome import Outcome
from vbe.tracks.privacy import conclude, plan
from vbe.tracks.purification import conclude_purification
from vbe.tracks.scenarios import SCENARIOS
from vbe.tracks.score_gaps import check_gaps
from vbe.tracks.semi_informed import refuse_overlap, scenario_of
from vbe.tracks.split import Label


def evaluate_vectors(
    embeddings: Embeddings,
    original: Embeddings | None,
    training: Embeddings | None,
    lists: Mapping[str, TrialList],
    genders: Mapping[str, str],
    scenario: str,
    distance: str,
    settings: Settings,
    progress: Progress,
) -> Outcome:
    """`scenario` says what the vectors are. With the original speech's too, there are more scenarios."""
    outcome = Outcome("privacy", "embeddings", settings, progress)
    if distance not in ("cosine", "euclidean"):
        raise InputError(f"There is no distance called {distance!r}: use cosine or euclidean.")
    # Vectors of anonymised speech get the reference-informed attack in any case.
    references, version = SCENARIOS.get(_known(scenario), SCENARIOS["lazy-informed"])
    if training and version != "anonymised":
        raise InputError(
            f"Training vectors make a semi-informed attacker of plain ones, not of {scenario} ones."
        )
    if original is None and references != version:
        raise InputError("The ignorant scenario needs the original speech's vectors too: add --original.")
    if original is not None and version == "original":
        raise InputError("With --original, the other vectors are of anonymised speech: drop --scenario.")
    original = _named_like(original, embeddings) if original else None
    for note in (note for one in (embeddings, original, training) if one for note in one.notes):
        outcome.warn(note)
    given = ({"original": original} if original else {}) | {version: embeddings}
    for name, one in given.items():
        count, length = one.embedding.shape
        found = f"{len(np.unique(one.speaker))} speakers, {count} vectors of length {length}"
        outcome.record_arrays(
            "original" if name == "original" else "anonymised",
            found,
            one.utterance,
            one.speaker,
            one.embedding,
        )
        if distance == "cosine" and (zero := one.utterance[~one.embedding.any(axis=1)]).size:
            outcome.warn(
                f"{len(zero)} vectors, such as {zero[0]}, are all zeros, and tie with every reference."
            )

    paired = _paired(outcome, embeddings, original) if original else slice(None)
    columns = (
        one[paired].tolist() for one in (embeddings.utterance, embeddings.speaker, embeddings.recording)
    )
    plan(outcome, list(map(Label, *columns, strict=True)), genders, lists)
    for name, one in given.items():
        outcome.evidence.add(Vectors(one.utterance, one.embedding, distance), "embeddings", name)
    conclude(outcome, _training(outcome, training, embeddings, distance) if training else None)
    return outcome


def evaluate_score_tables(
    tables: Mapping[str, ScoreTable], scenario: str, settings: Settings, progress: Progress
) -> Outcome:
    outcome = Outcome("privacy", "scores", settings, progress)
    for subset, table in tables.items():
        found = f"{len(table.utterance)} inputs, {len(table.reference)} references"
        outcome.record_arrays(
            "scores" if subset == "all" else subset,
            found,
            table.utterance,
            table.speaker,
            table.reference,
            table.row,
            table.column,
            table.score,
        )
        outcome.evidence.add(table, "scores", _known(scenario), subset)
        check_gaps(outcome, subset, table)
    conclude(outcome)
    if any(key.metric == "eer" and (rate.low or 0) > 0.6 for key, rate in outcome.figures.items()):
        raise InputError(
            "Speakers score far lower against themselves than against others, so these look like distances: "
            "negate them, as a higher score must mean more alike."
        )
    if all(estimate.value is None for estimate in outcome.figures.values()):
        raise InputError(
            "The scores need trials of an utterance against its own speaker and against others, and lack one "
            "kind: check that the speaker and reference columns spell names the same way."
        )
    return outcome


def evaluate_verifier_scores(
    scores: VerifierScores, threshold: float, settings: Settings, progress: Progress
) -> Outcome:
    outcome = Outcome("purification", "scores", settings, progress)
    found = f"{len(scores.utterance)} utterances"
    outcome.record_arrays("scores", found, scores.utterance, scores.protected, scores.purified)
    outcome.evidence.add(scores, "scores")
    outcome.evidence.add(Threshold(threshold, "given"), "scores")
    conclude_purification(outcome)
    return outcome


def _known(scenario: str) -> str:
    if scenario not in (known := [*SCENARIOS, "reference-informed"]):
        raise InputError(f"There is no scenario called {scenario!r}: use {', '.join(known)}.")
    return scenario


def _training(outcome: Outcome, training: Embeddings, evaluated: Embeddings, distance: str) -> Training:
    if training.embedding.shape[1] != evaluated.embedding.shape[1]:
        raise InputError(
            "The training vectors differ in length from the others: make both with the same model."
        )
    who, speakers = "The training vectors hold", evaluated.speaker.tolist()
    refuse_overlap(training.speaker.tolist(), speakers, who)
    known = {vector.tobytes() for vector in training.embedding if vector.any()}
    copied = [s for s, vector in zip(speakers, evaluated.embedding, strict=True) if vector.tobytes() in known]
    refuse_overlap(copied, speakers, f"{who} vectors of")
    counts = np.unique(training.speaker, return_counts=True)[1]
    require_speakers(int(np.sum(counts > 1)))
    found = f"{len(counts)} speakers, {counts.sum()} vectors"
    outcome.record_arrays("training", found, training.utterance, training.speaker, training.embedding)
    labelled = {
        "embeddings": Labelled(prepared(training.embedding, distance), training.speaker, training.recording)
    }
    return Training(labelled, scenario_of(outcome, labelled))


def _named_like(original: Embeddings, embeddings: Embeddings) -> Embeddings:
    if not (names := renamed(ids := original.utterance.tolist(), embeddings.utterance.tolist())):
        return original
    utterance = np.array([names.get(one, one) for one in ids])
    order = utterance.argsort()
    return Embeddings(
        utterance[order],
        original.speaker[order],
        original.embedding[order],
        original.recording[order],
        (*original.notes, *told(names.items())),
    )


def _paired(outcome: Outcome, embeddings: Embeddings, original: Embeddings) -> np.ndarray:
    shared, here, there = np.intersect1d(embeddings.utterance, original.utterance, return_indices=True)
    if not len(shared):
        raise InputError("The two sets of vectors share no utterance id, so they cannot be paired.")
    if embeddings.embedding.shape[1] != original.embedding.shape[1]:
        raise InputError("The two sets of vectors differ in length: make both with the same model.")
    if (differing := shared[embeddings.speaker[here] != original.speaker[there]]).size:
        raise InputError(f"The two sets of vectors name different speakers for {differing[0]}: correct one.")
    unpaired = np.setxor1d(embeddings.utterance, original.utterance).tolist()
    outcome.leave_out("the vectors", [LeftOut(name, "in only one of the two sets") for name in unpaired])
    return here
