"""Scoring an entry on a benchmark."""

from collections.abc import Iterator
from contextlib import contextmanager

from vbe.boards.benchmarks import Benchmark, get_benchmark
from vbe.boards.eligibility import PROCESSED, refusal, require_all
from vbe.boards.packs import PackLabels
from vbe.corpus.opening import Location, opened
from vbe.corpus.speech import Corpus
from vbe.db import runs as queries
from vbe.evaluate import begin
from vbe.limits import DESKTOP
from vbe.progress import SILENT, Progress
from vbe.settings import Settings
from vbe.store.database import writing
from vbe.store.records import Run
from vbe.store.runs import PRIVATE, Filing, get_run, insert
from vbe.tracks import privacy, purification
from vbe.tracks.outcome import Key, rows
from vbe.tracks.strongest import strongest


def enter_benchmark(
    benchmark: str,
    audio: Location,
    *,
    name: str | None = None,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """Score a processed pack. The run's `refusal` says why, if it is not ranked."""
    name, frozen = begin(name, audio), get_benchmark(benchmark)
    settings = Settings(**frozen.settings)
    with _opened(frozen, audio, settings, progress, filing) as (corpora, other):
        if frozen.track == "privacy":
            outcome = privacy.evaluate_speech(corpora, {}, other.get("anonymised"), settings, progress)
        else:
            outcome = purification.evaluate_speech(corpora, other.pop("enrolment"), None, settings, progress)
        refused = refusal(frozen, outcome, corpora, other)

    key = Key("mean", "purified", "all", "arr")
    if frozen.track == "privacy" and (best := strongest(rows(outcome.figures))):
        key = Key(best.feature, best.scenario, best.subset, best.metric)
    score, version = outcome.figures[key], PROCESSED[frozen.track]
    values = {key: figure.value for key, figure in outcome.figures.items()}
    lost = {key.metric: value for key, value in values.items() if key.scenario == version}
    entry = {
        "benchmark": frozen.name,
        "refusal": refused or (None if score.value is not None else "The protection blocked no utterance."),
        "attacker": f"{key.feature}, {key.scenario}" if frozen.track == "privacy" else "",
        "score": score.value,
        "low": score.low,
        "high": score.high,
        "floor": values.get(key._replace(metric="mean_disclosure_floor")),
        "identified": values.get(key._replace(metric="identification_rate")),
        "wer": lost.get("wer"),
        "mos": lost.get("mos"),
    }
    draws = b"" if score.resamples is None else score.resamples.astype("<f4").tobytes()
    outcome.provenance["benchmark"] = {"name": frozen.name, "fingerprint": frozen.fingerprint}
    with writing() as connection:
        run_id = insert(connection, outcome, name, filing)
        queries.insert_entry(connection, run_id, entry, score.speakers, draws)
    return get_run(run_id)


@contextmanager
def _opened(
    frozen: Benchmark, audio: Location, settings: Settings, progress: Progress, filing: Filing
) -> Iterator[tuple[dict[str, Corpus], dict[str, Corpus]]]:
    """Each version of the evaluated speech, then the enrolment or each version of the training speech."""
    labels, version = PackLabels(frozen.folder / "labels.json"), PROCESSED[frozen.track]
    wanted = labels.speakers("speech", "train")
    own = {"original": frozen.pack}
    if frozen.track == "purification":
        own = {"clean": frozen.folder / "clean.zip", "protected": frozen.pack}
    enrolment = {"enrolment": frozen.folder / "enrolment.zip" if "enrolment" in labels.parts else None}
    with (
        opened({version: audio}, settings.speakers, filing.limits, progress, wanted) as given,
        opened(own, settings.speakers, DESKTOP, SILENT, wanted) as kept,
        opened(enrolment, settings.speakers, DESKTOP, SILENT, labels.speakers("enrolment")) as aside,
    ):
        require_all(given[version], wanted)
        corpora = {name: labels.select(corpus, "speech") for name, corpus in (kept | given).items()}
        if aside:
            yield corpora, {"enrolment": labels.select(aside["enrolment"], "enrolment")}
        elif "train" in labels.parts:
            yield corpora, {name: labels.select(corpus, "train") for name, corpus in (kept | given).items()}
        else:
            yield corpora, {}
