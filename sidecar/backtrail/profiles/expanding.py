"""Turns a matched profile into the entries of a robot.toml."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Protocol

from backtrail.model.toml_values import duration_ns
from backtrail.model.v1.recording_pb2 import Topic
from backtrail.profiles.files import EXPANDING_KEYS, OTHERS, PLACEHOLDER, Table, placeholders
from backtrail.profiles.matching import Match

OTHER_DECISIONS = f"{{{OTHERS}}}"
"""Left in `inputs` for the caller, who knows the decisions that no stack has."""

# The cause comes before the stack's timeout starts to run.
_MARGIN_S = 5
_LONGEST_WINDOW_S = 300
_EXPRESSIONS = ("when", "features")
_WORDS = {"and", "or", "not", "true", "false"}
# A plain field of the rule's own topic, or of another. It is no function, list or part of a filter.
_FIELD = re.compile(r"(?<![\w.{}\]/`])(?:\{(\w+)\}\.)?([A-Za-z_][\w.]*)(?![\w.(\[])")


class Values(Protocol):
    """What the first messages of a recording said."""

    def text(self, topic: str, path: str) -> str | None: ...
    def parameter(self, name: str) -> float | None: ...


@dataclass
class Expanded:
    table: str
    settings: Table
    about: str = ""
    otherwise: bool = False
    """It is for the messages that no other rule or routine of its topic describes."""


@dataclass
class Lack:
    """A rule that cannot be made."""

    name: str
    kind: str
    topic: str
    """The name that it would have, if it is absent."""
    is_absent: bool
    path: str = ""
    """The field that it lacks. With none, a topic that is there cannot be decoded."""


@dataclass
class Expansion:
    entries: list[Expanded] = field(default_factory=list)
    lacks: list[Lack] = field(default_factory=list)
    routine: list[tuple[str, str]] = field(default_factory=list)
    """A topic and a condition."""


def expand(found: Match, values: Values) -> Expansion:
    """Of the entries of one table with one name, the first that fits is taken, with any other streams of its topic."""
    expander, result = _Expander(found, values), Expansion()
    done: dict[tuple[str, str], str | None] = {}
    lacks: dict[str, list[Lack]] = {}
    for table, _, entry in found.profile.entries():
        if done.get((table, entry["name"]), entry["topic"]) != entry["topic"]:
            continue
        if made := list(expander.entries(table, entry)):
            result.entries += made
            done[table, entry["name"]] = None if table == "outcomes" else entry["topic"]
        if table == "outcomes":
            lacks[entry["name"]] = [] if made else lacks.get(entry["name"], [])
            lacks[entry["name"]] = lacks[entry["name"]] or list(expander.lacks(entry))
    result.lacks = [lack for some in lacks.values() for lack in some]
    expander.connect(result.entries)
    for routine in found.profile.routine:
        result.routine += [(e.settings["topic"], e.settings["when"]) for e in expander.entries("", vars(routine))]
    return result


class _Expander:
    def __init__(self, found: Match, values: Values) -> None:
        self._found, self._values, self._profile = found, values, found.profile

    def entries(self, table: str, entry: Table) -> Iterator[Expanded]:
        is_stream, own = table in ("decisions", "signals"), placeholders(entry["topic"])[0]
        usable = {
            role: topics[0]
            for role, topics in self._found.bound.items()
            if topics[0].decoded and not (is_stream and topics[0].topic in self._found.silent)
        }
        for topic in self._found.bound.get(own, []):
            if (is_stream and topic.topic in self._found.silent) or not (topic.decoded or table == "decisions"):
                continue
            roles = {role: each for role, each in usable.items() if role != own} | {own: topic}
            if self._needed(entry) <= roles.keys() and not any(_missing(entry.get("when", ""), topic, roles)):
                settings = self._settings(entry, topic, roles)
                if is_stream and "features" in entry and not {"fields", "features"} & settings.keys():
                    continue
                if "name" in entry:
                    settings["name"] = self._name(entry["name"], own, topic, is_stream)
                yield Expanded(table, settings, entry.get("about", ""), entry.get("otherwise", False))

    def lacks(self, entry: Table) -> Iterator[Lack]:
        kind, needed = entry.get("outcome_kind") or entry.get("preset", ""), sorted(self._needed(entry))
        found, own = self._found, placeholders(entry["topic"])[0]
        if any(role not in found.bound and role not in found.absent for role in needed):
            return
        name = entry["name"] + (f" ({found.namespace})" if not found.is_alone and found.namespace else "")
        # A rule that only needs a missing topic on the side is named too: it is as blind.
        for role in sorted(needed, key=lambda role: role != own):
            if role in found.absent:
                names = self._profile.topics[role].names
                usual = self._usual(names)
                place = "" if self._profile.topics[role].shared else found.namespace
                yield Lack(name, kind, f"{place}/{usual}", is_absent=True)
                return
            if undecoded := [topic for topic in found.bound[role] if not topic.decoded]:
                yield from (Lack(name, kind, topic.topic, is_absent=False) for topic in undecoded)
                return
        roles = {role: topics[0] for role, topics in found.bound.items()}
        for topic in found.bound[own]:
            for lacking, path in islice(_missing(entry.get("when", ""), topic, roles), 1):
                yield Lack(name, kind, lacking.topic, is_absent=False, path=path)

    def _usual(self, names: Sequence[str]) -> str:
        """The shortest name at the depth of the robot's other topics: PX4's lie under `fmu/out` over ROS 2."""
        found = self._found
        folders = {
            t.topic.removeprefix(found.namespace).lstrip("/").rpartition("/")[0] for t in chain(*found.bound.values())
        }
        plain = [name.rstrip("*") for name in names if "*" not in name.rstrip("*") and name.strip("*")]
        return min(plain, key=lambda name: (name.rpartition("/")[0] not in folders, len(name)), default=names[0])

    def connect(self, entries: list[Expanded]) -> None:
        """Fills in `inputs`. A part that the robot lacks stands for its own inputs, so the chain stays whole."""
        followed = {entry.settings["topic"] for entry in entries if entry.table != "outcomes"}
        streams = reversed([*self._profile.decisions, *self._profile.signals])
        upstream = {stream["topic"]: stream.get("inputs", []) for stream in streams}
        for settings in (entry.settings for entry in entries if "inputs" in entry.settings):
            wanted, inputs = list(settings.pop("inputs")), []
            for given in wanted:
                topics = [topic.topic for topic in self._found.bound.get(given.strip("{}"), [])]
                if given == OTHER_DECISIONS or not PLACEHOLDER.fullmatch(given):
                    inputs.append(given)
                elif present := [topic for topic in topics if topic in followed]:
                    inputs += present
                else:
                    wanted += [further for further in upstream.get(given, []) if further not in wanted]
            if inputs := [name for name in dict.fromkeys(inputs) if name != settings["topic"]]:
                settings["inputs"] = inputs

    def _needed(self, entry: Table) -> set[str]:
        essential = {key: value for key, value in entry.items() if key not in ("inputs", "features", "about")}
        return {*placeholders(essential), *entry.get("needs", [])} - self._profile.frames.keys()

    def _name(self, name: str, role: str, topic: Topic, is_stream: bool) -> str:
        """A rule's name is part of its incidents' ids, so it does not depend on what else was recorded."""
        found = self._found
        if self._profile.topics[role].each:
            return name if is_stream and len(found.bound[role]) == 1 else f"{name} on {topic.topic}"
        is_own = not found.is_alone if is_stream else topic.topic.startswith(f"{found.namespace}/")
        return f"{name} ({found.namespace})" if found.namespace and is_own else name

    def _settings(self, entry: Table, topic: Topic, roles: Mapping[str, Topic]) -> Table:
        settings = {key: value for key, value in entry.items() if key not in EXPANDING_KEYS}
        known = {*roles, *self._profile.frames} if topic.decoded else set()
        features = {name: text for name, text in entry.get("features", {}).items() if known >= {*placeholders(text)}}
        narrowed: Table = {"features": features, "fields": [f for f in entry.get("fields", []) if _has(topic, f)]}
        # Robots that share a topic, such as /tf, are told apart by the names of their features.
        if not self._found.is_alone and not topic.topic.startswith(f"{self._found.namespace}/"):
            suffix = re.sub(r"\W", "_", self._found.namespace)
            narrowed["features"] = {f"{name}{suffix}": text for name, text in features.items()}
        for key in ("units", "names"):
            narrowed[key] = {path: v for path, v in entry.get(key, {}).items() if _has(topic, path) or path in features}
        settings = {key: narrowed.get(key, value) for key, value in settings.items() if narrowed.get(key, True)}
        if "outlasts" in entry:
            settings["window"] = self._window(entry)
        return {
            key: v if key == "inputs" else self._filled(v, roles, key in _EXPRESSIONS) for key, v in settings.items()
        }

    def _filled(self, value: Any, roles: Mapping[str, Topic], is_expression: bool) -> Any:
        def fill(placeholder: re.Match[str]) -> str:
            if placeholder[1] not in roles:
                return self._frame(placeholder[1])
            return spelled(roles[placeholder[1]].topic) if is_expression else roles[placeholder[1]].topic

        if isinstance(value, dict):
            return {key: self._filled(inner, roles, is_expression) for key, inner in value.items()}
        if isinstance(value, str):
            return PLACEHOLDER.sub(fill, value.replace("\n", " ") if is_expression else value)
        return value

    def _frame(self, name: str) -> str:
        """A frame that is said to be another of the profile's too, as by a plan in `odom`, takes its default."""
        stated = {other: self._stated_frame(other) for other in self._profile.frames}
        is_sole = list(stated.values()).count(stated[name]) == 1
        return stated[name] if stated[name] and is_sole else self._profile.frames[name].default

    def _stated_frame(self, name: str) -> str:
        frame = self._profile.frames[name]
        topics = (topic.topic for role in frame.topics for topic in self._found.bound.get(role, []))
        texts = (self._values.text(topic, frame.field) or "" for topic in topics)
        return next((text.lstrip("/") for text in texts if re.fullmatch(r"[\w/.-]{1,100}", text)), "")

    def _window(self, entry: Table) -> str:
        logged = ((self._values.parameter(name), default) for name, default in entry["outlasts"].items())
        timeout_s = max((default if value is None else value for value, default in logged), default=0)
        # The test is false for NaN.
        window_s = math.ceil(timeout_s) + _MARGIN_S if 0 <= timeout_s < _LONGEST_WINDOW_S else _LONGEST_WINDOW_S
        return f"{max(window_s, duration_ns(entry.get('window', '5s')) / 1e9):g}s"


def spelled(topic: str) -> str:
    """A topic as a rule spells it."""
    name = topic if topic.startswith("/") else f"/{topic}"
    return name if re.fullmatch(r"(/\w+)+", name, re.ASCII) else f"`{name}`"


def _has(topic: Topic, path: str) -> bool:
    start = re.sub(r"\[-?\d+\]", "[:]", path)
    return any(each.path == start or each.path.startswith((f"{start}.", f"{start}[")) for each in topic.fields)


def _missing(when: str, topic: Topic, roles: Mapping[str, Topic]) -> Iterator[tuple[Topic, str]]:
    """The plain fields that a condition reads and this release of the types lacks. Headers are not listed."""
    bare = re.sub(r'"(?:\\.|[^"\\])*"|`[^`]*`|\{[^{}]*[=<>][^{}]*\}', "``", when)
    read = ((roles.get(role, topic), path) for role, path in _FIELD.findall(bare) if path not in _WORDS)
    return ((own, path) for own, path in read if own.fields and not _has(own, path) and not path.startswith("header."))
