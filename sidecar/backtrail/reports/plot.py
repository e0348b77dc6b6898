"""An incident's window as SVG: one lane a series, on a shared time axis.

Horizontal places are percentages and vertical ones pixels, so the plot fits any width and its text keeps its size.
"""

import math
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from backtrail.memory.account import kind_word, printable, title
from backtrail.model.v1.incident_pb2 import ROLE_DECISION, ROLE_OUTCOME, ROLE_SIGNAL, Excerpt, Incident, Series
from backtrail.reports import lanes
from backtrail.reports.lanes import Axis, Sample

# How a plot file begins, which tells ours from a user's own.
FILE_START = '<svg xmlns="http://www.w3.org/2000/svg" class="backtrail-plot"'

# Pixels.
_TOP, _NAME, _LANE, _FLAT_LANE, _BADGE_ROW, _PAD, _GAP, _BOTTOM = 6, 19, 46, 26, 19, 7, 5, 40
_FILE_WIDTH, _FILE_LEFT, _FILE_RIGHT, _FILE_MARGIN = 900, 68, 24, 10
# Lines are drawn on a grid this wide, which is then stretched.
_GRID = 2000
# A series with no more samples than this shows each as a dot.
_SPARSE = 24
# Characters. A longer value than fits the left margin is written inside its lane.
_MARGIN_LABEL, _LONGEST_NAME = 7, 110
# Badges nearer than this share of the axis would overlap on a phone, so they take separate rows.
_BADGE_SHARE = 0.06
_BAND_COLOURS = 5

_ROLES = {ROLE_DECISION: "decision", ROLE_SIGNAL: "signal", ROLE_OUTCOME: "outcome"}

_SHAPES = """\
.plot { font: 11px system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; }
.plot .name { font-size: 12px; }
.plot .topic, .plot .mark, .plot .badge text { font-weight: 700; }
.plot path { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round; }
.plot path { vector-effect: non-scaling-stroke; }
.plot .held { stroke-dasharray: 2 3; }
.plot .dot, .plot .role { fill: currentColor; }
.plot .lead { fill: #f2b13c; fill-opacity: 0.1; stroke: #e09a1a; stroke-opacity: 0.5; }
.plot .first { fill-opacity: 0.28; }
.plot .edge { stroke: #e09a1a; }
.plot .badge circle { fill: #f2b13c; }
.plot .badge text { fill: #241a00; }
.plot .band { fill-opacity: 0.3; }
.plot .band0 { fill: #4c8df0; } .plot .band1 { fill: #a374e8; } .plot .band2 { fill: #2fb59b; }
.plot .band3 { fill: #e873a8; } .plot .band4 { fill: #8b96a8; }
"""
# Written out for each theme, because not every SVG viewer knows CSS variables.
_COLOURS = """\
.paper {{ fill: {paper}; }}
.plot {{ fill: {ink}; color: {muted}; }}
.plot .muted {{ fill: {muted}; }}
.plot .lane {{ fill: {lane}; }}
.plot .grid {{ stroke: {grid}; }}
.plot .halo {{ stroke: {lane}; stroke-width: 3; paint-order: stroke; }}
.plot .window {{ stroke: {muted}; stroke-dasharray: 4 3; }}
.plot .decision {{ color: {decision}; }} .plot .signal {{ color: {signal}; }} .plot .outcome {{ color: {outcome}; }}
.plot .mark {{ fill: {outcome}; }} .plot .moment {{ stroke: {outcome}; stroke-dasharray: 4 2; }}
"""
_THEMES = {
    "paper": ("#ffffff", "#171c26"),
    "ink": ("#1b2230", "#e4e8ef"),
    "muted": ("#5b6576", "#9aa5b6"),
    "lane": ("#f3f5f8", "#1e2531"),
    "grid": ("#dfe3ea", "#303948"),
    "decision": ("#1d5fc4", "#7db1ff"),
    "signal": ("#0b7a6b", "#55cdb8"),
    "outcome": ("#c62f2f", "#ff8a80"),
}


class _Lead(NamedTuple):
    rank: int
    # Shares of the axis.
    start: float
    end: float
    row: int


def style() -> str:
    """The CSS that plots need, once a page."""
    light, dark = (_COLOURS.format_map({name: pair[side] for name, pair in _THEMES.items()}) for side in (0, 1))
    return f"{_SHAPES}{light}@media screen and (prefers-color-scheme: dark) {{\n{dark}}}\n"


def inline(incident: Incident, excerpt: Excerpt) -> str:
    """The plot for a page that has `style()` and leaves a margin on its left. Empty when there is nothing to draw."""
    body, height = _draw(incident, excerpt)
    return body and (
        f'<svg class="plot" width="100%" height="{height}" overflow="visible" role="img" '
        f'aria-label="{_description(incident)}">{body}</svg>'
    )


def standalone(incident: Incident, excerpt: Excerpt) -> str:
    """The plot as a file of its own. Empty when there is nothing to draw."""
    body, height = _draw(incident, excerpt)
    whole = height + 2 * _FILE_MARGIN
    return body and (
        f'{FILE_START} width="{_FILE_WIDTH}" height="{whole}" viewBox="0 0 {_FILE_WIDTH} {whole}" role="img">'
        f"<title>{_description(incident)}</title><style>\n{style()}</style>"
        '<rect class="paper" width="100%" height="100%" rx="8"/>'
        f'<svg class="plot" x="{_FILE_LEFT}" y="{_FILE_MARGIN}" width="{_FILE_WIDTH - _FILE_LEFT - _FILE_RIGHT}" '
        f'height="{height}" overflow="visible">{body}</svg></svg>'
    )


def _draw(incident: Incident, excerpt: Excerpt) -> tuple[str, int]:
    if not excerpt.series and not incident.bindings:
        return "", 0
    axis = lanes.axis_of(incident, excerpt)
    # A lead whose topic has no numbers still gets a lane, to show when it was.
    drawn = {series.topic for series in excerpt.series}
    bare = dict.fromkeys(lead.topic for lead in incident.bindings if lead.topic not in drawn)
    parts, y = [], _TOP + 8
    for series in [*excerpt.series, *(Series(topic=topic, role=ROLE_DECISION) for topic in bare)]:
        lane, height = _lane(incident, axis, series)
        parts.append(f'<g class="series {_ROLES.get(series.role, "")}" transform="translate(0 {y})">{lane}</g>\n')
        y += height + _GAP
    return "".join([*parts, *_time_axis(incident, axis, y - _GAP)]), y + _BOTTOM


def _lane(incident: Incident, axis: Axis, series: Series) -> tuple[str, int]:
    samples = lanes.samples_on(axis, series)
    known = {value for _, value in samples if not math.isnan(value)}
    leads = _leads_on(incident, axis, series.topic)
    top = _NAME + _BADGE_ROW * max((lead.row + 1 for lead in leads), default=0)
    height = _LANE if len(known) > 1 and not series.labels else _FLAT_LANE
    bottom = top + height
    parts = [_name(series), f'<rect class="lane" y="{_NAME}" width="100%" height="{bottom - _NAME}" rx="3"/>']
    parts += [_upright("grid", axis.share(tick), _NAME, bottom) for tick in axis.ticks() if tick]
    if window := _window_start(incident, axis):
        parts.append(_upright("window", window, _NAME, bottom))
    parts += [_shade(lead, bottom) for lead in leads]
    if not known:
        reason = "unknown throughout" if samples else "no values"
        parts.append(f'<text class="muted halo" x="6" y="{top + 17}">{reason}</text>')
    elif series.labels:
        parts += _bands(axis, series, samples, top)
    else:
        parts += _curve(axis, series, samples, (min(known), max(known)), top, height)
    parts += [_badge(lead) for lead in leads]
    return "".join(parts), bottom


def _name(series: Series) -> str:
    # A rule's term such as speed(/odom) names its own topic, which need not be the rule's.
    names_topic = series.role == ROLE_OUTCOME and "(/" in series.field
    topic, field = (series.field, "") if names_topic else (series.topic, series.field)
    # The nested svg cuts off what does not fit.
    return (
        f'<svg width="97%" height="{_NAME}"><text class="name" y="14">'
        f'<tspan class="topic">{_text(topic)}</tspan> {_text(field)}'
        f'<tspan class="role" dx="6" font-size="11"> {_ROLES.get(series.role, "")}</tspan></text></svg>'
    )


def _leads_on(incident: Incident, axis: Axis, topic: str) -> list[_Lead]:
    leads: list[_Lead] = []
    for rank, binding in enumerate(incident.bindings, 1):
        if binding.topic == topic:
            start, end = map(axis.share, lanes.lead_offsets(incident, binding))
            taken = {lead.row for lead in leads if abs(lead.start + lead.end - start - end) / 2 < _BADGE_SHARE}
            leads.append(_Lead(rank, start, end, min(set(range(len(taken) + 1)) - taken)))
    return leads


def _shade(lead: _Lead, bottom: int) -> str:
    # The edge is all there is to see of a single message.
    return (
        f'<rect class="lead{" first" if lead.rank == 1 else ""}" x="{lead.start:.2%}" y="{_NAME}" '
        f'width="{lead.end - lead.start:.2%}" height="{bottom - _NAME}"/>{_upright("edge", lead.start, _NAME, bottom)}'
    )


def _badge(lead: _Lead) -> str:
    x, y = f"{(lead.start + lead.end) / 2:.2%}", _NAME + _BADGE_ROW * lead.row + 11
    return (
        f'<g class="badge"><circle cx="{x}" cy="{y}" r="8"/>'
        f'<text x="{x}" y="{y + 4}" text-anchor="middle">{lead.rank}</text></g>'
    )


def _bands(axis: Axis, series: Series, samples: list[Sample], top: int) -> Iterator[str]:
    for band in lanes.bands_of(axis, series, samples):
        start, end = axis.share(band.start_s), axis.share(band.end_s)
        label = _text(series.labels[band.label]) or "(empty)"
        words = f'<text x="5" y="14">{label}</text>' if end - start > 0.03 else ""
        yield (
            f'<svg x="{start:.2%}" y="{top + 3}" width="{max(end - start, 0.002):.2%}" height="{_FLAT_LANE - 6}">'
            f'<title>{label}</title><rect class="band band{band.label % _BAND_COLOURS}" width="100%" height="100%" '
            f'rx="3"/>{words}</svg>'
        )


def _curve(
    axis: Axis, series: Series, samples: list[Sample], limits: tuple[float, float], top: int, height: int
) -> Iterator[str]:
    low, high = limits
    # Scaled first, so that the range of huge values does not overflow.
    scale = max(abs(low), abs(high)) or 1.0
    extent = high / scale - low / scale

    def level(value: float) -> float:
        share = (value / scale - low / scale) / extent if extent else 0.5
        return round(height - _PAD - share * (height - 2 * _PAD), 1)

    def across(offset_s: float) -> int:
        return round(axis.share(offset_s) * _GRID)

    stepped = lanes.is_stepped(series, samples)
    runs = lanes.runs_of(samples, stepped)
    moves = []
    for first, *rest in runs:
        moves.append(f"M{across(first.offset_s)} {level(first.value):g}")
        pattern = "H{}V{:g}" if stepped else "L{} {:g}"
        moves += [pattern.format(across(offset_s), level(value)) for offset_s, value in rest]
    held, last = "", samples[-1]
    if not math.isnan(last.value) and (stepped or last.offset_s < axis.start_s):
        # Dotted, because no later message says that the value still held.
        held = f'<path class="held" d="M{across(last.offset_s)} {level(last.value):g}H{_GRID}"/>'
    yield (
        f'<svg y="{top}" width="100%" height="{height}" viewBox="0 0 {_GRID} {height}" preserveAspectRatio="none" '
        f'overflow="visible"><path class="curve" d="{"".join(moves)}"/>{held}</svg>'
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


def _time_axis(incident: Incident, axis: Axis, bottom: int) -> Iterator[str]:
    zero = axis.share(0)
    yield _upright("moment", zero, _TOP - 2, bottom + 4)
    kind = _text(kind_word(incident.outcome.kind), 36)
    yield f'<text class="mark" x="{zero:.2%}" dx="-6" y="{_TOP + 7}" text-anchor="end">{kind}</text>'
    for tick in axis.ticks():
        label = f"{tick:g}".replace("-", "\N{MINUS SIGN}") if tick <= 0 else f"+{tick:g}"
        yield (
            f'<text class="{"muted" if tick else "mark"}" x="{axis.share(tick):.2%}" y="{bottom + 17}" '
            f'text-anchor="middle">{label}</text>'
        )
    caption = "seconds before the outcome" + ("; \N{BROKEN BAR} window starts" if _window_start(incident, axis) else "")
    yield f'<text class="muted" x="50%" y="{bottom + 35}" text-anchor="middle">{caption}</text>'


def _window_start(incident: Incident, axis: Axis) -> float:
    """Its share of the axis, where an earlier lead has moved it off the left edge; else 0."""
    share = axis.share(-incident.window_ns / 1e9)
    return share if incident.window_ns and share > 0.005 else 0.0


def _upright(look: str, share: float, top: int, bottom: int) -> str:
    return f'<line class="{look}" x1="{share:.2%}" x2="{share:.2%}" y1="{top}" y2="{bottom}"/>'


def _description(incident: Incident) -> str:
    return f"The window before: {_text(title(incident))}"


def _text(text: str, longest: int = _LONGEST_NAME) -> str:
    text = printable(text)
    return escape(text if len(text) <= longest else f"{text[: longest - 1]}…")
