"""One protection against every baseline purifier."""

import tempfile
from pathlib import Path

from vbe.baselines.purifiers import PURIFIERS
from vbe.baselines.writing import write_corpus
from vbe.corpus.opening import Location, opened, path_of
from vbe.corpus.pairing import keep_shared
from vbe.evaluate import begin
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.database import writing
from vbe.store.records import Run
from vbe.store.runs import MAX_NAME, PRIVATE, Filing, get_run, insert
from vbe.tracks import purification
from vbe.tracks.purification import ThresholdChoice


def try_purifiers(
    clean: Location,
    protected: Location,
    *,
    enrol: Location | None = None,
    threshold: ThresholdChoice = None,
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> list[Run]:
    """Purify the protected speech in each baseline way, and store one run for each: all of them or none."""
    name, limits = begin(name, protected), filing.limits
    outcomes = {}
    with (
        opened({"clean": clean, "protected": protected}, settings.speakers, limits, progress) as given,
        opened({"enrolment": enrol}, settings.speakers, limits, progress) as other,
    ):
        purification.check(given["clean"], other.get("enrolment"), threshold, settings)
        known = {u.id: u.speaker for u in given["protected"].utterances}
        for purifier in PURIFIERS:
            with tempfile.TemporaryDirectory() as scratch:
                out = Path(scratch) / purifier
                write_corpus(purifier, given["protected"], out, seed=settings.seed, progress=progress)
                with opened({"purified": out}, None, limits, progress, known) as made:
                    corpora = keep_shared(given | made, "made unusable in")
                    outcomes[purifier] = purification.evaluate_speech(
                        corpora, other.get("enrolment"), threshold, settings, progress
                    )
    for outcome in outcomes.values():
        outcome.provenance["protection"] = path_of(protected).resolve().name
    with writing() as connection:
        ids = [
            insert(connection, outcome, f"{purifier} on {name}"[:MAX_NAME], filing)
            for purifier, outcome in outcomes.items()
        ]
    return [get_run(run_id) for run_id in ids]
