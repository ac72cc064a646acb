"""Each model through each interface, on 20 clips, on the test set, and on ten times that."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
import soundfile

from benchmarks import features
from benchmarks.harness import Workspace, in_new_process
from benchmarks.targets import Process, Result, new_home, python
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.reading import find_speech
from vbe.metrics.definitions import UTILITY_OPTIONS

Choices = dict[str, str]  # fields of vbe.Settings

_API = """
import json, sys, vbe
vbe.evaluate_privacy(sys.argv[1], settings=vbe.Settings(**json.loads(sys.argv[2])))
"""


def much_audio(workspace: Workspace) -> Iterator[Result]:
    sizes = [_copies(workspace, *size) for size in (("few", 10, 1), ("once", None, 1), ("tenfold", None, 10))]
    for model in workspace.models:
        choices = _choices(model, workspace)
        for door in workspace.doors:
            _, once, tenfold = runs = [DOORS[door](new_home(workspace), speech, choices) for speech in sizes]
            measured = " / ".join(f"{run.seconds:.1f}" for run in runs) + f" s, {tenfold.megabytes:.0f} MB"
            passed = tenfold.seconds <= 11 * once.seconds and tenfold.megabytes < 4000  # a tenth is noise
            yield Result(f"{model} by the {door}: 20 clips / all / tenfold", measured, "linear, 4 GB", passed)


def _choices(model: str, workspace: Workspace) -> Choices:
    if model in UTILITY_OPTIONS:  # a run needs some feature
        return {"features": "f0", "utility": model, "nisqa": str(workspace.data / "nisqa" / "nisqa.tar")}
    if prepare := next((case.prepare for case in features.CASES if case.name == model), None):
        in_new_process(prepare, workspace)
        model = f"{model}={workspace.kept / model}"
    return {"features": model, "utility": "none"}


def _by_cli(home: Path, speech: Path, choices: Choices) -> Process:
    return python(
        home, "-m", "vbe", "privacy", speech, *(f"--{key}={value}" for key, value in choices.items())
    )


def _by_api(home: Path, speech: Path, choices: Choices) -> Process:
    return python(home, "-c", _API, speech, json.dumps(choices))


def _by_app(home: Path, speech: Path, choices: Choices) -> Process:
    """From the upload of a tar to the job's end. The memory is the app's and its worker's together."""
    from gradio_client import Client, handle_file

    command, environment = [sys.executable, "-m", "space"], os.environ | {"VBE_HOME": str(home)}
    with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            url = next(line for line in app.stdout if line.startswith("vbe is at")).split()[3]
            client = Client(url, token=False, verbose=False, analytics_enabled=False)
            began, peak = time.perf_counter(), 0
            files = {"anonymised": handle_file(f"{speech}.tar")}
            job_id = client.predict("privacy", "benchmark", files, {}, choices, api_name="/submit")
            while (job := client.predict(job_id, api_name="/job"))["active"]:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(one.memory_info().rss for one in (app, *app.children())))
                time.sleep(0.5)
        finally:
            app.kill()
    if job["error"]:
        raise RuntimeError(job["error"])
    return Process(time.perf_counter() - began, peak / 1e6, "")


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


DOORS = {"CLI": _by_cli, "API": _by_api, "app": _by_app}
TARGETS = {"audio": much_audio}
