"""Many systems in one table."""

from pathlib import Path
from typing import Annotated

import typer

import vbe
from vbe.cli import options
from vbe.errors import InputError
from vbe.files import replacing

app = typer.Typer()
runs = typer.Typer()

REPORT, PROTECTIONS = "The report", "Protections"
Attacker = Annotated[
    str | None,
    typer.Option(
        metavar="FEATURE,SCENARIO",
        help="One attacker for all. Else each one's strongest.",
        rich_help_panel=REPORT,
    ),
]
Fitted = Annotated[
    bool,
    typer.Option("--fitted", help="The beta-binomial's figures, as in the paper.", rich_help_panel=REPORT),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        "-o",
        metavar="DIR",
        help="Write the table, figures and methods here.",
        rich_help_panel=REPORT,
    ),
]


@app.command()
def study(
    context: typer.Context,
    systems: Annotated[
        list[str],
        typer.Argument(
            metavar="SYSTEM...",
            help="Folders, baselines, or functions as file.py:name. NAME=SYSTEM names one, and "
            "pitch@semitones=-4,2,4 sweeps a parameter.",
        ),
    ],
    original: Annotated[Path | None, typer.Option(help="The speech that the systems anonymise.")] = None,
    lists: Annotated[Path | None, typer.Option(help="Enrolment and trial lists, for EER.")] = None,
    train: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Other speakers' speech, for each system to anonymise."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The study's name. Give it again to add systems.")] = None,
    clean: Annotated[
        Path | None, typer.Option(help="The speech that the systems protect.", rich_help_panel=PROTECTIONS)
    ] = None,
    purifier: Annotated[
        list[str] | None,
        typer.Option(help="Your own, as file.py:name. May be repeated.", rich_help_panel=PROTECTIONS),
    ] = None,
    enrol: options.Enrol = None,
    threshold: options.Threshold = None,
    attacker: Attacker = None,
    fitted: Fitted = False,
    out: Out = None,
    speakers: options.Speakers = None,
    references: options.References = None,
    features: options.Features = None,
    utility: options.Utility = None,
    utility_subset: options.UtilitySubset = None,
    whisper: options.Whisper = None,
    asr: options.Asr = None,
    language: options.Language = "en",
    nisqa: options.Nisqa = None,
    emotion: options.Emotion = None,
    device: options.Device = "auto",
    cluster: options.Cluster = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Evaluate any number of anonymisers, or of protections, into one table. The same command resumes."""
    from vbe.cli import console

    settings = options.settings_of(context)
    with console.progress_bars() as bars:
        if original and not (clean or purifier or enrol or threshold):
            made = vbe.study(
                systems,
                original=original,
                lists=lists,
                train=train or (),
                name=name,
                settings=settings,
                progress=bars,
            )
        elif clean and not (original or lists or train or references or attacker or fitted):
            made = vbe.study_protections(
                systems,
                clean=clean,
                purifiers=purifier or (),
                enrol=enrol,
                threshold=threshold,
                name=name,
                settings=settings,
                progress=bars,
            )
        else:
            raise InputError(
                "Give --original for anonymisers, or --clean for protections, and only the options of that "
                "kind."
            )
    if attacker:
        made = vbe.table_runs([run.id for run in made.runs], attacker=attacker, name=made.name)
    _report(made, fitted, out, as_json)


@runs.command()
def table(
    run_ids: Annotated[list[int] | None, typer.Argument(metavar="RUN...", help="The runs' numbers.")] = None,
    study: Annotated[str | None, typer.Option(metavar="NAME", help="A study's runs.")] = None,
    attacker: Attacker = None,
    fitted: Fitted = False,
    out: Out = None,
    as_json: options.Json = False,
) -> None:
    """One row a run, with the figures for a paper."""
    from vbe.studies.ledger import study_runs

    studied = [run.id for run in study_runs(study)] if study else []
    if study and not studied:
        raise InputError(f"There is no study called {study!r}.")
    _report(
        vbe.table_runs([*studied, *(run_ids or ())], attacker=attacker, name=study or ""),
        fitted,
        out,
        as_json,
    )


def _report(made: vbe.Study, fitted: bool, out: Path | None, as_json: bool) -> None:
    from vbe.cli import console
    from vbe.report.study import study_sections
    from vbe.report.study_exports import study_files

    if as_json:
        console.print_json(made.as_json())
    else:
        console.print_sections(study_sections(made, fitted=fitted)[:1])
    if out is None:
        console.say("\nFor the table, the figures and the methods as files, add --out DIR.", console.ERR)
        return
    for file, content in study_files(made, fitted=fitted):
        with replacing(out / file) as scratch:
            scratch.write_bytes(content)
    console.say(f"\nWrote the table, the figures and the methods to {out}.", console.ERR)
