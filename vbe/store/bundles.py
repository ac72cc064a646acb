"""A run with all its evidence in one zip, which another installation can check and import."""

import io
import json
import math
import zipfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from vbe.db import runs as queries
from vbe.errors import InputError
from vbe.limits import DESKTOP
from vbe.metrics.row import Metric
from vbe.progress import SILENT
from vbe.settings import DEFAULTS
from vbe.store.database import reading
from vbe.store.records import Run
from vbe.store.runs import HOST, Visitor, checked_name, get_evidence, get_run, require_host, save
from vbe.tracks.evidence import KINDS, Evidence
from vbe.tracks.measure import completed, measure
from vbe.tracks.outcome import Outcome, rows

FORMAT = 2


def bundle(run: Run, evidence: Evidence) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(
            "run.json", json.dumps({"format": FORMAT, **run.as_json()}, indent=1, allow_nan=False)
        )
        for name, content in evidence.files():
            archive.writestr(name, content)
    return buffer.getvalue()


def recompute_run(run_id: int) -> list[Metric]:
    """A stored run's figures, computed again from its evidence."""
    track = get_run(run_id).track
    return rows(measure(track, completed(track, get_evidence(run_id))))


def import_run(path: str | Path, visitor: Visitor = HOST) -> Run:
    """Store a bundle's run if its evidence gives its figures. It never enters a board."""
    require_host(visitor, "import a run")
    path = Path(path).expanduser()
    try:
        about, evidence = _read(path)
        for kind in KINDS.values():  # so that a damaged record shows now
            evidence.all(kind)
        evidence = completed(about["track"], evidence)
        outcome = Outcome(
            about["track"], about["source"], DEFAULTS, SILENT, evidence, measure(about["track"], evidence)
        )
        outcome.warnings, outcome.unavailable = list(about["warnings"]), dict(about["unavailable"])
        del outcome.provenance["libraries"]  # these did not make it
        outcome.provenance |= about["provenance"]
        claimed = [Metric(**row) for row in about["metrics"]]
        uid, name, created = (
            str(about["uid"]),
            checked_name(about["name"]),
            datetime.fromisoformat(about["created"]),
        )
        changed = disagreement(claimed, rows(outcome.figures))
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from error
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, AttributeError, EOFError) as error:
        raise InputError(
            f"{path.name} is not a whole vbe bundle: export the run again as a bundle."
        ) from error
    if changed:
        raise InputError(f"{path.name} is not imported, because its evidence does not give its {changed}.")
    with reading() as connection:
        if known := queries.with_uid(connection, uid):
            return get_run(known)
    return save(outcome, name, uid=uid, created=created, imported=True)


def disagreement(claimed: Sequence[Metric], computed: Sequence[Metric]) -> str | None:
    """The first figure that differs. Simulated ones may change with NumPy's version, so they pass."""
    values = {(m.feature, m.scenario, m.subset, m.metric): m.value for m in computed}
    for row in claimed:
        value = values.get((row.feature, row.scenario, row.subset, row.metric), math.nan)
        same = value == row.value or (
            None not in (value, row.value) and abs((value or 0) - (row.value or 0)) < 1e-4
        )
        if not same and not row.metric.endswith(("_p", "_floor")):
            return f"{row.metric} for {row.feature} ({row.scenario})"
    return None


def _read(path: Path) -> tuple[dict[str, Any], Evidence]:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > DESKTOP.table_bytes:
            raise InputError(
                f"{path.name} unpacks to over {DESKTOP.table_bytes // 10**9} GB, which is the limit."
            )
        about = json.loads(archive.read("run.json"))
        if about["format"] > FORMAT:
            raise InputError(f"{path.name} was written by a later vbe: upgrade vbe.")
        names = [name for name in archive.namelist() if name.endswith(".npz")]
        return about, Evidence.from_files((name, archive.read(name)) for name in names)
