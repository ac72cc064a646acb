"""Options that several commands share."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vbe.metrics.definitions import UTILITY_OPTIONS

if TYPE_CHECKING:
    from vbe.settings import Settings

MODELS = "Models"

Name = Annotated[str | None, typer.Option(help="The run's name in the history.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, typer.Option(help="Decides the split and the utility subset.")]
Speakers = Annotated[
    str | None,
    typer.Option(
        metavar="REGEX", help="Its group picks the speaker out of each file's path, as in '^(.+?)_'."
    ),
]
References = Annotated[
    int | None, typer.Option(help="Reference utterances a speaker. By default a third of them, up to 10.")
]
Train = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR", help="Other speakers' speech, for the semi-informed attack. May be repeated."
    ),
]
Enrol = Annotated[
    Path | None,
    typer.Option(help="Other clean speech by the same speakers. Else half of the clean speech is set aside."),
]
Threshold = Annotated[
    str | None,
    typer.Option(help="A number for one verifier, NAME=X,NAME=X for several, or paper. Else calibrated."),
]
Features = Annotated[
    str | None,
    typer.Option(
        help="Names that `vbe models` lists, joined by commas; NAME=FOLDER "
        "for other weights; a saved attacker's path; or your own as file.py:name, module:name or file.onnx.",
        rich_help_panel=MODELS,
    ),
]
Utility = Annotated[
    str | None,
    typer.Option(
        help=f"Any of {', '.join(UTILITY_OPTIONS)}, joined by commas, or none.", rich_help_panel=MODELS
    ),
]
UtilitySubset = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Score WER and MOS on N utterances, chosen by the seed.", rich_help_panel=MODELS
    ),
]
Whisper = Annotated[
    str | None,
    typer.Option(help="A size such as tiny, a hub id or a folder. Default: small.", rich_help_panel=MODELS),
]
Asr = Annotated[
    str | None,
    typer.Option(
        help="In place of Whisper: a CTC model's hub id or folder, or your own as file.py:name.",
        rich_help_panel=MODELS,
    ),
]
Transcripts = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="Ready-made transcripts of the system's output, for WER.", rich_help_panel=MODELS
    ),
]
Language = Annotated[str, typer.Option(help="The speech's language, for Whisper.", rich_help_panel=MODELS)]
Nisqa = Annotated[str | None, typer.Option(metavar="FILE", help="NISQA's weights.", rich_help_panel=MODELS)]
Emotion = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="A pretrained emotion classifier's hub id or folder. Else one is fitted to the original speech.",
        rich_help_panel=MODELS,
    ),
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.", rich_help_panel=MODELS)]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Extract on this Dask scheduler.", rich_help_panel=MODELS),
]


def settings_of(context: typer.Context) -> Settings:
    """Those of a command's options that are named like a setting."""
    from vbe.settings import Settings

    return Settings(**{f.name: context.params[f.name] for f in fields(Settings) if f.name in context.params})
