"""One numeric series as SVG: its line, and behind it what the baseline expected."""

import math
from collections.abc import Iterator

from backtrail.memory.evidence import tolerance
from backtrail.model.v1.incident_pb2 import Series
from backtrail.reports import lanes
from backtrail.reports.lanes import Axis, Sample

# Pixels above and below the line.
_PAD = 7
# Lines are drawn on a grid this wide, which is then stretched.
_GRID = 2000
# A series with no more samples than this shows each as a dot.
_SPARSE = 24
# Characters. A longer value than fits the left margin is written inside its lane.
_MARGIN_LABEL = 7


def curve(axis: Axis, series: Series, samples: list[Sample], top: int, height: int) -> Iterator[str]:
    """At least one sample must be known."""
    expected, reach = lanes.expected_on(axis, series), tolerance(series)
    edges = [value + side for _, value in expected for side in (-reach, reach)]
    known = [value for value in (*(value for _, value in samples), *edges) if math.isfinite(value)]
    low, high = limits = min(known), max(known)
    # Scaled first, so that the range of huge values does not overflow.
    scale = max(abs(low), abs(high)) or 1.0
    extent = high / scale - low / scale

    def level(value: float) -> float:
        share = (min(max(value, low), high) / scale - low / scale) / extent if extent else 0.5
        return round(height - _PAD - share * (height - 2 * _PAD), 1)

    def across(offset_s: float) -> int:
        return round(axis.share(offset_s) * _GRID)

    stepped = lanes.is_stepped(series, samples)
    runs = lanes.runs_of(samples, stepped)

    def line(run: list[Sample], lift: float = 0.0, step: str = "H{}V{:g}") -> str:
        """From its first point, which has no command before it."""
        first, *rest = ((across(offset_s), level(value + lift)) for offset_s, value in run)
        return "{} {:g}".format(*first) + "".join((step if stepped else "L{} {:g}").format(*point) for point in rest)

    normal = ""
    if stretches := lanes.runs_of(expected, stepped):
        # On the way back, a step rises before it runs.
        band = "".join(f"M{line(run, reach)}L{line(run[::-1], -reach, 'V{1:g}H{0}')}Z" for run in stretches)
        middle = "".join(f"M{line(run)}" for run in stretches)
        normal = f'<path class="normal" d="{band}"/><path class="expected" d="{middle}"/>'
    moves = [f"M{line(run)}" for run in runs]
    held, last = "", samples[-1]
    if not math.isnan(last.value) and (stepped or last.offset_s < axis.start_s):
        # Dotted, because no later message says that the value still held.
        held = f'<path class="held" d="M{across(last.offset_s)} {level(last.value):g}H{_GRID}"/>'
    yield (
        f'<svg y="{top}" width="100%" height="{height}" viewBox="0 0 {_GRID} {height}" preserveAspectRatio="none" '
        f'overflow="visible">{normal}<path class="curve" d="{"".join(moves)}"/>{held}</svg>'
    )
    dots = samples if len(samples) <= _SPARSE else [run[0] for run in runs if len(run) == 1]
    for offset_s, value in dots:
        if offset_s >= axis.start_s and not math.isnan(value):
            yield f'<circle class="dot" cx="{axis.share(offset_s):.2%}" cy="{top + level(value):g}" r="2.4"/>'
    labels = dict(zip(limits, lanes.range_labels(low, high), strict=True))
    fits = max(map(len, labels.values())) <= _MARGIN_LABEL
    place = 'class="muted" x="-6" text-anchor="end"' if fits else 'class="muted halo" x="4"'
    for value, label in labels.items():
        yield f'<text {place} y="{top + level(value) + 4:g}">{label}</text>'
