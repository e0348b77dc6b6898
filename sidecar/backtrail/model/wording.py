"""The words and times that an incident's summary and its account share."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident

SHORT_ID = 10
_EPOCH = datetime(1970, 1, 1)

# Controls, line and paragraph separators, bidi marks, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

_ABORT_RULE = re.compile(r"(goal|action) aborted\b")

_KIND_WORDS = {
    "e_stop": "e-stop",
    "teleop_takeover": "teleop takeover",
    "downstream_failure": "downstream failure",
    "path_deviation": "path deviation",
    "low_battery": "low battery",
    "autopilot_alert": "autopilot alert",
    "diagnostic_error": "diagnostic error",
    "error_logged": "error logged",
    "hard_fault": "hard fault",
    "link_lost": "link lost",
    "no_progress": "no progress",
    "protective_stop": "protective stop",
    "trajectory_aborted": "trajectory aborted",
    "vehicle_failure": "vehicle failure",
}


def printable(text: str) -> str:
    r"""`text` on one line, with what could steer a terminal or reorder the line written out, as in `\x1b`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, most: int) -> str:
    """Printable, and cut to `most` characters."""
    text = printable(" ".join(text.split()))
    return text if len(text) <= most else f"{text[: most - 1]}\u2026"


def sentence(text: str) -> str:
    """Ended, so that another can follow it."""
    text = text.strip()
    return text if text.endswith((".", "!", "?")) else f"{text}."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def is_date(time_ns: int) -> bool:
    return time_ns >= YEAR_2000_NS


def wall_time(time_ns: int, utc_offset_s: int) -> datetime:
    return _EPOCH + timedelta(seconds=utc_offset_s, microseconds=time_ns // 1000)


def kind_word(kind: str) -> str:
    """A built-in kind as prose. A kind of the user's own stays as they spelled it."""
    return _KIND_WORDS.get(kind) or printable(kind) or "failure"


def is_aborted_goal(outcome: contract.Outcome) -> bool:
    is_abort = outcome.topic.endswith("/_action/status") or bool(_ABORT_RULE.match(outcome.rule))
    return outcome.kind == "downstream_failure" and is_abort


def is_outside(incident: Incident) -> bool:
    """Whether no decision is blamed. A person's confirmation overrules the engine, either way."""
    if incident.reviews and incident.reviews[-1].verdict == contract.STATUS_CONFIRMED:
        return incident.reviews[-1].outside_software
    return incident.refusal.kind == contract.REFUSAL_KIND_OUTSIDE_SOFTWARE


def size(amount: float) -> str:
    """Of bytes: `812 B`, `14.25 MB`."""
    unit, scale = next((pair for pair in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)) if amount >= pair[1]), ("B", 1))
    return f"{amount / scale:.4g} {unit}"
