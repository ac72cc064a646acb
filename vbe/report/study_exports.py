"""A study as the files that a paper needs."""

from collections.abc import Iterator
from dataclasses import replace

from vbe.errors import InputError
from vbe.report import latex, markdown
from vbe.report.exports import slug, table_csv, zip_bytes
from vbe.report.study import study_sections
from vbe.studies.table import Study

FORMATS = {"csv": "table.csv", "latex": "table.tex", "markdown": "table.md", "zip": "study.zip"}


def export_study(study: Study, file_format: str = "zip", *, fitted: bool = False) -> tuple[str, bytes]:
    """A file name and its content. The zip holds all of `study_files`."""
    if file_format not in FORMATS:
        raise InputError(f"A table has no format called {file_format!r}: use {', '.join(FORMATS)}.")
    name, files = FORMATS[file_format], study_files(study, fitted=fitted)
    return name, zip_bytes(files) if file_format == "zip" else next(
        made for one, made in files if one == name
    )


def study_files(study: Study, *, fitted: bool = False) -> Iterator[tuple[str, bytes]]:
    """The table in three forms, the methods, each figure as PDF and PNG, and a LaTeX document of them all."""
    summary, *figures, methods = study_sections(study, fitted=fitted)
    [table] = summary.tables
    caveats = f"{summary.text} {table.note}".strip()
    # In every row, so that they outlast sorting, filtering and copying.
    noted = replace(table, columns=[*table.columns, "Notes"], cells=[[*row, caveats] for row in table.cells])
    yield "table.csv", table_csv(noted)
    yield (
        "table.tex",
        (
            "% Needs \\usepackage{booktabs,adjustbox}\n"
            + latex.latex_table(replace(table, note=caveats), study.name, "systems")
        ).encode(),
    )
    verdict, method = markdown.escaped(summary.text), markdown.escaped(methods.text)
    yield (
        "table.md",
        "\n\n".join([verdict, markdown.markdown_table(table), "### Methods", f"{method}\n"]).encode(),
    )
    yield "methods.txt", f"{methods.text}\n".encode()

    from vbe.report.drawing import sheet

    body = [r"\input{table}"]
    for section in figures:
        name = slug(section.title)
        yield from ((f"{name}.{kind}", sheet(section.plots, kind)) for kind in ("pdf", "png"))
        body.append(latex.latex_figure(name, f"{section.title}. {section.caption}"))
    yield (
        "report.tex",
        latex.latex_document([*body, r"\section*{Methods}", latex.escaped(methods.text)]).encode(),
    )
