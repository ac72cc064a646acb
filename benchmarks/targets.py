"""Measurements of whole commands against a stated target, and how a command is timed."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Workspace

HEADER = "| Work | Measured | Target | Verdict |\n|---|---|---|---|"


@dataclass(frozen=True)
class Result:
    work: str
    measured: str
    target: str
    passed: bool

    def row(self) -> str:
        return f"| {self.work} | {self.measured} | {self.target} | {'met' if self.passed else 'MISSED'} |"


Target = Callable[[Workspace], Iterator[Result]]


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def new_home(workspace: Workspace) -> Path:
    return Path(tempfile.mkdtemp(dir=workspace.scratch))


def python(home: Path, *arguments: object) -> Process:
    """Run Python with these arguments, from its start to its exit."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        command, environment = [sys.executable, *map(str, arguments)], os.environ | {"VBE_HOME": str(home)}
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(errors.read())
        return Process(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read())
