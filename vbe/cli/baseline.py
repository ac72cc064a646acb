"""Writing a baseline system's audio."""

from pathlib import Path
from typing import Annotated

import typer

import vbe
from vbe.baselines.anonymisers import DEFAULT_SEMITONES
from vbe.baselines.protections import DEFAULT_SNR
from vbe.baselines.registry import BASELINES
from vbe.cli import options

app = typer.Typer()


@app.command(
    epilog="\n\n".join(f"{name} ({one.kind}): {one.description}." for name, one in BASELINES.items())
)
def baseline(
    name: Annotated[
        str, typer.Argument(help=f"{', '.join(BASELINES)}; or your own as file.py:name or module:name.")
    ],
    source: Annotated[
        Path, typer.Argument(metavar="IN", help="A folder, a manifest or an archive of speech.")
    ],
    out: Annotated[Path, typer.Argument(help="A new folder, which gets the same layout and transcripts.")],
    seed: Annotated[int, typer.Option(min=0, help="Decides each utterance's randomness.")] = 0,
    snr: Annotated[
        float | None, typer.Option(help=f"For a protection: in dB. Default for protect: {DEFAULT_SNR:g}.")
    ] = None,
    semitones: Annotated[
        float | None,
        typer.Option(help=f"For pitch: up, or down if negative. Default: {DEFAULT_SEMITONES:g}."),
    ] = None,
    alpha: Annotated[
        float | None, typer.Option(help="For mcadams: one coefficient. Default: random.")
    ] = None,
    speakers: options.Speakers = None,
) -> None:
    """Anonymise, protect or purify speech with a reference system, or with your own function."""
    from vbe.cli import console

    with console.progress_bars() as progress:
        written = vbe.write_baseline(
            name,
            source,
            out,
            seed=seed,
            snr=snr,
            semitones=semitones,
            alpha=alpha,
            speakers=speakers,
            progress=progress,
        )
    for item in written.left_out:
        console.say(f"Warning: left out {item.name} ({item.reason}).", console.ERR, "yellow")
    console.say(f"Wrote {len(written.utterances)} utterances to {out}.")
