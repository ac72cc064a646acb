"""Opening the SQLite file, and the transactions on it."""

import numbers
import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import psutil
import sqlalchemy as sa
from filelock import FileLock

from . import copies, schema

OLDEST_SQLITE = (3, 25)  # for window functions
BUSY_SECONDS = 60
KEPT_LOG_BYTES = 8_000_000
_LOCAL_DISKS = {"apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "ntfs", "overlay", "tmpfs", "xfs", "zfs"}
_PRAGMAS = (
    "foreign_keys = ON",
    "synchronous = EXTRA",
    "fullfsync = ON",  # a plain fsync on macOS leaves the data in the drive's cache
    "secure_delete = ON",
    f"journal_size_limit = {KEPT_LOG_BYTES}",
)
_ENGINES: weakref.WeakSet[sa.Engine] = weakref.WeakSet()


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)
        sa.event.listen(self.engine, "connect", _configure)
        sa.event.listen(self.engine, "before_cursor_execute", _plain_parameters, retval=True)
        _ENGINES.add(self.engine)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                path.touch(0o600)  # SQLite gives its side files the same mode
            with self.engine.connect() as connection:
                current = schema.is_current(connection)
                connection.exec_driver_sql(f"PRAGMA journal_mode = {_journal_mode(path)}")
                if not current:
                    with self._turn():
                        schema.upgrade(connection)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view. On a local disk it waits for no writer."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. It takes the write lock first, so that it waits its turn and cannot fail later."""
        with self._turn(), self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            schema.is_current(connection)  # a later release may have upgraded the file since it was opened
            yield connection

    def erase_deleted(self) -> None:
        """Deleted rows stay in the file until a checkpoint, and in the log until it is emptied."""
        with self._turn(), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy of everything but the evidence, which needs no side files."""
        copies.write_index(self.path, path, BUSY_SECONDS)

    def _turn(self) -> AbstractContextManager[object]:
        """Writers queue here without limit, where SQLite's own lock would give up on a finished run.

        This also covers the checkpoint after a commit. Before SQLite 3.51.3, one that meets another
        connection's write can corrupt the file (the WAL-reset bug).
        """
        return FileLock(self.path.with_suffix(".write-lock")).acquire(poll_interval=0.005)


def _journal_mode(path: Path) -> str:
    """WAL needs shared memory, so it corrupts a file that two machines use, as in a cluster's home folder."""
    networked = path.with_suffix(".networked")  # tells the file server too, for which the disk is local
    if not _is_local(path.resolve()):
        networked.touch()
    return "DELETE" if networked.exists() else "WAL"


def _is_local(path: Path) -> bool:
    mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    mount = next((mounts[folder] for folder in path.parents if folder in mounts), None)
    return (
        mount is not None and mount.fstype.lower() in _LOCAL_DISKS and "remote" not in mount.opts.split(",")
    )


def _configure(connection: sqlite3.Connection, _: object) -> None:
    # Transactions are begun by hand, because the driver would leave schema changes and reads outside them.
    connection.isolation_level = None
    # SQLite's own lower() and LIKE know only ASCII.
    connection.create_function("casefold", 1, str.casefold, deterministic=True)
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _plain_parameters(
    _connection: object, _cursor: object, statement: str, parameters: Any, _context: object, many: bool
) -> tuple[str, Any]:
    rows = [tuple(map(_plain, row)) for row in (parameters if many else [parameters])]
    return statement, rows if many else rows[0]


def _plain(value: object) -> object:
    """The driver binds NumPy's integers as blobs, and refuses the surrogates of non-UTF-8 names."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return int(value) if isinstance(value, numbers.Integral) else value


def _close_idle_connections() -> None:
    for engine in list(_ENGINES):
        engine.dispose()


if hasattr(os, "register_at_fork"):  # a forked child would use them without holding their locks
    os.register_at_fork(before=_close_idle_connections)
