"""A run's page and report, in reading order."""

from collections.abc import Sequence
from dataclasses import dataclass

from vbe.metrics.ranks import Ranks
from vbe.report import analysis, plots
from vbe.report.further import FURTHER, further_tables
from vbe.report.leak import leak
from vbe.report.methods import left_out_table, methods, provenance_table
from vbe.report.plots import Plot
from vbe.report.restoration import speaker_table
from vbe.report.restoration_plots import verification_plots
from vbe.report.results import detail_tables, main_tables
from vbe.report.table import Table
from vbe.store.records import Run
from vbe.tracks.evidence import Evidence, Transcripts
from vbe.tracks.strongest import LEAK_P, leak_p, strongest


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    caption: str = ""  # how to read the plots
    misheard: Sequence[analysis.Misheard] = ()
    folded: bool = False  # in a page; never what warns


def sections(run: Run, evidence: Evidence) -> list[Section]:
    found = [Section("", tables=main_tables(run.metrics))]
    if drawn := verification_plots(evidence):
        text = "A score is the likeness to the speaker's clean voice. Dashed lines mark the threshold."
        found.append(Section("Scores and thresholds", plots=drawn, caption=text))
    if (speakers := speaker_table(evidence)).rows:
        found.append(Section("Who was restored", tables=[speakers]))
    if drawn := plots.rank_histograms(evidence):
        text = "How often the true speaker came at each rank. Guessing would lie on the dashed line."
        verdict = leak(run.metrics) if run.track == "privacy" else ""
        found += [
            Section("Rank histograms", verdict, plots=drawn, caption=text),
            _exposure(run, evidence),
            Section("More disclosure figures", tables=detail_tables(run.metrics)),
        ]
    if run.track == "privacy" and (further := further_tables(run.metrics)):
        found.append(Section(FURTHER, tables=further))
    for (version,), transcripts in evidence.all(Transcripts).items():
        if version not in ("original", "clean") and (worst := analysis.worst_utterances(transcripts)):
            text = "Each difference shows the reference's words, then the recogniser's."
            found.append(Section(f"Worst transcribed {version} utterances", text, misheard=worst))
    tables = [table for table in (provenance_table(run), left_out_table(run)) if table.rows]
    return [*found, Section("Methods", methods(run, evidence), tables)]


def _exposure(run: Run, evidence: Evidence) -> Section:
    metrics = [m for m in run.metrics if m.scenario not in ("clean", "protected")]
    best = strongest(metrics)
    assert best
    if (leak_p(metrics) or 0) > LEAK_P:
        return Section(
            "Who is exposed", "With no evidence of a leak, any order of the speakers would be noise."
        )
    key = best.attacker
    ranks, genders = evidence.get(Ranks, *key), analysis.genders(evidence)
    tables = (
        analysis.by_speaker(ranks, genders),
        analysis.by_gender(ranks, genders),
        analysis.by_references(ranks),
    )
    text = f"Under the strongest attacker: {plots.attacker_title(key)}."
    return Section("Who is exposed", text, [table for table in tables if table.rows])
