"""The arithmetic of a plot: its time axis, and each series as points, runs and bands on it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from backtrail.model.v1.incident_pb2 import ROLE_DECISION, ROLE_OUTCOME, Binding, Departure, Excerpt, Incident, Series

# The most steps between ticks that still fits a phone.
_MAX_STEPS = 6


class Sample(NamedTuple):
    offset_s: float
    # NaN where unknown.
    value: float


class Band(NamedTuple):
    start_s: float
    end_s: float
    label: int
    # The same as `label`, unless the baseline expected another.
    expected: int


@dataclass(frozen=True)
class Axis:
    """Seconds from the outcome, negative before it."""

    start_s: float
    end_s: float

    def share(self, offset_s: float) -> float:
        """Where an offset lies, from 0 at the left edge to 1 at the right."""
        return min(max((offset_s - self.start_s) / (self.end_s - self.start_s), 0.0), 1.0)

    def ticks(self) -> list[float]:
        length = self.end_s - self.start_s
        power = 10.0 ** math.floor(math.log10(length / _MAX_STEPS))
        step = next(power * factor for factor in (1, 2, 5, 10) if length <= power * factor * _MAX_STEPS * 1.001)
        first, last = math.ceil(self.start_s / step - 1e-6), math.floor(self.end_s / step + 1e-6)
        return [index * step for index in range(first, last + 1)]


def lead_offsets(incident: Incident, lead: Binding | Departure) -> tuple[float, float]:
    outcome_ns = incident.outcome.time_ns
    return (lead.time_ns - outcome_ns) / 1e9, (max(lead.time_ns, lead.end_ns) - outcome_ns) / 1e9


def axis_of(incident: Incident, excerpt: Excerpt) -> Axis:
    """From the window's start, or an earlier span, to the outcome, or a little past it when samples follow."""
    offsets = [offset for series in excerpt.series for offset in series.offsets_s if math.isfinite(offset)]
    spans: list[Binding | Departure] = [*incident.bindings, *incident.chain]
    start_s = min([-incident.window_ns / 1e9, *(lead_offsets(incident, span)[0] for span in spans)])
    if start_s >= 0:
        start_s = min((offset for offset in offsets if offset < 0), default=-1.0)
    last_s = max(offsets, default=0.0)
    # The margin at 0 keeps a step at the outcome itself in sight.
    return Axis(start_s, min(max(last_s, -start_s * 0.015), -start_s * 0.2))


def samples_on(axis: Axis, series: Series) -> list[Sample]:
    """The samples on the axis, after the last one before it, which gives the value then in force."""
    samples: list[Sample] = []
    for offset_s, value in zip(series.offsets_s, series.values, strict=False):
        if not math.isfinite(offset_s) or offset_s > axis.end_s * 1.000001:
            continue
        if offset_s < axis.start_s:
            samples.clear()
        samples.append(Sample(offset_s, value if math.isfinite(value) else math.nan))
    return samples


def expected_on(axis: Axis, series: Series) -> list[Sample]:
    """As `samples_on`, for what the baseline expected. Empty for text, and when it never could say."""
    samples = samples_on(axis, Series(offsets_s=series.offsets_s, values=series.expected))
    return [] if series.labels or all(math.isnan(value) for _, value in samples) else samples


def is_stepped(series: Series, samples: list[Sample]) -> bool:
    """A decision, a flag, a code and what a rule saw each hold until the next: a slope would invent values."""
    is_held = series.role in (ROLE_DECISION, ROLE_OUTCOME)
    return is_held or all(math.isnan(value) or value.is_integer() for _, value in samples)


def runs_of(samples: list[Sample], stepped: bool) -> list[list[Sample]]:
    """The stretches between unknown values. A step lasts until the value becomes unknown."""
    runs: list[list[Sample]] = [[]]
    for sample in samples:
        if not math.isnan(sample.value):
            runs[-1].append(sample)
        elif runs[-1]:
            if stepped:
                runs[-1].append(Sample(sample.offset_s, runs[-1][-1].value))
            runs.append([])
    return [run for run in runs if run]


def bands_of(axis: Axis, series: Series, samples: list[Sample]) -> list[Band]:
    """A text series' stretches of one label."""
    bands: list[Band] = []
    ends = [*(sample.offset_s for sample in samples[1:]), axis.end_s]
    expectations = dict(zip(series.offsets_s, series.expected, strict=False))
    for (start_s, value), end_s in zip(samples, ends, strict=False):
        if not 0 <= value < len(series.labels):
            continue
        expected = expectations.get(start_s, value)
        labels = int(value), int(expected if 0 <= expected < len(series.labels) else value)
        if bands and (bands[-1].label, bands[-1].expected) == labels and bands[-1].end_s == start_s:
            start_s = bands.pop().start_s
        bands.append(Band(start_s, end_s, *labels))
    return bands


def range_labels(low: float, high: float) -> tuple[str, str]:
    """The two ends of a range, with as many digits as it takes to show how far apart they are."""
    if low.is_integer() and high.is_integer() and max(abs(low), abs(high)) < 1e15:
        return str(int(low)), str(int(high))
    if 1e-3 <= high - low < 1e6:
        # Digits far below the range are noise, and would not fit the margin.
        decimals = max(2 - math.floor(math.log10(high - low)), 0)
        return f"{round(low, decimals) + 0.0:.15g}", f"{round(high, decimals) + 0.0:.15g}"
    tolerance = (high / 2 - low / 2) / 10 if high > low else abs(low) * 1e-5
    for digits in range(3, 18):
        labels = f"{low + 0.0:.{digits}g}", f"{high + 0.0:.{digits}g}"
        needless_exponent = "e+" in "".join(labels) and max(abs(low), abs(high)) < 1e7
        if not needless_exponent and max(abs(float(labels[0]) - low), abs(float(labels[1]) - high)) <= tolerance:
            break
    return labels
