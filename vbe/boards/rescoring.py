"""Scoring an earlier release's entry by today's rules. Its audio is gone, so its evidence has to do."""

from dataclasses import replace
from functools import partial

import numpy as np

from vbe.boards.benchmarks import Benchmark
from vbe.boards.eligibility import wrong_words
from vbe.boards.exposure import exposed
from vbe.boards.hearing import lost_warning
from vbe.boards.hearing.words import lost
from vbe.boards.packs import PackLabels
from vbe.boards.standing import Standing, standing
from vbe.progress import SILENT
from vbe.settings import Settings
from vbe.store.runs import get_evidence, get_run
from vbe.tracks import privacy
from vbe.tracks.evidence import Evidence, Split, Transcripts, Vectors
from vbe.tracks.outcome import Outcome
from vbe.tracks.split import Label
from vbe.tracks.utility import measure_utility

_AGAIN = (
    "Scored again from what an earlier release stored, so it is heard only as it was sent, and was not "
    "checked for added sound. Its run keeps the figures that it had."
)


def planned(frozen: Benchmark, labels: PackLabels) -> Outcome:
    """An outcome that holds only the benchmark's split."""
    outcome = Outcome("privacy", "audio", Settings(**frozen.settings), SILENT)
    speech = [
        Label(name, speaker, recording) for name, (speaker, recording, _) in labels.parts["speech"].items()
    ]
    privacy.plan(outcome, speech, labels.genders, {})
    return outcome


def rescored(
    run_id: int, frozen: Benchmark, labels: PackLabels
) -> tuple[Standing, Outcome, str | None] | None:
    """Its standing, its outcome and its refusal, or None if the evidence falls short."""
    stored, run, outcome = get_evidence(run_id), get_run(run_id), planned(frozen, labels)
    ids, audio = outcome.evidence.get(Split).utterance, run.provenance["data"]
    features = dict.fromkeys(name for name, _ in stored.all(Vectors) if name in frozen.models)
    if not (
        np.array_equal(stored.get(Transcripts, "anonymised").utterance, ids)
        and audio["original"]["found"] == audio["anonymised"]["found"]  # as long, so nothing is to be cut
        and all((name, "original") in stored.all(Vectors) for name in features)
        and all(
            run.provenance["models"][name][field] == card[field]
            for name, card in frozen.models.items()
            for field in ("revision", "recipe")
        )
    ):
        return None
    gone = _lost(stored)
    for name in features:
        original, entered = (stored.get(Vectors, name, version) for version in frozen.versions)
        scored = np.where(gone[:, None], original.embedding, entered.embedding)
        outcome.evidence.add(original, name, "original")
        outcome.evidence.add(replace(entered, embedding=scored), name, "anonymised")
    outcome.warnings = [_AGAIN, *([lost_warning(int(gone.sum()), len(gone))] if gone.any() else [])]
    privacy.conclude(outcome, amend=partial(exposed, ids[gone].tolist()))
    place = standing(outcome)
    outcome.provenance["data"], outcome.figures, outcome.evidence = audio, measure_utility(stored), stored
    refusal = wrong_words(frozen, outcome)
    outcome.evidence = Evidence()  # a whole board's would not fit in memory
    return place, outcome, refusal


def _lost(stored: Evidence) -> np.ndarray:
    after, untouched = stored.get(Transcripts, "anonymised"), stored.all(Transcripts).get(("original",))
    before = untouched.hypothesis if untouched else after.reference
    return np.array(
        [*map(lost, after.reference.tolist(), before.tolist(), after.hypothesis.tolist(), strict=True)]
    )
