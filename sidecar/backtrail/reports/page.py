"""The report as one HTML page that needs no script and no network."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files

from backtrail.memory import evidence, remarks
from backtrail.memory.account import account, method_word, printable, span, status_word, summary, title
from backtrail.model.v1.incident_pb2 import Excerpt, Incident
from backtrail.reports import content, plot, plot_style
from backtrail.reports.content import MAX_SECTIONS, Report


def render(report: Report) -> Iterator[str]:
    """The page's lines."""
    yield from head(report.headline())
    yield from _overview(report)
    for number, incident, excerpt in report.sections():
        yield from _section(number, incident, excerpt)
    yield "</main>\n</body>\n</html>"


def render_one(incident: Incident, excerpt: Excerpt) -> Iterator[str]:
    yield from head(title(incident))
    yield from _section(1, incident, excerpt)
    yield "</main>\n</body>\n</html>"


def head(title_text: str, more_style: str = "") -> Iterator[str]:
    """A page up to its opening `<main>`."""
    style = files("backtrail.reports").joinpath("page.css").read_text(encoding="utf-8")
    yield '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    yield f"<title>Backtrail: {_text(title_text)}</title>"
    yield f"<style>\n{style}{plot_style.style()}{more_style}</style>\n</head>\n<body>\n<main>"


def _overview(report: Report) -> Iterator[str]:
    notices = report.notices()
    yield f'<header><p class="brand">Backtrail report</p><h1>{_text(report.headline())}</h1>'
    if verdict := report.verdict():
        yield f'<p class="verdict{" serious" if notices and notices[0].serious else ""}">{verdict}</p>'
    yield '<dl class="totals">'
    yield from (f"<div><dt>{fact.label}</dt><dd>{fact.value}</dd></div>" for fact in report.totals())
    yield "</dl></header>"
    if report.recordings:
        yield '<h2>Recordings</h2><table class="recordings"><thead><tr><th>Recording</th><th>Format</th>'
        yield "<th>Duration</th><th>Messages</th><th>Incidents</th></tr></thead><tbody>"
        for path, form, length, messages, incidents in report.recording_rows():
            yield (
                f"<tr><td><code>{_text(path)}</code></td><td>{_text(form)}</td><td>{length}</td>"
                f'<td data-label="messages">{messages}</td><td data-label="incidents">{incidents}</td></tr>'
            )
        yield "</tbody></table>"
    if notices:
        yield '<h2>Losses, warnings and notes</h2><ul class="notices">'
        for notice in notices:
            where = f"<code>{_text(notice.recording)}</code>: " if notice.recording else ""
            label = f'<span class="tag {"serious" if notice.serious else "warning"}">{notice.label}</span>'
            yield f"<li>{label}<span>{where}{_text(notice.text)}</span></li>"
        yield "</ul>"
    if report.entries:
        yield from _incident_table(report)


def _incident_table(report: Report) -> Iterator[str]:
    counts = " ".join(_tag(word, f"{word}: {count:,}") for word, count in report.statuses())
    yield f'<div class="heading" id="incidents"><h2>Incidents</h2><p>{counts}</p></div>'
    if overflow := report.overflow():
        yield f'<p class="note">{overflow}</p>'
    yield '<table class="incidents"><thead><tr><th>#</th><th>Outcome</th><th>Time</th><th>First lead</th>'
    yield "<th>Status</th></tr></thead><tbody>"
    for number, (incident, _) in enumerate(report.entries, 1):
        name = _text(title(incident))
        if number <= MAX_SECTIONS:
            name = f'<a href="#incident-{number}">{name}</a>'
        where = f"<small>{_text(incident.recording)}</small>" if report.has_several_inputs() else ""
        yield (
            f"<tr><td>{number}</td><td>{name}<p>{_text(summary(incident))}</p>"
            f"<small><code>{_text(incident.id)}</code></small></td>"
            f'<td>{_text(content.when(incident))}{where}</td><td data-label="first lead">{_first_lead(incident)}</td>'
            f"<td>{_tag(status_word(incident.status))}</td></tr>"
        )
    yield f'</tbody></table><p class="note">{content.HOW_TO_READ}</p>'


def _first_lead(incident: Incident) -> str:
    topic, grounds = evidence.blamed(incident)
    return f"{f'<code>{_text(topic)}</code>' if topic else 'none'}<small>{grounds}</small>"


def _section(number: int, incident: Incident, excerpt: Excerpt) -> Iterator[str]:
    yield f'<section id="incident-{number}"><div class="heading">'
    yield f'<h2><span class="number">{number}</span> {_text(title(incident))}</h2>'
    outside = _tag("outside", evidence.OUTSIDE) if evidence.is_outside(incident) else ""
    yield f"<p>{outside} {_tag(status_word(incident.status))}</p></div>"
    yield f'<p class="summary">{_text(summary(incident))}</p>'
    yield f'<p class="account">{_text(account(incident))}</p>'
    image = plot.inline(incident, excerpt)
    yield f"<figure>{image}</figure>" if image else f'<p class="note">{content.NO_PLOT}</p>'
    if incident.chain:
        yield from _chain(incident)
    if incident.bindings:
        yield from _leads(incident)
    if refusal := content.refusal(incident):
        yield f'<p class="refusal"><strong>{refusal.label}:</strong> {_text(refusal.value)}</p>'
    if remarks.entries(incident):
        yield from _remarks(incident)
    yield '<h3>Details</h3><dl class="facts">'
    for fact in content.facts(incident):
        wide = ' class="wide"' if len(fact.value) >= 20 else ""
        yield f"<div{wide}><dt>{fact.label}</dt><dd>{_text(fact.value)}</dd></div>"
    yield f"</dl><h3>To cut its clip</h3><pre><code>{_text(content.clip_command(incident))}</code></pre>"
    yield '<p class="back"><a href="#incidents">All incidents</a></p></section>'


def _chain(incident: Incident) -> Iterator[str]:
    yield '<h3>Chain</h3><ol class="chain">'
    for link in incident.chain:
        part = evidence.part_word(link.part)
        when = span(link.time_ns, link.end_ns, incident.outcome.time_ns)
        yield f'<li class="{part}">{_tag(part) if part else "<span></span>"}<div><p><code>{_text(link.topic)}</code>'
        yield f'{_text(link.field)} <span class="span">{" · ".join(filter(None, (when, evidence.nature(link))))}</span>'
        yield f"</p><p>{_text(link.reason)}</p></div></li>"
    yield f'<li class="end">{_tag("serious", "outcome")}<div><p>{_text(title(incident))}</p></div></li></ol>'
    yield f'<p class="note">{content.parts_legend(incident)}</p>'


def _leads(incident: Incident) -> Iterator[str]:
    is_outside = evidence.is_outside(incident)
    yield f'<h3>{evidence.leads_heading(incident)}</h3><ol class="leads{" unblamed" if is_outside else ""}">'
    for rank, lead in enumerate(incident.bindings, 1):
        yield f'<li><span class="rank">{rank}</span><div><p><code>{_text(lead.topic)}</code>'
        yield f'<span class="span">{content.lead_span(incident, lead)}</span></p>'
        if evidence.grounds(lead):
            part = evidence.part_word(lead.part)
            yield f'<p class="grounds">{_tag(part) if part else ""} {evidence.evidence_words(*lead.evidence)}</p>'
        if lead.reasons:
            yield f"<ul>{''.join(f'<li>{_text(reason)}</li>' for reason in lead.reasons)}</ul>"
        yield f"</div><dl><div><dt>Method</dt><dd>{method_word(lead.method)}</dd></div>"
        name, value = evidence.figure(lead)
        number, bracket, count = value.partition("(")
        yield f"<div><dt>{name.capitalize()}</dt><dd>{number}<small>{bracket}{count}</small></dd></div>"
        yield "" if is_outside else f"<div><dt>Credit</dt><dd>{lead.credit:.2f}</dd></div>"
        yield "</dl></li>"
    yield "</ol>"


def _remarks(incident: Incident) -> Iterator[str]:
    yield '<h3>Reviews and notes</h3><ul class="remarks">'
    for entry in remarks.entries(incident):
        yield f"<li><p>{_text(entry.what)}</p><small>{_text(entry.signature)}</small>"
        if entry.text:
            yield f"<blockquote>{'<br>'.join(map(_text, entry.text.splitlines()))}</blockquote>"
        yield "</li>"
    yield "</ul>"


def _tag(status: str, text: str = "") -> str:
    return f'<span class="tag {status.replace(" ", "-")}">{text or status}</span>'


def _text(text: str) -> str:
    return escape(printable(text))
