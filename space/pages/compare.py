"""Runs side by side."""

from space.refusals import leading_back
from space.views import Visit, remembered, view
from vbe.report.comparison import comparison_sections
from vbe.report.html import sections_html
from vbe.store.runs import get_run
from vbe.studies.compare import MAX_RUNS, compare_runs


def build() -> None:
    view("History", leading_back("Compare", draw))


def draw(visit: Visit) -> str:
    ids = list(dict.fromkeys(visit.ids()))[: MAX_RUNS + 1]
    runs = [get_run(run_id, visit.visitor) for run_id in ids]
    results = len(runs) > 1 and remembered(
        tuple((run.uid, run.name) for run in runs),
        lambda: sections_html(comparison_sections(compare_runs(ids, visit.visitor))),
    )
    return visit.render("compare.html", runs=runs, results=results)
