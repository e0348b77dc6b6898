"""The history's figures as one HTML page that needs no script and no network."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from backtrail.memory import figures
from backtrail.memory.account import printable
from backtrail.model.v1.memory_pb2 import TREND_MORE, GetStatsResponse, Pattern, Tally
from backtrail.reports import page, stats_charts

_STYLE = """\
.wide { overflow-x: auto; } .rates td, .rates th { white-space: nowrap; } .rates td:first-child { white-space: normal; }
.rates :is(th, td):nth-child(n + 2) { text-align: right; } .rates td:first-child { width: 28%; min-width: 8em; }
.rates .drawn { width: 280px; min-width: 160px; vertical-align: middle; } .drawn svg { display: block; }
.rates.top td:first-child { width: auto; min-width: 14em; } .totals dd small { margin-top: 2px; line-height: 1.35; }
.about { display: grid; grid-template-columns: 130px 1fr; gap: 4px 16px; margin: 12px 0 8px; font-size: 14px; }
.about dt { padding-top: 2px; } section { margin-top: 16px; padding: 16px 20px 10px; }
section h3 { margin: 0; font-size: 16px; } .verdict { margin: 0 0 10px; }
"""
# A narrow screen has these in place of the heads.
_LABELS = ("failures", "hours", "per hour", "95%")
_TAGS = {"back after its fix": "serious", "fix recorded": "confirmed", "open": "warning"}


def render(stats: GetStatsResponse) -> Iterator[str]:
    """The page's lines."""
    filters = figures.filters(stats)
    yield from page.head("stats", stats_charts.STYLE + _STYLE)
    yield f'<header><p class="brand">Backtrail stats</p><h1>Failures{f": {_text(filters)}" if filters else ""}</h1>'
    yield '<dl class="totals">'
    for label, value, beside in figures.headlines(stats):
        yield f"<div><dt>{label}</dt><dd>{value}<small>{beside}</small></dd></div>"
    yield "</dl></header>"
    yield from _facts(figures.counts(stats))
    yield from (f'<p class="note">{_text(note)}</p>' for note in stats.notes)
    if any(each.hours for each in stats.periods):
        yield "<h2>Over time (UTC)</h2><section>"
        yield from stats_charts.trend(stats.periods, stats.period_ns)
        yield "</section>"
    if stats.patterns:
        yield from _top(stats.patterns)
    for name, tallies in reversed(figures.cuts(stats)):
        yield f"<h2>By {name.lower()}</h2>"
        if name == "Policy version" and stats.HasField("comparison"):
            look = "verdict serious" if stats.comparison.trend == TREND_MORE else "verdict"
            yield f'<p class="{look}">{_text(stats.comparison.sentence)}</p>'
        yield from _rates(name, tallies)
    yield "<h2>The patterns in full</h2>" if stats.patterns else ""
    for pattern in stats.patterns:
        yield f'<section id="p{escape(pattern.id)}"><div class="heading"><h3>{_text(pattern.title)}</h3>'
        yield f"<p><code>{_text(pattern.id)}</code> {_tag(pattern)}</p></div>"
        yield from _facts([*figures.pattern_facts(pattern), ("latest", f"backtrail show {pattern.last_id[:10]}")])
        yield "</section>"
    yield "</main>\n</body>\n</html>"


def _facts(pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    yield '<dl class="about">'
    yield from (f"<dt>{label}</dt><dd>{_text(text)}</dd>" for label, text in pairs)
    yield "</dl>"


def _rates(name: str, tallies: Sequence[Tally]) -> Iterator[str]:
    most = stats_charts.ceiling(tallies)
    heads = "".join(f"<th>{head}</th>" for head in (name, *figures.TALLY_HEADS, f"0 to {figures.figure(most)} an hour"))
    yield f'<div class="wide"><table class="rates"><thead><tr>{heads}</tr></thead><tbody>'
    for tally in tallies:
        name, *row = map(_text, figures.tally_row(tally))
        cells = "".join(f'<td data-label="{label}">{cell}</td>' for label, cell in zip(_LABELS, row, strict=True))
        yield f'<tr><td>{name}</td>{cells}<td class="drawn">{stats_charts.interval(tally, most)}</td></tr>'
    yield "</tbody></table></div>"


def _top(patterns: Sequence[Pattern]) -> Iterator[str]:
    yield '<h2>Top patterns</h2><div class="wide"><table class="rates top"><thead><tr><th>Pattern</th>'
    yield "<th>Standing</th><th>Failures</th><th></th></tr></thead><tbody>"
    for each in patterns:
        yield f'<tr><td><a href="#p{escape(each.id)}">{_text(each.title)}</a></td><td>{_tag(each)}</td>'
        bar = stats_charts.share(each.incidents, patterns[0].incidents)
        yield f'<td data-label="failures">{each.incidents:,}</td><td class="drawn">{bar}</td></tr>'
    yield "</tbody></table></div>"


def _tag(pattern: Pattern) -> str:
    standing = figures.standing(pattern)
    return f'<span class="tag {_TAGS.get(standing, "")}">{standing}</span>'


def _text(text: str) -> str:
    return escape(printable(text))
