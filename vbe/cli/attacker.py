"""Training an attacker."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import vbe
from vbe.cli import options

app = typer.Typer(help="Train the paper's attackers.", no_args_is_help=True)


@app.command()
def train(
    speech: Annotated[
        list[Path], typer.Argument(help="Speech by other speakers than those you will evaluate.")
    ],
    out: Annotated[Path, typer.Option(help="The attacker's folder. Later, give it to --features.")],
    model: Annotated[Literal["ecapa", "wavlm", "phone"], typer.Option(help="What to train.")] = "ecapa",
    start_from: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            help="A hub id or folder to fine-tune. Without it, ecapa starts from scratch and wavlm from "
            "microsoft/wavlm-base-plus-sv.",
        ),
    ] = None,
    anonymised: Annotated[
        bool,
        typer.Option(
            "--anonymised/--not-anonymised",
            help="Whether the speech is anonymised, which makes the attacker semi-informed.",
        ),
    ] = True,
    channels: Annotated[int | None, typer.Option(help="The width of a new ECAPA. Default: 512.")] = None,
    epochs: Annotated[int, typer.Option(help="Passes over the speech.")] = 10,
    batch: Annotated[int, typer.Option(help="Chunks of 3 s in a step.")] = 32,
    learning_rate: Annotated[float, typer.Option(help="Its peak. Pretrained weights get 5% of it.")] = 1e-3,
    seed: Annotated[int, typer.Option(help="Decides the held-back speakers, chunks and first weights.")] = 0,
    speakers: options.Speakers = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Train and save an attacker. If it is interrupted, the same command resumes."""
    from vbe.cli import console

    recipe = vbe.Recipe(model, start_from, channels, epochs, batch, learning_rate, anonymised, seed)
    with console.progress_bars() as progress:
        saved = vbe.train_attacker(speech, out, recipe, speakers=speakers, device=device, progress=progress)
    for warning in saved.warnings:
        console.say(f"Warning: {warning}", console.ERR, "yellow")
    error = saved.training["log"][-1]["validation_eer"]
    console.say(f"Saved to {out}, with a validation EER of {error:.1%}. Use it with --features {out}")
