"""The one database under VBE_HOME: opened, restored and snapshotted here."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa

from db.database import Database, NewerSchema
from vbe.errors import VbeError
from vbe.home import home
from vbe.runs import snapshots

_OPENING = threading.Lock()


def database() -> Database:
    with _OPENING, _explained():
        return _open(home() / "vbe.sqlite")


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
            snapshots.save(store)
    except (OSError, sqlite3.Error, VbeError) as error:  # the change stands, and the next snapshot holds it
        logging.error("The store could not be snapshotted: %s", error)


@lru_cache(maxsize=4)
def _open(path: Path) -> Database:
    snapshots.restore(path)
    return Database(path)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NewerSchema as error:
        raise VbeError(f"The store was written by a later vbe (format {error}): upgrade vbe.") from error
    except sa.exc.IntegrityError:
        raise
    except sa.exc.DatabaseError as error:
        remedy = "restore it from a copy, or use another VBE_HOME"
        if isinstance(error, sa.exc.OperationalError):  # the file is sound
            remedy = "check that its disk has room and can be written, then run again"
        raise VbeError(
            f"The store, vbe.sqlite in VBE_HOME, cannot be used ({error.orig}): {remedy}."
        ) from error
