"""Views as HTML, for the app's pages and the offline report. Templates escape every value."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vbe.report.drawing import svg
from vbe.report.plots import Plot
from vbe.report.sections import Section, sections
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
_TEMPLATES.globals["plot_rows"] = _plot_rows


def sections_html(parts: Sequence[Section]) -> str:
    return _TEMPLATES.get_template("sections.html").render(sections=parts)


def run_html(run: Run, evidence: Evidence) -> str:
    """The body of a run's page: the sentence, the tables, the plots, the analysis and the methods."""
    return _TEMPLATES.get_template("run.html").render(run=run, sections=sections(run, evidence))


def report_html(run: Run, evidence: Evidence) -> str:
    """The same as one document that needs no network."""
    body = Markup(run_html(run, evidence))
    return _TEMPLATES.get_template("report.html").render(run=run, body=body, style=Markup(STYLE))
