"""One piece of work through each interface that users call."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.targets import Process, python

_API = """
import json, sys, vbe
function, first, files, settings = json.loads(sys.argv[1])
getattr(vbe, function)(first, **files, settings=vbe.Settings(**settings))
"""


@dataclass(frozen=True)
class Job:
    action: str  # privacy, embeddings or study
    source: Path  # a file, or a folder with a tar of it beside it
    settings: Mapping[str, str] = field(default_factory=dict)  # fields of vbe.Settings
    baselines: tuple[str, ...] = ()  # of a study


def _by_cli(home: Path, job: Job) -> Process:
    command = {
        "privacy": ("privacy",),
        "embeddings": ("privacy", "--embeddings"),
        "study": ("study", *job.baselines, "--original"),
    }[job.action]
    options = (f"--{key}={value}" for key, value in job.settings.items())
    return python(home, "-m", "vbe", *command, job.source, *options)


def _by_api(home: Path, job: Job) -> Process:
    call = f"evaluate_{job.action}", str(job.source), {}
    if job.action == "study":
        call = "study", job.baselines, {"original": str(job.source)}
    return python(home, "-c", _API, json.dumps([*call, job.settings]))


def _by_app(home: Path, job: Job) -> Process:
    """From the upload to the job's end. The memory is the app's and its worker's together."""
    from gradio_client import Client, handle_file

    part = {"privacy": "anonymised", "embeddings": "embeddings", "study": "original"}[job.action]
    files = {part: handle_file(f"{job.source}.tar" if job.source.is_dir() else str(job.source))}
    options = {"baselines": ",".join(job.baselines)} if job.baselines else {}
    command, environment = [sys.executable, "-m", "space"], os.environ | {"VBE_HOME": str(home)}
    with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            url = next(line for line in app.stdout if line.startswith("vbe is at")).split()[3]
            client = Client(url, token=False, verbose=False, analytics_enabled=False)
            began, peak = time.perf_counter(), 0
            job_id = client.predict(job.action, "benchmark", files, options, job.settings, api_name="/submit")
            while (state := client.predict(job_id, api_name="/job"))["active"]:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(one.memory_info().rss for one in (app, *app.children())))
                time.sleep(0.5)
        finally:
            app.kill()
    if state["error"]:
        raise RuntimeError(state["error"])
    return Process(time.perf_counter() - began, peak / 1e6, "")


DOORS = {"CLI": _by_cli, "API": _by_api, "app": _by_app}
