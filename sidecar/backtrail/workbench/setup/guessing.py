"""Guesses what a topic that no profile knows means, from its name and type.

A wrong guess about a decision costs a weak lead. One about an outcome would invent incidents, so a doubtful rule
is only suggested.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from backtrail.model.kinds import is_failure
from backtrail.model.v1.recording_pb2 import Field, Topic
from backtrail.workbench.setup.drafts import Draft, Entry

TWISTS = {"Twist", "TwistStamped"}
_DECISION_TYPES = {
    "Path",
    "JointTrajectory",
    "MultiDOFJointTrajectory",
    "AckermannDrive",
    "AckermannDriveStamped",
    "PoseWithCovarianceStamped",
}
_DECISION_WORDS = {
    "cmd",
    "command",
    "commands",
    "plan",
    "goal",
    "mode",
    "action",
    "policy",
    "setpoint",
    "trajectory",
    "target",
    "req",
    "decision",
}
_SIGNAL_TYPES = {
    "Odometry",
    "Imu",
    "JointState",
    "BatteryState",
    "Range",
    "Wrench",
    "WrenchStamped",
    "NavSatFix",
    "Pose",
    "PoseStamped",
    "Accel",
    *TWISTS,
}
_SIGNAL_WORDS = {"odom", "odometry", "imu", "pose", "velocity", "speed", "battery", "accel", "force", "range"}
_NEVER_TYPES = {
    "Log",
    "Image",
    "CompressedImage",
    "PointCloud2",
    "Marker",
    "MarkerArray",
    "OccupancyGrid",
    "TFMessage",
    "GoalStatusArray",
}
_ANSWER_WORDS = {"ack", "feedback", "result", "status", "event"}

_KINDS = {
    "e_stop": r"\b(e ?stop(ped)?|emergency( stop)?)\b",
    "collision": r"\b(bump(er)?s?|collision|collided|crash(ed)?)\b",
    "teleop_takeover": r"\b(take ?over|intervention)\b",
    "failsafe": r"\bfail ?safe\b",
    "downstream_failure": r"\b(failure|failed|fault)\b",
    "task_success": r"\b(success|succeeded)\b",
}
# With these, true may mean that all is well, or the number may be a measurement.
_DOUBT_WORDS = {
    *("ok", "okay", "no", "not", "clear", "cleared", "reset", "release", "released", "free", "safe", "ready"),
    *("enable", "enabled", "avoidance", "check", "distance", "time", "count", "risk", "probability", "rate"),
    *("allow", "allowed", "ignore", "disable", "disabled", "use", "max", "min", "num", "total", "predicted"),
}
# After the kind, only these leave a name meaning the event itself: /bumper/left does, and /estop/heartbeat does not.
_PLAIN_WORDS = {
    *("left", "right", "front", "rear", "back", "side", "center", "centre", "middle", "top", "bottom"),
    *("pressed", "triggered", "active", "activated", "engaged", "detected", "hit", "contact", "is", "on"),
    *("data", "state", "states", "status", "value", "flag", "event", "events", "button", "switch", "sensor", "code"),
}
_STATE_FIELDS = ("pressed", "is_pressed", "triggered", "active", "engaged", "data", "state", "value")
_MOST_SWITCHES = 8
_STREAMED = 10
# A topic's fields leave out lists of bytes, which are mostly images. In these, they are switches.
_BYTE_ARRAYS = {"Int8MultiArray", "UInt8MultiArray", "ByteMultiArray"}


def guess(draft: Draft, topic: Topic, *, is_table: bool, is_silent: bool) -> None:
    """A topic with no message gives no lead, but its rule counts: a bumper may speak only when it is hit."""
    if type_of(topic) in _NEVER_TYPES or "/_action/" in topic.topic or topic.schema.startswith("px4/"):
        return
    if is_silent:
        trial = Draft("")
        _by_name(trial, topic)
        draft.entries += [entry for entry in trial.entries if entry.table == "outcomes"]
    elif (topic.encoding == "json" and is_table) or (not _by_name(draft, topic) and topic.encoding == "json"):
        _by_columns(draft, topic)


def type_of(topic: Topic) -> str:
    return re.split(r"[/.]", topic.schema)[-1]


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def kind_in(name: str) -> str | None:
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, " ".join(_words(name)))), None)


def _is_doubtful(name: str) -> bool:
    """Whether a name may stand for a setting, a measurement or good news, and not for the failure in it."""
    words = " ".join(_words(name))
    ends = [match.end() for pattern in _KINDS.values() for match in re.finditer(pattern, words)]
    after = words[max(ends) :].split() if ends else []
    return bool(_DOUBT_WORDS & set(words.split())) or not _PLAIN_WORDS.issuperset(after)


def _about(topic: Topic) -> str:
    return f"{topic.schema or topic.encoding}, {topic.count:,} message{'' if topic.count == 1 else 's'}"


def _by_name(draft: Draft, topic: Topic) -> bool:
    words, kind = set(_words(topic.topic)), kind_in(topic.topic)
    is_mode = (type_of(topic) == "String" and bool(words & {"state", "fsm"})) or (
        topic.schema.startswith("mavros_msgs") and type_of(topic) == "State"
    )
    if kind and type_of(topic) not in _SIGNAL_TYPES:
        _outcome(draft, topic, kind)
    elif type_of(topic) in _DECISION_TYPES or is_mode or (words & _DECISION_WORDS and not words & _ANSWER_WORDS):
        draft.add("decisions", _about(topic), topic=topic.topic)
    elif topic.decoded and (type_of(topic) in _SIGNAL_TYPES or words & _SIGNAL_WORDS):
        draft.add("signals", _about(topic), topic=topic.topic)
    else:
        return False
    return True


def _outcome(draft: Draft, topic: Topic, kind: str) -> None:
    fields = [field for field in topic.fields if field.type != "text"]
    if type_of(topic) in _BYTE_ARRAYS:
        fields = [Field(path="data[:]", type="number")]
    state = next((field for name in _STATE_FIELDS for field in fields if field.path == name), None)
    is_switches = 0 < len(fields) <= _MOST_SWITCHES and (kind == "collision" or all(f.type == "bool" for f in fields))
    chosen = [state] if state else fields if is_switches else []
    is_doubtful = any(_is_doubtful(name) for name in (topic.topic, *(field.path for field in chosen)))
    # A bumper's switches may be numbers, but a force or a position is a measurement.
    is_doubtful |= not state and any(f.type != "bool" and not _is_switch(f.path) for f in chosen)
    remark = f"{topic.topic} may mean {kind}, but has no rule, because"
    if not topic.decoded:
        draft.remarks.append(f"{remark} its type is not known.")
        draft.add(
            "outcomes",
            f"{_about(topic)}. Needs message_definitions.",
            is_active=False,
            topic=topic.topic,
            outcome_kind=kind,
            when="FIELD != 0",
        )
    elif type_of(topic) == "Empty" and not is_doubtful:
        draft.add("outcomes", f"{_about(topic)}. Each one fires.", topic=topic.topic, outcome_kind=kind)
    elif chosen and not is_doubtful:
        draft.entries.append(_switch_rule(topic, kind, chosen, _about(topic), is_active=True))
    elif topic.fields and not fields:
        draft.remarks.append(f"{remark} each message may or may not be one.")
        names = ", ".join(field.path for field in topic.fields[:12])
        comment = f"{_about(topic)}. Each one fires, unless you add a `when`. Fields: {names}."
        draft.add("outcomes", comment, is_active=False, topic=topic.topic, outcome_kind=kind)
    else:
        draft.remarks.append(f"{remark} its fields do not say when.")
        names = ", ".join(field.path for field in topic.fields[:12]) or "none"
        comment = f"{_about(topic)}. Say when it is a failure. Fields: {names}."
        draft.add(
            "outcomes",
            comment,
            is_active=False,
            topic=topic.topic,
            outcome_kind=kind,
            when=_any_set(chosen) or "FIELD != 0",
        )


def _switch_rule(topic: Topic, kind: str, fields: Sequence[Field], comment: str, *, is_active: bool) -> Entry:
    settings = {"topic": topic.topic, "outcome_kind": kind, "when": _any_set(fields)}
    if is_failure(kind):
        # A flag that is set from the start is no failure. One that is sent only on a change may come at any time.
        # A latched one comes when the recorder finds its publisher, which can take a second or two.
        unstreamed = "200ms" if kind == "collision" else "2s"
        settings["ignore_start"] = "5s" if topic.count >= _STREAMED else unstreamed
    return Entry("outcomes", settings, comment, is_active, [field.path for field in fields if field.type != "bool"])


def _is_switch(name: str) -> bool:
    return bool(kind_in(name)) or _PLAIN_WORDS.issuperset(_words(name))


def _any_set(fields: Sequence[Field]) -> str:
    return " or ".join(field.path if field.type == "bool" else f"{field.path} != 0" for field in fields)


def _by_columns(draft: Draft, topic: Topic) -> None:
    """A table holds decisions, signals and outcomes side by side."""
    columns: dict[str, list[str]] = {"decisions": [], "signals": []}
    for field in topic.fields:
        words, kind = set(_words(field.path)), kind_in(field.path)
        if kind and field.type != "text":
            own_name = next(filter(kind_in, re.split(r"[./]", field.path)), field.path)
            is_plain = field.type == "bool" or len(set(_words(own_name)) - _PLAIN_WORDS) <= 2
            is_sure = is_plain and not _is_doubtful(field.path)
            comment = "" if is_sure else "Check that this is the failure, and not its absence or a measurement."
            draft.entries.append(_switch_rule(topic, kind, [field], comment, is_active=is_sure))
        elif not words & {"annotation", "next", "index"}:
            columns["decisions" if words & _DECISION_WORDS else "signals"].append(field.path.split("[:]")[0])
    for table, names in columns.items():
        if names:
            draft.add(table, _about(topic), topic=topic.topic, fields=list(dict.fromkeys(names)))
