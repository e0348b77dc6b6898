"""A robot's link to its hub, and the hub's list of senders."""

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary, PrimaryKeyConstraint, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_index("incidents_by_robot", "incidents", ["robot_id", "time_ns"])
    op.create_table("hub_link", Column("change", BigInteger, nullable=False), Column("receipt", Text, nullable=False))
    op.create_table(
        "hub_refusals",
        *(Column(name, Text, nullable=False) for name in ("tenant", "key", "problem")),
        PrimaryKeyConstraint("key", "tenant", name="hub_refusals_key"),
    )
    op.create_table(
        "senders",
        *(Column(name, Text, nullable=False) for name in ("tenant", "key", "name", "receipt", "earlier_receipt")),
        *(Column(name, BigInteger, nullable=False) for name in ("first_ns", "last_ns", "ahead_ns")),
        Column("health", LargeBinary),
        PrimaryKeyConstraint("key", "tenant", name="senders_key"),
    )
    op.create_index("senders_by_name", "senders", ["name", "tenant"])
