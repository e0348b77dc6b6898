"""Gives the objects of a JSON Lines file, also where they are pretty-printed or form one array."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from backtrail.recordings.tables.names import MAX_DEPTH
from backtrail.recordings.tables.text import MAX_LINE_CHARACTERS, Remarks, Text, quote

Object = tuple[int, dict[str, Any], str]
"""The line on which it starts, its members with each fraction left as text, and its source."""

_DECODER = json.JSONDecoder(parse_float=str, parse_constant=str)
_BETWEEN = re.compile(r"(?:[\s,\x1a\x1e]+|(?:#|//|```)[^\n]*\n)*")
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_STRING_OR_BRACKET = re.compile(_STRING + r"|[][{}]")
_STRING_OR_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[]}])")
_NEXT_ON_LINE = re.compile(r"\} ?,? ?\{")


def is_json(text: Text) -> bool:
    return re.match(r"(?:(?:#|//|```).*\n\s*)*(?:\{|\[\s*[{\]])", text.head) is not None


def _too_deep(source: str) -> bool:
    if len(source) <= 2 * MAX_DEPTH or source.count("{") + source.count("[") <= MAX_DEPTH:
        return False
    depth = 0
    for token in _STRING_OR_BRACKET.findall(source):
        depth += (token in "[{") - (token in "]}")
        if depth > MAX_DEPTH:
            return True
    return False


def objects(text: Text, remarks: Remarks) -> Iterator[Object]:
    blocks = text.blocks(remarks)
    buffer, position, line, indent = "", 0, 1, 0
    ended = in_array = False
    too_deep = f"it is nested more than {MAX_DEPTH} deep"
    while True:
        between = _BETWEEN.match(buffer, position)
        start = between.end() if between else position
        if newlines := buffer.count("\n", position, start):
            line += newlines
            indent = start - buffer.rfind("\n", position, start) - 1
        position, first = start, buffer[start : start + 1]
        end, cause, members, mended = -1, "", None, ""
        if first == "{":
            try:
                members, end = _DECODER.raw_decode(buffer, start)
            except (ValueError, RecursionError) as error:
                cause = too_deep if isinstance(error, RecursionError) else _cause(error)
                end = _next_object(buffer, start, getattr(error, "pos", start), indent, ended)
                if end >= 0 and (found := _without_trailing_commas(buffer[start:end])):
                    members, mended = found
                    end = start + len(mended)
                elif end >= 0 and (joined := len(_NEXT_ON_LINE.findall(buffer, start, end))):
                    cause += f", and the rest of it was skipped, with up to {joined} more objects"
        elif first == "]" and in_array:
            in_array, end = False, start + 1
        elif first == "[" and not in_array and re.match(r"\s*[{\]]", buffer[start + 1 : start + 200]):
            in_array, end = True, start + 1
        elif first == "[" and not ended and not buffer[start + 1 : start + 200].strip() and len(buffer) < start + 200:
            pass  # The next block says whether this opens an array.
        elif first and (end := buffer.find("\n", start)) >= 0:
            cause = f"{quote(buffer[start:end])} is not a JSON object"
        if (end if end >= 0 else len(buffer)) - start > MAX_LINE_CHARACTERS:
            raise text.too_long(line)
        if end >= 0:
            source = mended or buffer[start:end]
            if members is None or _too_deep(source):
                if cause or members is not None:
                    remarks.lose(line, cause or too_deep)
            else:
                yield line, members, source
            line += source.count("\n")
            position = end
        elif ended:
            if in_array and not remarks.lost:
                remarks.lose(line - 1, "the array is never closed, so the file was cut short")
            return
        else:
            # Doubling keeps the work on a long object in proportion to its length.
            parts = [buffer[start:]]
            wanted = len(parts[0]) + 1
            while wanted > 0 and not ended:
                parts.append(next(blocks, ""))
                ended, wanted = not parts[-1], wanted - len(parts[-1])
            buffer, position = "".join(parts) + "\n" * ended, 0


def _without_trailing_commas(source: str) -> tuple[dict[str, Any], str] | None:
    """The first object and its source, in which a space stands for each such comma."""
    mended = _STRING_OR_TRAILING_COMMA.sub(lambda found: " " if found[0] == "," else found[0], source)
    try:
        members, end = _DECODER.raw_decode(mended)
    except (ValueError, RecursionError):
        return None
    return members, mended[:end]


def _cause(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "it holds a number with thousands of digits"
    if not error.doc[error.pos :].strip():
        return "it is cut short"
    near = error.doc[max(error.pos - 15, 0) : error.pos + 15].strip()
    return f"it is cut short or is not valid JSON, near {quote(near)}"


def _next_object(buffer: str, start: int, error_at: int, indent: int, ended: bool) -> int:
    """Where to go on after a broken object: the next line that is not part of it. -1 if more text is needed."""
    unindented = re.compile(rf"\n(?=[ \t]{{0,{indent}}}[^\s\"}}\]])")
    if not ended and buffer.find("\n", error_at) < 0:
        return -1
    found = unindented.search(buffer, start)
    return found.start() if found else len(buffer) if ended else -1


def flatten(members: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested members under dotted names."""
    flat: dict[str, Any] = {}
    for name, value in members.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name.strip()}.")
        else:
            flat[prefix + name.strip()] = value
    return flat


def cell(members: Mapping[str, Any], name: str) -> str:
    """The member with a dotted name, as a CSV file would hold it."""
    value = members.get(name)
    if value is None:
        value = members
        for part in name.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        if value is None:
            value = flatten(members).get(name)
    return "" if value is None else str(value).strip()
