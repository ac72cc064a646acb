"""Keeps a worker process alive beside the app, and the uploads swept."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from vbe.errors import VbeError
from vbe.jobs.queue import fail_waiting_jobs
from vbe.jobs.uploads import sweep

MAX_FAILED_STARTS = 3
SWEEP_SECONDS = 10


def start_worker() -> None:
    """Start a worker, and another whenever it dies. It ends by itself when this process does."""
    for work in (_supervise, _keep_sweeping):
        threading.Thread(target=work, daemon=True).start()


def start_module(name: str, argument: str) -> subprocess.Popen[bytes]:
    # A Space runs the repository without installing it, so the process must look where this one does.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # In a session of its own, Ctrl-C reaches only the app, and the process leaves without a traceback.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name, argument],
        stdin=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )


def _keep_sweeping() -> None:
    while True:
        with suppress(VbeError, OSError):  # the pages report a store or a disk that fails
            sweep()
        time.sleep(SWEEP_SECONDS)


def _supervise() -> None:
    failures = 0
    while True:
        began = time.monotonic()
        with start_module("vbe.jobs.worker", str(os.getpid())) as worker:
            worker.wait()
        failures = failures + 1 if worker.returncode > 0 and time.monotonic() - began < 30 else 0
        if failures >= MAX_FAILED_STARTS:
            with suppress(VbeError):  # the store itself may be what stops the worker
                fail_waiting_jobs("The server's worker cannot start; its log has the details.")
        time.sleep(min(2**failures, 60))
