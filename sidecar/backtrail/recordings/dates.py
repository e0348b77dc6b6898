"""Dates, times of day and zones in their many spellings. Each function raises ValueError with the cause and the fix."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.recordings import numerals

SECOND_NS = 10**9
DAY_NS = 86_400 * SECOND_NS
YEAR_2100_NS = 4_102_444_800 * SECOND_NS
MAX_NS = 2**63 - 1
MAX_CHARACTERS = 120
SERIAL_DAYS = (36_526, 54_789)
"""The years 2000 to 2049 as spreadsheets count days."""

_EPOCH = datetime(1970, 1, 1)
_SERIAL_OF_EPOCH = 25_569
_ISO_HINT = "write it as in 2024-03-05T14:30:00"

_TIME = re.compile(r"(?<![\d:+])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?![\d:])(?: ?([ap])\.?m\b\.?)?", re.I)
_COMPACT_TIME = re.compile(r"(?<=\d[T_ ])(\d\d)[-.]?(\d\d)[-.]?(\d\d)(?:[.,](\d+))?(?!\d)()")
_HOUR = re.compile(r"(?<![\d:.])(\d{1,2})()()() ?([ap])\.?m\b\.?", re.I)
_OFFSET = re.compile(r"(?:(?:UTC|GMT) ?)?([-+])(\d{1,2})(?::?([0-5]\d))?(?![\d:])", re.I)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})[.日]?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")
_LEADING_PAIR = re.compile(r"(?<![\d/:-])(\d{1,2})([-/])(\d{1,2})\2\d\d")

# Hours east of UTC, and a place that uses the name, to catch "PST" written in July.
_ABBREVIATIONS = {
    "WET": (0, "Europe/Lisbon"),
    "WEST": (1, "Europe/Lisbon"),
    "CET": (1, "Europe/Berlin"),
    "CEST": (2, "Europe/Berlin"),
    "MEZ": (1, "Europe/Berlin"),
    "MESZ": (2, "Europe/Berlin"),
    "EET": (2, "Europe/Helsinki"),
    "EEST": (3, "Europe/Helsinki"),
    "SGT": (8, "Asia/Singapore"),
    "HKT": (8, "Asia/Hong_Kong"),
    "JST": (9, "Asia/Tokyo"),
    "KST": (9, "Asia/Seoul"),
    "AEST": (10, "Australia/Sydney"),
    "AEDT": (11, "Australia/Sydney"),
    "EST": (-5, "America/New_York"),
    "EDT": (-4, "America/New_York"),
    "CDT": (-5, "America/Chicago"),
    "MST": (-7, "America/Denver"),
    "MDT": (-6, "America/Denver"),
    "PST": (-8, "America/Los_Angeles"),
    "PDT": (-7, "America/Los_Angeles"),
}
_ZONE_HINT = "use a name such as Europe/Berlin or an offset such as +02:00"


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


@dataclass(frozen=True)
class Zone:
    name: str
    rules: tzinfo
    place: tzinfo | None = None
    """For an abbreviation: where it is used for part of the year."""

    def readings_ns(self, wall_ns: int) -> tuple[int, int]:
        """A wall clock's time as Unix time, before and after any change of offset. Mostly the two are equal."""
        if isinstance(self.rules, timezone):
            unix_ns = wall_ns - _ns(self.rules.utcoffset(None))
            return unix_ns, unix_ns
        wall = _datetime(wall_ns)
        return wall_ns - _ns(self.rules.utcoffset(wall)), wall_ns - _ns(self.rules.utcoffset(wall.replace(fold=1)))

    def unix_ns(self, wall_ns: int) -> int:
        before, after = self.readings_ns(wall_ns)
        if before != after:
            wall = _datetime(wall_ns)
            offsets = " or ".join(f"{wall.replace(tzinfo=self.rules, fold=fold):%z}" for fold in (0, 1))
            fate = "happened twice" if before < after else "was skipped"
            raise ValueError(
                f"{wall:%H:%M on %Y-%m-%d} {fate} in {self.name} when the clocks changed; "
                f"write the offset after the time ({offsets})"
            )
        if self.place and before not in Zone(self.name, self.place).readings_ns(wall_ns):
            raise ValueError(f"{self.name} was not in force in {self.place} on that day; {_ZONE_HINT}")
        return before


UTC = Zone("UTC", timezone.utc)


class ClockTime(NamedTuple):
    day: int | None
    """Days since 1970; None for a bare time of day."""
    of_day_ns: int
    precision_ns: int
    """The size of the last digit written."""
    zone: Zone | None


def _ns(offset: timedelta | None) -> int:
    return round(offset.total_seconds()) * SECOND_NS if offset else 0


def _datetime(wall_ns: int) -> datetime:
    return _EPOCH + timedelta(seconds=wall_ns // SECOND_NS)


@lru_cache(maxsize=256)
def parse_zone(text: str) -> Zone:
    name = text.replace("\u2212", "-").strip(" []()")
    if name.upper() in ("Z", "UTC", "GMT", "UT", "ZULU"):
        return UTC
    if offset := _OFFSET.match(name):
        sign, hours, minutes = offset.groups("0")
        # A name may follow, as in +02:00[Europe/Berlin]; the offset says more.
        if int(hours) > 14 or not re.fullmatch(r"(?: ?[\[(]?[A-Za-z][\w/ +-]*)?", name[offset.end() :]):
            raise ValueError(f"{name!r} is not an offset from UTC; {_ZONE_HINT}")
        return Zone(name, timezone(int(sign + "1") * timedelta(hours=int(hours), minutes=int(minutes))))
    if name.upper() in _ABBREVIATIONS:
        east, place = _ABBREVIATIONS[name.upper()]
        return Zone(name.upper(), timezone(timedelta(hours=east)), _named_zone(place))
    if name.upper() in ("CST", "IST", "BST", "AST", "GST", "SST"):
        raise ValueError(f"{name} stands for more than one time zone; {_ZONE_HINT}")
    return Zone(name, _named_zone(name))


def _named_zone(name: str) -> tzinfo:
    import zoneinfo

    if re.fullmatch(r"[\w+-]+(?:/[\w +-]+){1,2}|[A-Z][a-z]+", name, re.ASCII):
        try:
            return zoneinfo.ZoneInfo(name)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            for known in zoneinfo.available_timezones():
                if known.lower() == name.lower().replace(" ", "_"):
                    return zoneinfo.ZoneInfo(known)
    raise ValueError(f"{name!r} is not a known time zone; {_ZONE_HINT}")


def day_orders(texts: Iterable[str]) -> set[bool]:
    """For each date that can be read only one way round, whether its day comes first."""
    pairs = {(int(first), int(second)) for first, _, second in set(_LEADING_PAIR.findall("\n".join(texts)))}
    return {first > 12 for first, second in pairs if min(first, second) <= 12 < max(first, second) <= 31}


@lru_cache(maxsize=1024)
def _parse_day(text: str, day_first: bool | None) -> int:
    text = re.sub(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+|(?:(?<=\d)T| at|[ ,_@-])+$", "", text, flags=re.I)
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
    elif (match := _YEAR_LAST.fullmatch(text)) and (match[2] != "-" or len(match[4]) == 4):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        if len(match[4]) == 2:
            year += 2000 if year < 69 else 1900
        if match[2] != "." and day <= 12 and day != month:
            if month <= 12 and day_first is None:
                raise AmbiguousDateError(
                    f"{text} could be {year}-{month:02}-{day:02} or {year}-{day:02}-{month:02}; write one of those"
                )
            if month > 12 or not day_first:
                day, month = month, day
    else:
        year, month, day = _with_month_name(text)
    try:
        days = (date(year, month, day) - _EPOCH.date()).days
    except ValueError:
        raise ValueError(f"there is no such day as {text}") from None
    if not 1970 <= year < 2262:
        raise ValueError(f"the year {year} is not between 1970 and 2261")
    return days


def _with_month_name(text: str) -> tuple[int, int, int]:
    from dateutil import parser

    if re.search(r"[A-Za-z]{3}", text):
        try:
            # The parser fills in what is missing, which two different defaults bring to light.
            defaults = (datetime(2001, 1, 1), datetime(2002, 3, 3))
            one, other = (parser.parse(text, default=default, dayfirst=True, ignoretz=True) for default in defaults)
        except (ValueError, ArithmeticError):
            pass
        else:
            if one == other:
                return one.year, one.month, one.day
    raise ValueError(f"{text!r} is not a whole date; {_ISO_HINT}")


def parse_clock_time(text: str, day_first: bool | None = None) -> ClockTime:
    """A time of day, with or without a date before it and a zone after it."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it is too long for a time; {_ISO_HINT}")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    compact = _COMPACT_TIME.search(text) if text.count(":") < 2 else None
    match = compact or _TIME.search(text) or _HOUR.search(text)
    if not match:
        if re.fullmatch(r"[\w ,./-]*\d{4}[\w ,./-]*", text) and not text.isdigit():
            _parse_day(text, True)
            raise ValueError(f"it has no time of day; {_ISO_HINT}")
        raise ValueError(f"it is not a number or a date and time; {_ISO_HINT}")
    hours, minutes, seconds, fraction, half = match.groups("")
    hour, minute, second = int(hours), int(minutes or 0), int(seconds or 0)
    if hour > (12 if half else 23) or minute > 59 or second > 60:
        raise ValueError(f"there is no such time of day as {match[0]}")
    if half:
        hour = hour % 12 + (12 if half in "pP" else 0)
    of_day_ns = (hour * 3600 + minute * 60 + second) * SECOND_NS + int(fraction[:9].ljust(9, "0"))
    precision_ns = 10 ** max(9 - len(fraction), 0) if seconds else 60 * SECOND_NS
    before, after = text[: match.start()].strip(), text[match.end() :].strip(" ,")
    if len(after) >= 4 and (year := re.fullmatch(r"(?:(.*) )?(\d{4})", after)) and before:
        before, after = f"{before} {year[2]}", year[1] or ""  # as `date` prints it
    day = _parse_day(before, day_first) if before else None
    return ClockTime(day, of_day_ns, precision_ns, parse_zone(after) if after else None)


def unix_unit_ns(value: float) -> int | None:
    """The unit in which `value` is a Unix time of this century, if there is one."""
    return next((unit for unit in (SECOND_NS, 10**6, 10**3, 1) if YEAR_2000_NS <= value * unit < YEAR_2100_NS), None)


def serial_wall_ns(number: str) -> int:
    """A spreadsheet's count of days as a wall clock's time, to the second or else the millisecond that it meant."""
    wall_ns = numerals.scale(number, DAY_NS) - _SERIAL_OF_EPOCH * DAY_NS
    error_ns = DAY_NS // 10 ** len(number.partition(".")[2]) // 2
    whole_ns = round(wall_ns, -9)
    return whole_ns if abs(whole_ns - wall_ns) <= error_ns else round(wall_ns, -6)
