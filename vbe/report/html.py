"""Views as HTML, for the app's pages and the offline report. Templates escape every value."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vbe.report.drawing import svg
from vbe.report.opening import cost, folds, opening
from vbe.report.plots import Plot
from vbe.report.sections import Section
from vbe.report.table import parts_of
from vbe.report.terms import pointed, with_meanings
from vbe.store.records import Run
from vbe.tracks.evidence import Evidence

STYLE = (files(__package__) / "templates" / "views.css").read_text(encoding="utf-8")


def _plot_rows(plots: Sequence[Plot]) -> list[list[tuple[str, Markup]]]:
    return [
        [(plot.title, Markup(svg(plot))) for plot in row] for _, row in groupby(plots, lambda plot: plot.row)
    ]


_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.globals |= {"plot_rows": _plot_rows, "parts_of": parts_of}
_TEMPLATES.filters["pointed"] = pointed


def sections_html(parts: Sequence[Section]) -> str:
    return with_meanings(_TEMPLATES.get_template("sections.html").render(sections=parts, unfolded=False))


def opening_html(run: Run, evidence: Evidence) -> str:
    """The top of a run's page, with all its warnings. This and its folds still need `with_meanings`."""
    return _TEMPLATES.get_template("run.html").render(
        run=run, opening=opening(run, evidence), cost=cost(run.metrics)
    )


def folds_html(run: Run, evidence: Evidence, *, unfolded: bool = False) -> str:
    return _TEMPLATES.get_template("sections.html").render(sections=folds(run, evidence), unfolded=unfolded)


def report_html(run: Run, evidence: Evidence) -> str:
    """A run's page as one document that needs no network. Its folds are open, so that it prints whole."""
    body = with_meanings(opening_html(run, evidence) + folds_html(run, evidence, unfolded=True))
    return _TEMPLATES.get_template("report.html").render(run=run, body=body, style=Markup(STYLE))
