"""The charts of the stats page, as SVG."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from html import escape

from backtrail.memory import figures
from backtrail.memory.account import minute, printable
from backtrail.model.clocks import HOUR_NS
from backtrail.model.v1.memory_pb2 import Tally

STYLE = """\
.plot .bar { fill: currentColor; fill-opacity: 0.75; } .plot .whisker { stroke: currentColor; stroke-opacity: 0.45; }
.plot .whisker { stroke-width: 3; stroke-linecap: round; }
.trend { overflow-x: auto; } .trend svg { min-width: 620px; }
"""
# Pixels.
_WIDTH, _LEFT, _RATES, _HOURS, _GAP, _ROW_WIDTH = 940, 56, 170, 60, 34, 260


def ceiling(tallies: Sequence[Tally]) -> float:
    """The end of an axis of rates. One interval from a few minutes of running must not flatten the rest."""
    highs = sorted(each.per_hour.high for each in tallies if each.HasField("per_hour")) or [1.0]
    values = max((each.per_hour.value for each in tallies), default=0.0)
    return _rounded_up(max(min(highs[-1], 2.5 * highs[(len(highs) - 1) // 2]), values))


def _rounded_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value or 1))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10, 20) if step * unit >= value)


def trend(periods: Sequence[Tally], period_ns: int) -> Iterator[str]:
    """Each period's rate with its interval, above the hours that it rests on."""
    slot, hours_top = (_WIDTH - _LEFT) / len(periods), 2 * _GAP + _RATES
    most, most_hours = ceiling(periods), _rounded_up(max(each.hours for each in periods))
    yield f'<div class="trend"><svg class="plot" viewBox="0 0 {_WIDTH} {hours_top + _HOURS + 26}" role="img">'
    yield from _lane("Failures per robot-hour, with 95% intervals", _GAP, _RATES, most)
    yield from _lane("Robot-hours", hours_top, _HOURS, most_hours)
    for index, each in enumerate(periods):
        x, start = round(_LEFT + (index + 0.5) * slot, 1), minute(each.start_ns)
        _, failures, hours, rate, bounds = figures.tally_row(each)
        yield f"<g><title>From {start}: {failures} in {hours} h, {rate} an hour ({bounds})</title>"
        if each.HasField("per_hour"):
            estimate = each.per_hour
            y, low, high = (
                round(_GAP + _RATES * (1 - min(value / most, 1)), 1)
                for value in (estimate.value, estimate.low, estimate.high)
            )
            yield f'<g class="outcome"><line class="whisker" x1="{x}" x2="{x}" y1="{low}" y2="{high}"/>'
            yield f'<circle class="dot" cx="{x}" cy="{y}" r="4"/></g>'
            width, height = min(0.7 * slot, 60), max(_HOURS * each.hours / most_hours, 1)
            yield f'<rect class="bar decision" x="{x - width / 2:.1f}" y="{hours_top + _HOURS - height:.1f}" '
            yield f'width="{width:.1f}" height="{height:.1f}"/>'
        if index % math.ceil(110 / slot) == 0 and x < _WIDTH - 40:
            label = start[:10] if period_ns >= 24 * HOUR_NS else start[5:16]
            yield f'<text class="muted" x="{x}" y="{hours_top + _HOURS + 17}" text-anchor="middle">{label}</text>'
        yield "</g>"
    yield "</svg></div>"


def _lane(title: str, top: int, height: int, most: float) -> Iterator[str]:
    yield f'<text class="name topic" x="{_LEFT}" y="{top - 10}">{title}</text>'
    yield f'<rect class="lane" x="{_LEFT}" y="{top}" width="{_WIDTH - _LEFT}" height="{height}" rx="3"/>'
    for share in (0, 0.5, 1):
        y = top + height * (1 - share)
        yield f'<line class="grid" x1="{_LEFT}" x2="{_WIDTH}" y1="{y}" y2="{y}"/>'
        yield f'<text class="muted" x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{figures.figure(most * share)}</text>'


def interval(tally: Tally, most: float) -> str:
    """For a table's cell. An arrow shows that the interval goes on past the axis."""
    if not tally.HasField("per_hour"):
        return ""
    rate = tally.per_hour
    x, low, high = (round(6 + (_ROW_WIDTH - 22) * min(each / most, 1), 1) for each in (rate.value, rate.low, rate.high))
    arrow = f'<path class="outcome" d="M{high + 3} 4l5 5l-5 5"/>' if rate.high > most else ""
    return (
        f'<svg class="plot" viewBox="0 0 {_ROW_WIDTH} 18" role="img"><title>{escape(printable(tally.name))}</title>'
        f'<line class="grid" x1="6" x2="{_ROW_WIDTH - 16}" y1="9" y2="9"/><line class="window" x1="6" x2="6" y2="18"/>'
        f'<g class="outcome"><line class="whisker" x1="{low}" x2="{high}" y1="9" y2="9"/>'
        f'<circle class="dot" cx="{x}" cy="9" r="4"/></g>{arrow}</svg>'
    )


def share(part: int, whole: int) -> str:
    width = max(_ROW_WIDTH * part / whole, 2)
    return (
        f'<svg class="plot" viewBox="0 0 {_ROW_WIDTH} 14" role="img"><title>{part:,}</title>'
        f'<rect class="bar decision" width="{width:.1f}" height="14" rx="3"/></svg>'
    )
