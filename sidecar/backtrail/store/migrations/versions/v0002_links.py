"""Which event an incident belongs to, and what retention needs."""

import time

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Text, column, false, table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # SQLite's tables are rebuilt, to keep an incident's large columns last.
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("incidents", recreate="always" if is_sqlite else "never") as incidents:
        after = "found_here"
        for added in (
            Column("linked_to", Text, nullable=False, server_default=""),
            Column("stored_ns", BigInteger, nullable=False, server_default="0"),
            Column("deleted", Boolean, nullable=False, server_default=false()),
        ):
            if is_sqlite:
                incidents.add_column(added, insert_after=after, insert_before="body")
            else:
                incidents.add_column(added)
            after = added.name
    with op.batch_alter_table("recordings", recreate="always" if is_sqlite else "never") as recordings:
        recordings.add_column(Column("stored_ns", BigInteger, nullable=False, server_default="0"))
        recordings.add_column(Column("retired", Boolean, nullable=False, server_default=false()))
    op.create_index("incidents_by_link", "incidents", ["linked_to", "time_ns", "id"])
    for name in ("incidents", "recordings"):
        op.execute(table(name, column("stored_ns")).update().values(stored_ns=time.time_ns()))
