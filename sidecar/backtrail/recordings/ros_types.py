"""ROS types from .msg, .srv, .action and IDL text and from rosbags' standard sets, all as .msg lines."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosbags.interfaces.typing import Typesdict

_NUMBERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)] + ["float32", "float64"]
_PRIMITIVES = {*_NUMBERS, "bool", "byte", "char", "string", "wstring", "time", "duration"}
_ROS1_TIMES = {"builtin_interfaces/Time": "time", "builtin_interfaces/Duration": "duration"}
_LINE = re.compile(
    r"(?P<type>[A-Za-z]\w*(?:/\w+){0,2})(?P<shape>(?:<=\d+)?(?:\[(?:<=)?\d*\])?)\s+(?P<name>[A-Za-z_]\w*)"
    r"(?:\s*=\s*(?P<value>.*)|\s*#.*|\s+(?P<default>.*))?",
    re.ASCII,
)
_DEFAULT = re.compile(r"""[-+.\d\["']|true|false|nan|inf""", re.IGNORECASE)
_PARTS = {1: ("",), 2: ("_Request", "_Response"), 3: ("_Goal", "_Result", "_Feedback")}
GENERATED_SUFFIX = re.compile(r"_(?:Request|Response|Event|Goal|Result|Feedback|FeedbackMessage)$")


@dataclass(frozen=True)
class RosType:
    text: str
    uses: tuple[str, ...]


Types = dict[str, RosType]
"""By `package/Name`."""


def short_name(name: str) -> str:
    """`package/Name` of `package/msg/Name`."""
    parts = name.replace("::", "/").split("/")
    return f"{parts[0]}/{parts[-1]}"


def from_msg(name: str, text: str) -> Types:
    """A message, or the messages that ROS derives from a service or an action. Raises ValueError with the line."""
    parts: list[list[tuple[int, str]]] = [[]]
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        line = line.strip()
        if line.startswith("---"):
            parts.append([])
        elif line and not line.startswith("#"):
            parts[-1].append((number, line))
    if len(parts) not in _PARTS:
        raise ValueError("it has more than three parts between `---` lines")
    if len(parts) > 1:
        name = GENERATED_SUFFIX.sub("", name)
    package = name.partition("/")[0]
    types = {name + suffix: _parse(package, part) for suffix, part in zip(_PARTS[len(parts)], parts, strict=True)}
    return _with_wrappers(types) if len(parts) > 1 else types


def _with_wrappers(types: Types) -> Types:
    """Adds the types in which a service's calls and an action's feedback are recorded."""
    wrappers: Types = {}
    for name in types:
        base = GENERATED_SUFFIX.sub("", name)
        if name.endswith("_Request"):
            lines = f"service_msgs/ServiceEventInfo info\n{name}[<=1] request\n{base}_Response[<=1] response"
            wrappers |= from_msg(f"{base}_Event", lines)
        elif name.endswith("_Feedback"):
            wrappers |= from_msg(f"{base}_FeedbackMessage", f"unique_identifier_msgs/UUID goal_id\n{name} feedback")
    return wrappers | types


def _parse(package: str, lines: list[tuple[int, str]]) -> RosType:
    text, uses = [], []
    for number, line in lines:
        match = _LINE.fullmatch(line)
        if not match or (match["default"] and "string" not in match["type"] and not _DEFAULT.match(match["default"])):
            raise ValueError(f"line {number}, {line[:80]!r}, is neither `type name` nor `type NAME=value`")
        kind, value = match["type"], match["value"]
        if kind not in _PRIMITIVES:
            if "/" not in kind and not kind[0].isupper():
                raise ValueError(f"line {number} has the type {kind!r}, which ROS does not have")
            kind = "std_msgs/Header" if kind == "Header" else short_name(kind if "/" in kind else f"{package}/{kind}")
            uses.append(kind)
        if value is not None and "string" not in kind:
            value = value.partition("#")[0].strip()
        text.append(f"{kind}{match['shape']} {match['name']}{'' if value is None else f'={value}'}\n")
    return RosType("".join(text), tuple(uses))


def from_idl(text: str) -> Types:
    """Raises ValueError."""
    from rosbags.typesys import TypesysError, get_types_from_idl

    try:
        parsed = get_types_from_idl(re.sub(r"(?m)^[ \t]*#.*$", "", text.removeprefix("\ufeff")))
    except (TypesysError, AssertionError, LookupError, TypeError, RecursionError) as error:
        raise ValueError("it is not IDL as ROS 2 writes it") from error
    return _with_wrappers({short_name(name): _render(*definition, ros1=False) for name, definition in parsed.items()})


def standard(name: str, distro: str) -> RosType | None:
    """`distro` is a ROS 2 distribution, or `noetic`. A type that it lacks comes from the nearest later one."""
    from rosbags.typesys import Stores

    # The names are in alphabetical order by release.
    stores = sorted(store.value for store in Stores if store.value.startswith("ros2_"))
    own = f"ros2_{distro}" if f"ros2_{distro}" in stores else "ros2_humble"
    for store in ["ros1_noetic"] if distro == "noetic" else stores[stores.index(own) :]:
        if definition := _store(store).get(name.replace("/", "/msg/")):
            return _render(*definition, ros1=distro == "noetic")
    return None


@cache
def _store(name: str) -> Typesdict:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores(name)).fielddefs


def _render(constants: list[Any], fields: list[Any], ros1: bool) -> RosType:
    from rosbags.interfaces import Nodetype

    lines = [f"{kind} {name}={int(v) if isinstance(v, bool) else v}" for name, kind, v in constants]
    lines, uses = [line for line in lines if "\n" not in line], []
    for name, (node, detail) in fields:
        if name == "structure_needs_at_least_one_member":
            continue
        shape = ""
        if node in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            shape = f"[{detail[1]}]" if node == Nodetype.ARRAY else f"[<={detail[1]}]" if detail[1] else "[]"
            node, detail = detail[0]
        if node == Nodetype.BASE:
            kind = f"{detail[0]}<={detail[1]}" if detail[1] else detail[0]
        elif ros1 and short_name(detail) in _ROS1_TIMES:
            kind = _ROS1_TIMES[short_name(detail)]
        elif detail in _PRIMITIVES:
            kind = detail
        else:
            uses.append(kind := short_name(detail))
        # rosbags renames fields that are Python keywords.
        lines.append(f"{kind}{shape} {name[:-1] if name.endswith('_') and keyword.iskeyword(name[:-1]) else name}")
    return RosType("".join(f"{line}\n" for line in lines), tuple(uses))
