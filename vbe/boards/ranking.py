"""A benchmark's board: its published entries in order, with the ties that the data cannot break."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np

from vbe.boards.benchmarks import Benchmark, get_benchmark
from vbe.db import boards as queries
from vbe.errors import InputError
from vbe.metrics.definitions import METRICS
from vbe.metrics.intervals import Estimate, difference
from vbe.store.database import reading
from vbe.store.paths import without_paths

# What a board can be sorted by, and whether its best values are its highest.
SORTS = {"rank": False, "name": False, "created": True} | {
    name: METRICS[name].better == "higher" for name in ("wer", "mos")
}


@dataclass(frozen=True)
class Entry:
    rank: int | None  # shared by equal scores; None for a reference, or under earlier rules
    tied: bool  # a paired test cannot separate it from the entry ranked just above
    run_id: int
    name: str
    owner: str | None
    created: datetime
    score: float  # MeanD under the strongest attacker, or the verifiers' mean ARR
    low: float | None
    high: float | None
    floor: float | None
    identified: float | None
    attacker: str
    wer: float | None
    mos: float | None
    uar: float | None
    trained: float | None  # the score if the attacker also learns from its training speech
    reference: bool  # the pack, untouched
    earlier_rules: bool  # so its score cannot be compared with the others
    warnings: list[str]


@dataclass(frozen=True)
class Board:
    benchmark: Benchmark
    entries: list[Entry]
    total: int  # of entries that match, on all pages

    def as_json(self) -> dict[str, Any]:
        entries = [
            asdict(entry) | {"created": entry.created.isoformat(timespec="seconds")} for entry in self.entries
        ]
        return {"benchmark": self.benchmark.as_json(), "total": self.total, "entries": entries}


def get_board(
    benchmark: str,
    *,
    search: str = "",
    max_wer: float | None = None,
    sort: str = "rank",
    limit: int | None = 50,
    offset: int = 0,
) -> Board:
    """A page of the board. Entries keep their ranks however it is searched, filtered or sorted."""
    if sort not in SORTS:
        raise InputError(f"A board cannot be sorted by {sort!r}: use {', '.join(SORTS)}.")
    frozen = get_benchmark(benchmark)
    with reading() as connection:
        found, total = queries.page(
            connection,
            benchmark,
            highest_first=frozen.highest_first,
            search=search.strip(),
            max_wer=max_wer,
            sort=sort,
            descending=SORTS[sort],
            limit=limit,
            offset=offset,
        )
        neighbours = {row[column] for row in found for column in ("run_id", "above")} - {None}
        draws = {row.run_id: row for row in queries.resampled_scores(connection, neighbours)}

    def tied(run_id: int, above: int | None) -> bool:
        if above is None:
            return False
        gap = difference(_estimate(draws[run_id]), _estimate(draws[above]))
        return gap.value == 0 or (gap.low is not None and gap.low <= 0 <= (gap.high or 0))

    entries = []
    for row in map(dict, found):
        row["warnings"] = [without_paths(warning) for warning in row["warnings"]]
        entries.append(Entry(tied=tied(row["run_id"], row.pop("above")), **row))
    return Board(frozen, entries, total)


def _estimate(row: Any) -> Estimate:
    return Estimate(
        row.score, row.low, row.high, np.frombuffer(row.scores, "<f4").astype(float), row.speakers
    )


def trade_offs(benchmark: str) -> tuple[list[tuple[str, float, float]], list[int]]:
    """Every ranked entry's name, WER and score, and which of them lie on the Pareto front."""
    sign = -1 if get_benchmark(benchmark).highest_first else 1
    with reading() as connection:
        found = [
            (row.name, row.wer, row.score)
            for row in queries.points(connection, benchmark)
            if row.wer is not None
        ]
    front = pareto_front([wer for _, wer, _ in found], [sign * score for *_, score in found]) if found else []
    return found, front


def pareto_front(x: Sequence[float], y: Sequence[float]) -> list[int]:
    """The points that no other beats on both counts, lower being better, in order of x."""
    order = np.lexsort((y, x))
    sorted_y = np.asarray(y)[order]
    return order[sorted_y < np.r_[np.inf, np.minimum.accumulate(sorted_y)[:-1]]].tolist()
