"""Two or more runs side by side, with paired differences where they share their inputs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vbe.corpus.records import ScoreTable, TrialList, VerifierScores
from vbe.errors import InputError
from vbe.metrics.intervals import Estimate, difference
from vbe.metrics.ranks import Ranks
from vbe.metrics.row import Metric
from vbe.runs.run import Run
from vbe.runs.store import HOST, Visitor, get_evidence, get_run
from vbe.runs.views import plots
from vbe.runs.views.results import purifier_table
from vbe.runs.views.sections import Section
from vbe.runs.views.table import Table, cell
from vbe.tracks.evidence import Evidence, Quality, Split, Transcripts
from vbe.tracks.measure import measure
from vbe.tracks.outcome import Key

MAX_RUNS = 6
COMPARED = {
    "arr": "ARR %",
    "mean_disclosure": "MeanD bits",
    "identification_rate": "IdR %",
    "eer": "EER %",
    "wer": "WER %",
    "mos": "MOS",
}


@dataclass(frozen=True)
class Comparison:
    runs: list[Run]
    differences: dict[int, list[Metric]]  # for each run after the first: its figures minus the first's
    sections: list[Section]

    def as_json(self) -> dict[str, Any]:
        differences = [
            {"id": run_id, **vars(row)} for run_id, rows in self.differences.items() for row in rows
        ]
        return {"runs": [run.as_json() for run in self.runs], "differences": differences}


def compare_runs(run_ids: Sequence[int], visitor: Visitor = HOST) -> Comparison:
    """Each run against the first."""
    run_ids = list(dict.fromkeys(run_ids))
    if not 2 <= len(run_ids) <= MAX_RUNS:
        raise InputError(f"Choose 2 to {MAX_RUNS} different runs to compare.")
    runs = [get_run(run_id, visitor) for run_id in run_ids]
    if len({run.track for run in runs}) > 1:
        raise InputError(
            "These runs are of different tracks, which share no headline figure: choose one track."
        )
    # The embeddings are read on the host's authority, but only figures leave this function.
    evidence = {run.id: get_evidence(run.id) for run in runs}
    figures = {run.id: measure(run.track, evidence[run.id]) for run in runs}

    first, tables = runs[0], []
    differences: dict[int, list[Metric]] = {}
    for run in runs[1:]:
        rows, differences[run.id] = [], []
        for key, base in figures[first.id].items():
            if key.metric in COMPARED and (other := figures[run.id].get(key)):
                gap = _paired(other, base, _inputs(evidence[run.id], key), _inputs(evidence[first.id], key))
                if gap:
                    differences[run.id].append(Metric(*key, gap.value, gap.low, gap.high))
                shown = (cell(figure, key.metric) for figure in (base, other, gap))
                rows.append([plots.attacker_title(key[:3]), COMPARED[key.metric], *shown, _verdict(gap)])
        columns = ["Attacker or model", "Figure", f"Run {first.id}", f"Run {run.id}", "Difference", "Verdict"]
        note = (
            "Differences have 95% intervals from a paired resample of speakers. Runs on different inputs or "
            "speakers cannot be paired, and their bits are not comparable."
            if rows
            else "These runs have no feature in common."
        )
        tables.append(
            Table(f"{run.name} (run {run.id}) against {first.name} (run {first.id})", columns, rows, note, 2)
        )

    found = [Section("", tables=[purifier_table(runs)])] if first.track == "purification" else []
    found.append(Section("Paired differences", tables=tables))
    if drawn := _overlays(evidence):
        legend = "; ".join(f"run {run.id} is {run.name}" for run in runs)
        found.append(Section("Rank histograms", f"Here {legend}.", plots=drawn))
    return Comparison(runs, differences, found)


def _inputs(evidence: Evidence, key: Key) -> list[np.ndarray]:
    """The speakers behind a figure, then whatever else must be equal for two runs to pair."""
    attacker = key.feature, key.scenario, key.subset
    record: Any
    if key.metric in ("wer", "mos"):
        record = evidence.get(Transcripts if key.metric == "wer" else Quality, key.scenario)
    elif key.metric == "arr":
        record = next(iter(evidence.all(VerifierScores).values()))
        return [np.where(record.speaker == "", record.utterance, record.speaker), record.utterance]
    elif key.metric != "eer":
        record = evidence.get(Ranks, *attacker)
        return [record.speaker, record.utterance, np.array(record.references)]
    elif record := evidence.all(TrialList).get((key.subset,)) or evidence.all(ScoreTable).get(attacker):
        return [record.speaker, record.utterance, record.reference]
    else:
        record = evidence.get(Split)
        return [record.speaker, record.utterance, record.role]
    return [record.speaker, record.utterance]


def _paired(a: Estimate, b: Estimate, inputs: list[np.ndarray], others: list[np.ndarray]) -> Estimate | None:
    if len(inputs) != len(others) or not all(map(np.array_equal, inputs, others)):
        return None
    return difference(a, b, len(np.unique(inputs[0])))


def _verdict(gap: Estimate | None) -> str:
    if gap is None:
        return "other inputs"
    if gap.low is None or gap.high is None:
        return ""
    return "higher" if gap.low > 0 else "lower" if gap.high < 0 else "no clear difference"


def _overlays(evidence: dict[int, Evidence]) -> list[plots.Plot]:
    shared: dict[tuple[tuple[str, ...], int], dict[str, Ranks]] = defaultdict(dict)
    for run_id, own in evidence.items():
        for key, ranks in own.all(Ranks).items():
            shared[key, ranks.references][f"run {run_id}"] = ranks
    return [plots.overlaid_histograms(key, runs) for (key, _), runs in shared.items() if len(runs) > 1]
