"""The store taken apart for a snapshot, and put together again.

The index is the database without its evidence. Evidence is nearly all of the bytes and never changes, so
each run's is packed once, as a zip of its rows.
"""

import os
import sqlite3
import zipfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from .tables import evidence, jobs, last_ids, runs

_ERASING = "PRAGMA journal_mode = OFF; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"


def write_index(live: Path, index: Path, busy_seconds: float) -> None:
    with closing(sqlite3.connect(index, timeout=busy_seconds, isolation_level=None)) as copy:
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        copy.execute("ATTACH ? AS live", (os.fsencode(live),))
        copy.execute("BEGIN")
        made = "SELECT type, name, sql FROM live.sqlite_master WHERE name NOT GLOB 'sqlite_*'"
        for kind, name, definition in copy.execute(f"{made} ORDER BY type != 'table'").fetchall():
            copy.execute(definition)
            if kind == "table" and name != evidence.name:
                copy.execute(f'INSERT INTO main."{name}" SELECT * FROM live."{name}"')
        copy.execute("DELETE FROM main.sqlite_sequence")
        copy.execute("INSERT INTO main.sqlite_sequence SELECT * FROM live.sqlite_sequence")
        copy.execute("COMMIT")


def run_uids(connection: sa.Connection) -> dict[int, str]:
    return {run.id: run.uid for run in connection.execute(sa.select(runs.c.id, runs.c.uid))}


def last_run_id(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(last_ids.c.seq).where(last_ids.c.name == runs.name)) or 0


def pack_evidence(connection: sa.Connection, run_id: int, pack: Path) -> bool:
    """False if the run is gone."""
    rows = evidence.select().where(evidence.c.run_id == run_id).order_by(evidence.c.id)
    with zipfile.ZipFile(pack, "w") as archive:
        for position, row in enumerate(connection.execute(rows)):
            archive.writestr(f"{position}/{row.name}", row.content)
    return connection.scalar(sa.select(runs.c.id).where(runs.c.id == run_id)) is not None


def fill_index(index: Path, pack_of: Callable[[int, str], Path | None]) -> None:
    """Give each run its evidence back. A run whose id and uid have no pack is deleted."""
    with closing(sqlite3.connect(index)) as copy:
        copy.executescript(_ERASING)
        bare = "SELECT id, uid FROM runs WHERE id NOT IN (SELECT run_id FROM evidence)"
        packs = {run_id: pack_of(run_id, uid) for run_id, uid in copy.execute(bare).fetchall()}
        for run_id, pack in packs.items():
            if pack is None:
                copy.execute("DELETE FROM runs WHERE id = ?", (run_id,))
                continue
            with zipfile.ZipFile(pack) as archive:
                rows = ((run_id, name.partition("/")[2], archive.read(name)) for name in archive.namelist())
                copy.executemany("INSERT INTO evidence (run_id, name, content) VALUES (?, ?, ?)", rows)
        copy.commit()


def forgotten_jobs(connection: sa.Connection) -> list[int]:
    return list(connection.scalars(sa.select(jobs.c.id).where(jobs.c.name == "")))


def delete_from_index(index: Path, deleted: Callable[[int, str], bool], job_ids: Sequence[int]) -> bool:
    """Take out the runs with these ids and uids, and blank their jobs. False if nothing changed.

    The SQL suits every format, since a copy is upgraded only when it is opened as the store.
    """
    with closing(sqlite3.connect(index)) as copy:
        copy.executescript(_ERASING)
        gone = [(run_id,) for run_id, uid in copy.execute("SELECT id, uid FROM runs") if deleted(run_id, uid)]
        copy.executemany("DELETE FROM runs WHERE id = ?", gone)
        copy.executemany(
            "UPDATE jobs SET name = '', request = '{}', notes = '[]', preview = '[]', error = NULL, "
            "state = 'done' WHERE id = ? AND name != ''",
            [(job_id,) for job_id in job_ids],
        )
        copy.commit()
        return copy.total_changes > 0
