"""Each model, and each larger piece of work, through each interface on little and on much audio."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import soundfile

from benchmarks import features
from benchmarks.doors import DOORS, Job
from benchmarks.harness import Workspace, in_new_process
from benchmarks.scale import write_vectors
from benchmarks.targets import Process, Result, new_home, python
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.reading import find_speech
from vbe.metrics.definitions import UTILITY_OPTIONS

Choices = dict[str, str]  # fields of vbe.Settings

_PLAIN = {"features": "f0", "utility": "none"}  # so that the time is the baseline's
_WRITE = "import sys, vbe; vbe.write_baseline(*sys.argv[1:])"


def much_audio(workspace: Workspace) -> Iterator[Result]:
    sizes = [_copies(workspace, *size) for size in (("few", 10, 1), ("once", None, 1), ("tenfold", None, 10))]
    for model in workspace.models:
        jobs = [Job("privacy", speech, _choices(model, workspace)) for speech in sizes]
        for door in workspace.doors:
            yield _growth(f"{model} by the {door}: 20 clips / all / tenfold", DOORS[door], jobs, workspace)


def works(workspace: Workspace) -> Iterator[Result]:
    each = max(round(20 * workspace.scale), 4)
    sizes = [_copies(workspace, f"works{copies}", each, copies) for copies in (1, 10)]
    vectors = [write_vectors(new_home(workspace), speakers, 24, 256) for speakers in (40, 400)]
    attack, clips = _PLAIN | {"features": features.default_features(workspace)}, f"{2 * each} clips"
    for (work, size), jobs in {
        ("every metric", "960 vectors"): [Job("embeddings", file) for file in vectors],
        ("the default attack", clips): [Job("privacy", speech, attack) for speech in sizes],
        **{
            (f"a study of {' and '.join(names)}", clips): [Job("study", one, _PLAIN, names) for one in sizes]
            for names in (("mcadams", "pitch"), ("convert",), ("respeak",))
        },
    }.items():
        for door in workspace.doors:
            yield _growth(f"{work} by the {door}: {size} / tenfold", DOORS[door], jobs, workspace)
    # The app runs it only together with all the other purifiers.
    for door, command in {"CLI": ("-m", "vbe", "baseline"), "API": ("-c", _WRITE)}.items():
        if door in workspace.doors:
            yield _growth(
                f"bridge by the {door}: {clips} / tenfold", partial(_bridge, command), sizes, workspace
            )


def _bridge(command: Sequence[str], home: Path, speech: Path) -> Process:
    return python(home, *command, "bridge", speech, home / "purified")


def _growth(work: str, run: Callable[..., Process], sizes: Sequence[object], workspace: Workspace) -> Result:
    *_, once, tenfold = runs = [run(new_home(workspace), size) for size in sizes]
    measured = " / ".join(f"{one.seconds:.1f}" for one in runs) + f" s, {tenfold.megabytes:.0f} MB"
    passed = tenfold.seconds <= 11 * once.seconds and tenfold.megabytes < 4000  # a tenth is noise
    return Result(work, measured, "linear, 4 GB", passed)


def _choices(model: str, workspace: Workspace) -> Choices:
    if model in UTILITY_OPTIONS:  # a run needs some feature
        return {"features": "f0", "utility": model, "nisqa": str(workspace.data / "nisqa" / "nisqa.tar")}
    if prepare := next((case.prepare for case in features.CASES if case.name == model), None):
        in_new_process(prepare, workspace)
        model = f"{model}={workspace.kept / model}"
    return {"features": model, "utility": "none"}


def _copies(workspace: Workspace, name: str, at_each_end: int | None, copies: int) -> Path:
    """A folder, and a tar beside it. Each copy has other speakers and another level, so none is cached."""
    folder, transcripts = workspace.scratch / name, []
    with find_speech(workspace.data / "eval") as corpus:
        every = corpus.utterances
        for utterance in every[:at_each_end] + every[-at_each_end:] if at_each_end else every:
            wave = load_audio(utterance)
            for copy in range(copies):
                own, take = folder / f"speaker{copy}x{utterance.speaker}", f"take{copy}x{utterance.id}"
                own.mkdir(parents=True, exist_ok=True)
                soundfile.write(own / f"{take}.wav", wave * (1 - copy / 50), SAMPLE_RATE)
                transcripts.append(f"{take} {utterance.text}\n")
    (folder / "text").write_text("".join(transcripts))
    shutil.make_archive(str(folder), "tar", folder)
    return folder


TARGETS = {"audio": much_audio, "works": works}
