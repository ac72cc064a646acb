"""Both tracks on the bundled sample: two benchmarks, with the baselines scored on them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from vbe.baselines.purifiers import PURIFIERS
from vbe.baselines.writing import write_baseline
from vbe.boards.benchmarks import get_benchmark, list_benchmarks
from vbe.boards.entries import enter_benchmark
from vbe.boards.freezing import freeze_privacy, freeze_purification
from vbe.errors import ModelUnavailable
from vbe.evaluate import evaluate_privacy
from vbe.progress import SILENT, Progress
from vbe.sample import SPEECH
from vbe.settings import Settings
from vbe.store.records import Run
from vbe.store.runs import Filing, get_run, list_runs
from vbe.studies.purifiers import try_purifiers
from vbe.utility.whisper import Whisper

PRIVACY, PURIFICATION = "sample-privacy", "sample-purification"
PROTECTED_A_VOICE = 3
# Small enough for two cores to finish in about a minute.
PRIVACY_SETTINGS, PURIFICATION_SETTINGS = Settings(utility_subset=30), Settings(utility_subset=12)
PUBLISHED = Filing(public=True)


def run_demo(progress: Progress = SILENT, filing: Filing = PUBLISHED) -> list[Run]:
    """The runs of McAdams, of unchanged speech and of each purifier. Existing ones are kept."""
    try:
        Whisper()
    except ModelUnavailable:
        progress.note("Whisper is unavailable and a benchmark needs it, so these runs join no board.")
        return _without_boards(progress, filing)
    frozen = {benchmark.name for benchmark in list_benchmarks()}
    if PRIVACY not in frozen:
        freeze_privacy(PRIVACY, SPEECH, settings=PRIVACY_SETTINGS, progress=progress)
    runs = [_enter(PRIVACY, baseline, progress, filing) for baseline in ("mcadams", None)]
    if PURIFICATION not in frozen:
        with _protected(progress) as (clean, protected):
            freeze_purification(
                PURIFICATION,
                clean,
                protected,
                enrol=SPEECH,
                settings=PURIFICATION_SETTINGS,
                progress=progress,
            )
    return runs + [_enter(PURIFICATION, purifier, progress, filing) for purifier in PURIFIERS]


def _enter(benchmark: str, baseline: str | None, progress: Progress, filing: Filing) -> Run:
    """Take a benchmark's pack through a baseline, or through none, and score it like any entry."""
    name, pack = _name(baseline), get_benchmark(benchmark).pack
    for run in list_runs(search=name, benchmark=benchmark)[0]:
        if run.owner is None:
            return get_run(run.id)
    with _processed(baseline, pack, progress) if baseline else nullcontext(pack) as audio:
        published = replace(filing, public=True)
        return enter_benchmark(benchmark, audio, name=name, progress=progress, filing=published)


def _name(baseline: str | None) -> str:
    return f"{baseline or 'unchanged speech'} (baseline)"


def _without_boards(progress: Progress, filing: Filing) -> list[Run]:
    with _processed("mcadams", SPEECH, progress) as out:
        first = evaluate_privacy(
            out, original=SPEECH, name=_name("mcadams"), progress=progress, filing=filing
        )
    with _protected(progress) as (clean, protected):
        return [
            first,
            *try_purifiers(
                clean, protected, enrol=SPEECH, name="the sample", progress=progress, filing=filing
            ),
        ]


@contextmanager
def _processed(baseline: str, source: Path, progress: Progress) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        write_baseline(baseline, source, Path(scratch) / baseline, progress=progress)
        yield Path(scratch) / baseline


@contextmanager
def _protected(progress: Progress) -> Iterator[tuple[Path, Path]]:
    """A few utterances of each voice, clean and protected."""

    def surplus(_: str, names: list[str]) -> list[str]:
        return sorted(name for name in names if name.endswith(".opus"))[PROTECTED_A_VOICE:]

    with tempfile.TemporaryDirectory() as scratch:
        clean = Path(shutil.copytree(SPEECH, Path(scratch) / "clean", ignore=surplus))
        with _processed("protect", clean, progress) as protected:
            yield clean, protected
