"""Queries on studies. A study is the runs whose provenance names it."""

from typing import Any

import sqlalchemy as sa

from .tables import details, runs


def places(connection: sa.Connection, name: str, owner: str | None) -> list[tuple[int, Any]]:
    """Each run's id, and what it says of its place in the study. Oldest first."""
    named = details.c.provenance["study", "name"].as_string() == name
    query = (
        sa.select(runs.c.id, details.c.provenance["study"])
        .join(details)
        .where(named, runs.c.owner.is_not_distinct_from(owner), ~runs.c.imported)
    )
    return [(run_id, place) for run_id, place in connection.execute(query.order_by(runs.c.id))]
