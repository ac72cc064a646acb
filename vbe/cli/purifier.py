"""Training a purifier."""

from pathlib import Path
from typing import Annotated

import typer

import vbe
from vbe.cli import options

app = typer.Typer(help="Train the learned purifier.", no_args_is_help=True)


@app.command()
def train(
    clean: Annotated[
        list[Path],
        typer.Option(
            help="Speech by other speakers than those you will evaluate: once, or once a --protected."
        ),
    ],
    protected: Annotated[list[Path], typer.Option(help="The same speech, protected. It may be repeated.")],
    out: Annotated[Path, typer.Option(help="The purifier's folder. Later, name it as bridge=FOLDER.")],
    latent: Annotated[str, typer.Option(help="spectrogram, encodec or encodec=SOURCE.")] = "spectrogram",
    whisper: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="Guide it with this Whisper, such as openai/whisper-tiny."),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="FOLDER", help="An earlier training. Default: the shipped weights."),
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from random weights.")] = False,
    steps: Annotated[int, typer.Option(help="Diffusion steps when it purifies.")] = 1,
    epochs: Annotated[int, typer.Option(help="Passes over the pairs.")] = 10,
    batch: Annotated[int, typer.Option(help="Chunks of 1.9 s in a step.")] = 16,
    learning_rate: Annotated[float, typer.Option(help="Its peak.")] = 1e-3,
    seed: Annotated[int, typer.Option(help="Decides the held-back speakers, chunks and first weights.")] = 0,
    speakers: options.Speakers = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Adapt the bridge to a protection. If it is interrupted, the same command resumes."""
    from vbe.cli import console

    recipe = vbe.PurifierRecipe(
        latent, whisper, start_from, from_scratch, steps, epochs, batch, learning_rate, seed
    )
    with console.progress_bars() as progress:
        saved = vbe.train_purifier(
            clean, protected, out, recipe, speakers=speakers, device=device, progress=progress
        )
    for warning in saved.warnings:
        console.say(f"Warning: {warning}", console.ERR, "yellow")
    error = saved.training["log"][-1]["validation_error"]
    console.say(
        f"Saved to {out}, with a validation error of {error:.1%}. Use it with --purifier bridge={out}"
    )
