"""The tables. Changing one needs a migration; a test compares the two."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _run_id() -> sa.Column[int]:
    return sa.Column("run_id", sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


# AUTOINCREMENT never reuses an id, so a link to a deleted run cannot open another.
runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("uid", sa.Text, nullable=False, unique=True),  # the same in every installation
    sa.Column("track", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("created", Moment, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("synthetic", sa.Boolean, nullable=False),
    sa.Column("imported", sa.Boolean, nullable=False),
    sa.Column("owner", sa.Text),  # NULL for the host
    sa.Column("public", sa.Boolean, nullable=False),
    sa.Column("hidden", sa.Boolean, nullable=False),
    sa.Column("job_id", sa.Integer, index=True),
    sa.Column("headline", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)

# Apart from `runs`, so that listing and searching never read through long text.
details = sa.Table(
    "run_details",
    metadata,
    _run_id(),
    sa.Column("warnings", sa.JSON, nullable=False),
    sa.Column("unavailable", sa.JSON, nullable=False),
    sa.Column("provenance", sa.JSON, nullable=False),
)

metrics = sa.Table(
    "metrics",
    metadata,
    _run_id(),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("feature", sa.Text, nullable=False),
    sa.Column("scenario", sa.Text, nullable=False),
    sa.Column("subset", sa.Text, nullable=False),
    sa.Column("metric", sa.Text, nullable=False),
    sa.Column("value", sa.Float),
    sa.Column("low", sa.Float),
    sa.Column("high", sa.Float),
)

# Embeddings, ranks and per-utterance results as .npz files, cut into parts that SQLite can hold.
evidence = sa.Table(
    "evidence",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("run_id", sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

benchmarks = sa.Table(
    "benchmarks",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("track", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("created", Moment, nullable=False),
    sa.Column("synthetic", sa.Boolean, nullable=False),
    sa.Column("description", sa.Text, nullable=False),
    sa.Column("wer_limit", sa.Float, nullable=False),
    sa.Column("split", sa.Text, nullable=False),
    sa.Column("settings", sa.JSON, nullable=False),
    sa.Column("models", sa.JSON, nullable=False),
    sa.Column("edition", sa.Integer, nullable=False, server_default="0"),
    sa.Column("missing", sa.JSON, nullable=False, server_default="[]"),
)

# What a board shows of a run.
entries = sa.Table(
    "entries",
    metadata,
    _run_id(),
    sa.Column("benchmark", sa.ForeignKey("benchmarks.name"), nullable=False, index=True),
    sa.Column("refusal", sa.Text),  # why it is not ranked
    sa.Column("attacker", sa.Text, nullable=False),
    *(sa.Column(name, sa.Float) for name in ("score", "low", "high", "floor", "identified", "wer", "mos")),
    sa.Column("trained", sa.Float),  # the score if the attacker also learns from its training speech
    sa.Column("edition", sa.Integer, nullable=False, default=1, server_default="0"),  # of the benchmark
    sa.Column("reference", sa.Boolean, nullable=False, server_default="0"),  # the pack, untouched
    sa.Column("warnings", sa.JSON, nullable=False, server_default="[]"),
)

# The score in each resample of the benchmark's speakers, for the paired test between neighbours.
resamples = sa.Table(
    "resamples",
    metadata,
    _run_id(),
    sa.Column("speakers", sa.Integer, nullable=False),
    sa.Column("scores", sa.LargeBinary, nullable=False),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("owner", sa.Text, index=True),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("created", Moment, nullable=False),
    sa.Column("state", sa.Text, nullable=False, index=True),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("stage", sa.Text, nullable=False, default=""),
    sa.Column("fraction", sa.Float, nullable=False, default=0),
    sa.Column("seconds_left", sa.Float),
    sa.Column("notes", sa.JSON, nullable=False, default=list),
    sa.Column("preview", sa.JSON, nullable=False, default=list),
    sa.Column("error", sa.Text),
    sqlite_autoincrement=True,
)

accounts = sa.Table(
    "accounts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("key_hash", sa.Text, nullable=False, unique=True),
)

# SQLite's own table of the highest id that each AUTOINCREMENT table has given out.
last_ids = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
