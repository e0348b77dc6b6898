"""An incident's window as SVG: one lane a series, on a shared time axis.

Horizontal places are percentages and vertical ones pixels, so the plot fits any width and its text keeps its size.
"""

import math
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from backtrail.memory import evidence
from backtrail.memory.account import kind_word, printable, title
from backtrail.model.v1.incident_pb2 import (
    PART_ORIGIN,
    ROLE_DECISION,
    ROLE_OUTCOME,
    ROLE_SIGNAL,
    Excerpt,
    Incident,
    Series,
)
from backtrail.reports import lanes, traces
from backtrail.reports.lanes import Axis, Sample
from backtrail.reports.plot_style import style

# How a plot file begins, which tells ours from a user's own.
FILE_START = '<svg xmlns="http://www.w3.org/2000/svg" class="backtrail-plot"'

# Pixels.
_TOP, _NAME, _LANE, _FLAT_LANE, _BADGE_ROW, _GAP, _BOTTOM = 6, 19, 46, 26, 19, 5, 40
_EXPECTED_LANE, _LEGEND = 64, 16
_FILE_WIDTH, _FILE_LEFT, _FILE_RIGHT, _FILE_MARGIN = 900, 68, 24, 10
# Characters.
_LONGEST_NAME = 110
# Badges nearer than this share of the axis would overlap on a phone, so they take separate rows.
_BADGE_SHARE = 0.06
_BAND_COLOURS = 5

_ROLES = {ROLE_DECISION: "decision", ROLE_SIGNAL: "signal", ROLE_OUTCOME: "outcome"}


class _Lead(NamedTuple):
    rank: int
    # Shares of the axis.
    start: float
    end: float
    row: int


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
    # A lead or a departure whose topic has no numbers still gets a lane, to show when it was.
    drawn = {series.topic for series in excerpt.series}
    roles = {lead.topic: ROLE_DECISION for lead in incident.bindings} | {e.topic: e.role for e in incident.chain}
    bare = [Series(topic=topic, role=role) for topic, role in roles.items() if topic not in drawn]
    parts, y = [], _TOP + 8
    # With no decision blamed, the finding is a signal, which would else come last.
    origins = {link.topic for link in incident.chain if link.part == PART_ORIGIN and evidence.is_outside(incident)}
    every = [*excerpt.series, *bare]
    if origins:
        every.sort(key=lambda each: (each.role != ROLE_OUTCOME, each.topic not in origins))
    for series in every:
        lane, height = _lane(incident, axis, series)
        parts.append(f'<g class="series {_ROLES.get(series.role, "")}" transform="translate(0 {y})">{lane}</g>\n')
        y += height + _GAP
    parts += _time_axis(incident, axis, y - _GAP)
    if any(lanes.expected_on(axis, series) for series in excerpt.series):
        y += _LEGEND
        legend = "dashed: expected; grey band: the normal range"
        parts.append(f'<text class="muted" x="50%" y="{y + _BOTTOM - 10}" text-anchor="middle">{legend}</text>')
    return "".join(parts), y + _BOTTOM


def _lane(incident: Incident, axis: Axis, series: Series) -> tuple[str, int]:
    samples = lanes.samples_on(axis, series)
    known = {value for _, value in samples if not math.isnan(value)}
    is_other_topics = _names_topic(series) and f"({series.topic})" not in series.field
    leads = [] if is_other_topics else _leads_on(incident, axis, series.topic)
    top = _NAME + _BADGE_ROW * max((lead.row + 1 for lead in leads), default=0)
    height = _LANE if len(known) > 1 and not series.labels else _FLAT_LANE
    height = _EXPECTED_LANE if known and lanes.expected_on(axis, series) else height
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
        parts += traces.curve(axis, series, samples, top, height)
    parts += [_badge(lead) for lead in leads]
    parts += _departures(incident, axis, series, bottom)
    return "".join(parts), bottom


def _names_topic(series: Series) -> bool:
    """A rule's term such as speed(/odom) names its own topic, which need not be the rule's."""
    return series.role == ROLE_OUTCOME and "(/" in series.field


def _name(series: Series) -> str:
    topic, field = (series.field, "") if _names_topic(series) else (series.topic, series.field)
    # The nested svg cuts off what does not fit.
    return (
        f'<svg width="97%" height="{_NAME}"><text class="name" y="14">'
        f'<tspan class="topic">{_text(topic)}</tspan> {_text(field)}'
        f'<tspan class="role" dx="6" font-size="11"> {_ROLES.get(series.role, "")}</tspan></text></svg>'
    )


def _leads_on(incident: Incident, axis: Axis, topic: str) -> list[_Lead]:
    leads: list[_Lead] = []
    if evidence.is_outside(incident):
        return leads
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


def _departures(incident: Incident, axis: Axis, series: Series, bottom: int) -> Iterator[str]:
    """A bar under each stretch of the chain that lies on this series, with its part."""
    for link in incident.chain:
        if link.topic == series.topic and (link.field in ("", series.field) or not series.field):
            start, end = map(axis.share, lanes.lead_offsets(incident, link))
            part = evidence.part_word(link.part)
            side = f'x="{start:.2%}" dx="-5" text-anchor="end"' if start > 0.2 else f'x="{end:.2%}" dx="5"'
            yield (
                f'<g class="link {part}"><rect x="{start:.2%}" y="{bottom - 2}" width="{max(end - start, 0.004):.2%}" '
                f'height="4" rx="1"/><text class="halo" {side} y="{bottom + 3}">{part}</text></g>'
            )


def _bands(axis: Axis, series: Series, samples: list[Sample], top: int) -> Iterator[str]:
    for band in lanes.bands_of(axis, series, samples):
        start, end = axis.share(band.start_s), axis.share(band.end_s)
        label = _text(series.labels[band.label]) or "(empty)"
        label += f" (expected {_text(series.labels[band.expected])})" if band.expected != band.label else ""
        words = f'<text x="5" y="14">{label}</text>' if end - start > 0.03 else ""
        yield (
            f'<svg x="{start:.2%}" y="{top + 3}" width="{max(end - start, 0.002):.2%}" height="{_FLAT_LANE - 6}">'
            f'<title>{label}</title><rect class="band band{band.label % _BAND_COLOURS}" width="100%" height="100%" '
            f'rx="3"/>{words}</svg>'
        )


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
