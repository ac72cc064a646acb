"""Two or more runs side by side, with paired differences where they share their inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vbe.corpus.records import ScoreTable, TrialList, VerifierScores
from vbe.errors import InputError
from vbe.metrics.definitions import METRICS, Basis
from vbe.metrics.intervals import Estimate, difference
from vbe.metrics.ranks import Ranks
from vbe.metrics.row import Metric, grouped
from vbe.store.records import Run
from vbe.store.runs import HOST, Visitor, get_evidence, get_run
from vbe.studies.obstacles import models_of, other_inputs
from vbe.studies.table import Study, table_runs
from vbe.tracks.evidence import Evidence, Split, Threshold, Vectors
from vbe.tracks.measure import measure
from vbe.tracks.outcome import Key, fingerprint
from vbe.tracks.strongest import SEVERAL
from vbe.utility.base import measures

MAX_RUNS = 6
PUBLIC_COMPARISONS = 5_000_000


@dataclass(frozen=True)
class Pair:
    """One figure in the first run and in another."""

    key: Key
    first: Estimate
    other: Estimate
    gap: Estimate | None  # the other less the first, if they are comparable
    obstacle: str  # why they are not


@dataclass(frozen=True)
class Comparison:
    runs: list[Run]
    pairs: dict[int, list[Pair]]  # for each run after the first
    ranks: dict[int, dict[tuple[str, ...], Ranks]]  # for each run, by attacker
    study: Study | None  # privacy runs under their strongest attackers

    @property
    def differences(self) -> dict[int, list[Metric]]:
        """For each run after the first: its figures minus the first's."""
        return {
            run_id: [Metric(*pair.key, gap.value, gap.low, gap.high) for pair in pairs if (gap := pair.gap)]
            for run_id, pairs in self.pairs.items()
        }

    def as_json(self) -> dict[str, Any]:
        differences = [
            {"id": run_id, **vars(row)} for run_id, rows in self.differences.items() for row in rows
        ]
        return {"runs": [run.as_json() for run in self.runs], "differences": differences}


def compare_runs(run_ids: Sequence[int], visitor: Visitor = HOST) -> Comparison:
    """Each run against the first."""
    run_ids = list(dict.fromkeys(run_ids))
    if not 2 <= len(run_ids) <= MAX_RUNS:
        raise InputError(f"Choose 2 to {MAX_RUNS} different runs to compare; vbe runs table takes more.")
    runs = [get_run(run_id, visitor) for run_id in run_ids]
    if len({run.track for run in runs}) > 1:
        raise InputError(
            "These runs are of different tracks, which share no headline figure: choose one track."
        )
    for run in () if visitor.host else runs:
        _require_small(run)
    # The embeddings are read on the host's authority, but only figures and ranks leave this function.
    evidence = {run.id: get_evidence(run.id) for run in runs}
    figures = {run.id: measure(run.track, evidence[run.id]) for run in runs}

    first = runs[0]
    pairs: dict[int, list[Pair]] = {run.id: [] for run in runs[1:]}
    for run in runs[1:]:
        for key, base in figures[first.id].items():
            if (
                METRICS[key.metric].compared
                and key.subset not in SEVERAL
                and (other := figures[run.id].get(key))
            ):
                ours, theirs = (_basis(one, evidence[one.id], key) for one in (run, first))
                differing = (
                    what
                    for what in ours
                    if not all(map(np.array_equal, ours[what], theirs[what], strict=True))
                )
                obstacle = next((f"other {what}" for what in differing), "")
                if idle := [
                    one.id
                    for one, own in ((first, base), (run, other))
                    if own.value is None and key.metric == "arr"
                ]:
                    obstacle = f"nothing was blocked in run {idle[0]}"
                elif obstacle == "other inputs":
                    obstacle = other_inputs(first, run, (evidence[first.id], evidence[run.id]))
                pairs[run.id].append(
                    Pair(key, base, other, None if obstacle else difference(other, base), obstacle)
                )
    ranks = {run_id: own.all(Ranks) for run_id, own in evidence.items()}
    ranked = first.track == "privacy" and all(ranks.values())
    return Comparison(runs, pairs, ranks, table_runs(run_ids, visitor) if ranked else None)


def _basis(run: Run, evidence: Evidence, key: Key) -> dict[str, list[Any]]:
    """What must be equal in two runs for a figure's difference to mean something, by name."""
    verifiers = sorted(m.feature for m in run.metrics if m.metric == "arr" and m.value is not None)
    cards = run.provenance["models"]
    embedded = sorted({feature for feature, _ in evidence.all(Vectors)} & set(cards))
    names = {"mean": verifiers, "fusion": embedded}.get(key.feature, [key.feature])
    models = str(models_of(run, set(names)))
    attacker = key.feature, key.scenario, key.subset
    record: Any
    conditions: dict[str, list[Any]] = {}
    match METRICS[key.metric].basis:
        case Basis.UTILITY:
            record = evidence.get(measures()[METRICS[key.metric].option or key.metric].record, key.scenario)
            rest = record.answers
        case Basis.VERIFICATION:
            record, rest = next(iter(evidence.all(VerifierScores).values())), None
            thresholds = [evidence.get(Threshold, name).value for name in names if name != "mean"]
            enrolled = [split.of("enrolment") for split in evidence.all(Split).values()]
            conditions = {
                "protected speech": [protection_of(run, evidence)],
                "enrolment": [enrolled],
                "threshold": [np.round(thresholds, 3)],  # as it is shown
            }
        case Basis.RANKS | Basis.SCORES:
            record = evidence.get(Ranks, *attacker)
            rest = record.references
        case Basis.TRIALS:
            listed = evidence.all(TrialList).get((key.subset,)) or evidence.all(ScoreTable).get(attacker)
            ranked = evidence.all(Ranks).get(attacker) if run.track == "privacy" else None
            record = listed or ranked or evidence.get(Split)
            rest = record.reference if listed else record.references if ranked else record.role
    return {"model": [models], "inputs": [record.speaker, record.utterance, rest]} | conditions


def protection_of(run: Run, evidence: Evidence) -> str:
    """A fingerprint of the protected speech, or where a run has only scores, of those."""
    if speech := run.provenance["data"].get("protected"):
        return speech["fingerprint"]
    return fingerprint(scores.protected.tolist() for scores in evidence.all(VerifierScores).values())


def _require_small(run: Run) -> None:
    """Comparing measures each run again, in the process that serves the pages."""
    groups = [group for group in grouped(run.metrics).values() if "input_count" in group]
    if (
        sum((g["input_count"].value or 0) * (g["reference_count"].value or 0) for g in groups)
        > PUBLIC_COMPARISONS
    ):
        raise InputError(f"Run {run.id} is too large to compare here: import its bundle on your own machine.")
