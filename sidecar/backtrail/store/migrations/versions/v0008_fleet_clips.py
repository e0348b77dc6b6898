"""A robot's uploads, and each robot's part in its group's events."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, LargeBinary, PrimaryKeyConstraint, Text

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    texts = ("tenant", "clip_id", "state", "destination", "sha256", "location", "multipart_id", "problem")
    op.create_table(
        "uploads",
        *(Column(name, Text, nullable=False) for name in texts),
        *(Column(name, BigInteger, nullable=False) for name in ("size_bytes", "charged_bytes", "charged_ns", "at_ns")),
        PrimaryKeyConstraint("clip_id", "tenant", name="uploads_key"),
    )
    op.create_table(
        "group_members",
        *(Column(name, Text, nullable=False) for name in ("tenant", "fired_id", "robot_id", "name", "clip_id")),
        Column("has_fired", Boolean, nullable=False),
        Column("at_ns", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("fired_id", "robot_id", "tenant", name="group_members_key"),
    )
    op.create_index("group_members_by_incident", "group_members", ["clip_id"])
    op.create_index("group_members_by_time", "group_members", ["name", "has_fired", "at_ns"])
