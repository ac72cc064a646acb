"""Bringing a file's schema up to date."""

from functools import cache
from pathlib import Path

import sqlalchemy as sa

from .tables import last_ids

MIGRATIONS = Path(__file__).parents[1] / "migrations"


class NewerSchema(Exception):
    """The file was written by a later release."""


def is_current(connection: sa.Connection) -> bool:
    """False if the file needs an upgrade. Raises NewerSchema if this release must leave it alone."""
    known, versioned = _revisions(MIGRATIONS), sa.inspect(connection).has_table("alembic_version")
    found = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if versioned else None
    if found and found not in known:
        raise NewerSchema(found)
    return found == known[-1]


def upgrade(connection: sa.Connection) -> None:
    """All migrations or none. The connection is of no further use."""
    from alembic import command, config  # slow to import, and seldom needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    # Alembic alters a table by copying and dropping it. That would cascade, and forget the ids once used.
    connection.detach()
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    counted = connection.scalar(sa.text("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'"))
    used = connection.execute(last_ids.select()).all() if counted else []
    command.upgrade(settings, "head")
    for name, last in used:
        connection.execute(last_ids.delete().where(last_ids.c.name == name, last_ids.c.seq <= last))
        if not connection.execute(last_ids.select().where(last_ids.c.name == name)).first():
            connection.execute(last_ids.insert().values(name=name, seq=last))
    if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise RuntimeError(f"The upgrade would leave rows of {orphan[0]} without their {orphan[2]}.")
    connection.commit()


@cache
def _revisions(folder: Path) -> list[str]:
    return sorted(script.name.split("_")[0] for script in folder.glob("versions/[0-9]*.py"))
