"""A profile's format, and where the files are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from backtrail.model.errors import ConfigError
from backtrail.model.kinds import normal_kind
from backtrail.model.toml_file import error_at, nearest, parse_toml
from backtrail.model.toml_lines import Place, tomllib
from backtrail.model.toml_values import Section
from backtrail.model.typed_text import read_settings

Table = dict[str, Any]

VARIABLE = "BACKTRAIL_PROFILES"
PLACEHOLDER = re.compile(r"\{(\w+)\}")
OTHERS = "others"
TABLES = ("decisions", "signals", "outcomes")
EXPANDING_KEYS = ("about", "needs", "outlasts", "otherwise")
"""An entry's keys that are not robot.toml's."""
MOST_ENTRIES = 500

_NAME = re.compile(r"(?:[\w/*-]|\([\w*|-]+\)){1,200}", re.ASCII)
_MOST_STARS = 4


@dataclass(frozen=True)
class Role(Section):
    """A part that some topic plays in a stack."""

    types: list[str]
    names: list[str] = field(default_factory=lambda: ["**"])
    each: bool = False
    shared: bool = False
    expected: bool = False


@dataclass(frozen=True)
class Frame(Section):
    topics: list[str]
    field: str
    default: str


@dataclass(frozen=True)
class Routine(Section):
    """Messages that look like a failure to a general rule, and are none."""

    topic: str
    when: str
    needs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Profile(Section):
    title: str
    topics: dict[str, Role]
    only: Literal["", "ros1", "ros2"] = ""
    marks: list[str] = field(default_factory=list)
    least_marks: int = 1
    window_s: float = 0
    frames: dict[str, Frame] = field(default_factory=dict)
    decisions: list[Table] = field(default_factory=list)
    signals: list[Table] = field(default_factory=list)
    outcomes: list[Table] = field(default_factory=list)
    routine: list[Routine] = field(default_factory=list)

    def entries(self) -> Iterator[tuple[str, int, Table]]:
        for table in TABLES:
            yield from ((table, number, entry) for number, entry in enumerate(getattr(self, table)))


@dataclass(frozen=True)
class ProfileFile:
    path: Path
    text: str
    profile: Profile

    def error(self, place: Place, said: str) -> ConfigError:
        return error_at(self.text, str(self.path), place, said)


@cache
def bundled() -> dict[str, Profile]:
    """By the file's stem. The tests check them, so that no run has to."""
    profiles = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        data["topics"] = {name: Role(**table) for name, table in data["topics"].items()}
        data["frames"] = {name: Frame(**table) for name, table in data.get("frames", {}).items()}
        data["routine"] = [Routine(**table) for table in data.get("routine", [])]
        profiles[path.stem] = Profile(**data)
    return profiles


def own_paths() -> list[Path]:
    """The user's: those that the variable names, and then those in the home folder."""
    named = [Path(os.path.expanduser(given)) for given in os.environ.get(VARIABLE, "").split(os.pathsep) if given]  # noqa: PTH111
    if absent := [path for path in named if not os.path.exists(path)]:  # noqa: PTH110 (Path's can raise)
        raise ConfigError(f"{VARIABLE} names {absent[0]}, which does not exist. Give a profile, or a folder of them.")
    home = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "backtrail", "profiles")  # noqa: PTH111
    places = [[path] if os.path.isfile(path) else _in_folder(path) for path in (*named, home)]  # noqa: PTH113
    return [path for paths in places for path in paths]


def _in_folder(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.suffix.lower() == ".toml" and path.name[0] != ".")
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise ConfigError(f"The profiles in {folder} cannot be listed: {error.strerror}. Check its rights.") from None


def read_profile(path: Path) -> ProfileFile:
    """Checks all but the keys that go into robot.toml as they are."""
    text = read_settings(path)
    file = ProfileFile(path, text, parse_toml(text, Profile, str(path)))
    for place, said in _faults(file.profile):
        raise file.error(place, said)
    for entry in file.profile.outcomes:
        if isinstance(kind := entry.get("outcome_kind"), str):
            entry["outcome_kind"] = normal_kind(kind)
    return file


def _faults(profile: Profile) -> Iterator[tuple[Place, str]]:
    roles = list(profile.topics)

    def unknown(place: Place, names: list[str], known: list[str]) -> Iterator[tuple[Place, str]]:
        yield from ((place, f"`{n}` is not under [topics]; {nearest(n, known)}") for n in names if n not in known)

    if len(roles) + len(list(profile.entries())) > MOST_ENTRIES:
        yield ("topics",), f"a profile may have {MOST_ENTRIES} topics and entries in all. Split it"
    for name, role in profile.topics.items():
        if name == OTHERS or name in profile.frames or not re.fullmatch(r"\w+", name):
            yield ("topics", name), f"`{name}` cannot name a topic. Use one word that is no frame's, and not `{OTHERS}`"
        if not role.types or any(kind.count("*") > _MOST_STARS for kind in role.types):
            yield ("topics", name, "types"), '`types` must list some, such as ["nav_msgs/Path"]'
        if not role.names or not all(_NAME.fullmatch(n) and n.count("*") <= _MOST_STARS for n in role.names):
            yield ("topics", name, "names"), '`names` must list some, such as ["plan", "*/plan", "(left|right)/plan"]'
    yield from unknown(("marks",), profile.marks, roles)
    if profile.marks and not 1 <= profile.least_marks <= len(profile.marks):
        yield ("least_marks",), f"`least_marks` must be from 1 to the number of marks, {len(profile.marks)}"
    for name, frame in profile.frames.items():
        yield from unknown(("frames", name), frame.topics, roles)
    routines = [("routine", number, vars(routine)) for number, routine in enumerate(profile.routine)]
    for table, number, entry in (*profile.entries(), *routines):
        if not isinstance(entry.get("topic"), str) or not PLACEHOLDER.fullmatch(entry["topic"]):
            yield (table, number, "topic"), f'[[{table}]] needs `topic = "{{NAME}}"`, with a name from [topics]'
        if table != "routine" and not (isinstance(entry.get("name"), str) and entry["name"]):
            yield (table, number), f"[[{table}]] needs a `name`"
        for key, (kind, item, example) in _OWN_KEYS.items():
            value = entry.get(key, kind())
            items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
            if not isinstance(value, kind) or not all(isinstance(each, item) for each in items):
                yield (table, number, key), f"`{key}` must be like {example}"
        yield from unknown((table, number, "needs"), entry.get("needs", []), roles)
        for key, value in entry.items():
            known = roles if key == "topic" else [*roles, OTHERS] if key == "inputs" else [*roles, *profile.frames]
            yield from unknown((table, number, key), placeholders(value) if key != "about" else [], known)


# The keys that expanding reads, each with its type, that of its items, and an example.
_OWN_KEYS: dict[str, tuple[type, Any, str]] = {
    "about": (str, str, '"a sentence"'),
    "needs": (list, str, '["plan"]'),
    "outlasts": (dict, (int, float), "{ timeout = 10 }"),
    "otherwise": (bool, bool, "true"),
    "when": (str, str, '"level > 2"'),
    "window": (str, str, '"5s"'),
    "inputs": (list, str, '["{plan}"]'),
    "fields": (list, str, '["linear.x"]'),
    "features": (dict, str, '{ speed = "speed({odometry})" }'),
    "units": (dict, object, '{ "linear.x" = "m/s" }'),
    "names": (dict, dict, '{ mode = { 0 = "IDLE" } }'),
}


def placeholders(value: object) -> list[str]:
    if isinstance(value, str):
        return PLACEHOLDER.findall(value)
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [name for each in inner for name in placeholders(each)]
