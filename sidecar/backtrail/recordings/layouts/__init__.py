"""The layouts of the few types that the stack profiles need, for recordings that carry no definitions.

Each package has a file here, with a table for each type. A key names the releases that had the layout, or is `any`.
PX4 adds the suffix that its topics have in those releases. A layout lists runs of fields: `type name name; type name`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

from backtrail.model.toml_lines import tomllib
from backtrail.recordings import ros_types
from backtrail.recordings.ros_types import RosType, Types

FITTING_KEY = "backtrail.layouts"
"""Channel metadata: the releases whose layout its messages fit, apart by spaces. Empty when none does."""

_ANY = "any"


def candidates(name: str, topic: str) -> dict[str, Types]:
    """Each different layout that the topic may have, by its first release, with the bundled types that it uses."""
    package, _, own = name.partition("/")
    tables = _package(package)
    if own not in tables:
        return {}
    words = (word for table in tables.values() for key in table for word in key.split())
    releases = dict.fromkeys(word for word in words if word != _ANY and not word.startswith("_")) or [_ANY]
    suffix = re.findall(r"_v\d+$", topic) if package == "px4_msgs" else []
    found: dict[str, Types] = {}
    for release in releases:
        key = _key(name, release)
        if key and re.findall(r"_v\d+$", key) == suffix and (types := _closure(name, release)) not in found.values():
            found[release] = types
    return found


def bundled(name: str, topic: str, fitting: str | None) -> Types:
    """The type and those that it uses, as far as is sure. `fitting` is None where no message has been looked at."""
    known = candidates(name, topic)
    if fitting is None:
        return next(iter(known.values())) if len(known) == 1 else {}
    return _agreed(name, [known[release] for release in fitting.split() if release in known])


def _agreed(name: str, layouts: Sequence[Types]) -> Types:
    """Where several layouts fit, only the leading fields that all of them share can be trusted."""
    if len(layouts) < 2:
        return layouts[0] if layouts else {}
    first = layouts[0]
    differing = {other for other in first if any(layout.get(other) != first[other] for layout in layouts)}
    if differing != {name}:
        return {}
    rows = zip(*(layout[name].text.splitlines() for layout in layouts), strict=False)
    shared = "\n".join(row[0] for row in takewhile(lambda row: len(set(row)) == 1, rows))
    return first | ros_types.from_msg(name, shared) if shared else {}


def _closure(name: str, release: str) -> Types:
    types, wanted = Types(), [name]
    for each in wanted:
        if each not in types and (key := _key(each, release)):
            types[each] = _parsed(each, key)
            wanted += types[each].uses
    return types


def _key(name: str, release: str) -> str | None:
    package, _, own = name.partition("/")
    return next((key for key in _package(package).get(own, {}) if key == _ANY or release in key.split()), None)


@cache
def _parsed(name: str, key: str) -> RosType:
    package, _, own = name.partition("/")
    runs = [run.split() for run in _package(package)[own][key].split(";")]
    return ros_types.from_msg(name, "\n".join(f"{kind} {field}" for kind, *fields in runs for field in fields))[name]


def _package(package: str) -> dict[str, dict[str, str]]:
    return _tables(_files()[package]) if package in _files() else {}


@cache
def _files() -> dict[str, Path]:
    return {path.stem: path for path in Path(__file__).parent.glob("*.toml")}


@cache
def _tables(path: Path) -> dict[str, dict[str, str]]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
