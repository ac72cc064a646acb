"""A run in each format that can be downloaded."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, fields, replace

import numpy as np

from vbe.corpus.records import VerifierScores
from vbe.errors import InputError
from vbe.metrics.ranks import Ranks
from vbe.metrics.row import Metric
from vbe.report import markdown
from vbe.report.further import further_tables
from vbe.report.latex import latex_table
from vbe.report.methods import methods, utility_methods
from vbe.report.results import detail_tables, main_tables
from vbe.report.sections import sections
from vbe.report.table import Number, Table
from vbe.store.bundles import bundle
from vbe.store.records import Run
from vbe.store.runs import HOST, Visitor, get_evidence, get_run, may_take_embeddings
from vbe.tracks.evidence import Evidence
from vbe.utility.base import measures


def csv_bytes(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(inert, row) for row in (columns, *rows))
    return buffer.getvalue().encode()


def zip_bytes(files: Iterable[tuple[str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return buffer.getvalue()


def _csv(run: Run, _: Evidence) -> bytes:
    return csv_bytes([field.name for field in fields(Metric)], map(astuple, run.metrics))


def _json(run: Run, _: Evidence) -> bytes:
    return json.dumps(run.as_json(), indent=1, allow_nan=False).encode()


def _latex(run: Run, _: Evidence) -> bytes:
    about = run.name + (" (synthetic voices)" if run.synthetic else "")
    tables = [*main_tables(run.metrics), *detail_tables(run.metrics), *further_tables(run.metrics)]
    # A table with no note of its own is the utility's, which needs its method beside it.
    tables = [replace(table, note=table.note or " ".join(utility_methods(run))) for table in tables]
    remarks = [r"Needs \usepackage{booktabs,adjustbox}", run.headline, *run.warnings]
    remarks += [f"Not measured: {name}" for name in run.unavailable]
    comments = [f"% {' '.join(remark.split())}" for remark in remarks]
    return "\n".join(
        [*comments, *(latex_table(table, about, slug(f"run {run.id} {table.title}")) for table in tables)]
    ).encode()


def _markdown(run: Run, evidence: Evidence) -> bytes:
    tables = map(
        markdown.markdown_table,
        [*main_tables(run.metrics), *detail_tables(run.metrics), *further_tables(run.metrics)],
    )
    name, *remarks, method = map(
        markdown.escaped, [run.name, run.headline, *run.warnings, methods(run, evidence)]
    )
    return "\n\n".join([f"## {name}", *remarks, *tables, "### Methods", f"{method}\n"]).encode()


def _report(run: Run, evidence: Evidence) -> bytes:
    from vbe.report.html import report_html

    return report_html(run, evidence).encode()


def _figures(run: Run, evidence: Evidence) -> bytes:
    from vbe.report.drawing import sheet

    drawn = [section for section in sections(run, evidence) if section.plots]
    if not drawn:
        raise InputError(f"Run {run.id} has no ranks or verifier scores to plot.")
    sheets = [(f"{slug(s.title)}.{kind}", sheet(s.plots, kind)) for s in drawn for kind in ("pdf", "png")]
    panels = [(f"panels/{slug(plot.title)}.pdf", sheet([plot], "pdf")) for s in drawn for plot in s.plots]
    return zip_bytes([*sheets, *panels])


def _analysis(run: Run, evidence: Evidence) -> bytes:
    """Every table of the run's page, and the per-utterance results at full precision."""
    files = [(f"{slug(t.title)}.csv", table_csv(t)) for part in sections(run, evidence) for t in part.tables]
    kinds: dict[str, type] = {
        "ranks": Ranks,
        "scores": VerifierScores,
        **{{"quality": "mos"}.get(one.kind, one.kind): one.record for one in measures().values()},
    }
    for name, kind in kinds.items():
        records: dict[tuple[str, ...], object] = evidence.all(kind)
        for key, record in records.items():
            columns = {field: value for field, value in vars(record).items() if isinstance(value, np.ndarray)}
            if isinstance(record, Ranks):
                columns["rank"] = record.middle
            content = csv_bytes(list(columns), zip(*(c.tolist() for c in columns.values()), strict=True))
            files.append((f"utterances/{slug(' '.join([name, *key]))}.csv", content))
    return zip_bytes(files)


def table_csv(table: Table) -> bytes:
    """A figure with an interval becomes three columns of numbers."""
    columns: dict[str, list[object]] = {}
    for at, title in enumerate(table.columns):
        cells = [row[at] for row in table.cells]
        columns[title] = [one.value if isinstance(one, Number) else one for one in cells]
        if any(isinstance(one, Number) and one.low is not None for one in cells):
            for side in ("low", "high"):
                columns[f"{title} {side}"] = [getattr(one, side, None) for one in cells]
    return csv_bytes(list(columns), zip(*columns.values(), strict=True))


def slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower())


# The name of each format, the ending of its file, and what makes it.
FORMATS: dict[str, tuple[str, Callable[[Run, Evidence], bytes]]] = {
    "csv": (".csv", _csv),
    "json": (".json", _json),
    "latex": (".tex", _latex),
    "markdown": (".md", _markdown),
    "html": (".html", _report),
    "figures": (".figures.zip", _figures),
    "analysis": (".analysis.zip", _analysis),
    "bundle": (".vbe.zip", bundle),
}


def formats_of(run: Run, visitor: Visitor) -> list[str]:
    """Those in which the visitor can have this run."""
    offered = {
        "figures": any(m.metric in ("mean_disclosure", "arr") for m in run.metrics),
        "bundle": may_take_embeddings(run, visitor),
    }
    return [name for name in FORMATS if offered.get(name, True)]


def export_run(run_id: int, file_format: str, visitor: Visitor = HOST) -> tuple[str, bytes]:
    """A file name and its content. Only a bundle holds embeddings, so only its owner may take one."""
    if file_format not in FORMATS:
        raise InputError(f"There is no format called {file_format!r}: use {', '.join(FORMATS)}.")
    ending, make = FORMATS[file_format]
    evidence = get_evidence(run_id, visitor, embeddings=file_format == "bundle")
    return f"run-{run_id}{ending}", make(get_run(run_id, visitor), evidence)
