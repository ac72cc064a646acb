"""A board as a table, a CSV file and a plot."""

from dataclasses import astuple, fields

from vbe.boards.benchmarks import get_benchmark
from vbe.boards.ranking import Board, Entry, get_board, trade_offs
from vbe.metrics.intervals import Estimate
from vbe.report.exports import csv_bytes
from vbe.report.plots import Plot, trade_off
from vbe.report.restoration import restored_counts
from vbe.report.table import Cell, Table, cell, number, titles
from vbe.store.runs import ANYONE, get_metrics

_UNITS = {
    "privacy": "mean_disclosure, low, high, floor and trained: bits; identification_rate and wer: "
    "fractions, so 0.25 is 25%, as is uar; mos: 1 to 5. low and high bound a 95% interval.",
    "purification": "arr, low, high and wer: fractions, so 0.25 is 25%, as is uar; mos: 1 to 5. low and high "
    "bound a 95% interval.",
}


def why_unranked(entry: Entry) -> str:
    return "earlier rules" if entry.earlier_rules else "reference" if entry.reference else ""


def restored(board: Board) -> dict[int, list[str]]:
    """The counts behind each entry's ARR, by run: one for each verifier, as in `12 of 30 for dvector`."""
    ids = [entry.run_id for entry in board.entries if board.benchmark.track == "purification"]
    found = get_metrics(ids, ["restored_count", "blocked_count"], ANYONE)
    return {run_id: restored_counts(found.get(run_id, [])) for run_id in ids}


def board_table(board: Board) -> Table:
    private = board.benchmark.track == "privacy"
    counts = restored(board)
    emotion = ("uar",) * ("emotion" in board.benchmark.models)
    rows: list[list[Cell]] = []
    for entry in board.entries:
        score = cell(Estimate(entry.score, entry.low, entry.high), board.benchmark.metric)
        context = [
            number(entry.floor, "mean_disclosure_floor"),
            number(entry.identified, "identification_rate"),
        ]
        utility: list[Cell] = [
            number(entry.wer, "wer"),
            "" if entry.mos is None else number(entry.mos, "mos"),
        ]
        utility += [number(entry.uar, "uar")] if emotion else []
        rank = why_unranked(entry) or f"{entry.rank}{' =' if entry.tied else ''}"
        figures: list[Cell] = (
            [score, *context, *utility, entry.attacker]
            if private
            else [score, ", ".join(counts[entry.run_id]), *utility]
        )
        rows.append([rank, entry.name, *figures, entry.owner or "host", str(entry.run_id)])
    scores = [
        *titles("mean_disclosure", "mean_disclosure_floor", "identification_rate", "wer", "mos", *emotion),
        "Strongest attacker",
    ]
    columns = [
        "Rank",
        "System",
        *(scores if private else titles("arr", "restored_count", "wer", "mos", *emotion)),
        "By",
        "Run",
    ]
    order = "Fewest bits disclosed first." if private else "The purifier that restores most comes first."
    note = (
        f"{order} Brackets hold 95% intervals. An = means that a paired test cannot separate an entry "
        f"from the one ranked just above. Entries whose WER is over {100 * board.benchmark.wer_limit:g} "
        "points above the untouched pack's are not ranked."
    )
    for entry in board.entries:
        if entry.trained is not None:
            note += f" Run {entry.run_id} discloses {entry.trained:.2f} bits with its training speech."
        note += "".join(f" Run {entry.run_id}: {warning}" for warning in entry.warnings)
    synthetic = " (synthetic voices)" if board.benchmark.synthetic else ""
    return Table(f"{board.benchmark.name}{synthetic}", columns, rows, note, 2, explain_rows=False)


def board_csv(benchmark: str, *, search: str = "", max_wer: float | None = None, sort: str = "rank") -> bytes:
    """Every entry that `get_board` finds with these options, on all its pages."""
    board = get_board(benchmark, search=search, max_wer=max_wer, sort=sort, limit=None)
    counts = restored(board)
    about = board.benchmark.name, board.benchmark.fingerprint, board.benchmark.synthetic
    names = {"score": board.benchmark.metric, "identified": "identification_rate"}
    columns = [
        *(names.get(field.name, field.name) for field in fields(Entry)),
        "benchmark",
        "fingerprint",
        "synthetic",
        *(["restored"] if board.benchmark.track == "purification" else []),
        "units",
    ]
    rows = (
        (
            *astuple(entry)[:-1],
            " ".join(entry.warnings),
            *about,
            *([", ".join(counts[entry.run_id])] if counts else []),
            _UNITS[board.benchmark.track],
        )
        for entry in board.entries
    )
    return csv_bytes(columns, rows)


def board_plot(benchmark: str) -> Plot | None:
    """Every ranked entry's score against its WER, with the Pareto front."""
    points, front = trade_offs(benchmark)
    if not points:
        return None
    if get_benchmark(benchmark).track == "privacy":
        return trade_off(points, front, "MeanD (bits disclosed)")
    return trade_off([(name, wer, 100 * arr) for name, wer, arr in points], front, "ARR (% restored)")
