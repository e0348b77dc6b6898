"""What a run looked for, and what it could not, in a few lines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from backtrail.model.v1.recording_pb2 import Detector

BLIND = "blind to"
_MOST_NAMES = 8
_MOST_REMEDIES = 6


def told(runs: Sequence[Iterable[Detector]]) -> list[tuple[str, str]]:
    """Labelled lines for one run or several. Detectors with the same remedy share a line."""
    active: dict[str, None] = {}
    blind: dict[str, dict[str, dict[str, set[int]]]] = {}
    for number, detectors in enumerate(runs):
        for each in detectors:
            if each.active:
                active[each.name] = None
            else:
                blind.setdefault(each.remedy, {}).setdefault(each.obstacle, {}).setdefault(each.name, set()).add(number)

    def named(name: str, numbers: set[int]) -> str:
        return name if len(numbers) == len(runs) else f"{name} in {len(numbers):,} of {len(runs):,} recordings"

    lines = [("watching", f"{_some(list(active))}.")] if active else []
    for remedy, obstacles in list(blind.items())[:_MOST_REMEDIES]:
        causes = [f"{_some([named(*pair) for pair in names.items()])} ({why})" for why, names in obstacles.items()]
        lines.append((BLIND, f"{_some(causes, '; ')}. {remedy}"))
    if rest := [name for obstacles in list(blind.values())[_MOST_REMEDIES:] for n in obstacles.values() for name in n]:
        lines.append((BLIND, f"{_some(rest)}. `backtrail doctor --json` says why."))
    return lines


def _some(names: Sequence[str], between: str = ", ") -> str:
    more = len(names) - _MOST_NAMES
    return between.join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
