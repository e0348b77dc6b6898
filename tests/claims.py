"""Holds the numbers in a reason against the recording, as someone with a plot would."""

import itertools
import json
import math
import re

from scenes import messages_of

UNITS = {"ns": 1e-9, "µs": 1e-6, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}
LENGTH = rf"[\d.]+ (?:{'|'.join(UNITS)})\b"
VALUE = r'"[^"]*"|[-+\w.]+'
WHEN = rf"(?P<when>{LENGTH}) before the outcome"


def json_rows(path):
    """By topic: each message's time and fields."""
    rows = {}
    for _, channel, message in messages_of(path):
        rows.setdefault(channel.topic, []).append((message.log_time, json.loads(message.data)))
    return rows


def seconds_of(text):
    number, unit = text.split()
    return float(number) * UNITS[unit]


def is_length(text, seconds):
    """Lengths are given to three digits."""
    return math.isclose(seconds_of(text), seconds, rel_tol=0.006, abs_tol=1e-6)


def is_value(text, value):
    if isinstance(value, bool | str):
        return text == json.dumps(value, ensure_ascii=False)
    if text in ("true", "false"):
        return value == (text == "true")
    return math.isnan(value) if text == "unset" else math.isclose(float(text), value, rel_tol=0.006, abs_tol=1e-9)


def _value(said, rows):
    is_outside = abs(float(said["value"]) - float(said["expected"])) >= 0.9 * float(said["tolerance"])
    return is_outside and any(is_length(said["when"], ago) and is_value(said["value"], now) for ago, now in rows)


def _change(said, rows):
    return any(
        is_length(said["when"], ago) and is_value(said["old"], old) and is_value(said["new"], new) and old != new
        for (_, old), (ago, new) in itertools.pairwise(rows)
    )


def _silence(said, rows):
    return any(
        is_length(said["when"], ago) and is_length(said["length"] or said["when"], ago - later)
        for (ago, _), (later, _) in zip(rows, [*rows[1:], (0, None)], strict=True)
    )


def _repeat(said, rows):
    count = int(said["count"])
    runs = (rows[start : start + count] for start in range(len(rows) - count + 1))
    return any(
        any(is_length(said["when"], ago) for ago, _ in run[:2]) and all(is_value(said["value"], v) for _, v in run)
        for run in runs
    )


def _stay(said, rows):
    """It held from when it should have changed, or earlier."""
    due = seconds_of(said["when"])
    since = due + seconds_of(said["usual"])
    held = [value for ago, value in rows if 1.01 * (since - seconds_of(said["length"])) + 0.02 < ago <= 0.99 * since]
    return bool(held) and all(is_value(said["value"], value) for value in held)


FORMS = {
    _value: rf"\S+ was (?P<value>{VALUE}), {WHEN}, where (?P<expected>\S+) ± (?P<tolerance>\S+) was expected",
    _change: rf"\S+ went from (?P<old>{VALUE}) to (?P<new>{VALUE}), {WHEN}",
    _silence: rf"(?:No message came for (?P<length>{LENGTH}) from|Its last message came) {WHEN}",
    _repeat: rf"\S+ repeated (?P<value>{VALUE}) for (?P<count>\d+) messages .* from {WHEN}",
    _stay: rf"\S+ stayed (?P<value>{VALUE}) for (?P<length>{LENGTH}).* within (?P<usual>{LENGTH}), .* out {WHEN}",
}


def checked(incident, rows_by_topic):
    """(form, reason, whether it is true) for each reason with evidence that has a known form."""
    stated = [(link.topic, link.reason) for link in incident.chain]
    stated += [(lead.topic, reason) for lead in incident.bindings if lead.evidence for reason in lead.reasons]
    for topic, reason in dict.fromkeys(stated):
        for form, pattern in FORMS.items():
            if said := re.match(pattern, reason):
                field, end_ns = reason.split()[0], incident.outcome.time_ns
                rows = [((end_ns - at) / 1e9, row.get(field)) for at, row in rows_by_topic[topic] if at < end_ns]
                yield form.__name__.lstrip("_"), reason, form(said, rows)
