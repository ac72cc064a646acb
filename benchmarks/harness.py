"""Runs each contender in a process of its own, so that its time and its peak memory are its alone."""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vbe.corpus.speech import Utterance
from vbe.models.device import has_native_bf16


@dataclass(frozen=True)
class Workspace:
    data: Path  # the folder given as --data
    scratch: Path  # shared by all contenders, and removed at the end
    kept: Path  # for what is slow to make and is not timed; the scratch folder unless --keep names one
    scale: float = 1.0
    models: Sequence[str] = ()  # to take through each of the doors on much audio
    doors: Sequence[str] = ()


@dataclass(frozen=True)
class Agreement:
    text: str  # such as "cosine 0.9999"
    kept: bool


Sets = Mapping[str, Sequence[Utterance]]
Work = Callable[[Sequence[Utterance]], Sequence[Any]]  # from audio files to one result each
# Loads a model. It is sent to another process, so it is a module's function or a partial of one, and it
# imports its libraries itself.
Contender = Callable[[Workspace], Work]


@dataclass(frozen=True)
class Aim:
    """Ratios to the peer's speed."""

    must: float
    must_without_bfloat16: float
    goal: float

    @property
    def must_here(self) -> float:
        return self.must if has_native_bf16() else self.must_without_bfloat16

    def __str__(self) -> str:
        return f"{self.must_here:g}x / {self.goal:g}x"


@dataclass(frozen=True)
class Case:
    name: str
    ours: Contender
    peers: Mapping[str, Contender]  # one peer under each of its ordinary settings; the fastest counts
    compare: Callable[[Sequence[Utterance], Sequence[Any], Sequence[Any]], Agreement]
    """Takes the utterances, our results and the peer's."""
    aim: Aim
    seconds: float  # of each kind of speech
    on_long: tuple[Aim, float] | None = None  # those two for long clips, where they differ
    rounds: int = 3  # the fastest counts, because other work on the machine can only slow one down
    prepare: Callable[[Workspace], None] | None = None  # untimed work before any contender

    def terms(self, kind: str) -> tuple[Aim, float]:
        return self.on_long if kind == "long" and self.on_long else (self.aim, self.seconds)


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    results: Sequence[Any]


@dataclass(frozen=True)
class Performance:
    start_seconds: float  # imports, loading and a first clip; not counted in the timings
    timings: Mapping[str, Timing]
    peak_megabytes: float


@dataclass(frozen=True)
class Row:
    case: Case
    kind: str
    seconds: float
    peer_name: str
    peer: Performance
    ours: Performance
    agreement: Agreement

    @property
    def ratio(self) -> float:
        return self.peer.timings[self.kind].wall / self.ours.timings[self.kind].wall

    @property
    def aim(self) -> Aim:
        return self.case.terms(self.kind)[0]

    @property
    def passed(self) -> bool:
        return self.ratio >= self.aim.must_here and self.agreement.kept


def measure(case: Case, workspace: Workspace, sets: Sets, warm_up: Utterance) -> Iterator[Row]:
    def perform(contender: Contender) -> Performance:
        return in_new_process(_perform, contender, workspace, sets, warm_up, case.rounds)

    if case.prepare:
        in_new_process(case.prepare, workspace)
    ours = perform(case.ours)
    peers = {name: perform(peer) for name, peer in case.peers.items()}
    for kind, utterances in sets.items():
        _, best = min((peer.timings[kind].wall, name) for name, peer in peers.items())
        agreement = case.compare(utterances, ours.timings[kind].results, peers[best].timings[kind].results)
        yield Row(case, kind, sum(u.seconds for u in utterances), best, peers[best], ours, agreement)


def in_new_process[T](function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _perform(
    contender: Contender, workspace: Workspace, sets: Sets, warm_up: Utterance, rounds: int
) -> Performance:
    os.environ["VBE_HOME"] = tempfile.mkdtemp(dir=workspace.scratch)
    began = time.perf_counter()
    work = contender(workspace)
    _time(work, [warm_up], workspace)
    start_seconds = time.perf_counter() - began
    tries = [{kind: _time(work, speech, workspace) for kind, speech in sets.items()} for _ in range(rounds)]
    timings = {kind: min((one[kind] for one in tries), key=lambda timing: timing.wall) for kind in sets}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Performance(start_seconds, timings, peak)


def _time(work: Work, utterances: Sequence[Utterance], workspace: Workspace) -> Timing:
    os.environ["VBE_HOME"] = tempfile.mkdtemp(dir=workspace.scratch)  # an empty cache
    wall, cpu = time.perf_counter(), time.process_time()
    results = work(utterances)
    return Timing(time.perf_counter() - wall, time.process_time() - cpu, results)
