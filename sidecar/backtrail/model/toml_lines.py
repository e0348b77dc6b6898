"""The line of a key in valid TOML, which the parser does not keep."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

if sys.version_info >= (3, 11):
    import tomllib as tomllib
else:
    import tomli as tomllib

Place = tuple[str | int, ...]

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|' r"'''.*?'{3,5}|" r'"(?:\\.|[^"\\])*"|' r"'[^']*'|#[^\n]*|[\[\]{}=,\n]",
    re.DOTALL,
)


def line_of(text: str, place: Place) -> int:
    """The first line that says the most about `place`: its own, else that of the table around it."""
    best, offset = 0, 0
    for found, start in _places(text):
        for wanted, given in ((place, found), (_first_unnumbered(place), _first_unnumbered(found))):
            shared = next((i for i, (a, b) in enumerate(zip(wanted, given, strict=False)) if a != b), None)
            agreed = wanted[: min(len(wanted), len(given)) if shared is None else shared]
            # Twice for a name, so that `[[a]]` number 1 beats number 0 and loses to a key inside it.
            if (weight := sum(2 if isinstance(part, str) else min(part, 1) for part in agreed)) > best:
                best, offset = weight, start
    return text.count("\n", 0, offset) + 1


def _first_unnumbered(place: Place) -> Place:
    """One table may stand for a list of one."""
    return tuple(part for part in place if part != 0)


def _names(dotted: str) -> list[str]:
    names, table = [], tomllib.loads(f"{dotted} = 0")
    while isinstance(table, dict):
        ((name, table),) = table.items()
        names.append(name)
    return names


def _places(text: str) -> Iterator[tuple[Place, int]]:
    """Each header, key and list item, with its offset."""
    table: Place = ()
    value: Place | None = None
    counts: dict[Place, int] = {}
    opened: list[tuple[Place, int | None]] = []  # lists, with the number of their current item, and inline tables
    start = 0
    for token in _TOKEN.finditer(text + "\n"):
        mark, written = token[0], text[start : token.start()].strip()
        if mark[0] in "\"'":
            continue
        if value is None and not opened and mark in "[]":
            continue
        if written and value is None and not opened and mark != "=":
            *parents, last = _names(written.strip("[]"))
            table = ()
            for name in parents:
                table = (*table, name, counts[(*table, name)]) if (*table, name) in counts else (*table, name)
            table = (*table, last)
            if written.startswith("[["):
                counts[table] = counts.get(table, -1) + 1
                table = (*table, counts[table])
            yield table, token.start()
        elif mark == "=":
            value = (*(opened[-1][0] if opened else table), *_names(written))
            yield value, token.start()
        elif opened and (item := opened[-1][1]) is not None and (written or mark in "[{"):
            value = (*opened[-1][0], item)
            yield value, token.start()
        if mark in "[{" and value is not None:
            opened.append((value, 0 if mark == "[" else None))
        elif mark in "]}":
            opened.pop()
        elif mark == "," and (item := opened[-1][1]) is not None:
            opened[-1] = (opened[-1][0], item + 1)
        elif mark == "\n" and not opened:
            value = None
        start = token.end()
