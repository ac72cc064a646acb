"""The vbe command. Its modules import the core only when a command runs, so that help is instant."""

import atexit
import gc
import os
import sys

import typer

from vbe import __version__
from vbe.cli import attacker, baseline, benchmark, hosting, purifier, runs, study, tracks
from vbe.errors import InputError, VbeError

INTERRUPTED = 130

app = typer.Typer(
    help="Measure how much of a speaker's identity survives anonymisation, and whether a protection against "
    "voice cloning survives purification.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(tracks.app)
app.add_typer(study.app)
app.add_typer(baseline.app)
app.add_typer(hosting.app)
app.add_typer(attacker.app, name="attacker")
app.add_typer(purifier.app, name="purifier")
runs.app.add_typer(study.runs)
app.add_typer(runs.app, name="runs")
app.add_typer(benchmark.app, name="benchmark")
app.add_typer(hosting.accounts, name="accounts")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"vbe {__version__}")
        raise typer.Exit


@app.callback()
def _options(_: bool = typer.Option(False, "--version", callback=_version, help="Show the version.")) -> None:
    pass


def main() -> None:
    atexit.register(gc.freeze)  # or Python spends seconds on its way out, collecting torch's objects
    try:
        app(prog_name="vbe")
    except SystemExit as leaving:
        if leaving.code == INTERRUPTED:  # Python would wait for the batches that are still under way
            print("Interrupted. Features and transcripts made so far are cached.", file=sys.stderr)
            os._exit(INTERRUPTED)
        raise
    except VbeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        about = (
            f": {os.fsdecode(error.filename)}"
            if isinstance(error.filename, str | bytes | os.PathLike)
            else ""
        )
        print(f"Error: {error.strerror or error}{about}.", file=sys.stderr)
        sys.exit(1)
