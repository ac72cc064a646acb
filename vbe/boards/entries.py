"""Scoring an entry on a benchmark."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vbe.boards.attack import Corpora, attack
from vbe.boards.benchmarks import Benchmark
from vbe.boards.comparability import not_comparable
from vbe.boards.editions import update_benchmark
from vbe.boards.eligibility import copies_refused, require_all, uneven, wrong_words
from vbe.boards.hearing import hear
from vbe.boards.packs import PackLabels
from vbe.corpus.opening import Location, opened
from vbe.evaluate import begin
from vbe.limits import DESKTOP
from vbe.progress import SILENT, Progress
from vbe.settings import Settings
from vbe.store.database import writing
from vbe.store.records import Run
from vbe.store.runs import PRIVATE, Filing, get_run, insert
from vbe.tracks.outcome import Outcome
from vbe.tracks.utility import load_utility, score_utility


def enter_benchmark(
    benchmark: str,
    audio: Location,
    *,
    name: str | None = None,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """Score a processed pack. The run's `refusal` says why, if it is not ranked."""
    name, frozen = begin(name, audio), update_benchmark(benchmark, progress=progress, displacing=False)
    settings = Settings(**frozen.settings)
    with (
        _opened(frozen, audio, progress, filing) as (corpora, other),
        tempfile.TemporaryDirectory() as scratch,
    ):
        heard = hear(corpora, settings, Path(scratch), progress)
        outcome, place = attack(corpora, heard.listening, other, settings, progress)
        if not (copied := copies_refused(heard)):  # whose words and quality would be the clean speech's
            _measure_utility(outcome, corpora, settings)
        outcome.record_speech(corpora)
        outcome.pick_excerpts(corpora)

    # The track takes the files that were put back for ones that the entrant left unchanged.
    put_back = heard.lost or heard.listening.bare
    others = [one for one in outcome.warnings if not (put_back and "the original audio, unchanged" in one)]
    outcome.warnings = [*heard.warnings, *others]
    outcome.unavailable |= dict.fromkeys(frozen.missing, "The benchmark's host could not download it.")
    outcome.provenance["settings"] = settings.shareable() | ({"seed": "secret"} if frozen.secret else {})
    outcome.provenance["benchmark"] = {
        key: getattr(frozen, key) for key in ("name", "fingerprint", "edition")
    }
    refusal = copied or wrong_words(frozen, outcome) or uneven(outcome) or not_comparable(frozen, outcome)
    with writing() as connection:
        run_id = insert(connection, outcome, name, filing)
        place.enter(connection, run_id, frozen, outcome, refusal)
    return get_run(run_id)


def _measure_utility(outcome: Outcome, corpora: Corpora, settings: Settings) -> None:
    """Words and quality are those of the entrant's own files, not of what the attacker heard."""
    given = Outcome(outcome.track, "audio", settings, outcome.progress)
    speech = {version: corpus.utterances for version, corpus in corpora.items()}
    score_utility(given, load_utility(given, speech), speech)
    outcome.evidence |= given.evidence
    outcome.figures |= given.figures
    outcome.warnings += [warning for warning in given.warnings if warning not in outcome.warnings]
    outcome.provenance["models"] |= given.provenance["models"]
    outcome.provenance["utility"] = given.provenance["utility"]


@contextmanager
def _opened(
    frozen: Benchmark, audio: Location, progress: Progress, filing: Filing
) -> Iterator[tuple[Corpora, Corpora]]:
    """Each version of the evaluated speech, then the enrolment or the entry's training speech."""
    labels, version = PackLabels(frozen.folder / "labels.json"), frozen.versions[1]
    wanted = labels.speakers("speech", "train")
    own = {"original": frozen.pack}
    if frozen.track == "purification":
        own = {"clean": frozen.folder / "clean.zip", "protected": frozen.pack}
    enrolment = {"enrolment": frozen.folder / "enrolment.zip" if "enrolment" in labels.parts else None}
    with (
        opened({version: audio}, None, filing.limits, progress, wanted) as given,
        opened(own, None, DESKTOP, SILENT, wanted) as kept,
        opened(enrolment, None, DESKTOP, SILENT, labels.speakers("enrolment")) as aside,
    ):
        require_all(given[version], wanted)
        corpora = {name: labels.select(corpus, "speech") for name, corpus in (kept | given).items()}
        if aside:
            yield corpora, {"enrolment": labels.select(aside["enrolment"], "enrolment")}
        else:
            yield (
                corpora,
                {version: labels.select(given[version], "train")} if "train" in labels.parts else {},
            )
