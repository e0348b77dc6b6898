"""What a ULog holds beside its samples, as topics of messages: logged text, changed parameters and crash dumps."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from backtrail.recordings.pieces import PARAMETERS_KEY, Channel
from backtrail.recordings.ulog_records import Records

_LEVELS = ("EMERGENCY", "ALERT", "CRITICAL", "ERROR", "WARNING", "NOTICE", "INFO", "DEBUG")
_LOG_SCHEMA = "".join(f"uint8 {name}={level}\n" for level, name in enumerate(_LEVELS)) + "uint8 level\nstring text\n"


class Note(NamedTuple):
    offset: int
    time_us: int | None
    """None where the record has no time of its own."""
    message: bytes


def note_topics(records: Records) -> Iterator[tuple[Channel, list[Note]]]:
    # The level is stored as a digit's character.
    texts = [
        Note(offset, time_us, bytes([level - 48 if 48 <= level <= 55 else level]) + _string(text.rstrip("\0")))
        for offset, time_us, level, text in records.texts
    ]
    yield _channel("/log", "logged_text", _LOG_SCHEMA), texts

    changes = [
        Note(offset, None, _string(name) + struct.pack("<d", value) + _string(_change(name, value, before)))
        for offset, name, value, before in records.changes
    ]
    channel = _channel("/parameter_changes", "parameter_change", "string name\nfloat64 value\nstring change\n")
    yield replace(channel, metadata={PARAMETERS_KEY: json.dumps(records.parameters)}), changes

    faults = [Note(offset, None, _string(_gist(dump))) for offset, dump in records.faults]
    yield _channel("/hard_fault", "hard_fault", "string text\n"), faults


def _channel(topic: str, name: str, schema: str) -> Channel:
    return Channel(0, topic, "ros1", f"px4/{name}", "ros1msg", schema.encode())


def _string(text: str) -> bytes:
    return struct.pack("<I", len(text.encode())) + text.encode()


def _change(name: str, value: float, before: float | None) -> str:
    return f"{name} = {_number(value)}" + ("" if before is None else f" (was {_number(before)})")


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.7g}"


def _gist(dump: bytes) -> str:
    """The line that names the fault, its place and the running task."""
    text = dump.decode(errors="replace")
    found = re.search(r"Type: *(.+)", text)
    return (found[1] if found else text.strip().partition("\n")[0])[:200].strip()
