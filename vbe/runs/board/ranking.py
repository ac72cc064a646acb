"""A benchmark's board: its published entries in order, with the ties that the data cannot break."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, fields
from datetime import datetime
from typing import Any

import numpy as np

from db import boards as queries
from vbe.errors import InputError
from vbe.metrics.intervals import Estimate, difference
from vbe.runs.board.benchmarks import Benchmark, get_benchmark
from vbe.runs.exports.formats import csv_bytes
from vbe.runs.storage import reading
from vbe.runs.views.plots import Plot, trade_off
from vbe.runs.views.table import Table, cell, number

# What a board can be sorted by, and whether its best values are its highest.
SORTS = {"rank": False, "wer": False, "mos": True, "name": False, "created": True}


@dataclass(frozen=True)
class Entry:
    rank: int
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

    def table(self) -> Table:
        private = self.benchmark.track == "privacy"
        rows = []
        for entry in self.entries:
            score = cell(Estimate(entry.score, entry.low, entry.high), "bits" if private else "arr")
            context = [number(entry.floor, "bits"), number(entry.identified, "identification_rate")]
            utility = [number(entry.wer, "wer"), "" if entry.mos is None else number(entry.mos, "mos")]
            rank = f"{entry.rank}{' =' if entry.tied else ''}"
            figures = [score, *context, *utility, entry.attacker] if private else [score, *utility]
            rows.append([rank, entry.name, *figures, entry.owner or "host", str(entry.run_id)])
        scores = ["MeanD bits", "Floor", "IdR %", "WER %", "MOS", "Strongest attacker"]
        columns = ["Rank", "System", *(scores if private else ["ARR %", "WER %", "MOS"]), "By", "Run"]
        order = "Fewest bits disclosed first." if private else "The purifier that restores most comes first."
        note = (
            f"{order} Brackets hold 95% intervals. An = means that a paired test cannot separate an entry "
            f"from the one ranked just above. Entries with a WER over {self.benchmark.wer_limit:.0%} are "
            "not ranked."
        )
        synthetic = " (synthetic voices)" if self.benchmark.synthetic else ""
        return Table(f"{self.benchmark.name}{synthetic}", columns, rows, note, 2, explain_rows=False)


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
            highest_first=frozen.track == "purification",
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

    entries = [
        Entry(tied=tied(row["run_id"], row["above"]), **{k: v for k, v in row.items() if k != "above"})
        for row in found
    ]
    return Board(frozen, entries, total)


def _estimate(row: Any) -> Estimate:
    return Estimate(
        row.score, row.low, row.high, np.frombuffer(row.scores, "<f4").astype(float), row.speakers
    )


def board_csv(benchmark: str) -> bytes:
    board = get_board(benchmark, limit=None)
    about = board.benchmark.name, board.benchmark.fingerprint, board.benchmark.synthetic
    score = "mean_disclosure" if board.benchmark.track == "privacy" else "arr"
    names = {"score": score, "identified": "identification_rate"}
    columns = [
        *(names.get(field.name, field.name) for field in fields(Entry)),
        "benchmark",
        "fingerprint",
        "synthetic",
    ]
    return csv_bytes(columns, ((*astuple(entry), *about) for entry in board.entries))


def board_plot(benchmark: str) -> Plot | None:
    """Every ranked entry's score against its WER, with the Pareto front."""
    private = get_benchmark(benchmark).track == "privacy"
    with reading() as connection:
        found = [row for row in queries.points(connection, benchmark) if row.wer is not None]
    if not found:
        return None
    points = [(row.name, row.wer, row.score if private else 100 * row.score) for row in found]
    front = pareto_front([row.wer for row in found], [row.score if private else -row.score for row in found])
    return trade_off(points, front, "MeanD (bits disclosed)" if private else "ARR (% restored)")


def pareto_front(x: Sequence[float], y: Sequence[float]) -> list[int]:
    """The points that no other beats on both counts, lower being better, in order of x."""
    order = np.lexsort((y, x))
    sorted_y = np.asarray(y)[order]
    return order[sorted_y < np.r_[np.inf, np.minimum.accumulate(sorted_y)[:-1]]].tolist()
