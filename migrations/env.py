"""Run by Alembic inside the transaction that `db.schema` opens, so a migration is all or nothing."""

from alembic import context
from vbe.db.tables import metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True
)
context.run_migrations()
