"""Any number of runs as one table."""

from space.refusals import leading_back
from space.views import Visit, remembered, view
from vbe.errors import InputError
from vbe.report.html import sections_html
from vbe.report.study import study_sections
from vbe.store.runs import get_run
from vbe.studies.table import table_runs

MAX_RUNS = 100  # anyone may ask for this page
DOWNLOADS = {
    "zip": ("Everything", "tables, plots and methods, with a LaTeX document"),
    "csv": ("CSV", "the table, with its intervals"),
    "latex": ("LaTeX", "the table, for a paper"),
    "markdown": ("Markdown", "the table and methods"),
}


def build() -> None:
    view("History", leading_back("One table", draw))


def draw(visit: Visit) -> str:
    ids = chosen_ids(visit)
    runs = [get_run(run_id, visit.visitor) for run_id in ids]
    results = remembered(
        ("table", *((run.uid, run.name) for run in runs)),
        lambda: sections_html(study_sections(table_runs(ids, visit.visitor))),
    )
    return visit.render("table.html", runs=runs, results=results, downloads=DOWNLOADS)


def chosen_ids(visit: Visit) -> list[int]:
    if not 0 < len(ids := list(dict.fromkeys(visit.ids()))) <= MAX_RUNS:
        raise InputError(f"Tick 1 to {MAX_RUNS} runs of one track in the history to see them as one table.")
    return ids
