"""adapter.toml, which says where a robot's model, code and policies are, and where its numbers lie in a recording."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple

from backtrail.model.toml_values import Duration, KeyValueError, Read, RelativePath, Section, Several, relative_path

MOST_FIELDS = 4096
MOST_STEPS = 1_000_000
RESERVED = ("delay", "policy", "push")
_NAME = r"[^\W\d]\w*(?:\[\d{1,5}\])*"


class Place(NamedTuple):
    """One number, or one list of them, in a recording."""

    topic: str
    field: str

    def __str__(self) -> str:
        return f"{self.topic}.{self.field}"


class PolicySource(NamedTuple):
    path: Path
    function: str
    """Empty for an ONNX file."""


def _topic(value: object, _folder: Path) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"/?[^\s.]+", value.strip()):
        raise ValueError('must be a topic, such as "/estimate"')
    return "/" + value.strip().removeprefix("/")


def _place(value: object, folder: Path) -> Place:
    topic, _, path = value.strip().removesuffix("[:]").partition(".") if isinstance(value, str) else ("", "", "")
    if not topic or not re.fullmatch(rf"{_NAME}(\.{_NAME})*", path):
        raise ValueError('must be a topic and a field, such as "/state.values"')
    return Place(_topic(topic, folder), path)


def _fields(value: object, _folder: Path) -> tuple[str, ...]:
    fields: list[str] = []
    for each in value if isinstance(value, list) else [value]:
        text = re.sub(r"\s", "", each) if isinstance(each, str) else ""
        found = re.fullmatch(rf"({_NAME}(?:\.{_NAME})*)(?:\[(\d{{0,5}}):(\d{{1,5}})\])?", text)
        if not found or (found[3] and int(found[3]) <= int(found[2] or 0)):
            raise ValueError('must list fields, such as ["pitch", "twist.linear.x", "position[0:12]"]')
        fields += [f"{found[1]}[{at}]" for at in range(int(found[2] or 0), int(found[3]))] if found[3] else [text]
        if len(fields) > MOST_FIELDS:
            raise ValueError(f"must name at most {MOST_FIELDS:,} numbers")
    if not fields:
        raise ValueError("must name at least one field")
    return tuple(fields)


def _source(value: object, folder: Path) -> PolicySource:
    found = re.fullmatch(r"(.+\.py)\s*:\s*(\w+)|(.+\.onnx)", value.strip(), re.I) if isinstance(value, str) else None
    if not found:
        raise ValueError('must be a function, as in "policy.py:act", or an ONNX file, as in "policy.onnx"')
    return PolicySource(relative_path(found[1] or found[3], folder), found[2] or "")


@dataclass(frozen=True)
class Stream(Section):
    topic: Annotated[str, Read(_topic)]
    fields: Annotated[tuple[str, ...], Read(_fields)]


@dataclass(frozen=True)
class Parameter(Section):
    name: str
    default: float
    recorded: Annotated[Place | None, Read(_place)] = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^\W\d]\w{0,99}", self.name) or self.name in RESERVED:
            raise KeyValueError("name", f"a parameter's name is one word, and none of {', '.join(RESERVED)}")


@dataclass(frozen=True)
class Policy(Section):
    name: str
    source: Annotated[PolicySource, Read(_source)]
    files: Several[RelativePath] = ()


@dataclass(frozen=True)
class Declared(Section):
    embodiment: str
    period: Duration
    observations: Several[Stream]
    actions: Several[Stream]
    policies: Several[Policy]
    commands: Several[Stream] = ()
    parameters: Several[Parameter] = ()
    model: RelativePath | None = None
    code: RelativePath | None = None
    state: Several[Annotated[Place, Read(_place)]] = ()
    tolerance: float = 0.001
    episode: Duration = 6 * 10**9

    def __post_init__(self) -> None:
        if not 10**5 <= self.period <= 10**10:
            raise KeyValueError("period", "`period` is the time of one decision, from 100us to 10s")
        if not 2 <= self.episode // self.period <= MOST_STEPS:
            raise KeyValueError("episode", f"`episode` must be from 2 to {MOST_STEPS:,} periods")
        if self.tolerance <= 0:
            raise KeyValueError("tolerance", "`tolerance` must be above 0")
        for key in ("observations", "actions", "policies"):
            if not getattr(self, key):
                raise KeyValueError(key, f"`{key}` must have at least one entry")
        _refuse_twice("policies", [each.name for each in self.policies])
        _refuse_twice("parameters", [each.name for each in self.parameters])
        for key in ("observations", "commands", "actions"):
            _refuse_twice(key, list(map(str, _places(getattr(self, key)))))
        _refuse_twice("commands", list(map(str, _places([*self.observations, *self.commands]))))


@dataclass(frozen=True)
class Adapter(Declared):
    path: Path = field(default_factory=Path)

    @property
    def period_s(self) -> float:
        return self.period / 1e9

    @property
    def places(self) -> dict[str, list[Place]]:
        """The columns of a tape's arrays, by the array's name. A parameter that is not recorded has no topic."""
        return {
            "observation": _places(self.observations),
            "command": _places(self.commands),
            "action": _places(self.actions),
            "parameters": [each.recorded or Place("", each.name) for each in self.parameters],
        }

    def policy(self, name: str) -> Policy | None:
        return next((each for each in self.policies if each.name == name), None)

    def lacks_policy(self, name: str) -> str:
        return (
            f"{self.path} has no policy {name[:100]!r}, only {', '.join(each.name for each in self.policies)}. "
            "Policies are loaded only from there: add it under [[policies]], and give its name."
        )


def read_adapter(path: Path) -> Adapter:
    from backtrail.model.toml_file import read_toml

    return Adapter(**vars(read_toml(path, Declared)), path=path.absolute())


def by_topic(places: Sequence[Place]) -> dict[str, list[int]]:
    """The columns that each topic has."""
    columns: dict[str, list[int]] = {}
    for at, place in enumerate(places):
        columns.setdefault(place.topic, []).append(at)
    return columns


def _places(streams: Sequence[Stream]) -> list[Place]:
    return [Place(stream.topic, name) for stream in streams for name in stream.fields]


def _refuse_twice(key: str, names: Sequence[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise KeyValueError(key, f"`{twice[0]}` is named twice. Keep one")
