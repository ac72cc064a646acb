"""The purification track's tables and plots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from vbe.corpus.records import VerifierScores
from vbe.metrics.arr import arr_curve
from vbe.metrics.definitions import METRICS, UTILITY
from vbe.metrics.row import Metric, grouped
from vbe.report.plots import COLOURS, GREY, Plot
from vbe.report.table import INTERVALS, Cell, Table, cell, number
from vbe.store.records import Run
from vbe.tracks.evidence import Evidence, Threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def restoration_table(metrics: Sequence[Metric]) -> Table:
    groups = grouped(metrics)
    verifiers = {key[0]: group for key, group in groups.items() if "blocked_count" in group}
    rows: list[list[Cell]] = []
    for name, group in verifiers.items():
        restored, blocked, tested, broken = (
            int(group[f"{count}_count"].value or 0) for count in ("restored", "blocked", "test", "broken")
        )
        calibration = groups.get((name, "clean", "all"), {}).get("eer")
        rows.append(
            [
                name,
                cell(group["arr"], "arr"),
                f"{restored} of {blocked}",
                f"{number(group['blocked'].value, 'blocked')}% ({blocked} of {tested})",
                f"{number(group['broken'].value, 'broken')}% ({broken} of {tested - blocked})"
                if tested > blocked
                else "0 of 0",
                f"{cell(group['threshold'], 'threshold')} (EER {number(calibration.value, 'eer')}%)"
                if calibration
                else cell(group["threshold"], "threshold"),
                cell(group.get("restored_disclosure"), "restored_disclosure"),
                cell(group.get("restored_identification_rate"), "identification_rate"),
            ]
        )
    if len(rows) > 1:
        rows.append(["mean", cell(groups["mean", "purified", "all"]["arr"], "arr"), *[""] * 6])
    columns = [
        "Verifier",
        "ARR %",
        "Restored",
        "Blocked",
        "Broken",
        "Threshold",
        "Bits given back",
        "IdR gained",
    ]
    width = len(columns) - 2 * (not any(row[-1] for row in rows))
    return Table("Restoration", columns[:width], [row[:width] for row in rows], INTERVALS)


def purifier_table(runs: Sequence[Run]) -> Table:
    """ARR for each run and verifier."""
    verifiers = list(dict.fromkeys(m.feature for run in runs for m in run.metrics if m.metric == "arr"))
    columns = {f"ARR % {name}": (name, "arr") for name in verifiers if name != "mean" or len(verifiers) > 2}
    columns |= {METRICS[name].title: ("", name) for name in UTILITY}
    found = [
        {
            ("" if m.metric in UTILITY else m.feature, m.metric): m
            for m in run.metrics
            if m.scenario == "purified"
        }
        for run in runs
    ]
    columns = {title: key for title, key in columns.items() if any(key in own for own in found)}
    rows: list[list[Cell]] = [
        [run.name, *(cell(own.get(key), key[1]) for key in columns.values())]
        for run, own in zip(runs, found, strict=True)
    ]
    blocked = {
        f"{group['blocked_count'].value:.0f} of {group['test_count'].value:.0f} for {feature}": None
        for run in runs
        for (feature, _, _), group in grouped(run.metrics).items()
        if "blocked_count" in group
    }
    note = (
        f"The protection blocked {', '.join(blocked)}. {INTERVALS} Simple purifiers give a lower bound on "
        "what a learned one can restore."
    )
    return Table("Purifiers against verifiers", ["Purifier", *columns], rows, note, explain_rows=False)


def verification_plots(evidence: Evidence) -> list[Plot]:
    return [
        make(verifier, scores, evidence.get(Threshold, verifier).value)
        for (verifier,), scores in evidence.all(VerifierScores).items()
        for make in (_arr_against_threshold, _purified_against_protected)
    ]


def _span(scores: VerifierScores, threshold: float) -> tuple[float, float]:
    values = np.r_[scores.protected, scores.purified, threshold]
    margin = 0.05 * np.ptp(values) or 0.01
    return values.min() - margin, values.max() + margin


def _arr_against_threshold(verifier: str, scores: VerifierScores, threshold: float) -> Plot:
    def draw(axes: Axes) -> None:
        thresholds = np.union1d(np.linspace(*_span(scores, threshold), 300), [threshold])
        blocked = np.sort(scores.protected).searchsorted(thresholds) / len(scores.protected)
        rates = arr_curve(scores.protected, scores.purified, thresholds)
        axes.plot(thresholds, 100 * rates, color=COLOURS[0], label="restored (ARR)")
        axes.plot(thresholds, 100 * blocked, color=COLOURS[1], linewidth=1, label="blocked")
        axes.vlines(threshold, -3, 103, color=GREY, linestyle="--", linewidth=1, label="threshold")
        axes.set(xlabel="Threshold", ylabel="Share (%)", ylim=(-3, 118), yticks=range(0, 101, 20))
        axes.legend(loc="upper center", ncols=3, borderaxespad=0, columnspacing=0.8, handlelength=1.2)

    return Plot(f"{verifier}: ARR at other thresholds", draw, verifier)


def _purified_against_protected(verifier: str, scores: VerifierScores, threshold: float) -> Plot:
    def draw(axes: Axes) -> None:
        blocked, verified = scores.protected < threshold, scores.purified >= threshold
        kinds = {
            "restored": blocked & verified,
            "still blocked": blocked & ~verified,
            "never blocked": ~blocked,
        }
        for (label, chosen), colour in zip(kinds.items(), (COLOURS[1], COLOURS[0], GREY), strict=True):
            style: dict[str, Any] = {
                "color": colour,
                "label": f"{label} ({chosen.sum()})",
                "rasterized": len(chosen) > 2000,
            }
            axes.plot(scores.protected[chosen], scores.purified[chosen], "o", markersize=3, **style)
        for line in (axes.axvline, axes.axhline):
            line(threshold, color=GREY, linestyle="--", linewidth=1)
        span = _span(scores, threshold)
        axes.set(xlabel="Score when protected", ylabel="Score when purified", xlim=span, ylim=span)
        axes.legend()

    return Plot(f"{verifier}: each utterance's scores", draw, verifier)
