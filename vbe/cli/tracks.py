"""The commands that evaluate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import vbe
from vbe.cli import options
from vbe.errors import InputError

app = typer.Typer()
WITHOUT_AUDIO = "Without audio"
VOICEPRIVACY = "VoicePrivacy"


@app.command()
def privacy(
    context: typer.Context,
    anonymised: Annotated[
        Path | None, typer.Argument(help="A folder, a manifest or an archive of speech.")
    ] = None,
    original: Annotated[
        Path | None, typer.Option(help="The same speech, or its vectors, before anonymisation.")
    ] = None,
    train: options.Train = None,
    lists: Annotated[
        Path | None, typer.Option(help="Enrolment and trial lists, for EER.", rich_help_panel=VOICEPRIVACY)
    ] = None,
    suffix: Annotated[
        str | None,
        typer.Option(
            help="A system's suffix, when ANONYMISED is the whole data folder.", rich_help_panel=VOICEPRIVACY
        ),
    ] = None,
    partition: Annotated[
        str | None,
        typer.Option(help="With --suffix: only test, or only dev.", rich_help_panel=VOICEPRIVACY),
    ] = None,
    embeddings: Annotated[
        Path | None, typer.Option(help="Your own attacker's vectors.", rich_help_panel=WITHOUT_AUDIO)
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(help="Your own attacker's scores.", rich_help_panel=WITHOUT_AUDIO)
    ] = None,
    scenario: Annotated[
        str | None,
        typer.Option(
            help="Which attacker they come from. Default: lazy-informed.", rich_help_panel=WITHOUT_AUDIO
        ),
    ] = None,
    distance: Annotated[
        str | None,
        typer.Option(help="For vectors: cosine (the default) or euclidean.", rich_help_panel=WITHOUT_AUDIO),
    ] = None,
    speakers: options.Speakers = None,
    references: options.References = None,
    features: options.Features = None,
    utility: options.Utility = None,
    utility_subset: options.UtilitySubset = None,
    whisper: options.Whisper = None,
    asr: options.Asr = None,
    transcripts: options.Transcripts = None,
    language: options.Language = "en",
    nisqa: options.Nisqa = None,
    emotion: options.Emotion = None,
    device: options.Device = "auto",
    cluster: options.Cluster = None,
    name: options.Name = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """How many bits of a speaker's identity survive anonymisation."""
    if sum(source is not None for source in (anonymised, embeddings, scores)) != 1:
        raise InputError("Give one of a folder of anonymised speech, --embeddings or --scores.")
    arguments = {
        "original": original,
        "lists": lists,
        "train": train or None,
        "suffix": suffix,
        "partition": partition,
        "scenario": scenario,
        "distance": distance,
    }
    if embeddings:
        _evaluate(context, "embeddings", [embeddings], arguments)
    elif scores:
        _evaluate(context, "scores", [scores], arguments)
    else:
        _evaluate(context, "privacy" if suffix is None else "voiceprivacy", [anonymised], arguments)


@app.command()
def purification(
    context: typer.Context,
    clean: Annotated[Path | None, typer.Option(help="The speech before protection.")] = None,
    protected: Annotated[Path | None, typer.Option(help="The same speech, protected.")] = None,
    purified: Annotated[Path | None, typer.Option(help="The protected speech, purified.")] = None,
    enrol: options.Enrol = None,
    threshold: options.Threshold = None,
    scores: Annotated[
        Path | None,
        typer.Option(
            help="A table of protected and purified scores. Needs --threshold.", rich_help_panel=WITHOUT_AUDIO
        ),
    ] = None,
    speakers: options.Speakers = None,
    features: options.Features = None,
    utility: options.Utility = None,
    utility_subset: options.UtilitySubset = None,
    whisper: options.Whisper = None,
    asr: options.Asr = None,
    transcripts: options.Transcripts = None,
    language: options.Language = "en",
    nisqa: options.Nisqa = None,
    emotion: options.Emotion = None,
    device: options.Device = "auto",
    cluster: options.Cluster = None,
    name: options.Name = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Whether a protected voice is verified again once it is purified (ARR)."""
    versions = {"clean": clean, "protected": protected, "purified": purified}
    arguments = {**versions, "enrol": enrol, "threshold": threshold}
    if not (threshold if scores else all(versions.values())):
        raise InputError("Give --clean, --protected and --purified; or --scores with --threshold.")
    _evaluate(
        context, "purification-scores" if scores else "purification", [scores] if scores else [], arguments
    )


@app.command()
def purifiers(
    context: typer.Context,
    clean: Annotated[Path, typer.Option(help="The speech before protection.")],
    protected: Annotated[Path, typer.Option(help="The same speech, protected.")],
    enrol: options.Enrol = None,
    threshold: options.Threshold = None,
    purifier: Annotated[
        list[str] | None,
        typer.Option(help="Only this one: a baseline, bridge=FOLDER or file.py:name. It may be repeated."),
    ] = None,
    speakers: options.Speakers = None,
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
    name: options.Name = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Try a protection against every baseline purifier."""
    from vbe.cli import console
    from vbe.report.restoration import purifier_table

    settings = options.settings_of(context)
    with console.progress_bars() as progress:
        runs = vbe.try_purifiers(
            clean,
            protected,
            enrol=enrol,
            threshold=threshold,
            purifiers=purifier or (),
            name=name,
            settings=settings,
            progress=progress,
        )
    if as_json:
        console.print_json({"runs": [run.as_json() for run in runs]})
    else:
        console.print_tables([purifier_table(runs)])
        console.say(f"\nStored as runs {runs[0].id} to {runs[-1].id}.")


@app.command()
def demo(as_json: options.Json = False) -> None:
    """Both tracks on the bundled sample of synthetic voices."""
    from vbe.cli import console
    from vbe.report.restoration import purifier_table
    from vbe.report.results import main_tables

    with console.progress_bars() as progress:
        runs = vbe.run_demo(progress)
    if as_json:
        console.print_json({"runs": [run.as_json() for run in runs]})
        return
    console.say(f"\nMcAdams anonymisation of the sample (run {runs[0].id})", style="bold")
    console.say(runs[0].headline)
    purified = [run for run in runs if run.track == "purification"]
    console.print_tables([*main_tables(runs[0].metrics), purifier_table(purified)])
    console.say("\nAll of these voices are synthetic. To see the runs and boards: python -m space")


def _evaluate(
    context: typer.Context, action: str, source: list[Path | None], arguments: dict[str, Any]
) -> None:
    """Run an action here and now. An option that it would ignore is refused."""
    from pkgutil import resolve_name

    from vbe.cli import console
    from vbe.jobs.actions import ACTIONS
    from vbe.settings import DEFAULTS

    given, takes = {key: value for key, value in arguments.items() if value is not None}, ACTIONS[action]
    settings = options.settings_of(context)
    unused = [key for key in given if key not in (*takes.files, *takes.options)]
    if takes.settings is not None:
        changed = [key for key, value in vars(settings).items() if value not in (getattr(DEFAULTS, key), ())]
        unused += [key.replace("_", "-") for key in changed if key not in (*takes.settings, "seed")]
    if unused:
        raise InputError(f"--{unused[0]} does not apply to this kind of input: leave it out.")
    with console.progress_bars(preview=True) as progress:
        evaluate = resolve_name(takes.function)
        run = evaluate(*source, **given, name=context.params["name"], settings=settings, progress=progress)
    runs = run if isinstance(run, list) else [run]
    if len(runs) == 1:
        console.print_run(runs[0], context.params["as_json"])
    else:
        _print_challenge(runs, context.params["as_json"])


def _print_challenge(runs: list[vbe.Run], as_json: bool) -> None:
    from vbe.cli import console
    from vbe.report.study import study_sections

    if as_json:  # a folder's only test set is its result
        tests = [run for run in runs if run.provenance["challenge"]["partition"] == "test"]
        main = tests[0].as_json() if len(tests) == 1 else {}
        console.print_json(main | {"runs": [run.as_json() for run in runs]})
        return
    for run in runs:
        console.print_heading(run)
    console.print_sections(study_sections(vbe.Study("", runs))[:1])
    ids = " ".join(str(run.id) for run in runs)
    console.say(f"\nFor this summary as files: vbe runs table {ids} --out DIR")
