"""A comparison of runs, as people read it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from vbe.metrics.definitions import METRICS, Basis
from vbe.metrics.intervals import difference
from vbe.metrics.ranks import Ranks
from vbe.metrics.ties import pairwise_p
from vbe.report import plots
from vbe.report.restoration import purifier_table
from vbe.report.sections import Section
from vbe.report.study import systems_table
from vbe.report.table import Cell, Table, cell
from vbe.store.records import Run
from vbe.studies.compare import Comparison, Pair
from vbe.studies.obstacles import same_audio
from vbe.studies.table import Study, table_runs
from vbe.tracks.strongest import LEAK_P, POOLED, SEVERAL

_WORDS = {Basis.UTILITY: ("better", "worse"), Basis.VERIFICATION: ("restores more", "restores less")}


def comparison_sections(comparison: Comparison) -> list[Section]:
    first, *others = runs = comparison.runs
    answers = " ".join(_answer(comparison, run) for run in others)
    summary = systems_table(comparison.study) if comparison.study else None
    overview = [purifier_table(runs)] if first.track == "purification" else [summary] if summary else []
    found = [Section("", answers, overview)]
    tables = [_differences(first, run, comparison.pairs[run.id]) for run in others]
    found.append(Section("Paired differences", tables=tables))
    if drawn := _overlays(comparison):
        legend = "; ".join(f"run {run.id} is {run.name}" for run in runs)
        found.append(Section("Rank histograms", f"Here {legend}.", plots=drawn))
    return found


def _answer(comparison: Comparison, run: Run) -> str:
    """Which of the first run and this one does better, by how much, and how surely."""
    first, study = comparison.runs[0], comparison.study
    ours, theirs = (f"{one.name} (run {one.id})" for one in (run, first))
    twin = f"{ours} is the very same audio as {theirs}. " if same_audio(first, run) else ""
    if study:
        if len(comparison.runs) > 2 and study.p is None:  # some other run may be the odd one
            study = table_runs([first.id, run.id])
        return twin + _more_private(study, run, first)
    pairs = [pair for pair in comparison.pairs[run.id] if pair.key.metric in ("arr", "eer")]
    main = next((pair for pair in pairs if pair.key.feature == "mean"), pairs[0] if pairs else None)
    if not main or not main.gap:
        return (
            f"{twin}{ours} cannot be set against {theirs}: "
            f"{main.obstacle if main else _nothing_shared(first, run).rstrip('.')}."
        )
    label, gap = METRICS[main.key.metric].label, cell(main.gap, main.key.metric)
    return (
        f"{twin}Against {theirs}, {ours} differs in {label} by {gap} points: "
        f"{_verdict(main) or 'too few speakers to test'}."
    )


def _more_private(study: Study, *runs: Run) -> str:
    if study.p is None:
        return (
            f"Neither of runs {runs[1].id} and {runs[0].id} can be called more private, as {study.obstacle}."
        )
    rows = [*study.rows, *filter(None, [study.original])]
    better, worse = sorted(
        (next(at for at, row in enumerate(rows) if row.run.id == run.id) for run in runs),
        key=lambda at: rows[at].bits.value or 0,
    )
    one, other = (f"{rows[at].run.name} (run {rows[at].run.id})" for at in (better, worse))
    apart, most = difference(rows[worse].bits, rows[better].bits), math.log2(rows[worse].ranks.references)
    gap = cell(replace(apart, high=apart.high and min(apart.high, most)), "mean_disclosure")
    p = (
        study.p[better, worse]
        if max(better, worse) < len(study.p)
        else pairwise_p([rows[better].bits, rows[worse].bits])[0, 1]
    )
    surely = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    if p > LEAK_P:
        return (
            f"The data cannot tell whether {one} or {other} is more private: their strongest attackers "
            f"differ by {gap} bits ({surely})."
        )
    return f"{one} is more private than {other}: its strongest attacker learns {gap} bits less ({surely})."


def _nothing_shared(first: Run, run: Run) -> str:
    for part in ("feature", "scenario", "subset"):
        ours, theirs = ({getattr(m, part) for m in one.metrics} for one in (first, run))
        if not ours & theirs:
            return (
                f"These runs have no {part} in common ({', '.join(sorted(ours))} against "
                f"{', '.join(sorted(theirs))})."
            )
    return "These runs have no attacker in common."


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
        else _nothing_shared(first, run)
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
    if gap.low <= 0 <= gap.high:
        return "no clear difference"
    metric = METRICS[pair.key.metric]
    if pair.key.scenario in ("original", "clean", "protected", "purified") and metric.basis in (
        Basis.RANKS,
        Basis.TRIALS,
    ):
        words = "less identifiable", "more identifiable"
    else:
        words = _WORDS.get(metric.basis, ("more private", "less private"))
    return words[(gap.low > 0) != (metric.better == "higher")]


def _overlays(comparison: Comparison) -> list[plots.Plot]:
    shared: dict[tuple[tuple[str, ...], int], dict[str, Ranks]] = defaultdict(dict)
    for run_id, own in comparison.ranks.items():
        for key, ranks in own.items():
            if key[2] not in (POOLED, *SEVERAL):
                shared[key, ranks.references][f"run {run_id}"] = ranks
    return [plots.overlaid_histograms(key, runs) for (key, _), runs in shared.items() if len(runs) > 1]
