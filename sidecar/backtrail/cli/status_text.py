"""A sidecar's status as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from backtrail.cli import alerting, text
from backtrail.memory.account import duration, printable
from backtrail.memory.detectors import told
from backtrail.model.v1.incident_pb2 import Role
from backtrail.model.v1.ros2_pb2 import Ros2Status
from backtrail.model.v1.service_pb2 import BridgeStatus, GetStatusResponse, TopicStatus
from backtrail.model.wording import size as size

# The other counters are shown only when they are not zero.
_ALWAYS = ("messages", "incidents", "clips_written")


def lines(status: GetStatusResponse) -> Iterator[str]:
    if status.HasField("ring"):
        yield from _of_robot(status)
    else:
        yield f"Backtrail {status.version}, up {_seconds(status.uptime_s)}, with no live robot of its own."
    yield ""
    if status.alert_targets:
        yield from [*alerting.table(status.alert_targets), ""]
    yield from (printable(f"{label}: {line}") for label, line in told([status.detectors]))
    yield from [printable(f"problem: {problem}") for problem in problems(status)] or ["No problem found."]


def _of_robot(status: GetStatusResponse) -> Iterator[str]:
    ring = status.ring
    counts = dict.fromkeys(_ALWAYS, 0) | {field.name: value for field, value in status.counters.ListFields()}
    counts.pop("bytes", None)
    if status.clips_pending:
        counts["clips_pending"] = status.clips_pending
    bridge = _bridge(status.bridge) if status.HasField("bridge") else "none"
    yield from text.columns(
        [
            ("sidecar", f"{status.version}, up {_seconds(status.uptime_s)}"),
            *([("robot", status.robot_id)] if status.robot_id else []),
            ("ros2", ros2(status.ros2)) if status.HasField("ros2") else ("bridge", bridge),
            ("ring", f"{size(ring.used_bytes)} of {size(ring.capacity_bytes)}, whole for {_seconds(ring.whole_s)}"),
            ("counts", ", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in counts.items())),
        ]
    )
    yield ""
    if status.topics:
        yield from text.columns(
            [("TOPIC", "MESSAGES", "RATE", "DATA", "AGE", "ROLE", "TYPE"), *map(_row, status.topics)]
        )
    else:
        yield "No topic has been heard yet."


def problems(status: GetStatusResponse) -> Iterator[str]:
    """The sidecar's own, then each topic's under its name."""
    yield from status.problems
    for topic in status.topics:
        yield from (each if topic.topic in each else f"{topic.topic}: {each}" for each in topic.problems)


def ros2(status: Ros2Status) -> str:
    return f"domain {status.domain_id}, {status.rmw}, as {status.node}"


def _bridge(bridge: BridgeStatus) -> str:
    state = "connected" if bridge.connected else "not connected"
    return f"{bridge.url}, {state}" + (f", {text.count(len(bridge.gaps), 'recent gap')}" if bridge.gaps else "")


def _row(topic: TopicStatus) -> tuple[str, ...]:
    role = Role.Name(topic.role).removeprefix("ROLE_").lower() if topic.role in Role.values()[1:] else "-"
    if not (topic.subscribed or topic.messages or topic.role):
        return (topic.topic, "left out", "-", "-", "-", role, topic.schema or "-")
    age = _seconds(topic.age_s) if topic.HasField("age_s") else "-"
    rate, data = f"{topic.rate_hz:.4g} Hz", f"{size(topic.bytes_per_s)}/s"
    return (topic.topic, f"{topic.messages:,}", rate, data, age, role, topic.schema or "-")


def _seconds(seconds: float) -> str:
    return duration(round(seconds * 1e9))
