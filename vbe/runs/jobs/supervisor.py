"""Keeps a worker process alive beside the app."""

import os
import subprocess
import sys
import threading
import time


def start_worker() -> None:
    """Start a worker, and another whenever it dies. It ends by itself when this process does."""
    threading.Thread(target=_supervise, daemon=True).start()


def _supervise() -> None:
    # A Space runs the repository without installing it, so the worker must look where this process does.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", "vbe.runs.jobs.worker"]
    while True:
        # In a session of its own, Ctrl-C reaches only the app, and the worker leaves without a traceback.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, env=environment, start_new_session=True
        ) as worker:
            worker.wait()
        time.sleep(1)
