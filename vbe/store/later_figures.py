"""A run that was stored before some metric existed gets it from its evidence, when it is first read."""

from dataclasses import asdict, replace
from zipfile import BadZipFile

from vbe.db import runs as queries
from vbe.errors import VbeError
from vbe.metrics.row import Metric
from vbe.store.database import reading, writing
from vbe.store.records import Run
from vbe.tracks.evidence import Evidence
from vbe.tracks.measure import measure
from vbe.tracks.outcome import rows

_LATER = (
    "rocch_eer",
    "cllr",
    "linkability",
    "singling_out",
    "local_disclosure",
    "trial_wer",
)  # and their kin


def with_later_figures(run: Run) -> Run:
    """What the run has is never changed."""
    names = {m.metric for m in run.metrics}
    if run.track != "privacy" or "eer" not in names or "cllr" in names:
        return run
    with reading() as connection:
        evidence = Evidence.from_files(queries.evidence_files(connection, run.id, ()))
    try:
        measured = rows(measure(run.track, evidence))
    except BadZipFile, LookupError, ValueError:  # damaged evidence must not hide the stored figures
        return run
    attackers = {m.attacker for m in run.metrics}
    later = [
        m
        for m in measured
        if m.metric.startswith(_LATER) and m.metric not in names and m.attacker in attackers
    ]
    _keep(run, later)
    return replace(run, metrics=[*run.metrics, *later])


def _keep(run: Run, later: list[Metric]) -> None:
    try:
        with writing(snapshot=False) as connection:
            # Another process may have added them, or deleted the run.
            if later and len(queries.metric_rows(connection, run.id)) == len(run.metrics):
                queries.insert_metrics(connection, run.id, [*map(asdict, later)], len(run.metrics))
    except VbeError:  # a store that cannot be written can still be read
        pass
