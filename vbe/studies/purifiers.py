"""One protection against several purifiers."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from vbe.baselines.purifiers import PURIFIERS
from vbe.baselines.purifiers.bridge import saved
from vbe.baselines.registry import check_choice, split_source
from vbe.baselines.writing import write_corpus
from vbe.corpus.opening import Location, opened, path_of
from vbe.corpus.pairing import keep_shared
from vbe.corpus.speech import Corpus
from vbe.errors import InputError
from vbe.evaluate import begin
from vbe.models.specs import Spec, is_own, without_folders
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.records import Run
from vbe.store.runs import MAX_NAME, PRIVATE, Filing, save_all
from vbe.tracks import purification
from vbe.tracks.outcome import Outcome
from vbe.tracks.purification import ThresholdChoice


def try_purifiers(
    clean: Location,
    protected: Location,
    *,
    enrol: Location | None = None,
    threshold: ThresholdChoice = None,
    purifiers: Spec | Sequence[Spec] = (),
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> list[Run]:
    """Purify the protected speech in each way, and store one run for each: all of them or none.

    `purifiers` are baselines, `bridge=FOLDER` or the user's own functions. By default, all baselines run.
    """
    name, limits = begin(name, protected), filing.limits
    chosen = _checked(purifiers)
    outcomes = []
    with (
        opened({"clean": clean, "protected": protected}, settings.speakers, limits, progress) as given,
        opened({"enrolment": enrol}, settings.speakers, limits, progress) as other,
    ):
        purification.check(given["clean"], other.get("enrolment"), threshold, settings)
        known = {u.id: u.speaker for u in given["protected"].utterances}
        accounts = [account(purifier, given["protected"], settings) for purifier in chosen]
        for purifier, record in zip(chosen, accounts, strict=True):
            with tempfile.TemporaryDirectory() as scratch:
                out = Path(scratch) / "purified"
                write_corpus(purifier, given["protected"], out, seed=settings.seed, progress=progress)
                with opened({"purified": out}, None, limits, progress, known) as made:
                    corpora = keep_shared(given | made, "made unusable in")
                    outcome = purification.evaluate_speech(
                        corpora, other.get("enrolment"), threshold, settings, progress
                    )
            outcome.provenance["protection"] = path_of(protected).resolve().name
            outcomes.append(record(outcome))
    names = [f"{without_folders(purifier)} on {name}"[:MAX_NAME] for purifier in chosen]
    return save_all(zip(names, outcomes, strict=True), filing)


def _checked(purifiers: Spec | Sequence[Spec]) -> list[Spec]:
    chosen = (
        [purifiers] if isinstance(purifiers, str) or callable(purifiers) else list(purifiers or PURIFIERS)
    )
    for purifier in chosen:
        if not is_own(purifier) and split_source(purifier)[0] not in PURIFIERS:
            raise InputError(
                f"There is no purifier called {purifier!r}: use {', '.join(PURIFIERS)}, bridge=FOLDER, or "
                "your own as file.py:name or module:name."
            )
        check_choice(purifier)
    return chosen


def account(purifier: Spec, speech: Corpus, settings: Settings) -> Callable[[Outcome], Outcome]:
    """Refuse an unfair test of a bridge. What is returned records its weights and warnings in a run."""
    base, source = split_source(purifier)
    if base != "bridge":
        return lambda outcome: outcome
    warnings = saved.check_speakers(source, speech.speakers)
    verifiers = {split_source(spec)[0] for spec in settings.feature_specs}
    if "encoder" in verifiers and saved.BRIDGES.read_description(saved.folder_of(source)).whisper:
        raise InputError("Whisper guides this bridge, and so cannot also verify it: leave encoder out.")
    card = saved.card(source)

    def record(outcome: Outcome) -> Outcome:
        outcome.provenance["models"][card.name] = asdict(card)
        for warning in warnings:
            outcome.warn(warning)
        return outcome

    return record
