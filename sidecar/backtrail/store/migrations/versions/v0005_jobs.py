"""Jobs."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, PrimaryKeyConstraint, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "jobs",
        *(Column(name, Text, nullable=False) for name in ("tenant", "id", "kind", "incident_id")),
        Column("state", Integer, nullable=False),
        *(Column(name, Boolean, nullable=False) for name in ("served", "cancelling")),
        Column("created_ns", BigInteger, nullable=False),
        *(Column(name, LargeBinary, nullable=False) for name in ("body", "result")),
        PrimaryKeyConstraint("id", "tenant", name="jobs_key"),
    )
    op.create_index("jobs_by_age", "jobs", ["created_ns"])
    op.create_index("jobs_by_state", "jobs", ["state"])
