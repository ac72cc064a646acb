"""Queries on benchmarks and their boards."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from .runs import Values, matching
from .tables import benchmarks, entries, resamples, runs


def insert_benchmark(connection: sa.Connection, benchmark: Values) -> None:
    connection.execute(benchmarks.insert(), benchmark)


def delete_benchmark(connection: sa.Connection, name: str) -> bool:
    """False if it has entries, and so stays."""
    unused = ~sa.exists().where(entries.c.benchmark == name)
    return connection.execute(benchmarks.delete().where(benchmarks.c.name == name, unused)).rowcount > 0


def all_benchmarks(connection: sa.Connection) -> Sequence[sa.RowMapping]:
    """Those on real speech first, then oldest first."""
    return (
        connection.execute(benchmarks.select().order_by(benchmarks.c.synthetic, benchmarks.c.created))
        .mappings()
        .all()
    )


def first_entry(connection: sa.Connection, benchmark: str) -> int | None:
    query = sa.select(sa.func.min(entries.c.run_id))
    return connection.scalar(query.where(entries.c.benchmark == benchmark, entries.c.refusal.is_(None)))


def _ranked(benchmark: str, *columns: Any) -> sa.Select[Any]:
    shown = sa.select(*columns).join_from(entries, runs).where(runs.c.public, ~runs.c.hidden)
    scored = entries.c.score.is_not(None)  # SQLite stores NaN as NULL, which would sort first
    return shown.where(entries.c.benchmark == benchmark, entries.c.refusal.is_(None), scored)


def page(
    connection: sa.Connection,
    benchmark: str,
    *,
    highest_first: bool,
    search: str,
    max_wer: float | None,
    sort: str,
    descending: bool,
    limit: int | None,
    offset: int,
) -> tuple[Sequence[sa.RowMapping], int]:
    """Rows keep the rank they have on the whole board, and name the run that is `above` them there."""
    order = (entries.c.score.desc() if highest_first else entries.c.score, entries.c.run_id)
    places = _ranked(
        benchmark,
        entries.c.run_id,
        sa.func.row_number().over(order_by=order).label("rank"),
        sa.func.lag(entries.c.run_id).over(order_by=order).label("above"),
    ).subquery()
    wanted = [
        matching(search, runs.c.name, runs.c.owner),
        sa.true() if max_wer is None else entries.c.wer <= max_wer,
    ]
    figures = [column for column in entries.c if column.name not in ("benchmark", "refusal")]
    query = sa.select(places.c.rank, places.c.above, runs.c.name, runs.c.owner, runs.c.created, *figures)
    query = query.join_from(places, entries, entries.c.run_id == places.c.run_id).join_from(entries, runs)
    key: sa.ColumnElement[Any] = query.selected_columns[sort]
    key = sa.func.casefold(key) if sort == "name" else key
    query = query.where(*wanted).order_by(key.is_(None), key.desc() if descending else key, places.c.rank)
    total = connection.execute(_ranked(benchmark, sa.func.count()).where(*wanted)).scalar_one()
    return connection.execute(query.limit(limit).offset(offset)).mappings().all(), total


def points(connection: sa.Connection, benchmark: str) -> Sequence[sa.Row[Any]]:
    """The name, WER and score of every ranked entry."""
    return connection.execute(_ranked(benchmark, runs.c.name, entries.c.wer, entries.c.score)).all()


def resampled_scores(connection: sa.Connection, run_ids: Collection[int]) -> Sequence[sa.Row[Any]]:
    query = sa.select(resamples, entries.c.score, entries.c.low, entries.c.high).join(
        entries, entries.c.run_id == resamples.c.run_id
    )
    # Written into the statement, since a whole board has more ids than SQLite takes parameters.
    ids: sa.BindParameter[Any] = sa.bindparam("ids", sorted(run_ids), expanding=True, literal_execute=True)
    return connection.execute(query.where(resamples.c.run_id.in_(ids))).all()
