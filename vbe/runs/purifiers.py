"""One protection against every baseline purifier."""

import tempfile
from dataclasses import replace
from pathlib import Path

from vbe.baselines.registry import PURIFIERS
from vbe.baselines.writing import write_corpus
from vbe.corpus.pairing import keep_shared
from vbe.progress import SILENT, Progress
from vbe.runs.evaluate import Source, begin, opened
from vbe.runs.run import Run
from vbe.runs.storage import writing
from vbe.runs.store import MAX_NAME, PRIVATE, Filing, get_run, insert
from vbe.tracks import purification
from vbe.tracks.purification import ThresholdChoice
from vbe.tracks.settings import DEFAULTS, Settings


def try_purifiers(
    clean: Source,
    protected: Source,
    *,
    enrol: Source | None = None,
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
        opened({"clean": clean, "protected": protected}, settings, limits, progress) as given,
        opened({"enrolment": enrol}, settings, limits, progress) as other,
    ):
        purification.check(given["clean"], other.get("enrolment"), threshold, settings)
        known = {u.id: u.speaker for u in given["protected"].utterances}
        for purifier in PURIFIERS:
            with tempfile.TemporaryDirectory() as scratch:
                out = Path(scratch) / purifier
                write_corpus(purifier, given["protected"], out, seed=settings.seed, progress=progress)
                with opened(
                    {"purified": out}, replace(settings, speakers=None), limits, progress, known
                ) as made:
                    corpora = keep_shared(given | made, "made unusable in")
                    outcomes[purifier] = purification.evaluate_speech(
                        corpora, other.get("enrolment"), threshold, settings, progress
                    )
    with writing() as connection:
        ids = [
            insert(connection, outcome, f"{purifier} on {name}"[:MAX_NAME], filing)
            for purifier, outcome in outcomes.items()
        ]
    return [get_run(run_id) for run_id in ids]
