"""The process that checks a request, which it finds in the folder that its argument names."""

import json
import os
import sys
import tempfile
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path

from vbe import cache
from vbe.errors import BadField
from vbe.jobs.inspection import Inspection
from vbe.jobs.rehearsals import REHEARSALS
from vbe.limits import DESKTOP, PUBLIC
from vbe.settings import Settings


def main(scratch: Path) -> None:
    asked = json.loads((scratch / "asked.json").read_text())
    tempfile.tempdir = str(scratch)
    # What is learnt of the host's speech saves the job that work. A visitor's leaves no trace.
    with ExitStack() as stack, nullcontext() if asked["host"] else cache.kept_in(scratch / "cache"):
        limits = DESKTOP if asked["host"] else PUBLIC
        look = Inspection(asked["files"], asked["options"], Settings(**asked["settings"]), limits, stack)
        try:
            with look.about(""):
                look.findings.seconds = REHEARSALS[asked["action"]](look) or None
        except BadField as error:
            look.findings.problems[error.field] = str(error)
    (scratch / "found.json").write_text(json.dumps(asdict(look.findings)))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # after pages, and before the worker
    main(Path(sys.argv[1]))
