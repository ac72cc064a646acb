"""Keeps a worker process alive beside the app."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import vbe


def start_worker() -> None:
    """Start a worker, and another whenever it dies. It ends by itself when this process does."""
    threading.Thread(target=_supervise, daemon=True).start()


def _supervise() -> None:
    # A Space runs the repository without installing it.
    path = os.pathsep.join(filter(None, [str(Path(vbe.__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "vbe.runs.jobs.worker"]
    while True:
        # In a session of its own, Ctrl-C reaches only the app, and the worker leaves without a traceback.
        environment = os.environ | {"PYTHONPATH": path}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, env=environment, start_new_session=True
        ) as worker:
            worker.wait()
        time.sleep(1)
