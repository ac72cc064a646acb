"""How a run's page is read: the answer with one table and one figure, and everything else folded away."""

from collections.abc import Sequence
from dataclasses import replace

from vbe.metrics.definitions import METRICS, UTILITY
from vbe.metrics.ranks import Ranks
from vbe.metrics.row import Metric
from vbe.report.leak import leak
from vbe.report.plots import Plot, rank_histogram
from vbe.report.restoration_plots import verification_plots
from vbe.report.results import leading_table
from vbe.report.sections import Section, sections
from vbe.report.table import number
from vbe.store.records import Run
from vbe.tracks.evidence import Evidence
from vbe.tracks.strongest import strongest


def opening(run: Run, evidence: Evidence) -> Section:
    verdict = leak(run.metrics) if run.track == "privacy" else ""
    plots, caption = _figure(run, evidence)
    return Section("", verdict, [leading_table(run.metrics)], plots, caption)


def folds(run: Run, evidence: Evidence) -> list[Section]:
    """All that the opening does not show. A table that belongs to no section gets a fold of its own."""
    shown, found = opening(run, evidence), []
    for section in sections(run, evidence):
        if not section.title:
            found += [Section(one.title, tables=[one]) for one in section.tables if one not in shown.tables]
        elif not section.plots or _titles(section.plots) != _titles(shown.plots):
            found.append(replace(section, text="") if section.text == shown.text else section)
    return [replace(section, folded=True) for section in found]


def cost(metrics: Sequence[Metric]) -> dict[str, str]:
    """What the system did to the speech, by measure. Noise is perfectly private, so this is never folded."""
    values = {(m.metric, m.scenario): m.value for m in metrics if m.metric in UTILITY}
    clauses = {}
    for (name, version), value in values.items():
        if version in ("anonymised", "purified"):
            unit = "%" * (METRICS[name].unit == "%")
            before = ", ".join(
                f"{earlier} {number(values[name, earlier], name)}{unit}"
                for earlier in ("original", "clean", "protected")
                if (name, earlier) in values
            )
            clauses[METRICS[name].label] = f"{number(value, name)}{unit}" + (before and f" ({before})")
    return clauses


def _figure(run: Run, evidence: Evidence) -> tuple[list[Plot], str]:
    if drawn := verification_plots(evidence):
        return drawn[1:2], "Dashed lines mark the threshold."
    if best := strongest(run.metrics):
        plot = rank_histogram(best.attacker, evidence.get(Ranks, *best.attacker))
        return [plot], "How often the true speaker came at each rank."
    return [], ""


def _titles(plots: Sequence[Plot]) -> list[str]:
    return [plot.title for plot in plots]
