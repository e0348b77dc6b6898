"""What the names of columns say: which hold the time and in what unit, and how dotted ones nest."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from backtrail.recordings.times import UNITS_NS

MAX_COLUMNS = 10_000
MAX_DEPTH = 64

_RECORDER_TIMES = {"logtime", "receivetime", "recvtime", "bagtime", "rosbagtimestamp"}
_TIMES = {"t", "ts", "time", "timestamp", "stamp", "datetime", "unixtime", "unixtimestamp", "epochtime", "zeit"}
_LESSER_TIMES = {"date", "epoch", "unix", "elapsed", "elapsedtime", "timeelapsed", "simtime", "rostime", "publishtime"}
_LESSER_TIMES |= {"headerstamp", "fieldheaderstamp", "msgheaderstamp", "headertimestamp", "timeboot", "zeitstempel"}
_QUALIFIERS = {"utc", "gmt", "iso", "8601", "iso8601", "local", "in", "unix", "epoch"}
_BARE_UNITS = {"sec", "secs", "seconds", "ms", "millis", "milliseconds", "micros", "nanoseconds"}
_INDEXES = {"index", "idx", "row", "rownumber", "seq", "sequence", "headerseq", "fieldheaderseq", "unnamed0"}
_INDEXES |= {"frameindex", "sampleindex"}


def words(name: str) -> list[str]:
    """`logTime (ms)` gives log, time, ms."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:200]))
    return re.findall(r"[^\W_]+", spaced.lower())


def key(name: str) -> str:
    """The same for every spelling of a name: any case, with spaces, hyphens or underscores."""
    return "".join(words(name))


def split_unit(name: str) -> tuple[str, int | None]:
    """The key of a name less its unit of time, and that unit in nanoseconds."""
    parts, unit_ns = words(name), None
    while len(parts) > 1 and (parts[-1] in _QUALIFIERS or (unit_ns is None and parts[-1] in UNITS_NS)):
        unit_ns = UNITS_NS.get(parts.pop(), unit_ns)
    if unit_ns is None and len(parts) == 1:
        if parts[0] in _BARE_UNITS:
            return "", UNITS_NS[parts[0]]
        if joined := re.fullmatch(r"(time|timestamp)([num]s)", parts[0]):
            return joined[1], UNITS_NS[joined[2]]
    return "".join(parts), unit_ns


def is_index(name: str) -> bool:
    return key(name) in _INDEXES


def is_id(name: str) -> bool:
    return words(name)[-1:] in (["id"], ["uuid"], ["hash"], ["serial"])


@dataclass(frozen=True)
class TimeColumn:
    """One column, or a pair of them, that may hold the time."""

    names: tuple[str, ...]
    rank: int = 0
    """Lower is better: the recorder's time, then any plain name, then header stamps and the like."""
    unit_ns: int | None = None
    pair: Literal["", "sec_nanosec", "date_time"] = ""

    def __str__(self) -> str:
        return " + ".join(self.names)

    @property
    def says_date(self) -> bool:
        return split_unit(self.names[0])[0] in ("date", "datetime")


def time_rank(name: str) -> int | None:
    stem, unit_ns = split_unit(name)
    if stem in _RECORDER_TIMES or name.lower() in ("%time", "__time"):
        return 0
    if stem in _TIMES:
        return 1
    return 2 if stem in _LESSER_TIMES or (unit_ns and not stem) else None


def _pairs(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Columns of seconds and of nanoseconds, by the key that they share."""
    halves: dict[str, dict[int, str]] = {}
    for name in names:
        *stem, last = words(name) or [""]
        if last in UNITS_NS and len(last) > 2:
            halves.setdefault("".join(stem), {})[UNITS_NS[last]] = name
    return {stem: (half[10**9], half[1]) for stem, half in halves.items() if 10**9 in half and 1 in half}


def time_columns(names: Sequence[str]) -> list[TimeColumn]:
    """Every obvious way to time a row, best rank first."""
    found = []
    for pair in _pairs(names).values():
        if (rank := time_rank(pair[0])) is not None:
            found.append(TimeColumn(pair, rank, 10**9, "sec_nanosec"))
    paired = {name for column in found for name in column.names}
    stems = {split_unit(name)[0]: name for name in reversed(names)}
    if "date" in stems and "time" in stems:
        found.append(TimeColumn((stems["date"], stems["time"]), 0, None, "date_time"))
    for name in names:
        if name not in paired and (rank := time_rank(name)) is not None:
            found.append(TimeColumn((name,), rank, split_unit(name)[1]))
    return sorted(found, key=lambda column: column.rank)


def named_time_columns(names: Sequence[str], wanted: str) -> list[TimeColumn]:
    """What `[clock] column` stands for: a column, or the pair that it names or is half of."""
    matches = [name for name in names if name == wanted] or [name for name in names if key(name) == key(wanted) != ""]
    for stem, pair in _pairs(names).items():
        if pair[0] in matches or (not matches and stem == key(wanted)):
            return [TimeColumn(pair, 0, 10**9, "sec_nanosec")]
    dated = [column for column in time_columns(names) if column.pair == "date_time" and {*matches} & {*column.names}]
    return dated + [TimeColumn((name,), 1, split_unit(name)[1]) for name in matches]


def nest(values: Mapping[str, Any]) -> dict[str, Any]:
    """Turns `linear.x` into `{"linear": {"x": ...}}`, except where `linear` is a column too."""
    tree: dict[str, Any] = {}
    for name, value in values.items():
        parts = name.split(".")
        if len(parts) > MAX_DEPTH or not all(part and part == part.strip() for part in parts):
            parts = [name]
        if any(".".join(parts[:length]) in values for length in range(1, len(parts))):
            parts = [name]
        branch = tree
        for part in parts[:-1]:
            branch = branch.setdefault(part, {})
        branch[parts[-1]] = value
    return tree


def template(names: Sequence[str]) -> tuple[str, list[str]]:
    """A row's JSON with `%s` for each value, and the names in the order in which it takes them."""
    order: list[str] = []

    def write(node: dict[str, Any] | str) -> str:
        if isinstance(node, str):
            order.append(node)
            return "%s"
        members = (f"{json.dumps(name).replace('%', '%%')}:{write(child)}" for name, child in node.items())
        return "{" + ",".join(members) + "}"

    return write(nest({name: name for name in names})), order


def schema(fields: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """The JSON Schema of a row, from that of each column."""

    def write(node: dict[str, Any] | str) -> dict[str, Any]:
        if isinstance(node, str):
            return fields[node]
        properties = {name: write(child) for name, child in node.items()}
        return {"type": "object", "properties": properties, "additionalProperties": False}

    return write(nest({name: name for name in fields}))
