"""The report as Markdown, in GitHub's flavour."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from backtrail.memory import evidence, remarks
from backtrail.memory.account import account, method_word, printable, span, status_word, summary, title
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.reports import content
from backtrail.reports.content import MAX_SECTIONS, Report

# Markup anywhere in a line, an underscore that could start or end emphasis, and what makes an address a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
# What starts a list or a rule, where text starts a line.
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def render(report: Report, plots: Mapping[int, str]) -> Iterator[str]:
    """The report's lines. `plots` has the relative path of each section's plot, by number."""
    yield from _overview(report)
    for number, incident, _ in report.sections():
        yield from _section(number, incident, plots.get(number))


def _overview(report: Report) -> Iterator[str]:
    yield f"# {_text(report.headline())}\n"
    if verdict := report.verdict():
        yield f"**{verdict}**\n"
    totals = report.totals()
    yield from _table([fact.label for fact in totals], "rrrr", [[fact.value for fact in totals]])
    if report.recordings:
        yield "## Recordings\n"
        rows = ([_code(path), *map(_text, rest)] for path, *rest in report.recording_rows())
        yield from _table(["Recording", "Format", "Duration", "Messages", "Incidents"], "llrrr", rows)
    if notices := report.notices():
        yield "## Losses, warnings and notes\n"
        for notice in notices:
            where = f"{_code(notice.recording)}: " if notice.recording else ""
            yield f"- **{notice.label.capitalize()}:** {where}{_text(notice.text)}"
        yield ""
    if report.entries:
        yield "## Incidents\n"
        yield "By status: " + ", ".join(f"{word} {count:,}" for word, count in report.statuses()) + ".\n"
        if overflow := report.overflow():
            yield f"{overflow}\n"
        yield from _incident_table(report)
        yield content.HOW_TO_READ


def _incident_table(report: Report) -> Iterator[str]:
    several = report.has_several_inputs()
    rows = (
        [
            str(number),
            f"[{_text(title(incident))}](#incident-{number})" if number <= MAX_SECTIONS else _text(title(incident)),
            _text(summary(incident)),
            _text(content.when(incident)),
            _first_lead(incident),
            status_word(incident.status),
            _code(incident.id),
            *([_code(incident.recording)] if several else []),
        ]
        for number, (incident, _) in enumerate(report.entries, 1)
    )
    heads = ["#", "Outcome", "Summary", "Time", "First lead", "Status", "Id", *(["Recording"] if several else [])]
    return _table(heads, "r".ljust(len(heads), "l"), rows)


def _first_lead(incident: Incident) -> str:
    topic, grounds = evidence.blamed(incident)
    return f"{_code(topic) or 'none'}: {grounds}" if grounds else "none"


def _section(number: int, incident: Incident, plot: str | None) -> Iterator[str]:
    yield f'\n<a id="incident-{number}"></a>\n'
    yield f"## {number}. {_text(title(incident))} ({status_word(incident.status)})\n"
    yield f"**{_text(summary(incident))}**\n"
    yield f"{_text(account(incident))}\n"
    yield f"![The window of incident {number}]({quote(os.fsencode(plot))})\n" if plot else f"{content.NO_PLOT}\n"
    if incident.chain:
        yield from _chain(incident)
    if incident.bindings:
        yield f"### {evidence.leads_heading(incident)}\n"
        for rank, lead in enumerate(incident.bindings, 1):
            marker = f"{rank}. "
            grounds = f" ({evidence.grounds(lead)})" if evidence.grounds(lead) else ""
            credit = "" if evidence.is_outside(incident) else f", credit {lead.credit:.2f}"
            yield (
                f"{marker}{_code(lead.topic)}, {content.lead_span(incident, lead)}: "
                f"{method_word(lead.method)}{grounds}, {evidence.confidence(lead)}{credit}"
            )
            yield from (f"{' ' * len(marker)}- {_text(reason)}" for reason in lead.reasons)
        yield ""
    if refusal := content.refusal(incident):
        yield f"> **{refusal.label}:** {_text(refusal.value)}\n"
    if remarks.entries(incident):
        yield "### Reviews and notes\n"
        for entry in remarks.entries(incident):
            yield f"- {_text(': '.join(filter(None, (entry.signature, entry.what))))}"
            yield from (f"  > {_text(line)}" for line in entry.text.splitlines())
        yield ""
    yield "### Details\n"
    yield from (f"- {fact.label}: {_code(fact.value)}" for fact in content.facts(incident))
    yield "\nTo cut its clip:\n"
    yield f"```sh\n{printable(content.clip_command(incident))}\n```"


def _chain(incident: Incident) -> Iterator[str]:
    yield "### Chain\n"
    rows = (
        [
            evidence.part_word(link.part),
            f"{_code(link.topic)} {_code(link.field)}".strip(),
            span(link.time_ns, link.end_ns, incident.outcome.time_ns),
            evidence.nature(link),
            _text(link.reason),
        ]
        for link in incident.chain
    )
    yield from _table(["Part", "Where", "When", "What", "Reason"], "lllll", rows)
    yield f"{content.parts_legend(incident)}\n"


def _table(heads: list[str], aligns: str, rows: Iterable[list[str]]) -> Iterator[str]:
    yield f"| {' | '.join(heads)} |"
    yield f"| {' | '.join('--:' if align == 'r' else '---' for align in aligns)} |"
    yield from (f"| {' | '.join(row)} |" for row in rows)
    yield ""


def _text(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))


def _code(text: str) -> str:
    # Nothing can be escaped in a code span, so text that could end it, or its table cell, is set as plain text.
    text = printable(text).strip()
    return f"`{text}`" if text and not re.search(r"[`|]", text) else _text(text)


# Rerun shows Markdown too.
as_text, as_code = _text, _code
