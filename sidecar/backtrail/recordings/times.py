"""Times and durations as people give them, on the command line or in a file of outcomes."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.errors import UsageError
from backtrail.recordings import dates, numerals
from backtrail.recordings.dates import DAY_NS, MAX_NS, SECOND_NS

UNITS_NS = {
    spelling: unit_ns
    for unit_ns, spellings in (
        (1, "ns nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds"),
        (10**3, "us \u03bcs usec usecs micros microsec microsecond microseconds"),
        (10**6, "ms msec msecs millis millisec millisecond milliseconds"),
        (SECOND_NS, "s sec secs second seconds"),
        (60 * SECOND_NS, "m min mins minute minutes"),
        (3600 * SECOND_NS, "h hr hrs hour hours"),
        (DAY_NS, "d day days"),
    )
    for spelling in spellings.split()
}

_TERM = re.compile(r"([\d.,]+) ?([^\W\d_]+) ?")
_STOPWATCH = re.compile(r"(?:(\d+):(?=[0-5]\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)", re.ASCII)


@dataclass(frozen=True)
class Moment:
    """A time that may need the recording's start to mean anything."""

    text: str
    """As it was written."""
    form: Literal["offset", "unix", "time_of_day", "recording_clock", "before_outcome"]
    ns: int
    """Since the first message, 1970, midnight or the zero of the recording's clock; or until the outcome."""
    zone: dates.Zone = dates.UTC
    precision_ns: int = 1

    def resolve(self, start_ns: int) -> int:
        """The time on the clock of a recording whose first message is at `start_ns`."""
        if self.form == "recording_clock":
            return self.ns
        if self.form != "offset" and start_ns < YEAR_2000_NS:
            raise UsageError(
                f"{self.text!r} is a clock time, but the recording's clock counts from boot or from the start of a "
                "simulation. Give an offset from its first message, such as 12.5s."
            )
        if self.form == "unix":
            return self.ns
        time_ns = start_ns + self.ns if self.form == "offset" else self._first_occurrence(start_ns)
        if time_ns > MAX_NS:
            raise UsageError(f"{self.text!r} is too far after the recording's start. Give a smaller offset.")
        return time_ns

    def near(self, start_ns: int, outcome_ns: int) -> int:
        """As `resolve`, for a time that belongs to an incident."""
        if self.form == "before_outcome":
            return outcome_ns - self.ns
        # A sidecar runs for days, so a time of day is the one nearest the outcome.
        return self.resolve(outcome_ns - DAY_NS // 2 if self.form == "time_of_day" else start_ns)

    def _first_occurrence(self, start_ns: int) -> int:
        wall_ns = (start_ns // DAY_NS - 1) * DAY_NS + self.ns
        # 02:14 stands for that whole minute, so it still fits a recording that starts at 02:14:30.
        while max(self.zone.readings_ns(wall_ns)) + self.precision_ns <= start_ns:
            wall_ns += DAY_NS
        try:
            return max(self.zone.unix_ns(wall_ns), start_ns)
        except ValueError as error:
            raise UsageError(f"Cannot place the time {self.text!r}: {error}.") from None


def parse_moment(text: str, zone: str | None = None, *, may_count_back: bool = False) -> Moment:
    """`zone` applies to a clock time that has none of its own. With `may_count_back`, -2s is before an outcome."""
    try:
        if may_count_back and (back := counted_back(text)):
            return back
        return moment_of(text, zone)
    except ValueError as error:
        raise UsageError(f"Cannot read the time {text[: dates.MAX_CHARACTERS]!r}: {error}.") from None


def parse_duration(text: str) -> int:
    """Nanoseconds. A bare number is seconds."""
    try:
        return duration_of(text)
    except ValueError as error:
        raise UsageError(f"Cannot read the duration {text[: dates.MAX_CHARACTERS]!r}: {error}.") from None


def counted_back(text: str, unit_ns: int = SECOND_NS) -> Moment | None:
    """A negative time, which counts from an outcome. It raises ValueError with the bare cause."""
    text = _tidy(text)
    return Moment(text, "before_outcome", duration_of(text[1:], unit_ns)) if text.startswith("-") else None


def _tidy(text: str) -> str:
    if len(text) > dates.MAX_CHARACTERS:
        raise ValueError(f"it is longer than {dates.MAX_CHARACTERS} characters")
    return " ".join(unicodedata.normalize("NFKC", text).replace("\u2212", "-").split())


def _with_units(text: str) -> int | None:
    terms = _TERM.findall(text.lower())
    if not terms or _TERM.sub("", text):
        return None
    pairs = [(numerals.sole_reading(number), UNITS_NS.get(unit, 0)) for number, unit in terms]
    return sum(numerals.scale(*pair) for pair in pairs) if all(number and unit for number, unit in pairs) else None


def stopwatch_ns(text: str) -> int | None:
    """Reads minutes:seconds and hours:minutes:seconds."""
    if not (match := _STOPWATCH.fullmatch(text)):
        return None
    hours, minutes, seconds = match.groups("0")
    return (int(hours) * 60 + int(minutes)) * 60 * SECOND_NS + numerals.scale(seconds.replace(",", "."), SECOND_NS)


def duration_of(text: str, unit_ns: int = SECOND_NS) -> int:
    """As `parse_duration`, but raises ValueError with the bare cause. `unit_ns` is that of a bare number."""
    text = _tidy(text).removeprefix("+").lstrip()
    number = numerals.sole_reading(text)
    if text.startswith("-") or number.startswith("-"):
        raise ValueError("it is negative; count forward from zero")
    duration_ns = numerals.scale(number, unit_ns) if number else _with_units(text)
    if duration_ns is None and (duration_ns := stopwatch_ns(text)) is None:
        raise ValueError("write a number with its unit, such as 12.5s, 1500ms or 2m30s")
    if duration_ns > MAX_NS:
        raise ValueError("it is longer than 292 years")
    return duration_ns


def moment_of(text: str, zone: str | None, day_first: bool | None = None, unit_ns: int | None = None) -> Moment:
    """As `parse_moment`, but raises ValueError with the bare cause. `unit_ns` is that of a bare number."""
    text = _tidy(text)
    if text.startswith(("+", "-")):
        return Moment(text, "offset", duration_of(text, unit_ns or SECOND_NS))
    if numerals.is_rounded_stamp(text):
        raise ValueError("a spreadsheet has rounded it, and the precision is gone; give all of its digits")
    number = numerals.sole_reading(text)
    if number or _with_units(text) is not None:
        unit_ns = unit_ns or (dates.unix_unit_ns(float(number)) if number else None)
        if number and not unit_ns and float(number) * SECOND_NS >= YEAR_2000_NS:
            raise ValueError(
                "it is too large for an offset in seconds, and is no Unix time; add its unit, as in 1500ms"
            )
        time_ns = duration_of(text, unit_ns or SECOND_NS)
        return Moment(text, "offset" if time_ns < YEAR_2000_NS else "unix", time_ns)
    if not re.search(r"[:/_-]|\d ?[ap]\.?m|\d{4}", text, re.IGNORECASE):
        raise ValueError("give an offset such as 12.5s, or a clock time such as 2024-03-05T14:30:00+01:00")
    clock = dates.parse_clock_time(text, day_first)
    found = clock.zone or (dates.parse_zone(zone) if zone else None)
    if found is None:
        offset = f"; for an offset from the start, write +{text}" if _STOPWATCH.fullmatch(text) else ""
        raise ValueError(f"it has no time zone; add one (Z, +02:00, Europe/Berlin) or pass --tz{offset}")
    if clock.day is None:
        return Moment(text, "time_of_day", clock.of_day_ns, found, clock.precision_ns)
    time_ns = found.unix_ns(clock.day * DAY_NS + clock.of_day_ns)
    return Moment(text, "unix", time_ns)
