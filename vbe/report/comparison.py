"""A comparison of runs, as people read it."""

from collections import defaultdict
from collections.abc import Sequence

from vbe.metrics.definitions import METRICS
from vbe.metrics.ranks import Ranks
from vbe.report import plots
from vbe.report.restoration import purifier_table
from vbe.report.sections import Section
from vbe.report.table import Cell, Table, cell
from vbe.store.records import Run
from vbe.studies.compare import Comparison, Pair


def comparison_sections(comparison: Comparison) -> list[Section]:
    first, *others = runs = comparison.runs
    found = [Section("", tables=[purifier_table(runs)])] if first.track == "purification" else []
    tables = [_differences(first, run, comparison.pairs[run.id]) for run in others]
    found.append(Section("Paired differences", tables=tables))
    if drawn := _overlays(comparison):
        legend = "; ".join(f"run {run.id} is {run.name}" for run in runs)
        found.append(Section("Rank histograms", f"Here {legend}.", plots=drawn))
    return found


def _differences(first: Run, run: Run, pairs: Sequence[Pair]) -> Table:
    rows: list[list[Cell]] = [
        [
            plots.attacker_title(pair.key[:3]),
            METRICS[pair.key.metric].title,
            *(cell(figure, pair.key.metric) for figure in (pair.first, pair.other, pair.gap)),
            _verdict(pair),
        ]
        for pair in pairs
    ]
    columns = ["Attacker or model", "Figure", f"Run {first.id}", f"Run {run.id}", "Difference", "Verdict"]
    note = (
        "Differences have 95% intervals from a paired resample of speakers. Figures are comparable only "
        "with the same model, utterances and split, and so the same seed."
        if rows
        else "These runs have no feature in common."
    )
    if rows and first.track == "purification":
        note += " ARR also needs the same protected speech, enrolment and threshold."
    if any(pair.obstacle == "other protected speech" for pair in pairs):
        note += " Here the protections differ, so no difference is the purifier's alone."
    return Table(f"{run.name} (run {run.id}) against {first.name} (run {first.id})", columns, rows, note, 2)


def _verdict(pair: Pair) -> str:
    if not (gap := pair.gap):
        return f"not comparable: {pair.obstacle}"
    if gap.low is None or gap.high is None:
        return ""
    return "higher" if gap.low > 0 else "lower" if gap.high < 0 else "no clear difference"


def _overlays(comparison: Comparison) -> list[plots.Plot]:
    shared: dict[tuple[tuple[str, ...], int], dict[str, Ranks]] = defaultdict(dict)
    for run_id, own in comparison.ranks.items():
        for key, ranks in own.items():
            shared[key, ranks.references][f"run {run_id}"] = ranks
    return [plots.overlaid_histograms(key, runs) for (key, _), runs in shared.items() if len(runs) > 1]
