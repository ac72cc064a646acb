"""Results as tables in a notebook, which shows whatever `_repr_html_` returns."""

from collections.abc import Callable, Sequence
from typing import Any

from vbe.boards.ranking import Board
from vbe.report.board import board_table
from vbe.report.comparison import comparison_sections
from vbe.report.results import main_tables
from vbe.report.sections import Section
from vbe.report.study import study_sections
from vbe.store.records import Run
from vbe.studies.compare import Comparison
from vbe.studies.table import Study

_SHOWN: dict[type, Callable[[Any], Sequence[Section]]] = {
    Run: lambda run: [Section(run.name, " ".join([run.headline, *run.warnings]), main_tables(run.metrics))],
    Board: lambda board: [Section("", tables=[board_table(board)])],
    Comparison: lambda comparison: comparison_sections(comparison)[:1],
    Study: lambda study: study_sections(study)[:-1],
}


def show_in_notebooks() -> None:
    """The results' own classes lie below the report, and know nothing of how they are shown."""
    for kind in _SHOWN:
        kind._repr_html_ = _html  # type: ignore[attr-defined]


def _html(result: object) -> str:
    from vbe.report.html import STYLE, sections_html

    return f"<style>{STYLE}</style>{sections_html(_SHOWN[type(result)](result))}"
