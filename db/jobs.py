"""Queries on the job queue."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from .runs import Values, Visitor, owned_by
from .tables import jobs, runs

# "cancelling" is a running job that has been asked to stop.
ACTIVE = ("queued", "running", "cancelling")


def insert(connection: sa.Connection, job: Values) -> int:
    return connection.execute(jobs.insert(), job).lastrowid


def newest(
    connection: sa.Connection, visitor: Visitor, limit: int, job_id: int | None = None, offset: int = 0
) -> Sequence[sa.RowMapping]:
    """The one that is running comes first. With the number of jobs `ahead` of each in the queue."""
    other = jobs.alias()
    ahead = (
        sa.select(sa.func.count()).where(other.c.state.in_(ACTIVE), other.c.id < jobs.c.id).scalar_subquery()
    )
    query = sa.select(jobs, ahead.label("ahead")).where(owned_by(visitor, jobs.c.owner))
    query = query if job_id is None else query.where(jobs.c.id == job_id)
    ordered = query.order_by(jobs.c.state.in_(("running", "cancelling")).desc(), jobs.c.id.desc())
    return connection.execute(ordered.limit(limit).offset(offset)).mappings().all()


def count(connection: sa.Connection, visitor: Visitor) -> int:
    query = sa.select(sa.func.count()).select_from(jobs).where(owned_by(visitor, jobs.c.owner))
    return connection.execute(query).scalar_one()


def wanted_folders(connection: sa.Connection, now: float) -> set[str]:
    wanted = jobs.c.state.in_(ACTIVE) | (jobs.c.request["until"].as_float() > now)
    return set(connection.scalars(sa.select(jobs.c.request["folder"].as_string()).where(wanted)))


def latest(connection: sa.Connection, action: str, name: str | None) -> int | None:
    query = sa.select(sa.func.max(jobs.c.id)).where(jobs.c.action == action, jobs.c.owner.is_(None))
    return connection.scalar(query if name is None else query.where(jobs.c.name == name))


def active(connection: sa.Connection) -> Sequence[sa.RowMapping]:
    """Oldest first."""
    return (
        connection.execute(jobs.select().where(jobs.c.state.in_(ACTIVE)).order_by(jobs.c.id)).mappings().all()
    )


def count_since(connection: sa.Connection, owner: str, since: datetime) -> int:
    query = sa.select(sa.func.count()).where(jobs.c.owner == owner, jobs.c.created >= since)
    return connection.execute(query).scalar_one()


def update(connection: sa.Connection, job_id: int, while_in: Sequence[str], **values: Any) -> bool:
    """Change a job that is in one of the given states. False if it is not."""
    change = jobs.update().where(jobs.c.id == job_id, jobs.c.state.in_(while_in)).values(values)
    return connection.execute(change).rowcount > 0


def end(
    connection: sa.Connection,
    job_id: int,
    while_in: Sequence[str],
    state: str,
    error: str | None,
    request: Values,
) -> bool:
    """Its request is kept for running it again, unless the job was blanked meanwhile."""
    forgotten = connection.scalar(sa.select(jobs.c.name).where(jobs.c.id == job_id)) == ""
    kept = {} if forgotten else request
    return update(connection, job_id, while_in, state=state, error=error, request=kept, preview=[])


def run_ids(connection: sa.Connection, job_id: int) -> list[int]:
    return list(connection.scalars(sa.select(runs.c.id).where(runs.c.job_id == job_id).order_by(runs.c.id)))


def forget(connection: sa.Connection, run_id: int) -> None:
    """Blank the job that made a run. Its row stays, since it counts against its owner's quota."""
    made_it = jobs.c.id == sa.select(runs.c.job_id).where(runs.c.id == run_id).scalar_subquery()
    connection.execute(jobs.update().where(made_it).values(name="", notes=[], preview=[], error=None))
    connection.execute(jobs.update().where(made_it, jobs.c.state.not_in(ACTIVE)).values(request={}))
