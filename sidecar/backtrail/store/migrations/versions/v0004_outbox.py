"""The outbox of alerts."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, LargeBinary, PrimaryKeyConstraint, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    times = ("tried_ns", "due_ns", "leased_until_ns", "spent_until_ns", "storm_ns", "last_sent_ns")
    op.create_table(
        "alert_targets",
        *(Column(name, Text, nullable=False) for name in ("tenant", "name")),
        Column("is_enrolled", Boolean, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("origin", "storm_key", "problem")),
        *(
            Column(name, BigInteger, nullable=False)
            for name in ("since_change", "seen_change", "tries", "sent", *times)
        ),
        Column("message", LargeBinary, nullable=False),
        PrimaryKeyConstraint("name", "tenant", name="alert_targets_key"),
    )
    texts = ("tenant", "target", "incident_id", "state", "key", "message_id")
    op.create_table(
        "alerts",
        *(Column(name, Text, nullable=False) for name in texts),
        Column("noticed_ns", BigInteger, nullable=False),
        PrimaryKeyConstraint("incident_id", "tenant", "target", name="alerts_key"),
    )
    op.create_index("alerts_by_state", "alerts", ["target", "state", "key"])
