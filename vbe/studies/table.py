"""Stored runs as one table: a row for each system, and which rows the data can tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vbe.errors import InputError
from vbe.metrics.chance import can_show_a_leak
from vbe.metrics.definitions import UTILITY
from vbe.metrics.disclosure import disclosure
from vbe.metrics.intervals import Estimate
from vbe.metrics.ranks import Ranks
from vbe.metrics.row import Metric, grouped
from vbe.metrics.ties import pairwise_p
from vbe.store.records import Run
from vbe.store.runs import HOST, Visitor, get_evidence, get_run
from vbe.studies.ledger import tag
from vbe.studies.obstacles import models_of, other_inputs, same_audio
from vbe.tracks.attacks import FUSION
from vbe.tracks.evidence import Evidence
from vbe.tracks.strongest import LEAK_P, POOLED, SEVERAL, contenders, strongest

ORIGINAL = "Original"
MAX_RUNS = 1000


@dataclass(frozen=True)
class Row:
    """One system under one attacker."""

    name: str
    run: Run
    attacker: tuple[str, str, str]
    figures: dict[str, Metric]  # by metric; an EER on a trial list is under "eer LIST", and so on
    ranks: Ranks
    bits: Estimate  # MeanD, with the resamples that pair it with other rows


@dataclass(frozen=True)
class Study:
    name: str
    runs: list[Run]
    # The rest is for the privacy track.
    attacker: str | None = None  # if the user fixed one
    original: Row | None = None
    rows: Sequence[Row] = ()  # the most private first
    p: np.ndarray | None = (
        None  # for each pair of rows, allowing for all pairs; None if they are not comparable
    )
    obstacle: str = ""  # why not

    @property
    def track(self) -> str:
        return self.runs[0].track

    @property
    def is_one_system(self) -> bool:
        """Whether the runs are different sets of a VoicePrivacy folder, which are not rivals."""
        places = [run.provenance.get("challenge", {}) for run in self.runs]
        sets = {(one["dataset"], one["partition"]) for one in places if one}
        return len(sets) == len(places) > 1 and len({one["suffix"] for one in places}) == 1

    def as_json(self) -> dict[str, Any]:
        rows = [
            {"system": row.name, "id": row.run.id, "metrics": [vars(m) for m in row.figures.values()]}
            | {
                "tied_with": None
                if self.p is None or at < 0
                else [self.rows[one].run.id for one in self.tied_with(at)]
            }
            for at, row in enumerate([self.original, *self.rows], -1)
            if row
        ]
        return {"name": self.name, "rows": rows, "runs": [run.as_json() for run in self.runs]}

    def tied_with(self, at: int) -> list[int]:
        """The other rows that the data cannot tell from this one."""
        return (
            []
            if self.p is None
            else [one for one in np.flatnonzero(self.p[at] > LEAK_P).tolist() if one != at]
        )

    @property
    def twins(self) -> list[tuple[Run, Run]]:
        """Runs of the very same audio, each with the first that has it."""
        pairs = (
            (next(one for one in self.runs if one is run or same_audio(one, run)), run) for run in self.runs
        )
        return [(first, run) for first, run in pairs if first is not run]


def table_runs(
    run_ids: Sequence[int], visitor: Visitor = HOST, *, attacker: str | None = None, name: str = ""
) -> Study:
    """Each run under its strongest attacker, or under `attacker`, as in "dvector,lazy-informed"."""
    if not 0 < len(run_ids := list(dict.fromkeys(run_ids))) <= MAX_RUNS:
        raise InputError(f"A table takes 1 to {MAX_RUNS} runs.")
    runs = [get_run(run_id, visitor) for run_id in run_ids]
    if len({run.track for run in runs}) > 1:
        raise InputError(
            "These runs are of different tracks, which share no headline figure: choose one track."
        )
    name = name or f"{len(runs)} runs"
    if runs[0].track != "privacy":
        if attacker:
            raise InputError("A purification table shows every verifier: leave the attacker out.")
        return Study(name, runs)
    if Study(name, runs).is_one_system and not attacker:
        return Study(name, runs)
    # Ranks are read on the host's authority, but only their histograms are shown.
    evidence = {run.id: get_evidence(run.id, embeddings=False) for run in runs}
    own = next((run for run in runs if tag(run).get("system") == ORIGINAL and len(runs) > 1), None)
    rows = [_row(run.name, run, run.metrics, evidence[run.id], attacker) for run in runs if run is not own]
    original = _original(own, runs, evidence, attacker)
    if original and _other_inputs(rows[0], original, evidence):  # then it is no yardstick for these systems
        rows += [_row(own.name, own, own.metrics, evidence[own.id], attacker)] if own else []
        original = None
    obstacle = next(filter(None, (_obstacle(rows[0], row, evidence, attacker) for row in rows[1:])), "")
    if not obstacle and not can_show_a_leak(tested := rows[0].bits.speakers):
        obstacle = f"{tested} speakers are too few to tell systems apart"
    rows.sort(key=lambda row: row.bits.value or 0)
    p = None if obstacle else pairwise_p([row.bits for row in rows])
    return Study(name, runs, attacker, original, rows, p, obstacle)


def _original(
    own: Run | None, runs: Sequence[Run], evidence: dict[int, Evidence], attacker: str | None
) -> Row | None:
    """A study attacks the original speech like any system. Other runs have only its pretrained attackers."""
    if own and "ignorant" not in (attacker or ""):
        # A measure that learns from the original speech scores it in the systems' runs.
        beside = [replace(m, scenario="anonymised") for run in runs for m in run.metrics if _of_original(m)]
        return _row(ORIGINAL, own, [*beside, *own.metrics], evidence[own.id], attacker)
    for run in runs:
        feature = attacker and attacker.split(",")[0].strip()
        metrics = [m for m in run.metrics if m.scenario == "original"]
        if any(m.metric == "mean_disclosure" and feature in (None, m.feature) for m in metrics):
            return _row(ORIGINAL, run, metrics, evidence[run.id], feature and f"{feature},original")
    return None


def _of_original(figure: Metric) -> bool:
    return figure.metric in UTILITY and figure.scenario == "original"


def _row(name: str, run: Run, metrics: Sequence[Metric], evidence: Evidence, attacker: str | None) -> Row:
    best = _fixed(run, metrics, attacker) if attacker else strongest(metrics)
    if best is None:
        raise InputError(f"Run {run.id} has no ranks, only an EER: leave it out.")
    figures = {m.metric: m for m in metrics if m.attacker == best.attacker}
    if best.metric == "strongest_mean_disclosure":
        figures |= {
            m.metric.removeprefix("strongest_"): m for m in metrics if m.metric.startswith("strongest_")
        }
    rivals = {best.attacker[:2]} if attacker else _fielded(metrics)
    # The attacker whose ranks disclose most need not have the lowest EER, and a higher one would flatter.
    errors: dict[tuple[str, ...], list[Metric]] = {one: [] for one in sorted(rivals)}
    for m in metrics:
        if m.metric == "eer" and m.attacker[:2] in errors and (m.subset == POOLED) == (best.subset == POOLED):
            errors[m.attacker[:2]].append(m)
        elif m.metric in UTILITY and (m.scenario == "anonymised" or best.scenario == "original"):
            figures[m.metric] = m
    lowest = min(filter(None, errors.values()), key=lambda own: sum(m.value or 0 for m in own), default=[])
    figures |= {"eer" if m.subset in ("all", POOLED) else f"eer {m.subset}": m for m in lowest}
    mixed = [
        m for m in metrics if (m.metric, m.subset) == ("mean_disclosure", POOLED) and m.attacker[:2] in rivals
    ]
    if mixed and best.subset != POOLED:
        figures[f"mean_disclosure {POOLED}"] = max(mixed, key=lambda m: m.value or 0)
    ranks = evidence.get(Ranks, *best.attacker)
    plain = disclosure(ranks, with_fit=False)["mean_disclosure"]
    resamples = np.asarray(plain.resamples) + (best.value or 0) - (plain.value or 0)
    bits = replace(plain, value=best.value, low=best.low, high=best.high, resamples=resamples)
    return Row(name, run, best.attacker, figures, ranks, bits)


def _fielded(metrics: Sequence[Metric]) -> set[tuple[str, ...]]:
    """The features and scenarios among which the strongest is chosen."""
    return {one[:2] for one in contenders(m.attacker for m in metrics if m.metric == "mean_disclosure")}


def _fixed(run: Run, metrics: Sequence[Metric], attacker: str) -> Metric:
    wanted = tuple(part.strip() for part in attacker.split(","))
    groups = {
        key: own
        for key, own in grouped(metrics).items()
        if "mean_disclosure" in own and key[2] not in SEVERAL
    }
    if len(wanted) > 1 and (found := [key for key in groups if key[: len(wanted)] == wanted]):
        return groups[found[0]]["mean_disclosure"]
    known = "; ".join(dict.fromkeys(",".join(key[:2]) for key in groups))
    raise InputError(f"Run {run.id} has no attacker {attacker}: give FEATURE,SCENARIO from {known}.")


def _other_inputs(first: Row, other: Row, evidence: dict[int, Evidence]) -> str:
    parts = ("references", "utterance", "speaker")
    if all(np.array_equal(getattr(first.ranks, part), getattr(other.ranks, part)) for part in parts):
        return ""
    return other_inputs(first.run, other.run, (evidence[first.run.id], evidence[other.run.id]))


def _obstacle(first: Row, other: Row, evidence: dict[int, Evidence], attacker: str | None) -> str:
    runs = f"runs {first.run.id} and {other.run.id}"
    if cause := _other_inputs(first, other, evidence):
        return f"{runs} differ: {cause}"
    ours, theirs = (_fielded(row.run.metrics) for row in (first, other))
    features = {feature for feature, _ in ours | theirs}
    if attacker and first.attacker[0] != FUSION:
        features = {first.attacker[0]}
    elif odd := sorted(ours ^ theirs):
        return (
            f"only one of {runs} has the attacker {','.join(odd[0])}, so choose one that both have with "
            "--attacker"
        )
    changed = [
        one[0]
        for one, two in zip(*(models_of(row.run, features) for row in (first, other)), strict=True)
        if one != two
    ]
    return f"{runs} have other models of {changed[0]}" if changed else ""
