"""Any number of protections against any number of purifiers."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from vbe.baselines.purifiers import PURIFIERS
from vbe.corpus.opening import Location, opened
from vbe.corpus.pairing import keep_shared
from vbe.errors import InputError
from vbe.models.extraction import sharing_own_results
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.runs import PRIVATE, Filing
from vbe.studies.ledger import Ledger, audio_of, default_name
from vbe.studies.purifiers import account
from vbe.studies.systems import System, Systems, output_of, parse
from vbe.studies.table import Study, table_runs
from vbe.tracks import purification
from vbe.tracks.outcome import Outcome
from vbe.tracks.purification import ThresholdChoice
from vbe.tracks.utility import load_utility

PROTECTED = "protected"


def study_protections(
    protections: Systems,
    *,
    clean: Location,
    purifiers: Systems = (),
    enrol: Location | None = None,
    threshold: ThresholdChoice = None,
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Study:
    """Take each protection through every baseline purifier and your own `purifiers`. Each pair is a run.

    A protection is a folder, a baseline's name, a function or a `Sweep`. In a folder that has a subfolder
    `protected`, the other subfolders hold what further purifiers made of it.
    """
    chosen, limits = parse(protections), filing.limits
    everywhere = {one.name: one for one in (*(System(name, name) for name in PURIFIERS), *parse(purifiers))}
    if not chosen or settings.transcripts:
        raise InputError("Name at least one protection, and leave --transcripts out.")
    if folders := [one.name for one in everywhere.values() if isinstance(one.source, Path)]:
        raise InputError(
            f"A purifier's folder, such as {folders[0]}, goes beside its protection's `{PROTECTED}`."
        )
    ledger = Ledger(name or default_name(one.name for one in chosen), filing)
    pairs = {one.name: everywhere | _ready_made(one) for one in chosen}
    with ExitStack() as stack:
        stack.enter_context(sharing_own_results())
        speech, enrolment = (
            stack.enter_context(opened({version: place}, settings.speakers, limits, progress)).get(version)
            for version, place in (("clean", clean), ("enrolment", enrol))
        )
        assert speech
        purification.check(speech, enrolment, threshold, settings)
        records = {
            one.name: account(one.source, speech, settings)
            for one in everywhere.values()
            if isinstance(one.source, str)
        }
        systems = [f"{purifier} on {protection}" for protection, own in pairs.items() for purifier in own]
        trial = Outcome("purification", "audio", settings, SILENT)
        purification.load_verifiers(trial, threshold)
        load_utility(trial, {"clean": speech.utterances, "purified": speech.utterances})
        ledger.settle(systems, trial, audio_of(speech, enrolment), threshold)
        made = partial(output_of, seed=settings.seed, limits=limits, progress=progress)
        for protection in chosen:
            with made(_protected(protection), speech, PROTECTED) as protected:
                for purifier in pairs[protection.name].values():
                    progress.note(f"Evaluating {purifier.name} on {protection.name}.")
                    with made(purifier, protected, "purified") as purified:
                        versions = {"clean": speech, PROTECTED: protected, "purified": purified}
                        corpora = keep_shared(versions, "no usable partner in")
                        ledger.run(
                            f"{purifier.name} on {protection.name}",
                            audio_of(protected, purified),
                            partial(
                                _evaluate,
                                records.get(purifier.name),
                                corpora,
                                enrolment,
                                threshold,
                                settings,
                                progress,
                            ),
                            protection=protection.name,
                            purifier=purifier.name,
                        )
    return table_runs(ledger.run_ids, name=ledger.name)


def _evaluate(record: Callable[[Outcome], Outcome] | None, *how: Any) -> Outcome:
    outcome = purification.evaluate_speech(*how)
    return record(outcome) if record else outcome


def _protected(protection: System) -> System:
    source = protection.source
    nested = isinstance(source, Path) and (source / PROTECTED).is_dir()
    return (
        replace(protection, source=source / PROTECTED) if nested and isinstance(source, Path) else protection
    )


def _ready_made(protection: System) -> dict[str, System]:
    if _protected(protection) is protection or not isinstance(protection.source, Path):
        return {}
    folders = (one for one in sorted(protection.source.glob("[!._]*")) if one.is_dir())
    names = {one: f"{one.name}-own" if one.name in PURIFIERS else one.name for one in folders}
    return {name: System(name, one) for one, name in names.items() if name not in (PROTECTED, "clean")}
