"""The one database under VBE_HOME: opened, restored and snapshotted here."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa

from vbe.db import database as sqlite
from vbe.db import schema
from vbe.errors import VbeError
from vbe.home import home
from vbe.store import snapshots

_OPENING = threading.Lock()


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
    try:
        if snapshot:
            with _explained():
                snapshots.save(store)
    except (OSError, VbeError) as error:  # the change stands, and the next snapshot holds it
        logging.error("The store could not be snapshotted: %s", error)


def erase_deleted() -> None:
    with _explained():
        database().erase_deleted()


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
