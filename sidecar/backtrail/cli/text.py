"""Results as lines for a terminal."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from backtrail.memory import account, evidence, resolutions
from backtrail.memory.account import printable
from backtrail.memory.detectors import told
from backtrail.model import tiers
from backtrail.model.v1 import recording_pb2
from backtrail.model.v1.incident_pb2 import REFUSAL_KIND_NEARNESS_ONLY, Incident, Role
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.model.wording import SHORT_ID as SHORT_ID
from backtrail.model.wording import count as count
from backtrail.workbench.history.verdicts import is_spot_check

_LEADS_IN_BRIEF = 3
_SEVERITIES = {recording_pb2.SEVERITY_LOSS: "lost", recording_pb2.SEVERITY_ERROR: "error"}


def severity_word(severity: recording_pb2.Severity) -> str:
    return _SEVERITIES.get(severity, "warning")


def near(path: str | Path) -> str:
    """A path as short as the current folder allows. An address, which `Path` would spoil, stays whole."""
    if "://" in str(path):
        return str(path)
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def wrapped(text: str, indent: int) -> list[str]:
    width, margin = min(max(shutil.get_terminal_size((120, 24)).columns, 60), 120), " " * indent
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def leads(incident: Incident, most: int, reasons: int | None = None) -> Iterator[str]:
    for rank, lead in enumerate(incident.bindings[:most], 1):
        span = account.span(lead.time_ns, lead.end_ns, incident.outcome.time_ns)
        basis = evidence.grounds(lead) or account.method_word(lead.method)
        credit = "" if evidence.is_outside(incident) else f", credit {lead.credit:.2f}"
        figures = f"{basis}{';' if ':' in basis else ','} {evidence.confidence(lead, bare=True)}{credit}"
        yield printable(f"{rank:>3}. {lead.topic}, {span} ({figures})")
        for reason in lead.reasons[:reasons]:
            yield from wrapped(reason, 5)
    if len(incident.bindings) > most:
        yield f"     and {count(len(incident.bindings) - most, 'more lead')}: backtrail show {incident.id[:SHORT_ID]}"


def headline(incident: Incident) -> str:
    return f"{incident.id[:SHORT_ID]}  {account.summary(incident)}"


def brief(incident: Incident) -> Iterator[str]:
    yield headline(incident)
    yield printable(f"  {account.title(incident)} at {account.when(incident)}: {account.status_word(incident.status)}")
    if incident.outcome.detail:
        held = "; it held from the start" if incident.outcome.held_from_start else ""
        repeats = f"; {count(incident.repeats, 'repeat')}" if incident.repeats else ""
        yield from wrapped(f"{incident.outcome.detail}{held}{repeats}", 2)
    if incident.linked_to:
        yield f"  Linked under {printable(incident.linked_to[:SHORT_ID])}, which is stored from another recording."
    yield from (printable(f"  Linked: {other[:SHORT_ID]}  {words}") for other, words in account.linked(incident))
    if evidence.is_outside(incident):
        yield from wrapped(account.outside(incident), 2)
        return
    yield from leads(incident, _LEADS_IN_BRIEF)
    if chain := account.chain(incident):
        yield from wrapped(f"Chain: {chain}", 2)
    if incident.HasField("refusal") and incident.refusal.kind != REFUSAL_KIND_NEARNESS_ONLY:
        yield from wrapped(incident.refusal.reason, 2)


def table(incidents: Sequence[Incident]) -> Iterator[str]:
    return _table(incidents, "STATUS", [_standing(incident) for incident in incidents])


def _standing(incident: Incident) -> str:
    resolved = f", {resolutions.state_word(incident.resolution.state)}" if incident.resolution.state else ""
    return ", ".join(filter(None, (account.status_word(incident.status) + resolved, tiers.badge(incident))))


def queue(incidents: Sequence[Incident]) -> Iterator[str]:
    return _table(
        incidents, "WHY", ["spot check" if is_spot_check(each) else evidence.doubt(each) for each in incidents]
    )


def _first_lead(incident: Incident) -> str:
    topic, grounds = evidence.blamed(incident)
    return f"{topic or 'none'}: {grounds}" if grounds else "-"


def _table(incidents: Sequence[Incident], head: str, statuses: Sequence[str]) -> Iterator[str]:
    """Two lines an incident: its summary, and under that the columns."""
    rows = [("TIME", "KIND", head, "FIRST LEAD", "ROBOT", "RECORDING")]
    for incident, status in zip(incidents, statuses, strict=True):
        rows.append(
            (
                account.when(incident),
                incident.outcome.kind + (f" +{len(incident.linked)}" if incident.linked else ""),
                status,
                _first_lead(incident),
                incident.identity.robot_id or "-",
                Path(incident.recording).name,
            )
        )
    lines = columns(rows, " " * (SHORT_ID + 2))
    yield f"ID{next(lines)[2:]}"
    for incident, line in zip(incidents, lines, strict=True):
        yield from (headline(incident), line)


def checkup(recording: Recording) -> Iterator[str]:
    size = f"{count(recording.messages, 'message')} on {count(len(recording.topics), 'topic')}"
    yield printable(
        near(recording.path)
        + (f": {recording.format}, {size}, {account.duration(recording.duration_ns)}" if recording.format else "")
    )
    rows = [("TOPIC", "MESSAGES", "RATE", "ROLE", "TYPE")]
    for topic in (*recording.topics, *recording.empty_topics):
        has_rate = recording.duration_ns > 0 and topic.count > 2
        rate = f"{topic.count / recording.duration_ns * 1e9:.4g} Hz" if has_rate else "-"
        role = Role.Name(topic.role).removeprefix("ROLE_").lower() if topic.role else "-"
        rows.append(
            (
                topic.topic,
                f"{topic.count:,}",
                rate,
                role,
                (topic.schema or topic.encoding) + ("" if topic.decoded else " (not decoded)"),
            )
        )
    yield from columns(rows, "  ") if len(rows) > 1 else ()
    findings = sorted(recording.findings, key=lambda finding: -finding.severity)
    for label, line in (*told([recording.detectors]), *((severity_word(f.severity), f.text) for f in findings)):
        first, *rest = wrapped(f"{label}: {line}", 4)
        yield from (first[2:], *rest)
    if not recording.findings:
        is_blind = not all(detector.active for detector in recording.detectors)
        yield "  No problem found in what was recorded." if is_blind else "  No problem found."
