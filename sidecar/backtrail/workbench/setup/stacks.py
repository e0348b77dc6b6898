"""Puts what the stack profiles know of some topics into a draft."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from backtrail import _core
from backtrail.model.errors import ConfigError
from backtrail.model.kinds import is_failure
from backtrail.model.v1.recording_pb2 import Topic
from backtrail.profiles import files
from backtrail.profiles.expanding import OTHER_DECISIONS, Expanded, expand
from backtrail.profiles.files import PLACEHOLDER, Profile, ProfileFile, Table
from backtrail.profiles.matching import Match, is_under, match
from backtrail.workbench.setup.detectors import Blindness, Feed
from backtrail.workbench.setup.drafts import Draft, Entry, literal, table_text
from backtrail.workbench.setup.glimpsing import Glimpse

# A decision that no stack has may steer one that a stack has, unless it is a command, which more likely follows.
_COMMAND = re.compile(r"cmd|command|setpoint|trajectory|vel", re.IGNORECASE)


def profiles() -> list[Profile]:
    """The user's first. One replaces the bundled profile with the same file name."""
    own: dict[str, Profile] = {}
    for path in files.own_paths():
        own.setdefault(path.stem, checked(path))
    return [*own.values(), *(profile for stem, profile in files.bundled().items() if stem not in own)]


def checked(path: Path) -> Profile:
    """Each entry is tried as robot.toml, so that a fault is found in its own file and whatever the recording."""
    file = files.read_profile(path)
    routines = [("routine", number, vars(routine)) for number, routine in enumerate(file.profile.routine)]
    for table, number, entry in (*file.profile.entries(), *routines):
        _try(file, table, number, entry)
    return file.profile


def _try(file: ProfileFile, table: str, number: int, entry: files.Table) -> None:
    settings = {key: value for key, value in entry.items() if key not in files.EXPANDING_KEYS}
    settings |= {"outcome_kind": "routine"} if table == "routine" else {}
    if entry.get("otherwise") and "when" not in entry:
        raise file.error((table, number, "otherwise"), "`otherwise` needs a `when`")
    text = table_text("outcomes" if table == "routine" else table, settings)
    try:
        _core.Config(PLACEHOLDER.sub(r"/\1", text), "")
    except ConfigError as error:
        found = re.match(r"\W*line (\d+)[^:]*: (.*)", str(error), re.DOTALL)
        key = ["", *settings][min(int(found[1]) - 1, len(settings))] if found else ""
        raise file.error((table, number, key), found[2] if found else str(error)) from None


class Stacks:
    """Call `connect` once the draft has its other entries too."""

    def __init__(
        self, draft: Draft, topics: Sequence[Topic], silent: Collection[str], glimpse: Glimpse, feed: Feed
    ) -> None:
        self._draft = draft
        self._streams: list[tuple[Match, list[Entry]]] = []
        self.claimed: set[str] = set()
        self._described: dict[str, list[str]] = {}
        """By topic, the conditions that a general rule leaves to others."""
        blindness = Blindness(feed, {topic.topic: topic for topic in topics})
        matches = match(profiles(), topics, silent)
        logs = {topic.topic for topic in topics if topic.schema == "rcl_interfaces/msg/Log"}
        self._logged: list[tuple[Table, str]] = []
        """Rules on a log that several robots share, each with its robot's namespace."""
        for found in matches:
            expansion = expand(found, glimpse)
            fleet = [other.namespace for other in matches if other.profile is found.profile]
            for made in expansion.entries if all(fleet) and not found.is_alone else ():
                is_shared = made.settings["topic"] in logs and not is_under(made.settings["topic"], found.namespace)
                if is_shared and "when" in made.settings:
                    self._narrow(made.settings, found.namespace)
            added = [entry for made in expansion.entries if (entry := self._add(found, made))]
            self._streams.append((found, [entry for entry in added if entry.table != "outcomes"]))
            self.claimed |= found.claimed() | {entry.settings["topic"] for entry in added}
            for topic, when in expansion.routine:
                self._described.setdefault(topic, []).append(when)
            for lack in (lack for lack in expansion.lacks if is_failure(lack.kind)):
                if lack.path:
                    draft.blind.append(blindness.unfit(lack.name, lack.kind, lack.topic, lack.path))
                else:
                    tell = blindness.absent if lack.is_absent else blindness.undecoded
                    draft.blind.append(tell(lack.name, lack.kind, lack.topic))
            if found.profile.marks:
                draft.stacks.append((found.profile.title, found.namespace))

    def _narrow(self, rule: Table, namespace: str) -> None:
        """Keeps a rule to one robot's nodes, whose loggers are named as `r1.bt_navigator` is."""
        logger = literal(f"{namespace[1:].replace('/', '.')}.")
        rule["when"] = f"({rule['when']}) and contains(name, {logger})"
        rule["name"] += f" ({namespace})"
        self._logged.append((rule, namespace))

    def _add(self, found: Match, made: Expanded) -> Entry | None:
        settings, entries = made.settings, self._draft.entries
        if made.table == "outcomes":
            described = self._described.setdefault(settings["topic"], [])
            if not made.otherwise:
                described += [settings["when"]] if "when" in settings else []
            elif described:
                others = " or ".join(f"({when})" for when in dict.fromkeys(described))
                settings["when"] = f"({settings['when']}) and not ({others})"
        # Robots that share a topic, such as /rosout, bring the same entry for it.
        same = [entry for entry in entries if (entry.table, entry.settings["topic"]) == (made.table, settings["topic"])]
        if any(all(e.settings.get(key) == settings.get(key) for key in ("when", "fields", "features")) for e in same):
            return None
        if made.table == "outcomes" and any(e.settings.get("name") == settings["name"] for e in entries):
            settings["name"] += f" ({found.profile.title})"
        entries.append(Entry(made.table, settings, f"{found.profile.title}. {made.about}".strip()))
        return entries[-1]

    def connect(self) -> None:
        """Lets the decisions that no stack has steer those that one has, and keeps robots' failures apart."""
        stacks = [(found, entries) for found, entries in self._streams if found.profile.marks]
        known = {entry.settings["topic"] for _, entries in stacks for entry in entries}
        loose = [entry.settings["topic"] for entry in self._draft.active("decisions")]
        loose = [topic for topic in dict.fromkeys(loose) if topic not in known]
        for found, entries in self._streams:
            namespaces = [other.namespace for other, _ in stacks if other.profile is found.profile]
            own = [topic for topic in loose if _robot_of(topic, namespaces) in (found.namespace, "")]
            steering = [topic for topic in own if not _COMMAND.search(topic.rpartition("/")[2])]
            for settings in (entry.settings for entry in entries):
                given = settings.pop("inputs", [])
                inputs = [name for each in given for name in (steering if each == OTHER_DECISIONS else [each])]
                if inputs := [name for name in dict.fromkeys(inputs) if name != settings["topic"]]:
                    settings["inputs"] = inputs
            for rule in self._draft.active("outcomes") if found.profile.window_s else ():
                if found.is_alone or _robot_of(rule.settings["topic"], namespaces) == found.namespace:
                    rule.settings.setdefault("window", f"{found.profile.window_s:g}s")
            if not found.is_alone:
                reaching = [entry.settings["topic"] for entry in entries] + own
                for rule in self._draft.active("outcomes"):
                    if found.namespace and _robot_of(rule.settings["topic"], namespaces) == found.namespace:
                        rule.settings.setdefault("inputs", list(dict.fromkeys(reaching)))
                for settings in (settings for settings, namespace in self._logged if namespace == found.namespace):
                    settings.setdefault("inputs", list(dict.fromkeys(reaching)))


def _robot_of(topic: str, namespaces: Sequence[str]) -> str:
    return max((namespace for namespace in namespaces if is_under(topic, namespace)), key=len, default="")
