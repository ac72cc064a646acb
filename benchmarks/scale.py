"""Small and large inputs: start-up, repeated runs, many vectors and many runs."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import Workspace, in_new_process
from benchmarks.targets import Result, new_home, python

VBE = ("-m", "vbe")
STORED_RUNS = 10_000


def start_up(workspace: Workspace) -> Iterator[Result]:
    home, speech = new_home(workspace), workspace.data / "eval"
    shown = min(python(home, *VBE, "--help").seconds for _ in range(3))
    yield Result("`vbe --help`", f"{shown:.2f} s", "0.5 s", shown < 0.5)
    python(home, *VBE, "baseline", "mcadams", speech, home / "mcadams")
    command = *VBE, "privacy", home / "mcadams", "--original", speech, "--utility", "none"
    first, again = python(home, *command), python(home, *command)
    measured = f"{again.seconds:.2f} s, after {first.seconds:.0f} s the first time"
    yield Result("a repeated run on 2 x 960 clips, without utility", measured, "5 s", again.seconds < 5)
    small = python(home, *VBE, "privacy", "--embeddings", write_vectors(home, 40, 24, 256))
    yield Result("960 vectors, 40 references", str(small), "about 1 s", small.seconds < 1.5)


def many_vectors(workspace: Workspace) -> Iterator[Result]:
    home = new_home(workspace)
    path = in_new_process(write_vectors, home, 5000, 21, 256)
    run = python(home, *VBE, "privacy", "--embeddings", path, "--references", 1)
    passed = run.seconds < 30 and run.megabytes < 2000
    yield Result("100,000 inputs against 5,000 references, 256 values each", str(run), "30 s, 2 GB", passed)


def many_runs(workspace: Workspace) -> Iterator[Result]:
    for name, seconds in in_new_process(_time_queries, new_home(workspace)).items():
        yield Result(f"{name}, of {STORED_RUNS:,} runs", f"{1000 * seconds:.0f} ms", "200 ms", seconds < 0.2)


def write_vectors(folder: Path, speakers: int, each: int, length: int) -> Path:
    random, own = np.random.default_rng(0), np.repeat(np.arange(speakers), each)
    embedding = random.normal(size=(speakers, length))[own] + 2.5 * random.normal(size=(len(own), length))
    ids = np.array([f"u{n:06}" for n in range(len(own))])
    np.savez(folder / "vectors.npz", utterance=ids, speaker=own.astype(str), embedding=embedding.astype("f4"))
    return folder / "vectors.npz"


def _time_queries(home: Path) -> dict[str, float]:
    """All the runs are entries on one board, which is the worst case."""
    os.environ["VBE_HOME"] = str(home)
    import vbe
    from vbe.db import boards, runs
    from vbe.store.database import writing
    from vbe.store.runs import ANYONE

    model = vbe.evaluate_embeddings(write_vectors(home, 40, 24, 4))
    files, random = list(vbe.get_evidence(model.id, embeddings=False).files())[1:], np.random.default_rng(0)
    details = {"warnings": [], "unavailable": {}, "provenance": model.provenance}
    with writing() as connection:
        frozen = vbe.Benchmark("big", "privacy", "", model.created, False, "", 0.4, "", {}, {})
        boards.insert_benchmark(connection, vars(frozen))
        for n in range(STORED_RUNS):
            run = vars(replace(model, uid=str(n), name=f"system {n}", public=True, owner=f"user{n % 99}"))
            row = {key: value for key, value in run.items() if key in runs.runs.c and key != "id"}
            run_id = runs.insert(connection, row, details, [*map(vars, model.metrics)], files)
            score, wer = random.uniform(0, 5), random.uniform(0, 0.4)
            entry = {"benchmark": "big", "attacker": "", "score": score, "wer": wer}
            runs.insert_entry(
                connection, run_id, entry, 40, random.normal(score, 0.1, 1000).astype("<f4").tobytes()
            )
    queries: dict[str, Callable[[], object]] = {
        "a board's first page": lambda: vbe.get_board("big"),
        "a board searched, sorted by WER, page 20": lambda: vbe.get_board(
            "big", search="1", sort="wer", offset=950
        ),
        "the history searched, page 20": lambda: vbe.list_runs(
            ANYONE, search="1", benchmark="big", offset=950
        ),
    }
    timings = {}
    for name, query in queries.items():
        began = time.perf_counter()
        query()
        timings[name] = time.perf_counter() - began
    return timings


TARGETS = {"start": start_up, "vectors": many_vectors, "runs": many_runs}
