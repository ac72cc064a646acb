"""Queries on runs and what belongs to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from .tables import details, entries, evidence, metrics, resamples, runs

PART_BYTES = 32_000_000

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Visitor:
    """Who is asking: the host, a signed-in person, or (with neither) anyone at all."""

    name: str | None = None
    host: bool = False


def visible_to(visitor: Visitor) -> sa.ColumnElement[bool]:
    return owned_by(visitor, runs.c.owner) | (runs.c.public & ~runs.c.hidden)


def owned_by(visitor: Visitor, owner: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    if visitor.host:
        return sa.true()
    return owner == visitor.name if visitor.name else sa.false()


def matching(search: str, *columns: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    words = (sa.func.instr(sa.func.casefold(sa.func.coalesce(c, "")), search.casefold()) > 0 for c in columns)
    return sa.or_(*words) if search else sa.true()


def insert(
    connection: sa.Connection,
    run: Values,
    run_details: Values,
    rows: Sequence[Values],
    files: Iterable[tuple[str, bytes]],
) -> int:
    run_id: int = connection.execute(runs.insert(), run).lastrowid
    connection.execute(details.insert(), {"run_id": run_id, **run_details})
    insert_metrics(connection, run_id, rows)
    for name, content in files:
        for start in range(0, len(content), PART_BYTES):
            part = {"run_id": run_id, "name": name, "content": content[start : start + PART_BYTES]}
            connection.execute(evidence.insert(), part)
    return run_id


def insert_metrics(connection: sa.Connection, run_id: int, rows: Sequence[Values], start: int = 0) -> None:
    placed = [{"run_id": run_id, "position": at, **row} for at, row in enumerate(rows, start)]
    connection.execute(metrics.insert(), placed)


def insert_entry(connection: sa.Connection, run_id: int, entry: Values, speakers: int, scores: bytes) -> None:
    """In place of the run's earlier entry, if it is scored again."""
    for table, row in ((entries, entry), (resamples, {"speakers": speakers, "scores": scores})):
        connection.execute(table.insert().prefix_with("OR REPLACE"), {"run_id": run_id, **row})


def _listed(visitor: Visitor) -> sa.Select[Any]:
    columns = [column for column in runs.c if column.name != "job_id"]
    listed = sa.select(*columns, entries.c.benchmark, entries.c.refusal).outerjoin_from(runs, entries)
    return listed.where(visible_to(visitor))


def one(connection: sa.Connection, run_id: int, visitor: Visitor) -> sa.RowMapping | None:
    query = _listed(visitor).add_columns(details.c.warnings, details.c.unavailable, details.c.provenance)
    return connection.execute(query.join_from(runs, details).where(runs.c.id == run_id)).mappings().first()


def page(
    connection: sa.Connection,
    visitor: Visitor,
    search: str,
    equal: Values,
    limit: int,
    offset: int,
) -> tuple[Sequence[sa.RowMapping], int]:
    """Newest first, with the number of all matches. `equal` holds required column values."""
    query = _listed(visitor).where(matching(search, runs.c.name, runs.c.owner))
    query = query.where(*(query.selected_columns[name] == value for name, value in equal.items()))
    total = connection.execute(sa.select(sa.func.count()).select_from(query.subquery())).scalar_one()
    return connection.execute(
        query.order_by(runs.c.id.desc()).limit(limit).offset(offset)
    ).mappings().all(), total


def stored_bytes(connection: sa.Connection, owner: str) -> int:
    total = sa.select(sa.func.sum(sa.func.length(evidence.c.content))).join_from(evidence, runs)
    return connection.scalar(total.where(runs.c.owner == owner)) or 0


def with_uid(connection: sa.Connection, uid: str) -> int | None:
    return connection.scalar(sa.select(runs.c.id).where(runs.c.uid == uid))


def uids(connection: sa.Connection) -> Iterable[str]:
    return connection.scalars(sa.select(runs.c.uid))


def metric_rows(connection: sa.Connection, run_id: int) -> Sequence[sa.RowMapping]:
    columns = [column for column in metrics.c if not column.primary_key]
    query = sa.select(*columns).where(metrics.c.run_id == run_id).order_by(metrics.c.position)
    return connection.execute(query).mappings().all()


def evidence_files(
    connection: sa.Connection, run_id: int, without: Sequence[str]
) -> Iterator[tuple[str, bytes]]:
    """Each file whole, except those whose names start with one of `without`."""
    query = sa.select(evidence.c.name, evidence.c.content).where(evidence.c.run_id == run_id)
    query = query.where(*(~evidence.c.name.startswith(prefix) for prefix in without)).order_by(evidence.c.id)
    for name, parts in groupby(connection.execute(query), key=lambda row: row.name):
        yield name, b"".join(part.content for part in parts)


def update(connection: sa.Connection, run_id: int, **values: Any) -> None:
    connection.execute(runs.update().where(runs.c.id == run_id).values(values))


def delete(connection: sa.Connection, run_id: int) -> None:
    connection.execute(runs.delete().where(runs.c.id == run_id))
