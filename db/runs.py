"""Queries on runs and what belongs to them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from .tables import details, entries, evidence, metrics, resamples, runs

PART_BYTES = 32_000_000
MAX_WORDS = 30  # of a search
_FILLERS = {"run", "by", "the", "utc", "·"}  # of "Run 7 · privacy · by the host · 2027-01-31 09:30 UTC"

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
    """Runs that have every word in one of `columns`, or in what a page shows beside their names."""
    words = search.casefold().split()
    telling = [word for word in words if word not in _FILLERS] or words
    return sa.and_(sa.true(), *(sa.or_(*_places(word, columns)) for word in telling[:MAX_WORDS]))


def _places(word: str, columns: Sequence[sa.ColumnElement[Any]]) -> Iterator[sa.ColumnElement[bool]]:
    for column in columns:
        yield sa.func.instr(sa.func.casefold(sa.func.coalesce(column, "")), word) > 0
    if number := re.fullmatch(r"#?([0-9]{1,15})", word):
        yield runs.c.id == int(number[1])
    if re.fullmatch(r"\d{4}(-[\d-]*)?|\d\d:\d*", word):  # a bare 4 would find every run of the 4th
        yield sa.func.instr(sa.func.strftime(" %Y-%m-%d %H:%M", runs.c.created), f" {word}") > 0
    if word == "host":
        yield runs.c.owner.is_(None)
    if word in ("privacy", "purification"):
        yield runs.c.track == word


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
    days: tuple[date | None, date | None],
    limit: int,
    offset: int,
) -> tuple[Sequence[sa.RowMapping], int]:
    """Newest first, with the number of all matches. `equal` holds required column values, and
    `days` the first and the last day.
    """
    query = _listed(visitor).where(matching(search, runs.c.name, runs.c.owner))
    query = query.where(*(query.selected_columns[name] == value for name, value in equal.items()))
    (first, last), day = days, sa.func.date(runs.c.created)
    query = query.where(day >= str(first) if first else sa.true(), day <= str(last) if last else sa.true())
    total = connection.execute(sa.select(sa.func.count()).select_from(query.subquery())).scalar_one()
    newest = query.order_by(runs.c.created.desc(), runs.c.id.desc())  # an imported run keeps its own date
    return connection.execute(newest.limit(limit).offset(offset)).mappings().all(), total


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


def named_metrics(
    connection: sa.Connection, run_ids: Sequence[int], names: Sequence[str], visitor: Visitor
) -> Sequence[sa.RowMapping]:
    # Written into the statement, since a whole board has more ids than SQLite takes parameters.
    ids: sa.BindParameter[Any] = sa.bindparam("ids", list(run_ids), expanding=True, literal_execute=True)
    query = sa.select(*(column for column in metrics.c if column.name != "position")).join(runs)
    query = query.where(metrics.c.run_id.in_(ids), metrics.c.metric.in_(names), visible_to(visitor))
    return connection.execute(query.order_by(metrics.c.run_id, metrics.c.position)).mappings().all()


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
