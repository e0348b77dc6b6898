"""The history's figures as tables for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from backtrail.cli import memory_text
from backtrail.cli.text import columns, wrapped
from backtrail.memory import figures
from backtrail.memory.account import printable
from backtrail.model.v1.memory_pb2 import GetStatsResponse

_MOST_ROWS = 10


def lines(stats: GetStatsResponse) -> Iterator[str]:
    if filters := figures.filters(stats):
        yield from (printable(f"Only {filters}"), "")
    yield from columns(figures.headlines(stats))
    yield from ["", *memory_text.facts(counts, 0)] if (counts := figures.counts(stats)) else []
    for name, tallies in figures.cuts(stats):
        rows = [figures.tally_row(each) for each in tallies[:_MOST_ROWS]]
        yield from ("", *columns([[head.upper() for head in (name, *figures.TALLY_HEADS)], *rows]))
        yield from ["(--json and --report have more)"] if len(tallies) > _MOST_ROWS else []
    if stats.HasField("comparison"):
        yield from ("", *wrapped(stats.comparison.sentence, 0))
    if stats.request.pattern_id:
        yield from (line for pattern in stats.patterns for line in ("", *memory_text.pattern(pattern)))
    elif stats.patterns:
        rows = [
            (each.id, f"{each.incidents:,}", f"{each.trusted:,}", figures.standing(each), each.title)
            for each in stats.patterns
        ]
        yield from ("", *columns([("PATTERN", "FAILURES", "TRUSTED", "STANDING", "WHAT"), *rows]))
        yield f"Where one happens, and what changed before it: backtrail stats --pattern {stats.patterns[0].id}"
    yield from [""] if stats.notes else []
    for note in stats.notes:
        yield from wrapped(note, 0)
