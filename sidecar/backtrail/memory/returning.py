"""Which of a pattern's fixes are judged, and what counts as its coming back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from backtrail.store.occurrences import Bar, Occurrence


def bars(resolved: Iterable[Occurrence], version_starts: Callable[[], Mapping[str, int]]) -> list[Bar]:
    """From one pattern's resolved incidents, in the order of their fixes. The last bar is in force.

    A later fix replaces an earlier one only if its incident came in spite of that one. So closing an old incident
    does not hide a return.
    """
    found: list[Bar] = []
    for fix in resolved:
        if not found or found[-1].is_passed_by(fix):
            found.append(_bar(fix, version_starts))
    return found


def _bar(fix: Occurrence, version_starts: Callable[[], Mapping[str, int]]) -> Bar:
    # A version that failed cannot be told from itself once fixed, so then only the time counts.
    if not fix.fixed_in or fix.fixed_in == fix.policy_version:
        return Bar(fix, "", ())
    starts = version_starts()
    since_ns = min(starts.get(fix.fixed_in, fix.fixed_ns), fix.fixed_ns)
    old = {version for version, start_ns in starts.items() if start_ns < since_ns} | {fix.policy_version}
    return Bar(fix, fix.fixed_in, old - {""})
