"""Tokens, guests' robots, and whose each clip file is."""

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary, PrimaryKeyConstraint, Text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "tokens",
        *(Column(name, Text, nullable=False) for name in ("tenant", "token_id", "digest")),
        Column("body", LargeBinary, nullable=False),
        PrimaryKeyConstraint("token_id", name="tokens_key"),
    )
    op.create_index("tokens_by_digest", "tokens", ["digest"], unique=True)
    op.create_table(
        "guest_robots",
        *(Column(name, Text, nullable=False) for name in ("tenant", "robot_id", "config", "sender_id")),
        Column("sequence", BigInteger, nullable=False),
        PrimaryKeyConstraint("tenant", "robot_id", name="guest_robots_key"),
    )
    # The files are read again when the workspace is next opened.
    op.drop_table("clip_files")
    op.create_table(
        "clip_files",
        *(Column(name, Text, nullable=False) for name in ("path", "stamp", "incident_id", "problem", "tenant")),
        PrimaryKeyConstraint("path", name="clip_files_key"),
    )
