"""The history's figures and patterns in words, for a terminal and for a page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from backtrail.memory import account, resolutions
from backtrail.model.v1.memory_pb2 import (
    Changes,
    Count,
    Estimate,
    GetStatsResponse,
    Pattern,
    Place,
    Recurrence,
    SetupChange,
    Tally,
)
from backtrail.model.wording import SHORT_ID

TALLY_HEADS = ("Failures", "Hours", "Per hour", "95% interval")
_MOST_NAMED, _CHANGES_IN_BRIEF = 5, 6


def figure(value: float) -> str:
    """Three digits, and no exponent."""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if value >= 0.001 or value == 0 else f"{value:.6f}"


def bounds(estimate: Estimate) -> str:
    if not estimate.HasField("low"):
        return ""
    return (
        f"{figure(estimate.low)} to {figure(estimate.high)}"
        if estimate.HasField("high")
        else f"{figure(estimate.low)} or more"
    )


def wait(hours: float) -> str:
    return (
        f"{figure(hours / 24)} days"
        if hours >= 48
        else f"{figure(hours)} h"
        if hours >= 1
        else f"{figure(hours * 60)} min"
    )


def listed(counts: Sequence[Count], most: int = _MOST_NAMED) -> str:
    named = ", ".join(f"{each.name} ({each.incidents:,})" for each in counts[:most])
    return named + (" and others" if len(counts) > most else "")


def filters(stats: GetStatsResponse) -> str:
    """Empty when there are none."""
    asked = stats.request
    times = (("since", asked.since_ns), ("until", asked.until_ns))
    names = (("robot", asked.robot_id), ("site", asked.site), ("kind", asked.kind), ("pattern", asked.pattern_id))
    parts = [f"{word} {name}" for word, name in names if name]
    return ", ".join(parts + [f"{word} {account.minute(time_ns)}" for word, time_ns in times if time_ns])


def headlines(stats: GetStatsResponse) -> list[tuple[str, str, str]]:
    """Label, figure and what goes with it."""
    total, median = stats.total, stats.hours_to_resolve
    rate = ("-", "no running time")
    if total.HasField("per_hour"):
        rate = (figure(total.per_hour.value), f"95% interval {bounds(total.per_hour)}")
    recurring = ("-", "")
    if total.failures:
        back = f"; {stats.returned_patterns:,} came back after a fix" if stats.returned_patterns else ""
        plural = "" if stats.pattern_count == 1 else "s"
        recurring = (f"{stats.recurrences / total.failures:.0%}", f"in {stats.pattern_count:,} pattern{plural}{back}")
    states = {each.name: each.incidents for each in stats.states}
    waiting = ("-", "each fix is dated before its failure" if "resolved" in states else "none is resolved")
    if median.HasField("value"):
        spread = f", 95% interval {wait(median.low)} to {wait(median.high)}" if median.HasField("low") else ""
        left = states.get("open", 0) + states.get("investigating", 0)
        still = f"; {left:,} still wait{'s' * (left == 1)}" if left else ""
        waiting = (wait(median.value), f"median of {states.get('resolved', 0):,} resolved{spread}{still}")
    return [
        ("Failures", f"{total.failures:,}", f"in {figure(total.hours)} robot-hours"),
        ("Per robot-hour", *rate),
        ("Seen before", *recurring),
        ("Time to resolve", *waiting),
    ]


def standing(pattern: Pattern) -> str:
    if pattern.returns:
        return "back after its fix"
    if pattern.HasField("fix"):
        return "fix recorded"
    return "open" if pattern.unresolved else "closed"


def seen(recurrence: Recurrence) -> str:
    """`Seen 3 times before`, and whether in spite of a fix."""
    times = {0: "The first of its pattern", 1: "Seen once before"}
    said = times.get(recurrence.earlier, f"Seen {recurrence.earlier:,} times before")
    fix = recurrence.fix
    return f"{said}, and back after the fix of {fix.incident_id[:SHORT_ID]}" if recurrence.returned else said


def pattern_facts(pattern: Pattern) -> Iterator[tuple[str, str]]:
    dates = dict.fromkeys(account.minute(each) for each in (pattern.first_ns, pattern.last_ns) if account.is_date(each))
    sure = f"{pattern.trusted:,} trusted or confirmed" if pattern.has_evidence else "grouped by their outcome alone"
    yield "failures", "; ".join(filter(None, (f"{pattern.incidents:,} ({sure})", " to ".join(dates))))
    cut = (("robots", pattern.robots), ("sites", pattern.sites), ("versions", pattern.policy_versions))
    yield from ((label, listed(each)) for label, each in cut if each)
    yield from (("where", place(each)) for each in pattern.places)
    if pattern.HasField("fix"):
        fix = pattern.fix
        yield "fix", f"{fix.incident_id[:SHORT_ID]}, {account.minute(fix.fixed_ns)}. {resolutions.sentence(fix)}"
    if pattern.returns:
        yield "came back", f"{pattern.returns:,} of the failures happened in spite of that fix"
    if pattern.HasField("changes"):
        yield f"before it {'returned' if pattern.returns else 'began'}", changed(pattern.changes)


def place(where: Place) -> str:
    position = where.position
    frame = f" in {position.frame}" if position.frame else ""
    site = f" at {where.site}" if where.site else ""
    return f"{where.incidents:,} near ({position.x:.1f}, {position.y:.1f}){frame}{site}, spread {where.spread_m:.1f} m"


def changed(changes: Changes) -> str:
    when = "read before it" if changes.by_reading_order else account.minute(changes.end_ns)
    name = PurePath(changes.recording).name
    run = f"the last good run ({name}, {account.duration(changes.duration_ns)}, {when})"
    if not changes.changes:
        return f"nothing that was recorded changed since {run}"
    return f"changed since {run}: {changes_in_brief(changes)}"


def changes_in_brief(changes: Changes) -> str:
    more = changes.more + len(changes.changes[_CHANGES_IN_BRIEF:])
    return "; ".join([*map(_change, changes.changes[:_CHANGES_IN_BRIEF]), *([f"{more:,} more"] if more else [])])


def _change(change: SetupChange) -> str:
    unset = "not logged" if change.kind == "parameter" else "not set"
    name = " ".join(filter(None, (change.kind.replace("_", " "), change.name)))
    return f"{name} from {change.before or unset} to {change.after or unset}"


def counts(stats: GetStatsResponse) -> list[tuple[str, str]]:
    rows = (("Resolutions", stats.states), ("Classes", stats.failure_classes), ("Not counted", stats.left_out))
    return [(label, listed(each, len(each)).replace("wont_fix", "won't fix")) for label, each in rows if each]


def cuts(stats: GetStatsResponse) -> list[tuple[str, Sequence[Tally]]]:
    """Those that tell more than the total does. The newest version is first."""
    every = (
        ("Kind", stats.kinds),
        ("Robot", stats.robots),
        ("Site", stats.sites),
        ("Policy version", stats.policy_versions[::-1]),
    )
    return [(name, tallies) for name, tallies in every if len(tallies) > 1]


def tally_row(tally: Tally) -> tuple[str, ...]:
    rate = figure(tally.per_hour.value) if tally.HasField("per_hour") else "-"
    return tally.name or "(not set)", f"{tally.failures:,}", figure(tally.hours), rate, bounds(tally.per_hour) or "-"
