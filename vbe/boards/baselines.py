"""The baselines as entries, which give a board its scale."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from vbe.baselines.anonymisers import ANONYMISERS
from vbe.baselines.purifiers import PURIFIERS
from vbe.baselines.writing import write_baseline
from vbe.boards.benchmarks import get_benchmark
from vbe.boards.editions import update_benchmark
from vbe.boards.entries import enter_benchmark
from vbe.db import boards as queries
from vbe.errors import ModelUnavailable
from vbe.progress import SILENT, Progress
from vbe.store.database import reading
from vbe.store.records import Run
from vbe.store.runs import Filing, get_run

PUBLISHED = Filing(public=True)
# None is the pack untouched. A plain filter shows what a system that hides nothing scores.
USUAL = {"privacy": (None, "lowpass", *ANONYMISERS), "purification": (None, *PURIFIERS)}


def enter_baselines(
    benchmark: str,
    baselines: Sequence[str | None] | None = None,
    *,
    progress: Progress = SILENT,
    filing: Filing = PUBLISHED,
) -> list[Run]:
    """Score and publish those that the board lacks. One whose model cannot be had is left for another day."""
    frozen = update_benchmark(benchmark, progress=progress)
    with reading() as connection:
        entered = queries.all_entries(connection, benchmark)
    known = {one.name: one.run_id for one in entered if one.owner is None and one.edition == frozen.edition}
    runs = []
    for baseline in USUAL[frozen.track] if baselines is None else baselines:
        if (name := baseline_name(baseline)) in known:
            runs.append(get_run(known[name]))
            continue
        try:
            runs.append(_enter(benchmark, baseline, progress, replace(filing, public=True)))
        except ModelUnavailable as error:
            if baseline is None:  # so it is the benchmark that lacks a model
                raise
            progress.note(f"Going on without the baseline {baseline}: {error}")
    return runs


def baseline_name(baseline: str | None) -> str:
    return f"{baseline or 'unchanged speech'} (baseline)"


@contextmanager
def processed(baseline: str, source: Path, progress: Progress) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        write_baseline(baseline, source, Path(scratch) / baseline, progress=progress)
        yield Path(scratch) / baseline


def _enter(benchmark: str, baseline: str | None, progress: Progress, filing: Filing) -> Run:
    pack = get_benchmark(benchmark).pack
    with processed(baseline, pack, progress) if baseline else nullcontext(pack) as audio:
        return enter_benchmark(
            benchmark, audio, name=baseline_name(baseline), progress=progress, filing=filing
        )
