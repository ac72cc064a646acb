"""Benchmarks and their boards."""

from pathlib import Path
from typing import Annotated

import typer

import vbe
from vbe.cli import options
from vbe.cli.runs import Out, write
from vbe.errors import InputError
from vbe.limits import DEFAULT_WER_LIMIT

app = typer.Typer(
    help="Freeze a benchmark, pack its audio, score entries, show its board.", no_args_is_help=True
)

Benchmark = Annotated[str, typer.Argument(metavar="BENCHMARK", help="The benchmark's name.")]
WerLimit = Annotated[float, typer.Option(help="How far an entry's WER may exceed the untouched speech's.")]


@app.command()
def create(
    context: typer.Context,
    name: Benchmark,
    original: Annotated[
        Path | None, typer.Option(help="Privacy: the speech that entrants anonymise.")
    ] = None,
    train: options.Train = None,
    clean: Annotated[Path | None, typer.Option(help="Purification: the speech before protection.")] = None,
    protected: Annotated[
        Path | None, typer.Option(help="Purification: the speech that entrants purify.")
    ] = None,
    enrol: options.Enrol = None,
    wer_limit: WerLimit = DEFAULT_WER_LIMIT,
    speakers: options.Speakers = None,
    references: options.References = None,
    features: options.Features = None,
    utility: options.Utility = None,
    whisper: options.Whisper = None,
    asr: options.Asr = None,
    language: options.Language = "en",
    nisqa: options.Nisqa = None,
    emotion: options.Emotion = None,
    seed: options.Seed = 0,
) -> None:
    """Freeze speech, a split and models under a name."""
    from vbe.cli import console

    settings = options.settings_of(context)
    with console.progress_bars() as bars:
        if original and not (clean or protected or enrol):
            made = vbe.freeze_privacy(
                name, original, train=train or (), wer_limit=wer_limit, settings=settings, progress=bars
            )
        elif clean and protected and not (original or train):
            made = vbe.freeze_purification(
                name, clean, protected, enrol=enrol, wer_limit=wer_limit, settings=settings, progress=bars
            )
        else:
            raise InputError(
                "Give --original (and perhaps --train), or --clean and --protected (and perhaps --enrol)."
            )
    _announce(made)


@app.command()
def librispeech(
    context: typer.Context,
    name: Annotated[str, typer.Option(help="The benchmark's name.")] = "librispeech",
    url: Annotated[
        str | None, typer.Option(help="A mirror of test-clean.tar.gz and dev-clean.tar.gz.")
    ] = None,
    checked: Annotated[bool, typer.Option("--checked/--unchecked", help="The mirror's hashes.")] = True,
    wer_limit: WerLimit = DEFAULT_WER_LIMIT,
    features: options.Features = None,
    utility: options.Utility = None,
    whisper: options.Whisper = None,
    asr: options.Asr = None,
    nisqa: options.Nisqa = None,
    emotion: options.Emotion = None,
) -> None:
    """Download LibriSpeech, and freeze the standard 40-speaker benchmark."""
    from vbe.cli import console

    settings = options.settings_of(context)
    with console.progress_bars() as bars:
        made = vbe.freeze_librispeech(
            name, url=url, checked=checked, wer_limit=wer_limit, settings=settings, progress=bars
        )
    _announce(made)


@app.command("list")
def list_benchmarks(as_json: options.Json = False) -> None:
    """The benchmarks in this store."""
    from vbe.cli import console
    from vbe.report.table import Table

    found = vbe.list_benchmarks()
    if as_json:
        console.print_json({"benchmarks": [benchmark.as_json() for benchmark in found]})
        return
    rows = [
        [
            b.name,
            b.track,
            b.description + (", synthetic" if b.synthetic else ""),
            ", ".join(b.models),
            b.fingerprint,
        ]
        for b in found
    ]
    columns = ["Name", "Track", "Speech", "Models", "Fingerprint"]
    console.print_tables([Table("Benchmarks", columns, rows, labels=5, explain_rows=False)])


@app.command()
def pack(name: Benchmark, out: Out = None) -> None:
    """Write the audio that entrants process."""
    write(f"{name}.zip", vbe.get_benchmark(name).pack.read_bytes(), out)


@app.command()
def submit(
    benchmark: Benchmark,
    audio: Annotated[Path, typer.Argument(help="The processed pack: a folder or an archive.")],
    name: options.Name = None,
    private: Annotated[
        bool, typer.Option("--private", help="Keep it off the board until it is published.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Score an entry."""
    from vbe.cli import console

    with console.progress_bars() as bars:
        run = vbe.enter_benchmark(
            benchmark, audio, name=name, progress=bars, filing=vbe.Filing(public=not private)
        )
    console.print_run(run, as_json)


@app.command()
def board(
    name: Benchmark,
    search: Annotated[str, typer.Option(help="Part of an entry's name or owner.")] = "",
    sort: Annotated[str, typer.Option(help="rank, wer, mos, name or created.")] = "rank",
    max_wer: Annotated[
        float | None, typer.Option(help="Only entries with at most this WER. A fraction.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6)] = 50,
    csv: Annotated[
        Path | None, typer.Option(help="Write the whole board to this file; - for standard output.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show a benchmark's ranking."""
    from vbe.cli import console
    from vbe.report.board import board_table

    if csv:
        write(f"{name}.csv", vbe.board_csv(name), csv)
        return
    found = vbe.get_board(name, search=search, sort=sort, max_wer=max_wer, limit=limit)
    if as_json:
        console.print_json(found.as_json())
    else:
        console.print_tables([board_table(found)])


@app.command()
def update(name: Benchmark) -> None:
    """Bring a board up to date: today's rules, the models that it lacks, and its baselines."""
    from vbe.cli import console
    from vbe.report.board import board_table

    with console.progress_bars() as bars:
        vbe.enter_baselines(name, progress=bars)
    console.print_tables([board_table(vbe.get_board(name))])


@app.command()
def delete(
    name: Benchmark,
    with_entries: Annotated[
        bool, typer.Option("--with-entries", help="Delete its entries' runs too.")
    ] = False,
) -> None:
    """Delete a benchmark, with its audio."""
    vbe.delete_benchmark(name, with_entries=with_entries)


def _announce(made: vbe.Benchmark) -> None:
    print(
        f"Froze {made.name} ({made.description}) with {', '.join(made.models)}; fingerprint "
        f"{made.fingerprint}."
    )
