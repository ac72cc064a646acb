"""Saving, finding and changing runs. Every function checks what the visitor may do."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from typing import Any

import sqlalchemy as sa

from vbe.db import jobs
from vbe.db import runs as queries
from vbe.errors import InputError, NotAllowed
from vbe.limits import DESKTOP, PUBLIC, Limits
from vbe.metrics.row import Metric
from vbe.store import clips
from vbe.store.database import deleting, reading, writing
from vbe.store.later_figures import with_later_figures
from vbe.store.paths import shareable
from vbe.store.records import Run, RunSummary
from vbe.store.secrecy import without_split
from vbe.tracks.evidence import Evidence
from vbe.tracks.outcome import Outcome, rows

Visitor = queries.Visitor
HOST = Visitor(host=True)
ANYONE = Visitor()
MAX_NAME = 100


@dataclass(frozen=True)
class Filing:
    """Whose a new run is, who may see it, and the job that made it."""

    owner: str | None = None  # None for the host
    public: bool = False
    job_id: int | None = None
    shares: int = 1  # how many inputs share a visitor's limits

    @property
    def limits(self) -> Limits:
        return DESKTOP if self.owner is None else PUBLIC.share(self.shares)


PRIVATE = Filing()


def checked_name(name: str) -> str:
    """One line of printable text."""
    name = " ".join("".join(c if c.isprintable() else " " for c in name).split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"A name needs 1 to {MAX_NAME} characters, and this one has {len(name)}.")
    return name


def save(outcome: Outcome, name: str, filing: Filing = PRIVATE, **overrides: Any) -> Run:
    with writing() as connection:
        run_id = insert(connection, outcome, name, filing, **overrides)
    return get_run(run_id)


def save_all(named: Iterable[tuple[str, Outcome]], filing: Filing) -> list[Run]:
    """All of them, or none."""
    with writing() as connection:
        ids = [insert(connection, outcome, name, filing) for name, outcome in named]
    return [get_run(run_id) for run_id in ids]


def insert(connection: sa.Connection, outcome: Outcome, name: str, filing: Filing, **overrides: Any) -> int:
    """Write a whole run inside the caller's transaction."""
    run = _summary(outcome, name) | asdict(filing) | overrides
    metrics = [*map(asdict, rows(outcome.figures))]
    run_id = queries.insert(connection, run, _details(outcome), metrics, outcome.evidence.files())
    if outcome.excerpts and filing.owner is None:  # nothing of a visitor's audio is kept
        clips.keep(run["uid"], outcome.excerpts)
    return run_id


def unsaved(outcome: Outcome, name: str) -> Run:
    """The run as `save` would return it, but with the id 0 and without opening the store."""
    filed: dict[str, Any] = {"id": 0, "owner": None, "public": False, "benchmark": None, "refusal": None}
    return Run(**filed, **_summary(outcome, name), **_details(outcome), metrics=rows(outcome.figures))


def _summary(outcome: Outcome, name: str) -> dict[str, Any]:
    return {
        "uid": uuid.uuid4().hex,
        "track": outcome.track,
        "name": name,
        "created": datetime.now(UTC).replace(microsecond=0),
        "source": outcome.source,
        "synthetic": bool(outcome.provenance["synthetic"]),
        "imported": False,
        "hidden": False,
        "headline": outcome.headline,
    }


def _details(outcome: Outcome) -> dict[str, Any]:
    return shareable(vars(outcome))


def get_run(run_id: int, visitor: Visitor = HOST) -> Run:
    return with_later_figures(_stored(run_id, visitor))


def _stored(run_id: int, visitor: Visitor) -> Run:
    with reading() as connection:
        found = _visible(connection, run_id, visitor)
        found = {**found, **shareable(found)}  # earlier releases stored paths
        return Run(**found, metrics=[Metric(**row) for row in queries.metric_rows(connection, run_id)])


def list_runs(
    visitor: Visitor = HOST,
    *,
    search: str = "",
    track: str | None = None,
    benchmark: str | None = None,
    owner: str | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    limit: int = 50,
    offset: int = 0,
) -> tuple[list[RunSummary], int]:
    """A page of the runs that the visitor may see, newest first, and how many match in all.

    Each word of `search` must be in a run's name or author, or be its number, track, date or time. `since`
    and `until` are the first and the last day, in UTC.
    """
    days = _day(since), _day(until)
    equal = {
        key: value for key, value in (("track", track), ("benchmark", benchmark), ("owner", owner)) if value
    }
    with reading() as connection:
        found, total = queries.page(connection, visitor, search, equal, days, limit, offset)
    return [RunSummary(**row) for row in found], total


def _day(day: date | str | None) -> date | None:
    try:
        return datetime.fromisoformat(str(day)).date() if day else None
    except ValueError as error:
        raise InputError(f"{day!r} is not a date such as 2027-01-31.") from error


def get_metrics(run_ids: Sequence[int], names: Sequence[str], visitor: Visitor) -> dict[int, list[Metric]]:
    """Some metrics of many runs at once. A run that the visitor may not see is left out."""
    found: dict[int, list[Metric]] = {}
    with reading() as connection:
        for row in map(dict, queries.named_metrics(connection, run_ids, names, visitor)):
            found.setdefault(row.pop("run_id"), []).append(Metric(**row))
    return found


def get_evidence(run_id: int, visitor: Visitor = HOST, *, embeddings: bool = True) -> Evidence:
    """A run's ranks and per-utterance results, and its embeddings if the visitor may have them."""
    run = get_run(run_id, visitor)
    if embeddings and not may_take_embeddings(run, visitor):
        raise NotAllowed(f"The embeddings of run {run_id} are voiceprints that are not yours to take.")
    with reading() as connection:
        _visible(connection, run_id, visitor)
        without = () if embeddings else ("embeddings/", "scores/", "learnt/")
        evidence = Evidence.from_files(queries.evidence_files(connection, run_id, without))
    secret = run.benchmark and run.track == "privacy" and not visitor.host
    return without_split(evidence) if secret else evidence


def require_host(visitor: Visitor, deed: str) -> None:
    if not visitor.host:
        raise NotAllowed(f"Only the host can {deed}.")


def may_change(run: RunSummary, visitor: Visitor) -> bool:
    return visitor.host or (visitor.name is not None and run.owner == visitor.name)


def may_take_embeddings(run: RunSummary, visitor: Visitor) -> bool:
    """A benchmark's split or clean speech is the host's secret, so its entrants may not."""
    return visitor.host or (may_change(run, visitor) and not run.benchmark)


def rename_run(run_id: int, name: str, visitor: Visitor = HOST) -> None:
    _update(run_id, visitor, name=checked_name(name))


def publish_run(run_id: int, public: bool = True, visitor: Visitor = HOST) -> None:
    _update(run_id, visitor, public=bool(public))


def hide_run(run_id: int, hidden: bool = True, visitor: Visitor = HOST) -> None:
    """Take a run out of public view in a way that its owner cannot undo."""
    require_host(visitor, "hide a run or bring it back")
    _update(run_id, visitor, hidden=bool(hidden))


def delete_run(run_id: int, visitor: Visitor = HOST) -> None:
    _require_own(run_id, visitor)
    with deleting() as connection:
        remove(connection, run_id)


def remove(connection: sa.Connection, run_id: int) -> None:
    """Delete a run, and what its job says of it, inside the caller's transaction."""
    jobs.forget(connection, run_id)
    queries.delete(connection, run_id)


def _update(run_id: int, visitor: Visitor, **values: Any) -> None:
    _require_own(run_id, visitor)
    with writing() as connection:
        queries.update(connection, run_id, **values)


def _require_own(run_id: int, visitor: Visitor) -> None:
    if not may_change(_stored(run_id, visitor), visitor):
        raise NotAllowed(f"Run {run_id} is not yours to change.")


def _visible(connection: sa.Connection, run_id: int, visitor: Visitor) -> Mapping[str, Any]:
    found = queries.one(connection, run_id, visitor) if 0 < run_id < 2**63 else None
    if found is None:
        raise NotAllowed(f"There is no run {run_id}{'' if visitor.host else ' that you may see'}.")
    return dict(found)
