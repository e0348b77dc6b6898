"""The words beside the pictures, as Markdown. Whatever came from a recording or a person is escaped."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from backtrail.memory import evidence, remarks
from backtrail.memory.account import account, method_word, span, status_word, summary, title
from backtrail.model.v1.incident_pb2 import PART_DECOY, STATUS_NEEDS_REVIEW, Incident
from backtrail.reports.content import facts, parts_legend
from backtrail.reports.markdown import as_code as code
from backtrail.reports.markdown import as_text as text
from backtrail.viewers.rerun.contents import Contents

_LEADS_IN_BRIEF, _STEPS_IN_BRIEF, _MOST_LISTED = 3, 4, 200
_WAITING = "## No incident yet\n\nEach one will be told here, and marked in the lanes and in 3D."
_KEY = (
    "Red is the outcome, at 0 s. Amber is the first lead or the origin, and tan another origin. Violet is an echo or a "
    "later lead, green a reaction, and grey a decoy. Dull violet is a lesser lead. A dark bar in a lane is a decision "
    "topic that is publishing."
)


def brief(incident: Incident, contents: Contents) -> str:
    """For the first screen."""
    lines = [*_opening(incident), *_chain(incident, _STEPS_IN_BRIEF)]
    lines += [*_leads(incident, _LEADS_IN_BRIEF, 1), *_in_words(incident), *_remarks(incident)]
    if contents.skipped:
        names = [*map(code, list(contents.skipped)[:5]), *(["…"] if len(contents.skipped) > 5 else [])]
        lines.append(f"Not drawn: {', '.join(names)}. See Details.")
    # A number keeps its unit on its line.
    return re.sub(r"(?<=\d) (?=m?s\b)", "\u00a0", "\n\n".join(lines))


def details(incident: Incident, contents: Contents) -> str:
    lines = [*_opening(incident), text(account(incident)), *_chain(incident, _MOST_LISTED)]
    lines += [*_leads(incident, _MOST_LISTED, _MOST_LISTED), *_remarks(incident)]
    lines += [
        *omissions(contents),
        "### Facts",
        "\n".join(f"- {fact.label}: {text(fact.value)}" for fact in facts(incident)),
    ]
    return "\n\n".join([*lines, "### Colours", _KEY, *([parts_legend(incident)] if incident.chain else [])])


def live(incidents: Sequence[Incident], contents: Contents) -> tuple[str, str]:
    """The newest incident with a line for each of the others, and its details."""
    if not incidents:
        return _WAITING, "\n\n".join([_WAITING, *omissions(contents)])
    lines = [brief(incidents[0], contents), f"For its evidence: {code(f'backtrail view {incidents[0].id[:10]}')}"]
    earlier = [f"**{each.id[:10]}**  {text(summary(each))}" for each in incidents[1:]]
    return "\n\n".join([*lines, *(["### Earlier", *earlier] if earlier else [])]), details(incidents[0], contents)


def omissions(contents: Contents) -> list[str]:
    entries = [f"{code(topic)} is not drawn: {text(why)}." for topic, why in contents.skipped.items()]
    entries += map(text, contents.notes)
    return ["### What is left out", "\n".join(f"- {entry}" for entry in entries[:_MOST_LISTED])] if entries else []


def _opening(incident: Incident) -> Iterator[str]:
    yield f"## {text(title(incident))}"
    yield text(summary(incident))
    known = (incident.identity.robot_id, incident.id[:10])
    status = status_word(incident.status).capitalize()
    if incident.status == STATUS_NEEDS_REVIEW and incident.refusal.kind:
        status += f": {evidence.doubt(incident)}"
    yield "  ·  ".join([f"**{status}**", *map(text, filter(None, known))])


def _in_words(incident: Incident) -> list[str]:
    return ["### In words", text(account(incident))]


def _leads(incident: Incident, most: int, most_reasons: int) -> Iterator[str]:
    if incident.bindings:
        yield f"### {evidence.leads_heading(incident)}"
    for rank, lead in enumerate(incident.bindings[:most], 1):
        how = [evidence.part_word(lead.part) or method_word(lead.method), evidence.confidence(lead)]
        where = span(lead.time_ns, lead.end_ns, incident.outcome.time_ns)
        told = {step.reason for step in incident.chain}
        reasons = [reason for reason in lead.reasons[:most_reasons] if reason not in told] or [where]
        yield "  \n".join([f"**{rank}\\. {text(lead.topic)}**  ·  {', '.join(how)}", *map(text, reasons)])
    if (more := len(incident.bindings) - most) > 0:
        yield f"And {more} more, under Details."


def _chain(incident: Incident, most: int) -> Iterator[str]:
    if incident.chain:
        yield "### Chain"
    steps = [step for step in incident.chain if step.part != PART_DECOY or len(incident.chain) <= most][:most]
    for step in steps:
        name = ": ".join(filter(None, (evidence.part_word(step.part).capitalize(), text(step.topic))))
        yield f"**{name or 'Departure'}**  ·  {evidence.nature(step)}  \n{text(step.reason)}"
    if more := len(incident.chain) - len(steps):
        yield f"And {more} more, under Details."


def _remarks(incident: Incident) -> Iterator[str]:
    if entries := remarks.entries(incident):
        yield "### Reviews and notes"
    for entry in entries[-_MOST_LISTED:]:
        yield text(": ".join(filter(None, (entry.signature, entry.what))))
        yield from (f"> {text(line)}" for line in entry.text.splitlines() if line.strip())
