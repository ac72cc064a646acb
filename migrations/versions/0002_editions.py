"""Benchmarks and entries get an edition of the rules, and the jobs of deleted runs are blanked."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table in ("benchmarks", "entries"):
        op.add_column(table, sa.Column("edition", sa.Integer, nullable=False, server_default="0"))
    op.add_column("benchmarks", sa.Column("missing", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("entries", sa.Column("trained", sa.Float))
    op.add_column("entries", sa.Column("reference", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("entries", sa.Column("warnings", sa.JSON, nullable=False, server_default="[]"))

    connection = op.get_bind()
    entered = (
        "SELECT run_id, warnings, provenance FROM run_details WHERE run_id IN (SELECT run_id FROM entries)"
    )
    for run_id, warnings, provenance in connection.exec_driver_sql(entered).all():
        audio = {version: about["fingerprint"] for version, about in json.loads(provenance)["data"].items()}
        pack, entry = ("protected", "purified") if "purified" in audio else ("original", "anonymised")
        connection.exec_driver_sql(
            "UPDATE entries SET warnings = ?, reference = ? WHERE run_id = ?",
            (warnings, audio[pack] == audio[entry], run_id),
        )

    op.execute("UPDATE jobs SET request = '{}' WHERE state IN ('done', 'failed', 'cancelled')")
    op.execute(
        "UPDATE jobs SET name = '', notes = '[]' "
        "WHERE state = 'done' AND id NOT IN (SELECT job_id FROM runs WHERE job_id IS NOT NULL)"
    )
