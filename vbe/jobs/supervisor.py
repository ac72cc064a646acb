"""Keeps a worker process alive beside the app."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from vbe.errors import VbeError
from vbe.jobs.queue import fail_waiting_jobs

MAX_FAILED_STARTS = 3


def start_worker() -> None:
    """Start a worker, and another whenever it dies. It ends by itself when this process does."""
    threading.Thread(target=_supervise, daemon=True).start()


def _supervise() -> None:
    # A Space runs the repository without installing it, so the worker must look where this process does.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", "vbe.jobs.worker"]
    failures = 0
    while True:
        began = time.monotonic()
        # In a session of its own, Ctrl-C reaches only the app, and the worker leaves without a traceback.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, env=environment, start_new_session=True
        ) as worker:
            worker.wait()
        failures = failures + 1 if worker.returncode > 0 and time.monotonic() - began < 30 else 0
        if failures >= MAX_FAILED_STARTS:
            with suppress(VbeError):  # the store itself may be what stops the worker
                fail_waiting_jobs("The server's worker cannot start; its log has the details.")
        time.sleep(min(2**failures, 60))
