"""Failures over robot-hours, cut several ways, and one policy version against another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from backtrail.memory import intervals
from backtrail.memory.figures import bounds, figure
from backtrail.memory.hours import NO_PERIOD, Calendar, Running
from backtrail.model.errors import UsageError
from backtrail.model.v1 import memory_pb2 as memory
from backtrail.model.v1.memory_pb2 import Comparison, GetStatsResponse, Tally

_MOST_ROWS = 50
# Failures, those of them that have hours, and the hours.
_Sums = dict[Any, list[Any]]


def fill(
    stats: GetStatsResponse,
    groups: Iterable[Sequence[Any]],
    by_robot: Iterable[Sequence[Any]],
    later: Iterable[Sequence[Any]],
    pairs: Mapping[str, int],
    running: Running,
    calendar: Calendar,
) -> None:
    """`groups` to `pairs` are those of `tallies.by_setting`, `by_robot`, `by_later_kind` and `pairs`."""
    cuts: list[_Sums] = [defaultdict(lambda: [0, 0, 0.0]) for _ in range(5)]
    robots, sites, versions, kinds, periods = cuts
    for site, version, kind, period, failures, rated, version_rated, shares in groups:
        spread = running.spreads[version]
        spread.count += rated
        spread.product += shares
        for sums in (sites[site], kinds[kind], periods[period]):
            sums[0] += failures
            sums[1] += rated
        versions[version][0] += failures
        versions[version][1] += version_rated
    for cut, rows in ((robots, by_robot), (kinds, later)):
        for name, failures, rated in rows:
            cut[name][0] += failures
            cut[name][1] += rated
    for (robot_id, site, version), hours in running.hours.items():
        for sums in (robots[robot_id], sites[site], versions[version]):
            sums[2] += hours
    total = [sum(sums[index] for sums in robots.values()) for index in range(3)]
    for sums in kinds.values():
        sums[2] = total[2]
    for period, hours in running.by_period.items():
        periods[period][2] = hours

    for version, spread in running.spreads.items():
        spread.count_squared = spread.count + pairs.get(version, 0)
    dispersions = {version: spread.dispersion() for version, spread in running.spreads.items()}
    weighed = sum(dispersions[version] * spread.count for version, spread in running.spreads.items())
    dispersion = max(weighed / max(total[1], 1), 1.0)
    stats.total.CopyFrom(_tally("", total, dispersion))
    stats.robots.extend(_tally(name, sums, dispersion) for name, sums in _largest(robots))
    stats.sites.extend(_tally(name, sums, dispersion) for name, sums in _largest(sites))
    # Each kind had all the hours in which to show its bursts, so they are no larger than its count.
    stats.kinds.extend(_tally(name, sums, min(dispersion, sums[1] or 1)) for name, sums in _largest(kinds))
    stats.period_ns = calendar.period_ns if calendar.periods else 0
    for period in range(calendar.periods):
        stats.periods.append(_tally("", periods[period], dispersion))
        stats.periods[-1].start_ns = calendar.origin_ns + period * calendar.period_ns
    # A version with few failures shows no bursts of its own, and may well have them.
    by_version = {
        name: _tally(name, versions[name], max(dispersions.get(name, 1.0), dispersion))
        for name in sorted(versions, key=lambda name: (running.starts_ns.get(name, 0), name))
    }
    stats.policy_versions.extend(list(by_version.values())[-_MOST_ROWS:])
    if pair := _pair(stats, by_version):
        dispersion_of_pair = max(dispersion, *(dispersions[each.name] for each in pair))
        stats.comparison.CopyFrom(_comparison(*pair, dispersion_of_pair, running))
    stats.notes.extend(_notes(stats, running, periods[NO_PERIOD], dispersion))


def _largest(cut: _Sums) -> list[tuple[str, list[Any]]]:
    return sorted(cut.items(), key=lambda row: (-row[1][0], -row[1][2], row[0]))[:_MOST_ROWS]


def _tally(name: str, sums: Sequence[Any], dispersion: float) -> Tally:
    failures, rated, hours = sums
    per_hour = intervals.rate(rated, hours, dispersion) if hours > 0 else None
    return Tally(name=name, failures=failures, rated=rated, hours=hours, per_hour=per_hour)


def _pair(stats: GetStatsResponse, by_version: dict[str, Tally]) -> tuple[Tally, Tally] | None:
    have_run = [name for name, tally in by_version.items() if name and tally.hours > 0]
    names = [stats.request.version_before, stats.request.version_after]
    if not any(names):
        return (by_version[have_run[-2]], by_version[have_run[-1]]) if len(have_run) > 1 else None
    if names[0] == names[1] or not all(names):
        raise UsageError("A comparison takes two different policy versions. Give both.")
    for name in names:
        if name not in have_run:
            known = f"These have: {', '.join(have_run[-20:])}" if have_run else "Set `policy_version` in robot.toml"
            raise UsageError(f"The policy version {name[:80]!r} has no running time within the filters. {known}.")
    return by_version[names[0]], by_version[names[1]]


def _comparison(before: Tally, after: Tally, dispersion: float, running: Running) -> Comparison:
    ratio = intervals.ratio((before.rated, before.hours), (after.rated, after.hours), dispersion)
    trend, finding = memory.TREND_UNCLEAR, f"The data cannot tell {after.name} from {before.name}"
    if ratio.low > 1:
        trend, finding = memory.TREND_MORE, f"{after.name} fails more often than {before.name}"
    elif ratio.HasField("high") and ratio.high < 1:
        trend, finding = memory.TREND_FEWER, f"{after.name} fails less often than {before.name}"
    if ratio.HasField("value"):
        sentence = f"{finding}: {figure(ratio.value)} times the rate (95% interval {bounds(ratio)})."
    else:
        sentence = f"{finding}: {before.name if after.rated else 'neither'} had {'no' if after.rated else 'a'} failure."
    for index, noun in ((1, "at the same sites"), (0, "on the same robots")):
        ran = [{key[index] for key in running.hours if key[2] == each.name} for each in (before, after)]
        if ran[0] != ran[1] and trend != memory.TREND_UNCLEAR:
            sentence += f" They did not run {noun}, which may be why."
            break
    return Comparison(before=before, after=after, ratio=ratio, trend=trend, sentence=sentence)


def _notes(stats: GetStatsResponse, running: Running, undated: Sequence[Any], dispersion: float) -> Iterable[str]:
    total = stats.total
    if unrated := total.failures - total.rated:
        yield (
            f"The rates leave out {unrated:,} of the failures, for lack of running time: only a clip, a bundle or part "
            "of the recording is here, or a sweep took the hours."
        )
    if sum(each.failures for each in stats.kinds) > total.failures:
        yield "A failure of several kinds, such as a stop and an impact, is in each kind's row and once in the total."
    if unversioned := total.rated - sum(each.rated for each in stats.policy_versions):
        yield (
            f"{unversioned:,} of the failures are in no version's rate: running time goes by the version in "
            "robot.toml, and theirs came from a decision log or an older release."
        )
    if running.shared_hours > 0.001 * total.hours:
        yield f"{figure(running.shared_hours)} h were in more than one recording of a robot, and count once."
    if undated[0] or undated[2]:
        failures = f", with {undated[0]:,} of the failures," if undated[0] else ""
        yield f"{figure(undated[2])} h{failures} have no date, and are in no period."
    if stats.request.since_ns or stats.request.until_ns:
        yield "A time filter leaves out recordings that have no dates."
    if dispersion > 1.5:
        yield f"Failures come in bursts, so the intervals are {figure(dispersion**0.5)} times as wide as otherwise."
    if running.blind_hours:
        yield (
            f"In {figure(running.blind_hours)} h of these no detector was active, so only reported failures count "
            "there. `backtrail doctor` says why."
        )
