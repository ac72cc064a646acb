"""Queries on the accounts that a host hands out."""

import sqlalchemy as sa

from .tables import accounts


def add(connection: sa.Connection, name: str, key_hash: str) -> None:
    connection.execute(accounts.insert(), {"name": name, "key_hash": key_hash})


def remove(connection: sa.Connection, name: str) -> bool:
    return connection.execute(accounts.delete().where(accounts.c.name == name)).rowcount > 0


def names(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(accounts.c.name).order_by(accounts.c.name)))


def holder(connection: sa.Connection, key_hash: str) -> str | None:
    return connection.scalar(sa.select(accounts.c.name).where(accounts.c.key_hash == key_hash))
