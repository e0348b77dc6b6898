"""Resolutions, and the index of the history, which fills itself on first use."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, PrimaryKeyConstraint, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name, key in (("incidents_by_time", ["time_ns", "id"]), ("incidents_by_link", ["linked_to", "time_ns", "id"])):
        op.drop_index(name, "incidents")
        op.create_index(name, "incidents", [*key, "tenant", "withdrawn", "status", "kind", "robot_id"])
    op.create_index("recordings_by_change", "recordings", ["change"], unique=True)
    op.create_table(
        "resolutions",
        Column("tenant", Text, nullable=False),
        Column("incident_id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("incident_id", "tenant", "change", name="resolutions_key"),
    )
    op.create_table("indexed", Column("change", BigInteger, nullable=False))
    op.create_table(
        "traits",
        Column("pattern", Text, nullable=False),
        Column("at_ns", BigInteger, nullable=False),
        Column("id", Text, nullable=False),
        Column("tenant", Text, nullable=False),
        Column("left_out", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("robot_id", Text, nullable=False),
        Column("site", Text, nullable=False),
        Column("policy_version", Text, nullable=False),
        Column("time_ns", BigInteger, nullable=False),
        Column("seen_ns", BigInteger, nullable=False),
        Column("is_timed", Boolean, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("hour", BigInteger, nullable=False),
        Column("hour_share", Double, nullable=False),
        Column("rated", Integer, nullable=False),
        Column("topic", Text, nullable=False),
        Column("course", BigInteger, nullable=False),
        Column("is_trusted", Boolean, nullable=False),
        Column("state", Integer, nullable=False),
        Column("failure_class", Integer, nullable=False),
        Column("fixed_ns", BigInteger, nullable=False),
        Column("fixed_in", Text, nullable=False),
        Column("frame", Text),
        Column("x", Double),
        Column("y", Double),
        Column("z", Double),
        PrimaryKeyConstraint("pattern", "at_ns", "id", "tenant", name="traits_key"),
        sqlite_with_rowid=False,
    )
    op.create_index("traits_by_id", "traits", ["id", "tenant"], unique=True)
    op.create_table(
        "words",
        Column("id", Text, nullable=False),
        Column("tenant", Text, nullable=False),
        Column("rank", BigInteger, nullable=False),
        Column("text", Text, nullable=False),
        PrimaryKeyConstraint("id", "tenant", name="words_key"),
    )
    op.create_table(
        "spans",
        Column("tenant", Text, nullable=False),
        Column("robot_id", Text, nullable=False),
        Column("at_ns", BigInteger, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("site", Text, nullable=False),
        Column("policy_version", Text, nullable=False),
        Column("end_ns", BigInteger, nullable=False),
        Column("duration_ns", BigInteger, nullable=False),
        Column("is_live", Boolean, nullable=False),
        Column("is_blind", Boolean, nullable=False),
        PrimaryKeyConstraint("tenant", "robot_id", "at_ns", "fingerprint", name="spans_key"),
        sqlite_with_rowid=False,
    )
    op.create_index("spans_by_recording", "spans", ["fingerprint", "tenant"], unique=True)
