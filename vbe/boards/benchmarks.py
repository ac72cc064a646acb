"""A frozen benchmark, as the store keeps it."""

import shutil
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from vbe.db import boards as queries
from vbe.errors import InputError
from vbe.home import private_folder
from vbe.metrics.definitions import METRICS
from vbe.store.database import reading, writing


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
    settings: dict[str, Any]  # the host's, with paths: not for visitors
    models: dict[str, dict[str, str]]

    @property
    def metric(self) -> str:
        """What its board is ranked by."""
        return "mean_disclosure" if self.track == "privacy" else "arr"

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


def delete_benchmark(name: str) -> None:
    """Only one with no entries can go, so that no one's run loses its board."""
    benchmark = get_benchmark(name)
    with writing() as connection:
        if not queries.delete_benchmark(connection, name):
            raise InputError(f"{name} has entries: delete them first (vbe runs list --benchmark {name}).")
    if all(other.fingerprint != benchmark.fingerprint for other in list_benchmarks()):
        shutil.rmtree(benchmark.folder, ignore_errors=True)
