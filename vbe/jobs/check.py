"""Checking a request before it is queued.

The files are read in a process of their own. It can be stopped, and no file can then bring the app down.
"""

import json
import os
import subprocess
import tempfile
import threading
from dataclasses import asdict, dataclass, field
from pathlib import Path

from vbe.home import private_folder
from vbe.jobs.request import Request, admitted
from vbe.jobs.supervisor import start_module
from vbe.jobs.uploads import gather
from vbe.store.runs import Visitor

PATIENCE_SECONDS = 45  # a proxy commonly gives up after 60
AT_ONCE = 3

_lock = threading.Lock()
_running: dict[Visitor, subprocess.Popen[bytes]] = {}


@dataclass
class Findings:
    found: dict[str, str] = field(default_factory=dict)  # by field
    problems: dict[str, str] = field(default_factory=dict)  # by field, or under "" for the whole form
    warnings: list[str] = field(default_factory=list)
    seconds: float | None = None  # that the job may take, once the request is whole
    unchecked: str = ""  # why the files were not read


def check(request: Request, visitor: Visitor) -> Findings:
    """What the inputs given so far hold, or what is wrong with them. It ends the visitor's earlier check."""
    request = admitted(request, visitor)
    with tempfile.TemporaryDirectory(dir=private_folder("checks"), ignore_cleanup_errors=True) as scratch:
        given = {
            key: gather(files, Path(scratch, key), taking=False) for key, files in request.uploads.items()
        }
        asked = {
            "action": request.action,
            "files": {**request.paths, **{key: str(path) for key, path in given.items()}},
            "options": request.options,
            "settings": asdict(request.settings),
            "host": visitor.host,
        }
        Path(scratch, "asked.json").write_text(json.dumps(asked))
        if why := _examine(scratch, visitor):
            return Findings(unchecked=why)
        answer = Path(scratch, "found.json").read_text()
    for key in given:  # messages call an upload by its own name
        answer = answer.replace(json.dumps(f"{Path(scratch, key)}{os.sep}")[1:-1], "")
    return Findings(**json.loads(answer.replace(json.dumps(scratch + os.sep)[1:-1], "")))


def _examine(scratch: str, visitor: Visitor) -> str:
    """Why it came to no end, if it did not."""
    with _lock:
        if earlier := _running.pop(visitor, None):
            earlier.kill()
        if len(_running) >= AT_ONCE:
            return "The server is too busy to check the files now"
        process = _running[visitor] = start_module("vbe.jobs.examine", scratch)
    try:
        return "The files could not be checked here" if process.wait(PATIENCE_SECONDS) else ""
    except subprocess.TimeoutExpired:
        return "The files are too large to check here"
    finally:
        process.kill()
        process.wait()
        with _lock:
            if _running.get(visitor) is process:
                del _running[visitor]
