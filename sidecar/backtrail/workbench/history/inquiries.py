"""A resolution, a search or a filter as a person words it, turned into the contract's request. It needs no store."""

from __future__ import annotations

import re
import time
from typing import Any

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import FailureClass, ResolutionState
from backtrail.model.v1.memory_pb2 import FindSimilarRequest, GetStatsRequest, ResolveRequest
from backtrail.workbench.history.verdicts import Time, signed
from backtrail.workbench.paths import storable

USUAL_MATCHES, MAX_MATCHES = 10, 100
USUAL_TOP, MAX_TOP = 10, 50
_AGO = re.compile(r"-?(\d{1,5}(?:\.\d{1,6})?) ?(m|min|h|hours?|d|days?|w|weeks?)(?: ago)?", re.IGNORECASE)
_UNITS_S = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def state_number(word: str) -> Any:
    return _number(word, dict(ResolutionState.items()), "RESOLUTION_STATE_", "resolution")


def class_number(word: str) -> Any:
    return _number(word.lower().replace("localiz", "localis"), dict(FailureClass.items()), "FAILURE_CLASS_", "class")


def _number(word: str, values: dict[str, int], prefix: str, noun: str) -> int:
    known = {name.removeprefix(prefix).lower(): number for name, number in values.items() if number}
    wanted = re.sub("[^a-z]", "", word.lower().removeprefix(prefix.lower()))
    for name, number in known.items():
        if wanted == name.replace("_", ""):
            return number
    raise UsageError(f"{word[:60]!r} is no {noun}. Give one of {', '.join(known)}.")


def unix_ns(given: Time | None, tz: str | None, flag: str) -> int:
    """From a date, a date and time, `now`, or a time ago such as `7d`. Zero for none."""
    if given is None:
        return 0
    time_ns = _parsed(given.strip(), tz) if isinstance(given, str) else given
    if not isinstance(time_ns, int) or not YEAR_2000_NS <= time_ns < 1 << 63:
        raise UsageError(
            f"{flag} {str(given)[:60]!r} is no date since 2000. Give one such as 2026-03-02 or '2026-03-02 14:00Z', "
            "or a time ago such as 7d."
        )
    return time_ns


def _parsed(text: str, tz: str | None) -> int | None:
    from backtrail.recordings.times import parse_moment

    if text.lower() == "now":
        return time.time_ns()
    if ago := _AGO.fullmatch(text):
        return time.time_ns() - round(float(ago[1]) * _UNITS_S[ago[2][0].lower()] * 1e9)
    if re.fullmatch(r"\d{4}-\d\d?-\d\d?", text):
        text, tz = f"{text} 00:00", tz or "UTC"
    try:
        moment = parse_moment(text, tz)
    except UsageError:
        # Its advice is for a moment in a recording, which suits only a text with a time of day.
        if ":" in text:
            raise
        return None
    return moment.ns if moment.form == "unix" else None


def resolve_request(
    incident_id: str,
    state: str | None,
    cause: str | None,
    fix: str | None,
    ticket: str | None,
    failure_class: str | None,
    duplicate_of: str | None,
    fixed_at: Time | None,
    fixed_in: str | None,
    author: str | None,
    tz: str | None,
) -> ResolveRequest:
    texts = {"cause": cause, "fix": fix, "ticket": ticket, "fixed_in": fixed_in, "duplicate_of": duplicate_of}
    request = ResolveRequest(
        id=storable(incident_id),
        state=None if state is None else state_number(state),
        fixed_ns=unix_ns(fixed_at, tz, "--fixed-at"),
        author=signed(author),
    )
    for name, text in texts.items():
        if text is not None:
            setattr(request, name, storable(text))
    if failure_class is not None:
        request.failure_class = class_number(failure_class) if failure_class else 0  # type: ignore[assignment]
    return request


def scope(
    since: Time | None, until: Time | None, robot: str | None, site: str | None, kind: str | None, tz: str | None
) -> dict[str, Any]:
    texts = {"robot_id": robot, "site": site, "kind": kind}
    times = {"since_ns": unix_ns(since, tz, "--since"), "until_ns": unix_ns(until, tz, "--until")}
    return {name: storable(text or "") for name, text in texts.items()} | times


def _count(number: int, most: int, flag: str) -> int:
    if not 1 <= number <= most:
        raise UsageError(f"{flag} is {number}. Give 1 to {most}.")
    return number


def similar_request(
    incident_id: str | None, text: str | None, limit: int, narrowed: dict[str, Any]
) -> FindSimilarRequest:
    return FindSimilarRequest(
        id=storable(incident_id or ""),
        text=storable(text or ""),
        limit=_count(limit, MAX_MATCHES, "--limit"),
        **narrowed,
    )


def stats_request(
    pattern: str | None, compare: tuple[str, str] | None, top: int, narrowed: dict[str, Any]
) -> GetStatsRequest:
    if compare is not None and (isinstance(compare, str) or len(compare) != 2):
        raise UsageError("`compare` takes two policy versions, as in ('nav-2.3', 'nav-2.4').")
    before, after = map(storable, compare or ("", ""))
    return GetStatsRequest(
        pattern_id=storable(pattern or ""),
        version_before=before,
        version_after=after,
        top=_count(top, MAX_TOP, "--top"),
        **narrowed,
    )


def list_filters(
    resolution: str | None, failure_class: str | None, pattern: str | None, site: str | None
) -> dict[str, Any]:
    """Those fields of a `ListIncidentsRequest` that the index answers."""
    return {
        "resolution": None if resolution is None else state_number(resolution),
        "failure_class": None if failure_class is None else class_number(failure_class),
        "pattern_id": storable(pattern or ""),
        "site": storable(site or ""),
    }
