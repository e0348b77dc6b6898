"""One incident in full, as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from backtrail.cli import evidence_text
from backtrail.cli.text import SHORT_ID, columns, leads, wrapped
from backtrail.memory import account, evidence, figures, remarks
from backtrail.model import tiers
from backtrail.model.v1.incident_pb2 import Excerpt, Incident
from backtrail.model.v1.memory_pb2 import Recurrence
from backtrail.model.wording import size


def _clip_place(incident: Incident, flags: str) -> str:
    if incident.clip.pending:
        return "being written"
    if incident.clip.removed:
        return "no longer kept"
    if incident.sender and not incident.clip.path and (incident.upload.problem or not incident.upload.location):
        return "unavailable"
    return incident.clip.path or f"backtrail clip {incident.id[:SHORT_ID]} --out clip.mcap{flags}"


def _remarks(incident: Incident) -> Iterator[str]:
    for entry in remarks.entries(incident):
        yield from wrapped(": ".join(filter(None, (entry.signature, entry.what))), 2)
        for line in entry.text.splitlines():
            yield from wrapped(line, 5)


def _pattern(incident: Incident, recurrence: Recurrence, flags: str) -> str:
    return f"{recurrence.pattern_id}. {figures.seen(recurrence)}: backtrail similar {incident.id[:SHORT_ID]}{flags}"


def _reach(incident: Incident) -> str:
    reach = incident.reach
    is_said = reach.tier == tiers.earned(incident) and reach.why_not_higher in ("", incident.proof.validation.text)
    return "" if is_said or not reach.tier else f"{tiers.name(reach.tier)}. {reach.why_not_higher}"


def full(incident: Incident, excerpt: Excerpt, recurrence: Recurrence | None = None, flags: str = "") -> Iterator[str]:
    """`flags` end each command that it suggests."""
    outcome, clip, upload = incident.outcome, incident.clip, incident.upload
    yield f"{incident.id}  {account.summary(incident)}"
    yield f"{' ' * len(incident.id)}  {account.title(incident)}: {account.status_word(incident.status)}"
    yield from ["", *wrapped(account.account(incident), 0), ""]
    if incident.linked:
        yield from [
            "Linked",
            *columns([(other[:SHORT_ID], words) for other, words in account.linked(incident)], "  "),
            "",
        ]
    if incident.bindings:
        yield from [evidence.leads_heading(incident), *leads(incident, len(incident.bindings)), ""]
    yield from evidence_text.chain(incident)
    yield from evidence_text.expectations(incident, excerpt)
    if remarks.entries(incident):
        yield from ["Reviews and notes", *_remarks(incident), ""]
    before, after = account.duration(outcome.time_ns - clip.start_ns), account.duration(clip.end_ns - outcome.time_ns)
    reach = f"{before} before to {after} after"
    facts = [
        ("pattern", _pattern(incident, recurrence, flags) if recurrence else ""),
        ("recording", incident.recording),
        ("rule", "" if outcome.rule.endswith(outcome.condition) and outcome.condition else outcome.rule),
        ("when", outcome.condition),
        ("window", account.duration(incident.window_ns)),
        ("baseline", account.baseline(incident)),
        ("calibration", incident.calibration_id),
        ("tier", tiers.explained(tiers.earned(incident))),
        ("", incident.proof.validation.text),
        ("can reach", _reach(incident)),
        *(
            (field.name, value)
            for field, value in incident.identity.ListFields()
            if (field.name, value) != ("tenant_id", "default")
        ),
        ("pinned", "no sweep removes it" * incident.pinned),
        ("clip", f"{reach}: {_clip_place(incident, flags)}"),
        *(("", missing) for missing in clip.missing),
        ("uploaded", upload.location and f"{size(upload.size_bytes)} to {upload.location}"),
    ]
    yield from columns([fact for fact in facts if fact[1]])
