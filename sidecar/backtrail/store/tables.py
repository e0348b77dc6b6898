"""The tables as they are today. `body` is the proto's bytes; the other columns are copies to search by.

A change here needs a file in migrations/versions and its id at the end of REVISIONS.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    Text,
    false,
)

# Oldest first. Listed here so that opening an up-to-date store need not import Alembic.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008")

metadata = MetaData()
_LISTED_BY = ("tenant", "withdrawn", "status", "kind", "robot_id")

# Alembic's own table, as Alembic makes it.
version = Table(
    "alembic_version",
    metadata,
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)

# One row: the last change number given out, and a random id that tells this store from one made in its place.
counter = Table(
    "counter", metadata, Column("change", BigInteger, nullable=False), Column("store_id", Text, nullable=False)
)

recordings = Table(
    "recordings",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("robot_id", Text, nullable=False),
    Column("duration_ns", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    # As for incidents.
    Column("stored_ns", BigInteger, nullable=False, server_default="0"),
    # None of its hours count in any rate.
    Column("retired", Boolean, nullable=False, server_default=false()),
    PrimaryKeyConstraint("tenant", "fingerprint", name="recordings_key"),
    Index("recordings_by_change", "change", unique=True),
)

configs = Table(
    "configs",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("tenant", "id", name="configs_key"),
)

incidents = Table(
    "incidents",
    metadata,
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
    # The last change number before the row was added.
    Column("added_after", BigInteger, nullable=False),
    Column("clip_pending", Boolean, nullable=False),
    # Its recording, config and window are what a run here gave it, and not what a clip file claims.
    Column("found_here", Boolean, nullable=False),
    # Empty on an event's first incident. Filter on that to count each failure once.
    Column("linked_to", Text, nullable=False, server_default=""),
    # Unix time at which this store first had it, from which retention counts its age.
    Column("stored_ns", BigInteger, nullable=False, server_default="0"),
    # Retention has left only its id. Such a row is also withdrawn.
    Column("deleted", Boolean, nullable=False, server_default=false()),
    # The incident as it is served, with a copy of its reviews and notes.
    Column("body", LargeBinary, nullable=False),
    # Last, so that SQLite reads the other columns without walking these kilobytes.
    Column("excerpt", LargeBinary, nullable=False),
    # The id leads, because it is looked up without a tenant.
    PrimaryKeyConstraint("id", "tenant", name="incidents_key"),
    # These two also hold what a list is filtered by, so that a search for something rare reads no rows.
    Index("incidents_by_time", "time_ns", "id", *_LISTED_BY),
    Index("incidents_by_link", "linked_to", "time_ns", "id", *_LISTED_BY),
    Index("incidents_by_recording", "tenant", "fingerprint"),
    Index("incidents_by_change", "change", unique=True),
    Index("incidents_by_robot", "robot_id", "time_ns"),
)

successes = Table(
    "successes",
    metadata,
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
    Index("successes_by_recording", "tenant", "fingerprint"),
)

# Rows are only ever added. Their change numbers give their order.
reviews = Table(
    "reviews",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("incident_id", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("incident_id", "tenant", "change", name="reviews_key"),
)

# As for reviews.
notes = Table(
    "notes",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("incident_id", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("incident_id", "tenant", "change", name="notes_key"),
)

# As for reviews.
resolutions = Table(
    "resolutions",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("incident_id", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("incident_id", "tenant", "change", name="resolutions_key"),
)

# The next four are an index of `incidents` and `recordings`, which follows their change numbers and is never synced.
# `store/indexing.py` says what the columns mean. This one has a row once anything is indexed: how far that has come.
indexed = Table("indexed", metadata, Column("change", BigInteger, nullable=False))

traits = Table(
    "traits",
    metadata,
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
    # So that a pattern's rows lie together, in time order.
    PrimaryKeyConstraint("pattern", "at_ns", "id", "tenant", name="traits_key"),
    Index("traits_by_id", "id", "tenant", unique=True),
    sqlite_with_rowid=False,
)

words = Table(
    "words",
    metadata,
    Column("id", Text, nullable=False),
    Column("tenant", Text, nullable=False),
    Column("rank", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    PrimaryKeyConstraint("id", "tenant", name="words_key"),
)

spans = Table(
    "spans",
    metadata,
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
    Index("spans_by_recording", "fingerprint", "tenant", unique=True),
    sqlite_with_rowid=False,
)

# Every version is kept. Of a robot type's, the one with the highest change number is in force.
calibrations = Table(
    "calibrations",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("embodiment", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("tenant", "id", name="calibrations_key"),
)

# As for calibrations. A version's body lists its stretches by key.
baselines = Table(
    "baselines",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("robot_type", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("tenant", "robot_type", "id", name="baselines_key"),
)

stretches = Table(
    "stretches",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("tenant", "key", name="stretches_key"),
)

# The MCAP files seen in the workspace. This describes one disk and is never synced, so it has no change numbers.
clip_files = Table(
    "clip_files",
    metadata,
    Column("path", Text, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("incident_id", Text, nullable=False),
    Column("problem", Text, nullable=False),
    # Empty for a file that is no clip.
    Column("tenant", Text, nullable=False),
    PrimaryKeyConstraint("path", name="clip_files_key"),
)

# The outbox. It is one workspace's and is never synced. A target serves every tenant, so its own is empty.
alert_targets = Table(
    "alert_targets",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("is_enrolled", Boolean, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("origin", "storm_key", "problem")),
    *(Column(name, BigInteger, nullable=False) for name in ("since_change", "seen_change", "tries", "sent")),
    *(
        Column(f"{name}_ns", BigInteger, nullable=False)
        for name in ("tried", "due", "leased_until", "spent_until", "storm", "last_sent")
    ),
    Column("message", LargeBinary, nullable=False),
    PrimaryKeyConstraint("name", "tenant", name="alert_targets_key"),
)

alerts = Table(
    "alerts",
    metadata,
    *(Column(name, Text, nullable=False) for name in ("tenant", "target", "incident_id", "state", "key", "message_id")),
    Column("noticed_ns", BigInteger, nullable=False),
    PrimaryKeyConstraint("incident_id", "tenant", "target", name="alerts_key"),
    Index("alerts_by_state", "target", "state", "key"),
)

# One workspace's, and never synced. `body` is the job without its result, which a list does not read.
jobs = Table(
    "jobs",
    metadata,
    *(Column(name, Text, nullable=False) for name in ("tenant", "id", "kind", "incident_id")),
    Column("state", Integer, nullable=False),
    *(Column(name, Boolean, nullable=False) for name in ("served", "cancelling")),
    Column("created_ns", BigInteger, nullable=False),
    *(Column(name, LargeBinary, nullable=False) for name in ("body", "result")),
    PrimaryKeyConstraint("id", "tenant", name="jobs_key"),
    Index("jobs_by_age", "created_ns"),
    Index("jobs_by_state", "state"),
)

# These two are one workspace's, and are never synced. `digest` is the hash of the token's secret.
tokens = Table(
    "tokens",
    metadata,
    *(Column(name, Text, nullable=False) for name in ("tenant", "token_id", "digest")),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("token_id", name="tokens_key"),
    Index("tokens_by_digest", "digest", unique=True),
)

guest_robots = Table(
    "guest_robots",
    metadata,
    *(Column(name, Text, nullable=False) for name in ("tenant", "robot_id", "config", "sender_id")),
    Column("sequence", BigInteger, nullable=False),
    PrimaryKeyConstraint("tenant", "robot_id", name="guest_robots_key"),
)

# The next two are a robot's own. This one has a row once its hub has answered: how far that has acknowledged.
hub_link = Table(
    "hub_link", metadata, Column("change", BigInteger, nullable=False), Column("receipt", Text, nullable=False)
)

# The rows that the hub lacks in spite of that, by their id or fingerprint.
hub_refusals = Table(
    "hub_refusals",
    metadata,
    *(Column(name, Text, nullable=False) for name in ("tenant", "key", "problem")),
    PrimaryKeyConstraint("key", "tenant", name="hub_refusals_key"),
)

# A hub's own: the workspaces that send to it. `store/senders.py` says what the columns mean.
senders = Table(
    "senders",
    metadata,
    *(Column(name, Text, nullable=False) for name in ("tenant", "key", "name", "receipt", "earlier_receipt")),
    *(Column(name, BigInteger, nullable=False) for name in ("first_ns", "last_ns", "ahead_ns")),
    Column("health", LargeBinary),
    PrimaryKeyConstraint("key", "tenant", name="senders_key"),
    Index("senders_by_name", "name", "tenant"),
)

# A robot's own. `store/uploads.py` says what the columns mean.
# Here and in the next, `clip_id` is an incident's id. The rows outlive it, as one under `incident_id` would not.
uploads = Table(
    "uploads",
    metadata,
    *(
        Column(name, Text, nullable=False)
        for name in ("tenant", "clip_id", "state", "destination", "sha256", "location", "multipart_id", "problem")
    ),
    *(Column(name, BigInteger, nullable=False) for name in ("size_bytes", "charged_bytes", "charged_ns", "at_ns")),
    PrimaryKeyConstraint("clip_id", "tenant", name="uploads_key"),
)

# Rows are only ever added, and travel in calls of their own. `name` is the group's, and `at_ns` is on the hub's clock.
group_members = Table(
    "group_members",
    metadata,
    *(Column(name, Text, nullable=False) for name in ("tenant", "fired_id", "robot_id", "name", "clip_id")),
    Column("has_fired", Boolean, nullable=False),
    Column("at_ns", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("fired_id", "robot_id", "tenant", name="group_members_key"),
    Index("group_members_by_incident", "clip_id"),
    Index("group_members_by_time", "name", "has_fired", "at_ns"),
)


def storable(text: str) -> str:
    """`text` for a column. PostgreSQL refuses NUL, and no database takes a file name's undecodable bytes."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\ufffd")
