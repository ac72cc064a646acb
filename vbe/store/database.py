"""The one database under VBE_HOME: opened, restored and snapshotted here."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa

from vbe.db import database as sqlite
from vbe.db import runs, schema
from vbe.errors import InputError, VbeError
from vbe.home import home
from vbe.store import clips, lineage, snapshots
from vbe.store.paths import without_paths

_OPENING = threading.Lock()


class NotSnapshotted(InputError):
    """A restart could undo the latest changes. Visitors are told too."""


def database() -> sqlite.Database:
    with _OPENING, _explained():
        try:
            return _open(home() / "vbe.sqlite")
        except OSError as error:
            raise VbeError(
                f"The store cannot be opened ({error}): set VBE_HOME to a writable folder with room."
            ) from error


@contextmanager
def reading() -> Iterator[sa.Connection]:
    with _explained(), database().reading() as connection:
        yield connection


@contextmanager
def writing(*, snapshot: bool = True) -> Iterator[sa.Connection]:
    """One transaction, followed by a snapshot unless the change is of no use after a restart."""
    store = database()
    if snapshot:
        snapshots.check()
    with _explained(), store.writing() as connection:
        yield connection
    if snapshot:
        _snapshot()


@contextmanager
def deleting() -> Iterator[sa.Connection]:
    """A transaction whose deleted rows then leave the store's files and its snapshots too."""
    lineage.require_folder()
    with writing() as connection:
        yield connection
        clips.keep_only(runs.uids(connection))
    with _explained():
        database().erase_deleted()
    require_snapshot("It is deleted here, but a restore could bring it back")


def require_snapshot(consequence: str) -> None:
    """Raise unless the snapshots, if there are any, hold every change."""
    if lineage.fault() and snapshots.snapshot_folder() and (fault := _snapshot()):
        raise NotSnapshotted(
            f"{consequence}, because the snapshot folder cannot be written ({fault}): the host must make "
            "room there."
        )


def _snapshot() -> str:
    """Why it failed, if it did. The change stands all the same, and the next snapshot holds it."""
    try:
        with _explained():
            snapshots.save(database())
    except (OSError, VbeError) as error:
        logging.error("The store could not be snapshotted: %s", error)
        fault = without_paths(getattr(error, "strerror", None) or str(error))
        with suppress(OSError):
            lineage.set_fault(fault)
        return fault
    return ""


@lru_cache(maxsize=4)
def _open(path: Path) -> sqlite.Database:
    if sqlite3.sqlite_version_info < sqlite.OLDEST_SQLITE:
        needed = ".".join(map(str, sqlite.OLDEST_SQLITE))
        raise VbeError(f"This Python has SQLite {sqlite3.sqlite_version}: use one with {needed} or later.")
    snapshots.restore(path)
    return sqlite.Database(path)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except schema.NewerSchema as error:
        raise VbeError(f"The store was written by a later vbe (format {error}): upgrade vbe.") from error
    except sa.exc.IntegrityError:
        raise
    except (sa.exc.DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        remedy = "restore it from a copy, or use another VBE_HOME"
        if getattr(cause, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            remedy = "close the other program that holds it, then run again"
        elif isinstance(cause, sqlite3.OperationalError):  # the file is sound
            remedy = "check that its disk has room and can be written, then run again"
        raise VbeError(f"The store, vbe.sqlite in VBE_HOME, cannot be used ({cause}): {remedy}.") from error
