"""Bringing a benchmark up to date. Entries are ranked together only within one edition of its rules."""

from dataclasses import asdict, replace

from vbe.boards.benchmarks import Benchmark, count_entries, get_benchmark
from vbe.boards.models import with_late_models
from vbe.boards.packs import PackLabels
from vbe.boards.rescoring import planned, rescored
from vbe.boards.secret import with_secret
from vbe.db import boards as queries
from vbe.progress import SILENT, Progress
from vbe.settings import Settings
from vbe.store.database import reading, writing


def update_benchmark(name: str, *, progress: Progress = SILENT, displacing: bool = True) -> Benchmark:
    """Give it today's rules, and the models that it lacks.

    A new attacker takes the ranks of those who have entered, so unless `displacing`, it joins only an empty
    board.
    """
    frozen = get_benchmark(name)
    if not frozen.edition:
        _first_edition(frozen, progress)
    elif frozen.missing:
        now = with_late_models(frozen, progress, attackers=displacing or not count_entries(name))
        if now != frozen:
            with writing() as connection:
                queries.update_benchmark(connection, name, frozen.edition, asdict(now))
    return get_benchmark(name)


def _first_edition(old: Benchmark, progress: Progress) -> None:
    """Earlier releases had a public split, and some checked the words of only a few utterances."""
    settings = replace(Settings(**old.settings), utility_subset=None)
    if "/" in (source := old.models.get("whisper", {}).get("source", "")):  # not a folder named like a size
        settings = replace(settings, whisper=source)
    settings = with_secret(settings) if old.secret else settings
    frozen = replace(old, settings=asdict(settings), edition=1)
    again = {}
    if frozen.track == "privacy":
        labels = PackLabels(frozen.folder / "labels.json")
        frozen = replace(frozen, split=planned(frozen, labels).provenance["split"]["fingerprint"])
        with reading() as connection:
            entered = queries.all_entries(connection, old.name)
        progress.start("scoring the earlier entries again", len(entered))
        for entry in entered:
            again[entry.run_id] = rescored(entry.run_id, frozen, labels)
            progress.advance(1)
    with writing() as connection:
        if queries.update_benchmark(connection, old.name, old.edition, asdict(frozen)):
            for entry in queries.all_entries(connection, old.name):
                if found := again.get(entry.run_id):
                    place, outcome, refusal = found
                    place.enter(connection, entry.run_id, frozen, outcome, refusal)
