"""Opening the SQLite file, bringing its schema up to date, and copying it whole."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

import migrations

MIGRATIONS = Path(migrations.__file__).parent


class NewerSchema(Exception):
    """The file was written by a later release."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
        sa.event.listen(self.engine, "connect", _configure)
        with FileLock(path.with_suffix(".lock")):
            self._upgrade()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view, which waits for no writer."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. It takes the write lock first, so that it waits its turn and cannot fail later."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def copy_to(self, path: Path) -> None:
        """Write a consistent, compact copy that needs no side files."""
        with closing(sqlite3.connect(self.path, timeout=60)) as connection:
            connection.execute("VACUUM INTO ?", (str(path),))

    def _upgrade(self) -> None:
        known = sorted(script.name.split("_")[0] for script in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            versioned = sa.inspect(connection).has_table("alembic_version")
            current = (
                connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if versioned else None
            )
        if current == known[-1]:
            return
        if current and current not in known:
            raise NewerSchema(current)
        from alembic import command, config  # slow to import, and seldom needed

        settings = config.Config()
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        with self.writing() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    # Transactions are begun by hand, because the driver would leave schema changes and reads outside them.
    connection.isolation_level = None
    # SQLite's own lower() and LIKE know only ASCII.
    connection.create_function("casefold", 1, str.casefold, deterministic=True)
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
