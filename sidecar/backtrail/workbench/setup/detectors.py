"""Which failures a run could see, which it could not, and what would let it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from backtrail import _core
from backtrail.model.kinds import is_failure, normal_kind
from backtrail.model.toml_lines import tomllib
from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.recording_pb2 import Detector, Recording, Topic
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.setup.drafts import table_text

if TYPE_CHECKING:
    from backtrail.model.v1.service_pb2 import GetStatusResponse

Feed = Literal["recorder", "ulog", "bridge", "ros2"]

# These are published all the time, so with no message the recorder was not hearing them. A bumper may well be silent.
_STREAMS = (
    *("/Odometry", "/BatteryState", "/DiagnosticArray", "/JointState", "/Imu", "/LaserScan", "/TFMessage"),
    *("/VehicleStatus", "/BatteryStatus", "mavros_msgs/State", "mavros_msgs/msg/State"),
    *("px4/vehicle_status", "px4/battery_status"),
)
_STREAMS_WITHIN_S = 10
_HIDDEN = {
    "recorder": "Record with `ros2 bag record --include-hidden-topics`.",
    "bridge": "Start foxglove_bridge with `include_hidden:=true`.",
}
_ABSENT = {
    "recorder": "If the robot has it, add it to the recorder's topics, or record all with `-a`.",
    "ulog": "Log it through SDLOG_PROFILE or etc/logging/logger_topics.txt.",
    "bridge": "If the robot has it, start its node and check the bridge's `topic_whitelist`.",
    "ros2": "If the robot has it, start its node, on the same domain and RMW.",
}
_SILENT = {
    "recorder": "Check its publisher, and the recorder's QoS (`--qos-profile-overrides-path`).",
    "ulog": "Check that its module was running.",
    "bridge": "Check its publisher, and the bridge's `best_effort_qos_topic_whitelist`.",
    "ros2": "Check its publisher, and that its type is built here.",
}


@dataclass(frozen=True)
class Rule:
    name: str
    """As the engine knows it."""
    title: str
    kind: str
    topics: list[str]
    """Its own first."""
    settings: Mapping[str, Any]


@lru_cache(maxsize=16)
def rules_of(robot: Robot) -> list[Rule]:
    """The rules for failures. The engine is asked for each one's topics, since a preset or a `when` brings some."""
    try:
        tables = tomllib.loads(robot.stored.text).get("outcomes", [])
    except ValueError:
        # The engine also reads TOML 1.1.
        return [Rule(name, name, "", [], {}) for name in robot.parsed.rule_names]
    rules = []
    for table in [tables] if isinstance(tables, dict) else tables:
        alone = _core.Config(table_text("outcomes", table), robot.name)
        kind = normal_kind(table.get("outcome_kind") or table.get("preset", "").replace("compare", "mismatch"))
        topics = list(dict.fromkeys([table.get("topic") or alone.rule_topics[0], *alone.rule_topics]))
        if is_failure(kind):
            rules.append(Rule(alone.rule_names[0], table.get("name") or f"{kind} on {topics[0]}", kind, topics, table))
    return rules


class Blindness:
    """Makes the detectors that are not active."""

    def __init__(self, feed: Feed, topics: Mapping[str, Topic]) -> None:
        self._feed, self._topics = feed, {name.lstrip("/"): topic for name, topic in topics.items()}

    def absent(self, name: str, kind: str, topic: str) -> Detector:
        verb = {"bridge": "offered", "ros2": "published"}.get(self._feed, "recorded")
        if "_action/" in topic and self._feed in _HIDDEN:
            obstacle, remedy = f"action status, a hidden topic, is not {verb}", _HIDDEN[self._feed]
        else:
            obstacle, remedy = f"{topic} is not {verb}", _ABSENT[self._feed]
        return Detector(name=name, outcome_kind=kind, obstacle=obstacle, remedy=remedy)

    def undecoded(self, name: str, kind: str, topic: str) -> Detector:
        schema = self._topics[topic.lstrip("/")].schema
        package, own = schema.partition("/")[0], schema.rpartition("/")[2]
        remedy = f"Source the robot's ROS workspace, or give message_definitions a folder with {package}/msg/{own}.msg."
        if "/" not in schema:
            remedy = "Record it with its schema."
        obstacle = f"the type of {topic} is not known"
        return Detector(name=name, outcome_kind=kind, topic=topic, obstacle=obstacle, remedy=remedy)

    def unfit(self, name: str, kind: str, topic: str, path: str) -> Detector:
        remedy = "This release of its type may lack it. Write a rule for it in robot.toml, or correct the profile."
        return Detector(name=name, outcome_kind=kind, topic=topic, obstacle=f"{topic} has no `{path}`", remedy=remedy)

    def judge(self, rule: Rule, faults: Mapping[str, str], *, expects_messages: bool) -> Detector:
        """`faults` says, by topic or by a rule's name, why the engine could not use it."""
        for name in rule.topics:
            topic = self._topics.get(name.lstrip("/"))
            if topic is None:
                return self.absent(rule.title, rule.kind, name)
            # Silence and a bare message need no type.
            if not topic.decoded and name.lstrip("/") in faults:
                return self.undecoded(rule.title, rule.kind, name)
            if expects_messages and not topic.count and topic.schema.endswith(_STREAMS):
                obstacle, remedy = f"{name} has no message", _SILENT[self._feed]
                return Detector(name=rule.title, outcome_kind=rule.kind, topic=name, obstacle=obstacle, remedy=remedy)
        detector = Detector(name=rule.title, outcome_kind=rule.kind, topic=next(iter(rule.topics), ""), active=True)
        keys = (rule.name, *(name.lstrip("/") for name in rule.topics))
        if fault := next((faults[key] for key in keys if key in faults), None):
            detector.active, detector.obstacle, detector.remedy = False, fault, "See the message about it."
        return detector


def feed_of(recording: Recording) -> Feed:
    return "ulog" if recording.format == "ulog" else "recorder"


def add_to(recording: Recording, robot: Robot) -> None:
    """Puts the detectors of a config's rules before those that the recording already has."""
    topics = {topic.topic: topic for topic in (*recording.empty_topics, *recording.topics)}
    rules, blindness = rules_of(robot), Blindness(feed_of(recording), topics)
    unfit = (recording_pb2.FINDING_KIND_MISSING_FIELD, recording_pb2.FINDING_KIND_UNDECODED)
    errors = (f for f in recording.findings if f.kind in unfit and f.severity == recording_pb2.SEVERITY_ERROR)
    faults = {finding.topic.lstrip("/"): f"{finding.topic} does not fit the config" for finding in errors}
    faults |= _undecided(rules, (finding.text for finding in recording.findings))
    detectors = [*(blindness.judge(rule, faults, expects_messages=True) for rule in rules), *recording.detectors]
    recording.ClearField("detectors")
    recording.detectors.extend(detectors)


def _undecided(rules: Sequence[Rule], problems: Iterable[str]) -> dict[str, str]:
    texts = [text for text in problems if "could never be decided" in text]
    return {rule.name: "its condition was never decided" for rule in rules if any(f"`{rule.name}`" in t for t in texts)}


def of_status(robot: Robot, status: GetStatusResponse) -> Iterator[Detector]:
    """A sidecar's, as things stand. With no bridge, a rule waits for messages to be pushed."""
    heard = [topic for topic in status.topics if topic.schema or topic.messages or topic.subscribed]
    undecoded = {t.topic for t in heard if any("Rules and plots cannot use" in problem for problem in t.problems)}
    topics = {
        t.topic: Topic(schema=t.schema, count=min(t.messages, 1), decoded=t.topic not in undecoded) for t in heard
    }
    blindness, faults = Blindness("ros2" if status.HasField("ros2") else "bridge", topics), {}
    unbuilt = {topic.topic.lstrip("/") for topic in status.ros2.topics if topic.not_built}
    for topic in heard:
        if any(robot.name in problem for problem in topic.problems):
            faults[topic.topic.lstrip("/")] = f"{topic.topic} does not fit the config"
    faults |= {name: f"the type of /{name} is not built here" for name in unbuilt}
    for rule in rules_of(robot):
        detector = blindness.judge(rule, faults, expects_messages=status.uptime_s > _STREAMS_WITHIN_S)
        if status.HasField("bridge") and not (status.bridge.connected and heard):
            detector.active = False
            detector.obstacle, detector.remedy = "the bridge has not been heard", "Start it, or check its address."
        elif not (status.HasField("bridge") or status.HasField("ros2") or detector.active or detector.topic):
            detector.obstacle, detector.remedy = "nothing was pushed for it yet", "Push its topics, or give --bridge."
        yield detector
