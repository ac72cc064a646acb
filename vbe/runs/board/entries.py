"""Scoring an entry on a benchmark, and deciding whether it may be ranked."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from db import boards as queries
from db.runs import insert_entry
from vbe.corpus.speech import Corpus
from vbe.errors import InputError, VbeError
from vbe.limits import DESKTOP
from vbe.metrics.row import Metric
from vbe.progress import SILENT, Progress
from vbe.runs.board.benchmarks import Benchmark, get_benchmark
from vbe.runs.board.packs import Labels
from vbe.runs.evaluate import Source, begin, opened
from vbe.runs.run import Run
from vbe.runs.storage import reading, writing
from vbe.runs.store import PRIVATE, Filing, get_run, insert
from vbe.runs.views.headline import strongest
from vbe.tracks import privacy, purification
from vbe.tracks.evidence import Split, Transcripts
from vbe.tracks.outcome import Key, Outcome, rows
from vbe.tracks.settings import Settings

PROCESSED = {"privacy": "anonymised", "purification": "purified"}
# A few utterances swapped for noise would buy privacy and still pass the WER limit.
LOST_LIMIT = 0.2
# How far another inference engine may move the figures for the benchmark's own speech.
ENGINE_TOLERANCE = {"wer": 0.003, "mos": 0.02, "identification_rate": 0.01}


def enter_benchmark(
    benchmark: str,
    audio: Source,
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
            outcome = privacy.evaluate_speech(corpora, {}, other, settings, progress)
        else:
            outcome = purification.evaluate_speech(corpora, other, None, settings, progress)
    refusal = _wrong_words(frozen, outcome) or _copied(corpora) or _not_comparable(frozen, outcome)

    key = Key("mean", "purified", "all", "arr")
    if frozen.track == "privacy" and (best := strongest(rows(outcome.figures))):
        key = Key(best.feature, best.scenario, best.subset, best.metric)
    score, version = outcome.figures[key], PROCESSED[frozen.track]
    values = {key: figure.value for key, figure in outcome.figures.items()}
    entry = {
        "benchmark": frozen.name,
        "refusal": refusal or (None if score.value is not None else "The protection blocked no utterance."),
        "attacker": f"{key.feature}, {key.scenario}" if frozen.track == "privacy" else "",
        "score": score.value,
        "low": score.low,
        "high": score.high,
        "floor": values.get(key._replace(metric="mean_disclosure_floor")),
        "identified": values.get(key._replace(metric="identification_rate")),
        "wer": values.get(Key("whisper", version, "all", "wer")),
        "mos": values.get(Key("nisqa", version, "all", "mos")),
    }
    split = outcome.evidence.get(Split)
    speakers = len(np.unique(split.speaker[np.isin(split.role, ("input", "test"))]))
    draws = b"" if score.resamples is None else score.resamples.astype("<f4").tobytes()
    outcome.provenance["benchmark"] = {"name": frozen.name, "fingerprint": frozen.fingerprint}
    with writing() as connection:
        run_id = insert(connection, outcome, name, filing)
        insert_entry(connection, run_id, entry, speakers, draws)
    return get_run(run_id)


@contextmanager
def _opened(
    frozen: Benchmark, audio: Source, settings: Settings, progress: Progress, filing: Filing
) -> Iterator[tuple[dict[str, Corpus], Corpus | None]]:
    """Each version of the evaluated speech, and the training or enrolment speech."""
    labels, version = Labels(frozen.folder / "labels.json"), PROCESSED[frozen.track]
    wanted = labels.speakers("speech", "train")
    own = {"original": frozen.pack}
    if frozen.track == "purification":
        own = {"clean": frozen.folder / "clean.zip", "protected": frozen.pack}
    enrolment = {"enrolment": frozen.folder / "enrolment.zip" if "enrolment" in labels.parts else None}
    with (
        opened({version: audio}, settings, filing.limits, progress, wanted) as given,
        opened(own, settings, DESKTOP, SILENT, wanted) as kept,
        opened(enrolment, settings, DESKTOP, SILENT, labels.speakers("enrolment")) as aside,
    ):
        _require_all(given[version], wanted)
        corpora = {name: labels.select(corpus, "speech") for name, corpus in (kept | given).items()}
        if aside:
            yield corpora, labels.select(aside["enrolment"], "enrolment")
        else:
            yield corpora, labels.select(given[version], "train") if "train" in labels.parts else None


def _require_all(corpus: Corpus, wanted: Mapping[str, str]) -> None:
    if missing := sorted(set(wanted) - {u.id for u in corpus.utterances}):
        named = [
            next(
                (f"{name} ({item.reason})" for item in corpus.left_out if name in item.name),
                f"{name} (missing)",
            )
            for name in missing[:5]
        ]
        raise InputError(
            f"The entry is not ranked, because {len(missing)} of the pack's {len(wanted)} utterances are "
            f"missing or unusable, such as {'; '.join(named)}. Process every file, keep its name, and "
            "submit again."
        )


def _wrong_words(frozen: Benchmark, outcome: Outcome) -> str | None:
    heard = outcome.evidence.get(Transcripts, PROCESSED[frozen.track])
    wer = heard.errors.sum() / max(heard.words.sum(), 1)
    if wer > frozen.wer_limit:
        return (
            f"Its word error rate is {wer:.1%}, over this benchmark's limit of {frozen.wer_limit:.0%}: the "
            "audio is noise, other words, or too damaged to understand."
        )
    lost = np.mean(heard.errors >= np.maximum(heard.words, 1))
    if lost > LOST_LIMIT:
        return (
            f"The words are wholly lost in {lost:.0%} of its utterances, over the limit of {LOST_LIMIT:.0%}."
        )
    return None


def _copied(corpora: Mapping[str, Corpus]) -> str | None:
    if "clean" not in corpora:
        return None
    clean, protected, purified = ({u.digest for u in corpus.utterances} for corpus in corpora.values())
    if copies := len(purified & (clean - protected)):
        return f"{copies} of its files are the clean recordings themselves, not purified ones."
    return None


def _not_comparable(frozen: Benchmark, outcome: Outcome) -> str | None:
    """A later release or another machine must not move an entry against those already on the board."""
    models, remedy = outcome.provenance["models"], "The host must freeze a new benchmark."
    if outcome.provenance["split"]["fingerprint"] != frozen.split:
        raise VbeError(f"The benchmark's files no longer give its frozen split. {remedy}")
    for name, card in frozen.models.items():
        if any(models.get(name, {}).get(field) != card[field] for field in ("revision", "recipe")):
            return f"The model {name} has changed since the benchmark was frozen. {remedy}"
    with reading() as connection:
        first_id = queries.first_entry(connection, frozen.name)
    if first_id is None or (first := get_run(first_id)).provenance["models"] == models:
        return None
    if moved := _moved(first.metrics, outcome):
        return (
            f"This server's inference engine gives another {moved.metric} for the benchmark's own speech "
            f"({moved.feature}) than the one that scored the board. {remedy}"
        )
    return None


def _moved(earlier: Sequence[Metric], outcome: Outcome) -> Metric | None:
    for row in earlier:
        if row.scenario in ("original", "clean") and row.metric in ENGINE_TOLERANCE:
            now = outcome.figures[Key(row.feature, row.scenario, row.subset, row.metric)]
            if abs((now.value or 0) - (row.value or 0)) > ENGINE_TOLERANCE[row.metric]:
                return row
    return None
