"""The first tables."""

import secrets

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, PrimaryKeyConstraint, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    counter = op.create_table(
        "counter", Column("change", BigInteger, nullable=False), Column("store_id", Text, nullable=False)
    )
    op.bulk_insert(counter, [{"change": 0, "store_id": secrets.token_hex(8)}])
    op.create_table(
        "recordings",
        Column("tenant", Text, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("robot_id", Text, nullable=False),
        Column("duration_ns", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("tenant", "fingerprint", name="recordings_key"),
    )
    op.create_table(
        "configs",
        Column("tenant", Text, nullable=False),
        Column("id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("tenant", "id", name="configs_key"),
    )
    op.create_table(
        "incidents",
        Column("tenant", Text, nullable=False),
        Column("id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("withdrawn", Boolean, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("rule", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("robot_id", Text, nullable=False),
        Column("time_ns", BigInteger, nullable=False),
        Column("status", Integer, nullable=False),
        Column("recording", Text, nullable=False),
        Column("added_after", BigInteger, nullable=False),
        Column("clip_pending", Boolean, nullable=False),
        Column("found_here", Boolean, nullable=False),
        Column("body", LargeBinary, nullable=False),
        Column("excerpt", LargeBinary, nullable=False),
        PrimaryKeyConstraint("id", "tenant", name="incidents_key"),
    )
    op.create_index("incidents_by_time", "incidents", ["time_ns", "id"])
    op.create_index("incidents_by_recording", "incidents", ["tenant", "fingerprint"])
    op.create_index("incidents_by_change", "incidents", ["change"], unique=True)
    op.create_table(
        "successes",
        Column("tenant", Text, nullable=False),
        Column("id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("withdrawn", Boolean, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("rule", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("robot_id", Text, nullable=False),
        Column("time_ns", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("id", "tenant", name="successes_key"),
    )
    op.create_index("successes_by_recording", "successes", ["tenant", "fingerprint"])
    op.create_table(
        "reviews",
        Column("tenant", Text, nullable=False),
        Column("incident_id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("incident_id", "tenant", "change", name="reviews_key"),
    )
    op.create_table(
        "notes",
        Column("tenant", Text, nullable=False),
        Column("incident_id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("incident_id", "tenant", "change", name="notes_key"),
    )
    op.create_table(
        "calibrations",
        Column("tenant", Text, nullable=False),
        Column("id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("embodiment", Text, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("tenant", "id", name="calibrations_key"),
    )
    op.create_table(
        "baselines",
        Column("tenant", Text, nullable=False),
        Column("robot_type", Text, nullable=False),
        Column("id", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("tenant", "robot_type", "id", name="baselines_key"),
    )
    op.create_table(
        "stretches",
        Column("tenant", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("tenant", "key", name="stretches_key"),
    )
    op.create_table(
        "clip_files",
        Column("path", Text, nullable=False),
        Column("stamp", Text, nullable=False),
        Column("incident_id", Text, nullable=False),
        Column("problem", Text, nullable=False),
        PrimaryKeyConstraint("path", name="clip_files_key"),
    )
