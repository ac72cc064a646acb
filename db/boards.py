"""Queries on benchmarks and their boards."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from .runs import Values, matching
from .tables import benchmarks, entries, metrics, resamples, runs


def insert_benchmark(connection: sa.Connection, benchmark: Values) -> None:
    connection.execute(benchmarks.insert(), benchmark)


def update_benchmark(connection: sa.Connection, name: str, was: int, values: Values) -> bool:
    """False if it is no longer at the edition that it `was`."""
    change = benchmarks.update().where(benchmarks.c.name == name, benchmarks.c.edition == was)
    return connection.execute(change.values(values)).rowcount > 0


def delete_benchmark(connection: sa.Connection, name: str) -> None:
    connection.execute(benchmarks.delete().where(benchmarks.c.name == name))


def all_benchmarks(connection: sa.Connection) -> Sequence[sa.RowMapping]:
    """Those on real speech first, then oldest first."""
    return (
        connection.execute(benchmarks.select().order_by(benchmarks.c.synthetic, benchmarks.c.created))
        .mappings()
        .all()
    )


def all_entries(connection: sa.Connection, benchmark: str) -> Sequence[Any]:
    """Published or not, and ranked or not. Oldest first."""
    query = sa.select(entries.c.run_id, entries.c.edition, entries.c.refusal, runs.c.name, runs.c.owner)
    query = query.join_from(entries, runs).where(entries.c.benchmark == benchmark)
    return connection.execute(query.order_by(entries.c.run_id)).all()


def _shown(benchmark: str, *columns: Any) -> sa.Select[Any]:
    shown = sa.select(*columns).join_from(entries, runs).where(runs.c.public, ~runs.c.hidden)
    scored = entries.c.score.is_not(None)  # SQLite stores NaN as NULL, which would sort first
    return shown.where(entries.c.benchmark == benchmark, entries.c.refusal.is_(None), scored)


def _earlier(benchmark: str) -> sa.ColumnElement[bool]:
    current = sa.select(benchmarks.c.edition).where(benchmarks.c.name == benchmark)
    return entries.c.edition != current.scalar_subquery()


def _ranked(benchmark: str, *columns: Any) -> sa.Select[Any]:
    return _shown(benchmark, *columns).where(~_earlier(benchmark), ~entries.c.reference)


def _uar() -> sa.Label[Any]:
    """That of the entry's own speech, from its run."""
    own = metrics.c.run_id == entries.c.run_id, metrics.c.scenario.in_(("anonymised", "purified"))
    return sa.select(metrics.c.value).where(*own, metrics.c.metric == "uar").scalar_subquery().label("uar")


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
    """Rows keep the rank they have on the whole board, and name the run that is `above` them there.

    Those with no rank follow: the untouched pack, then what was scored by earlier rules.
    """
    score = sa.func.round(entries.c.score, 9) * (-1 if highest_first else 1)
    places = _ranked(
        benchmark,
        entries.c.run_id,
        sa.func.rank().over(order_by=score).label("rank"),
        sa.func.lag(entries.c.run_id).over(order_by=(score, entries.c.run_id)).label("above"),
    ).subquery()
    wanted = [
        matching(search, runs.c.name, runs.c.owner),
        sa.true() if max_wer is None else entries.c.wer <= max_wer,
    ]
    figures = [column for column in entries.c if column.name not in ("benchmark", "refusal", "edition")]
    about = runs.c.name, runs.c.owner, runs.c.created, _earlier(benchmark).label("earlier_rules")
    query = _shown(benchmark, places.c.rank, places.c.above, *about, *figures, _uar())
    query = query.outerjoin(places, entries.c.run_id == places.c.run_id).where(*wanted)
    key: sa.ColumnElement[Any] = query.selected_columns[sort]
    key = sa.func.casefold(key) if sort == "name" else key
    chosen = key.is_(None), key.desc() if descending else key
    query = query.order_by(entries.c.edition.desc(), *chosen, score, entries.c.run_id)
    total = connection.execute(_shown(benchmark, sa.func.count()).where(*wanted)).scalar_one()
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
