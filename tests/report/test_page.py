"""What a run's page leads with, and how plots and tables are drawn."""

import csv
import re

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import vbe
from tests.made import vectors
from vbe.corpus.records import VerifierScores
from vbe.metrics.ranks import Ranks
from vbe.report import drawing, plots
from vbe.report.latex import latex_table
from vbe.report.opening import folds, opening
from vbe.report.restoration_plots import verification_plots
from vbe.report.results import leading_table
from vbe.report.sections import sections
from vbe.report.table import Number, Table
from vbe.report.terms import pointed, with_meanings
from vbe.tracks.evidence import Evidence, Threshold


def test_folding_loses_no_table_or_plot(home):
    run = vbe.evaluate_embeddings(vectors(1.5), original=vectors(0.5))
    evidence = vbe.get_evidence(run.id)

    def held(parts):
        return {one.title for part in parts for one in (*part.tables, *part.plots)}

    assert held([opening(run, evidence), *folds(run, evidence)]) >= held(sections(run, evidence))


def test_a_long_table_leads_with_each_cues_best_attack_and_the_headlines():
    scenarios = ("original", "ignorant", "lazy-informed", "reference-informed")
    bits = {"f0": (3, 0.1, 0.5, 0.2), "dvector": (4, 1, 1.9, 2)}
    metrics = [
        vbe.Metric(feature, scenario, "all", name, value)
        for feature, own in bits.items()
        for scenario, value in zip(scenarios, own, strict=True)
        for name in ("mean_disclosure", "reference_count", "input_count")
    ]
    metrics.append(vbe.Metric("dvector", "lazy-informed", "all", "strongest_identification_rate", 0.5))
    assert leading_table(metrics).rows == [
        ["dvector", "reference-informed", "2.00"],
        ["dvector", "lazy-informed", "1.90"],
        ["f0", "lazy-informed", "0.50"],
    ]


def test_a_term_is_explained_once_and_text_stays_text():
    html = with_meanings(pointed('<b>MeanD</b> or MeanD, non-ignorant, popovertarget="term-1"'))
    assert re.findall(r"<b>(.*?)</b>", html) == ["MeanD"]
    assert html.count("<button") == 2


def test_only_a_number_has_an_interval():
    table = Table("", ["a", "b", "c"], [["mine [v2]", Number(1.3, 1.0, 1.6), Number(None)]])
    expected = "mine {[}v2{]} & 1.30 & undefined \\\\[-3pt]\n & {\\scriptsize[1.00, 1.60]} &  \\\\"
    assert expected in latex_table(table, "", "")


def test_the_tables_csv_carries_its_caveats_in_every_row(home):
    ids = [vbe.evaluate_embeddings(vectors(speakers=count)).id for count in (10, 12)]
    rows = list(csv.DictReader(vbe.export_study(vbe.table_runs(ids), "csv")[1].decode().splitlines()))
    assert len(rows) == 2
    assert all(
        "support no ranking" in row["Notes"] and "WER was not measured" in row["Notes"] for row in rows
    )


def every_kind_of_plot():
    names, scores, evidence = np.arange(3000), np.linspace(0, 1, 3000), Evidence()
    ranks = Ranks(names, names % 4, names % 4, np.ones(3000, int), 4)
    evidence.add(VerifierScores(names, names, scores, scores[::-1], scores), "dvector")
    evidence.add(Threshold(0.7, "given"), "dvector")
    return [
        plots.rank_histogram(["f0"], ranks),
        plots.overlaid_histograms(["f0"], {f"run {number}": ranks for number in range(100, 106)}),
        plots.trade_off([("a", 0.1, 2), ("b", 0.2, 1)], [0, 1], "bits"),
        *verification_plots(evidence),
    ]


@pytest.mark.parametrize("plot", every_kind_of_plot(), ids=lambda plot: plot.title)
def test_a_legend_is_whole_and_clear_of_the_curves(plot):
    boxes = []

    def measured(axes):
        plot.draw(axes)
        FigureCanvasAgg(axes.figure).draw()
        boxes.extend(
            one.get_window_extent().frozen() for one in (axes.get_legend(), axes.xaxis.label, axes.figure)
        )

    drawing.svg(plots.Plot("", measured))
    legend, label, whole = boxes
    assert legend.y1 <= label.y0
    assert whole.count_contains(legend.corners()) == 4
