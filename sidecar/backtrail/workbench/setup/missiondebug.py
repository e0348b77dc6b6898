"""Converts a MissionDebug agent's YAML config."""

from __future__ import annotations

import difflib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from backtrail.model.errors import ConfigError
from backtrail.model.kinds import normal_kind
from backtrail.model.v1.recording_pb2 import Recording, Topic
from backtrail.workbench.paths import read_settings
from backtrail.workbench.setup.drafts import Draft, Setting, literal
from backtrail.workbench.setup.inferring import infer

_OPERATORS = {"equals": "==", "not_equals": "!=", "lt": "<", "gt": ">", "lte": "<=", "gte": ">="}
_TESTS = {"diverge_gt": "differs", "a_active_b_idle": "idle"}
# MissionDebug reads YAML 1.1, where these are booleans unless they are quoted.
_OLD_BOOLEANS = {
    spell(word): word in ("yes", "on") for word in ("yes", "on", "no", "off") for spell in (str, str.title, str.upper)
}


class _Section:
    """One mapping of the YAML, which knows its line and which of its keys were read."""

    def __init__(self, path: Path, name: str, items: object, line: int) -> None:
        self._path, self._name, self._line = path, name, line
        if not isinstance(items, Mapping | None):
            raise self.error("", "must be a mapping of keys to values")
        self._items: Any = {} if items is None else items
        self._asked: list[str] = []

    def _line_of(self, key: str) -> int:
        lines = getattr(getattr(self._items, "lc", None), "data", None) or {} if key else {}
        return int(lines[key][0]) + 1 if key in lines else self._line

    def error(self, key: str, text: str) -> ConfigError:
        return ConfigError(f"{self._path} line {self._line_of(key)}: `{self._child(key) or 'the file'}` {text}.")

    def _child(self, key: str) -> str:
        return ".".join(filter(None, (self._name, key)))

    def get(self, key: str) -> object:
        self._asked.append(key)
        return self._items.get(key)

    def text(self, key: str, default: str | None = None) -> str:
        value = self.get(key)
        if value is None and default is not None:
            return default
        if not isinstance(value, str | int) or value == "":
            raise self.error(key, "is missing" if value is None else "must be text")
        return str(value)

    def number(self, key: str, default: float | None = None) -> float:
        value = self.get(key)
        try:
            number = float(default if value is None else value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise self.error(key, "is missing" if value is None else "must be a number")
        return number

    def duration(self, key: str, default: float | None = None) -> str:
        seconds = self.number(key, default)
        if seconds < 0:
            raise self.error(key, "must not be negative")
        return f"{seconds:.9f}".rstrip("0").rstrip(".") + "s"

    def timing(self, held: float, cooldown: float) -> dict[str, Setting]:
        return {"for": self.duration("duration_seconds", held), "cooldown": self.duration("cooldown_seconds", cooldown)}

    def section(self, key: str) -> _Section:
        return _Section(self._path, self._child(key), self.get(key), self._line_of(key))

    def sections(self, key: str) -> list[_Section]:
        items: Any = self.get(key) or []
        if not isinstance(items, list):
            raise self.error(key, "must be a list")
        line = self._line_of(key)
        lines = [getattr(getattr(item, "lc", None), "line", line - 1) + 1 for item in items]
        return [_Section(self._path, self._child(key), item, line) for item, line in zip(items, lines, strict=True)]

    def others(self) -> list[str]:
        return [str(key) for key in self._items if key not in self._asked]

    def finish(self) -> None:
        for key in self.others():
            nearest = difflib.get_close_matches(key, self._asked, 1, 0.0)[0]
            raise self.error(key, f"is an unknown key; did you mean `{nearest}`? If not, remove it")


def convert(path: Path) -> Draft:
    root = _Section(path, "", _load(path), 1)
    topics = root.sections("topics")
    if not topics and root.get("anomaly") is None:
        raise root.error("", "has neither `topics` nor `anomaly`, so it is no MissionDebug config. Check the path")
    listed = [Topic(topic=topic.text("name"), schema=topic.text("type", ""), decoded=True) for topic in topics]
    draft = Draft(
        f"Converted from MissionDebug's {path.name}. Decisions and signals are guessed from the topics' types."
    )
    for entry in infer(Recording(topics=listed), "").entries:
        if entry.table != "outcomes":
            draft.add(entry.table, topic=entry.settings["topic"])
    draft.identity["robot_id"] = root.text("robot_id", "")
    draft.clip["before"] = root.duration("buffer_seconds", 60)
    if memory := root.number("max_total_bytes", 0):
        draft.clip["max_memory"] = f"{memory / 1e6:g}MB"
    if listed:
        draft.clip["topics"] = [topic.topic for topic in listed]
    _anomalies(draft, root.section("anomaly"), {topic.topic for topic in listed})
    if left := sorted({*root.others(), *(f"topics.{key}" for topic in topics for key in topic.others())}):
        draft.remarks.append(f"Not carried over, as robot.toml has no such setting: {', '.join(left)}.")
    return draft


def _load(path: Path) -> object:
    try:
        yaml = YAML()
        yaml.preserve_quotes = True
        return yaml.load(read_settings(path))
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or type(error).__name__
        raise ConfigError(f"{path}{place}: not valid YAML ({cause}). Correct it, and indent with spaces.") from None


def _add(
    draft: Draft, section: _Section, settings: dict[str, Setting], comment: str = "", *, is_active: bool = True
) -> None:
    section.finish()
    draft.add("outcomes", comment, is_active=is_active, **settings)


def _anomalies(draft: Draft, anomaly: _Section, topics: set[str]) -> None:
    _stall(draft, anomaly, topics)
    if anomaly.get("path_deviation") is not None:
        _path_deviation(draft, anomaly.section("path_deviation"))
    if anomaly.get("battery_low") is not None:
        battery = anomaly.section("battery_low")
        what: dict[str, Setting] = {
            "preset": "low_battery",
            "name": battery.text("name", "battery_low"),
            "topic": battery.text("topic"),
        }
        what |= {"field": battery.text("field", "percentage"), "threshold": battery.number("threshold", 0.2)}
        _add(draft, battery, what | battery.timing(5, 600))
    for dropout in anomaly.sections("topic_dropout"):
        topic = dropout.text("topic")
        what = {"preset": "dropout", "name": dropout.text("name", f"dropout:{topic}"), "topic": topic}
        _add(
            draft,
            dropout,
            what
            | {"silence": dropout.duration("silence_seconds"), "cooldown": dropout.duration("cooldown_seconds", 60)},
        )
    for rule in anomaly.sections("rules"):
        _rule(draft, rule)
    for rule in anomaly.sections("compare_rules"):
        _comparison(draft, rule)
    anomaly.finish()


def _stall(draft: Draft, anomaly: _Section, topics: set[str]) -> None:
    """MissionDebug always runs it, but only where both topics are captured."""
    stall = anomaly.section("stall")
    motion, threshold = (
        stall.text("motion_topic", "/odom"),
        stall.number("velocity_threshold", anomaly.number("stall_velocity_threshold", 0.01)),
    )
    what: dict[str, Setting] = {
        "preset": "stall",
        "name": "stall",
        "topic": "/cmd_vel",
        "motion": motion,
        "threshold": threshold,
    }
    if (moving := stall.number("motion_threshold", threshold)) != threshold:
        what["motion_threshold"] = moving
    what["stale"] = stall.duration("stale_seconds", 1)
    what |= stall.timing(anomaly.number("stall_duration_seconds", 5), anomaly.number("cooldown_seconds", 30))
    is_active = topics >= {"/cmd_vel", motion} or (not topics and anomaly.get("stall") is not None)
    _add(
        draft,
        stall,
        what,
        "" if is_active else f"Off, because /cmd_vel and {motion} are not both captured.",
        is_active=is_active,
    )


def _path_deviation(draft: Draft, section: _Section) -> None:
    pose = section.text("pose_topic", "/tf")
    section.get("pose_child_frame")
    is_tf = pose.endswith("/tf")
    if is_tf:
        draft.remarks.append(
            "Path deviation is off: it needs a pose topic in the plan's frame, not /tf. Name one and uncomment it."
        )
    what: dict[str, Setting] = {
        "preset": "path_deviation",
        "name": "path_deviation",
        "topic": "/amcl_pose" if is_tf else pose,
    }
    what |= {"plan": section.text("plan_topic", "/plan"), "threshold": section.number("threshold_meters", 0.5)}
    _add(draft, section, what | section.timing(2, 30), is_active=not is_tf)


def _failure_kind(name: str) -> str:
    """Every MissionDebug rule is an anomaly, even one that has the name of a success."""
    return f"{name}_anomaly" if normal_kind(name) in ("heartbeat", "task_success") else name


def _rule(draft: Draft, rule: _Section) -> None:
    name, topic, field, timing = rule.text("name"), rule.text("topic"), rule.text("field"), rule.timing(0, 30)
    given = {key: value for key in _OPERATORS if (value := rule.get(key)) is not None}
    rule.finish()
    if len(given) != 1:
        raise rule.error("", f"needs exactly one of {', '.join(_OPERATORS)} in the rule {name!r}")
    ((key, value),) = given.items()
    if key not in ("equals", "not_equals"):
        value = rule.number(key)
    elif not isinstance(value, str | int | float):
        raise rule.error(key, "must be a number, text, true or false")
    elif type(value) is str:
        value = _OLD_BOOLEANS.get(value, value)
    what: dict[str, Setting] = {
        "name": name,
        "topic": topic,
        "outcome_kind": _failure_kind(name),
        "when": f"{field} {_OPERATORS[key]} {literal(value)}",
    }
    _add(draft, rule, what | timing)


def _comparison(draft: Draft, rule: _Section) -> None:
    name, ours, theirs, test = (
        rule.text("name"),
        rule.section("a"),
        rule.section("b"),
        rule.text("op"),
    )
    if test not in _TESTS:
        raise rule.error("op", f"must be one of {', '.join(_TESTS)}")
    what: dict[str, Setting] = {
        "preset": "compare",
        "name": name,
        "outcome_kind": _failure_kind(name),
        "topic": ours.text("topic"),
        "field": ours.text("field"),
    }
    what |= {"other_topic": theirs.text("topic"), "other_field": theirs.text("field"), "test": _TESTS[test]}
    what |= {"threshold": rule.number("threshold"), "stale": rule.duration("stale_seconds", 1)}
    _add(draft, rule, what | rule.timing(0, 30))
