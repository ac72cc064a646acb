"""The history of runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import vbe
from vbe.cli import options
from vbe.errors import InputError
from vbe.files import replacing

app = typer.Typer(help="Browse, compare, export and manage past runs.", no_args_is_help=True)

RunId = Annotated[int, typer.Argument(metavar="RUN", help="The run's number.")]
Out = Annotated[
    Path | None, typer.Option("--out", "-o", help="A file or folder to write to; - for standard output.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


@app.command("list")
def list_runs(
    search: Annotated[
        str, typer.Option(help="Words of a run's name or author, its number or its date.")
    ] = "",
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this day on, in UTC.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to and with this day.")] = None,
    track: Annotated[str | None, typer.Option(help="privacy or purification.")] = None,
    benchmark: Annotated[str | None, typer.Option(help="Only entries of this benchmark.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="Runs on a page.")] = 20,
    page: Annotated[int, typer.Option(min=1, max=10**6)] = 1,
    as_json: options.Json = False,
) -> None:
    """Past runs, newest first."""
    from vbe.cli import console
    from vbe.report.table import Table

    runs, total = vbe.list_runs(
        search=search,
        track=track,
        benchmark=benchmark,
        since=since,
        until=until,
        limit=limit,
        offset=(page - 1) * limit,
    )
    if as_json:
        console.print_json({"total": total, "runs": [run.as_json() for run in runs]})
        return
    rows = [[str(run.id), f"{run.created:%Y-%m-%d %H:%M}", run.track, run.name, run.headline] for run in runs]
    columns = ["Run", "Made (UTC)", "Track", "Name", "Result"]
    console.print_tables([Table(f"{len(runs)} of {total} runs", columns, rows, labels=5, explain_rows=False)])


@app.command()
def show(run_id: RunId, as_json: options.Json = False) -> None:
    """A run's figures, who is exposed, and how the run was made."""
    from vbe.cli import console
    from vbe.report.sections import sections

    run = vbe.get_run(run_id)
    if as_json:
        console.print_json(run.as_json())
        return
    console.print_heading(run)
    for remark in (*run.warnings, *(f"{name}: {why}" for name, why in run.unavailable.items())):
        console.say(remark, style="yellow")
    console.print_sections(sections(run, vbe.get_evidence(run_id, embeddings=False)))


@app.command()
def compare(
    run_ids: Annotated[list[int], typer.Argument(metavar="RUN...", help="Each is compared with the first.")],
    as_json: options.Json = False,
) -> None:
    """Paired differences between runs."""
    from vbe.cli import console
    from vbe.report.comparison import comparison_sections

    comparison = vbe.compare_runs(run_ids)
    if as_json:
        console.print_json(comparison.as_json())
    else:
        console.print_sections(
            [section for section in comparison_sections(comparison) if section.tables or not section.title]
        )


@app.command()
def export(
    run_id: RunId,
    file_format: Annotated[
        str,
        typer.Option(
            "--format",
            help="csv, json, latex, markdown, html, figures, analysis, or bundle (with embeddings).",
        ),
    ] = "csv",
    out: Out = None,
) -> None:
    """Write a run to a file."""
    write(*vbe.export_run(run_id, file_format), out)


@app.command("import")
def import_run(bundle: Annotated[Path, typer.Argument(help="A run exported as a bundle.")]) -> None:
    """Add another installation's run, once its evidence has given its figures again."""
    print(f"Imported as run {vbe.import_run(bundle).id}.")


@app.command()
def rename(run_id: RunId, name: str) -> None:
    """Give a run another name."""
    vbe.rename_run(run_id, name)


@app.command()
def publish(run_id: RunId, undo: Undo = False) -> None:
    """Show every visitor a run, with its speaker ids and transcripts, and put it on its board."""
    vbe.publish_run(run_id, not undo)


@app.command()
def hide(run_id: RunId, undo: Undo = False) -> None:
    """Take someone's run out of public view."""
    vbe.hide_run(run_id, not undo)


@app.command()
def delete(
    run_id: RunId, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False
) -> None:
    """Delete a run with its embeddings and ranks."""
    run = vbe.get_run(run_id)
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Delete run {run.id}, {run.name}?", abort=True)
    vbe.delete_run(run_id)
    print(f"Deleted run {run_id}.")


def write(name: str, content: bytes, out: Path | None) -> None:
    """A file is replaced only when it was named outright."""
    if out == Path("-"):
        sys.stdout.buffer.write(content)
        return
    if out is None or out.is_dir():
        out = (out or Path()) / name
        if out.exists():
            raise InputError(f"{out} exists: name it with --out to replace it.")
    with replacing(out) as scratch:
        scratch.write_bytes(content)
    print(f"Wrote {out}.")
