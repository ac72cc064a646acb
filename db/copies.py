"""The store taken apart for a snapshot, and put together again.

The index is the database without its evidence. Evidence is nearly all of the bytes and never changes, so
each run's is packed once, as a zip of its rows.
"""

import os
import sqlite3
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from .tables import evidence, last_ids, runs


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
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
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
