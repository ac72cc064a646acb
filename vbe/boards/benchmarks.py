"""A frozen benchmark, as the store keeps it."""

import re
import shutil
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from vbe.db import boards as queries
from vbe.errors import InputError
from vbe.home import private_folder
from vbe.metrics.definitions import METRICS
from vbe.store.database import deleting, reading
from vbe.store.runs import HOST, Visitor, remove, require_host


@dataclass(frozen=True)
class Benchmark:
    name: str
    track: str
    fingerprint: str
    created: datetime
    synthetic: bool
    description: str
    wer_limit: float
    split: str  # its fingerprint
    settings: dict[str, Any]  # the host's, with paths and the split's secret seed: not for visitors
    models: dict[str, dict[str, str]]
    edition: int = 1  # of its rules and attackers; 0 if it was frozen before splits were secret
    missing: list[str] = field(default_factory=list)  # default models that could not be had yet

    @property
    def metric(self) -> str:
        """What its board is ranked by."""
        return "mean_disclosure" if self.track == "privacy" else "arr"

    @property
    def versions(self) -> tuple[str, str]:
        """What a run calls the pack's speech, and an entry's."""
        return ("original", "anonymised") if self.track == "privacy" else ("protected", "purified")

    @property
    def secret(self) -> bool:
        """Whether entrants must not learn its split. A purification pack is simply the test set."""
        return self.track == "privacy"

    @property
    def highest_first(self) -> bool:
        return METRICS[self.metric].better == "higher"

    @property
    def folder(self) -> Path:
        return private_folder("benchmarks") / self.fingerprint

    @property
    def pack(self) -> Path:
        """The audio that entrants process. It is the only file of a benchmark that they may have."""
        return self.folder / "pack.zip"

    def as_json(self) -> dict[str, Any]:
        public = {key: value for key, value in asdict(self).items() if key != "settings"}
        return public | {"created": self.created.isoformat(timespec="seconds")}


def list_benchmarks() -> list[Benchmark]:
    with reading() as connection:
        return [Benchmark(**row) for row in queries.all_benchmarks(connection)]


def get_benchmark(name: str) -> Benchmark:
    known = {benchmark.name: benchmark for benchmark in list_benchmarks()}
    if name not in known:
        raise InputError(
            f"There is no benchmark called {name!r}. There are: {', '.join(known) or 'none yet'}."
        )
    return known[name]


def count_entries(name: str) -> int:
    """Published or not."""
    with reading() as connection:
        return len(queries.all_entries(connection, name))


def check_name(name: str) -> None:
    """For a new benchmark."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,59}", name):
        raise InputError("A benchmark's name takes up to 60 lower-case letters, digits and dashes.")
    if name in {benchmark.name for benchmark in list_benchmarks()}:
        raise InputError(
            f"The benchmark {name} exists, and a frozen benchmark never changes: use another name."
        )


def delete_benchmark(name: str, visitor: Visitor = HOST, *, with_entries: bool = False) -> None:
    """One that has entries goes only together with their runs, whoever made them."""
    require_host(visitor, "delete a benchmark")
    benchmark = get_benchmark(name)
    with deleting() as connection:
        entered = queries.all_entries(connection, name)
        if entered and not with_entries:
            raise InputError(f"{name} has entries: delete them first, or with it (--with-entries).")
        for entry in entered:
            remove(connection, entry.run_id)
        queries.delete_benchmark(connection, name)
    if all(other.fingerprint != benchmark.fingerprint for other in list_benchmarks()):
        with deleting():  # so that its speech leaves the snapshots now
            shutil.rmtree(benchmark.folder, ignore_errors=True)
