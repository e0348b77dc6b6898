"""The chain, and expected against actual, as lines for a terminal."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from backtrail.cli.text import wrapped
from backtrail.memory import account, evidence
from backtrail.memory.evidence import Comparison
from backtrail.model.v1.incident_pb2 import Excerpt, Incident, Series
from backtrail.reports.lanes import Axis, axis_of, is_stepped, samples_on

_COLUMNS, _MOST_SERIES = 48, 4
_LEVELS = "▁▂▃▄▅▆▇█"


def chain(incident: Incident) -> Iterator[str]:
    if not incident.chain:
        return
    yield "Chain"
    for link in incident.chain:
        when = account.span(link.time_ns, link.end_ns, incident.outcome.time_ns)
        nature = evidence.nature(link)
        first, *rest = wrapped(f"{link.topic} {link.field}".strip() + f", {when}" + f" ({nature})" * bool(nature), 12)
        yield from (f"  {evidence.part_word(link.part):<10}{first.lstrip()}", *rest, *wrapped(link.reason, 12))
    yield from (f"  {'outcome':<10}{account.title(incident)}", "")


def expectations(incident: Incident, excerpt: Excerpt) -> Iterator[str]:
    """The series that left their normal range. Those that the reasons name come first."""
    named = {(link.topic, link.field) for link in incident.chain}
    named |= {(lead.topic, field) for lead in incident.bindings for field in lead.fields}
    start_s = axis_of(incident, excerpt).start_s
    departed = []
    for series in sorted(excerpt.series, key=lambda each: (each.topic, each.field) not in named):
        samples = [sample for sample in evidence.comparisons(series) if start_s <= sample.offset_s <= 0]
        if any(sample.gap > evidence.tolerance(series) for sample in samples):
            departed.append((series, samples))
    if not departed:
        return
    yield f"Expected against actual, over the last {account.duration(round(-start_s * 1e9))} (^ is outside the normal)"
    for series, samples in departed[:_MOST_SERIES]:
        worst = max(samples, key=lambda sample: sample.gap)
        at_ns = round(worst.offset_s * 1e9)
        when = account.span(at_ns, at_ns, 0)
        yield from wrapped(f"{series.topic} {series.field}: {evidence.contrast(series, worst)}, {when}", 2)
        yield from () if series.labels else _strips(series, samples, start_s)
    if len(departed) > _MOST_SERIES:
        yield f"  and {len(departed) - _MOST_SERIES:,} more, which a report plots"
    yield ""


def _strips(series: Series, samples: Sequence[Comparison], start_s: float) -> Iterator[str]:
    # Each column shows its worst sample, so that a short spike is not lost.
    worst: dict[int, Comparison] = {}
    for sample in sorted(samples, key=lambda sample: sample.gap):
        worst[min(int((1 - sample.offset_s / start_s) * _COLUMNS), _COLUMNS - 1)] = sample
    if is_stepped(series, samples_on(Axis(start_s, 0.0), series)):
        worst = _held(series, start_s) | worst
    # Halved, so that the range of huge values does not overflow.
    halves = [value / 2 for sample in worst.values() for value in (sample.actual, sample.expected)]
    low, extent = min(halves), max(halves) - min(halves) or 1.0

    def level(value: float) -> str:
        return _LEVELS[round((value / 2 - low) / extent * (len(_LEVELS) - 1))]

    rows = {
        "actual": {column: level(sample.actual) for column, sample in worst.items()},
        "expected": {column: level(sample.expected) for column, sample in worst.items()},
        "": {column: "^" for column, sample in worst.items() if sample.gap > evidence.tolerance(series)},
    }
    for name, cells in rows.items():
        yield f"    {name:<10}{''.join(cells.get(column, ' ') for column in range(_COLUMNS))}".rstrip()


def _held(series: Series, start_s: float) -> dict[int, Comparison]:
    """The sample in force at each column's start. A state that is sent only on a change would else be a few dots."""
    samples = list(map(Comparison, series.offsets_s, series.values, series.expected))
    counts = {column: bisect_right(series.offsets_s, start_s * (1 - column / _COLUMNS)) for column in range(_COLUMNS)}
    held = {column: samples[count - 1] for column, count in counts.items() if 0 < count <= len(samples)}
    return {column: sample for column, sample in held.items() if all(map(math.isfinite, sample))}
