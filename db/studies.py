"""Queries on studies. A study is the runs whose provenance names it."""

import sqlalchemy as sa

from .tables import details, runs


def run_ids(connection: sa.Connection, name: str, owner: str | None) -> list[int]:
    """Oldest first."""
    named = details.c.provenance["study", "name"].as_string() == name
    query = (
        sa.select(runs.c.id)
        .join(details)
        .where(named, runs.c.owner.is_not_distinct_from(owner), ~runs.c.imported)
    )
    return list(connection.scalars(query.order_by(runs.c.id)))
