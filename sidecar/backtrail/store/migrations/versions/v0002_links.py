"""Which event an incident belongs to, and when it was stored."""

import time

from alembic import op
from sqlalchemy import BigInteger, Column, Text, column, table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # SQLite's table is rebuilt, to keep its large columns last.
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("incidents", recreate="always" if is_sqlite else "never") as incidents:
        before = "body" if is_sqlite else None
        incidents.add_column(Column("linked_to", Text, nullable=False, server_default=""), insert_before=before)
        after = "linked_to" if is_sqlite else None
        stored_ns = Column("stored_ns", BigInteger, nullable=False, server_default="0")
        incidents.add_column(stored_ns, insert_after=after, insert_before=before)
    op.create_index("incidents_by_link", "incidents", ["linked_to", "time_ns", "id"])
    op.execute(table("incidents", column("stored_ns")).update().values(stored_ns=time.time_ns()))
