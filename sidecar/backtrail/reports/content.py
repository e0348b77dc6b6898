"""What a report says, as plain text that each format escapes and lays out."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from backtrail.memory import evidence
from backtrail.memory.account import baseline, clock, duration, linked, span, status_word
from backtrail.memory.detectors import told
from backtrail.model.v1.incident_pb2 import REFUSAL_KIND_OUTSIDE_SOFTWARE, Binding, Excerpt, Incident
from backtrail.model.v1.recording_pb2 import SEVERITY_ERROR, SEVERITY_LOSS, Recording
from backtrail.model.wording import count

# Later incidents are only in the table. A section with its plot is up to about 30 kB.
MAX_SECTIONS = 500

HOW_TO_READ = (
    "A lead is a stretch of one decision topic that came before the outcome. Its score, from 0 to 1, only orders "
    "the leads; once reviews have calibrated it, it is a probability, given with their number. Its credit is its "
    "share of the outcome among the leads. Times in brackets count from the start of the recording or episode."
)
NO_PLOT = "There is no plot, because no numbers were kept from this window."


class Notice(NamedTuple):
    """Something that was lost or warned about."""

    label: str
    # Results are incomplete or wrong because of it.
    serious: bool
    # Empty when the text names it, or there is only one.
    recording: str
    text: str


class Fact(NamedTuple):
    label: str
    value: str


@dataclass(frozen=True)
class Report:
    entries: Sequence[tuple[Incident, Excerpt]]
    recordings: Sequence[Recording]
    unread: Sequence[str]
    # What was inferred, resolved or left out.
    notes: Sequence[str] = ()

    def sections(self) -> Iterator[tuple[int, Incident, Excerpt]]:
        for number, (incident, excerpt) in enumerate(islice(self.entries, MAX_SECTIONS), 1):
            yield number, incident, excerpt

    def headline(self) -> str:
        if not self.recordings and not self.entries:
            return "No recording was read"
        found = count(len(self.entries), "incident") if self.entries else "No incidents"
        if len(self.recordings) == 1:
            return f"{found} in {PurePath(self.recordings[0].path).name or self.recordings[0].path}"
        return f"{found} in {count(len(self.recordings), 'recording')}" if self.recordings else found

    def totals(self) -> list[Fact]:
        return [
            Fact("Incidents", f"{len(self.entries):,}"),
            Fact("Recordings", f"{len(self.recordings):,}"),
            Fact("Duration", duration(sum(recording.duration_ns for recording in self.recordings))),
            Fact("Messages", f"{sum(recording.messages for recording in self.recordings):,}"),
        ]

    def statuses(self) -> list[tuple[str, int]]:
        """Each status that occurs, as a word, with its number of incidents."""
        counts = Counter(incident.status for incident, _ in self.entries)
        return [(status_word(status), count) for status, count in sorted(counts.items())]

    def recording_rows(self) -> list[tuple[str, str, str, str, str]]:
        """Path, format, duration, messages and incidents."""
        counts = Counter(incident.recording for incident, _ in self.entries)
        return [
            (each.path, each.format, duration(each.duration_ns), f"{each.messages:,}", f"{counts[each.path]:,}")
            for each in self.recordings
        ]

    def notices(self) -> list[Notice]:
        """The serious ones first."""
        notices = [Notice("not read", True, "", message) for message in self.unread]
        notices += [Notice("note", False, "", note) for note in self.notes]
        notices += [Notice(label, False, "", text) for label, text in told([r.detectors for r in self.recordings])]
        for recording in self.recordings:
            for finding in recording.findings:
                label = {SEVERITY_LOSS: "lost", SEVERITY_ERROR: "error"}.get(finding.severity, "warning")
                named = not self.has_several_inputs() or recording.path in finding.text
                text = finding.text if finding.topic in finding.text else f"{finding.topic}: {finding.text}"
                notices.append(Notice(label, label != "warning", "" if named else recording.path, text))
        return sorted(notices, key=lambda notice: not notice.serious)

    def has_several_inputs(self) -> bool:
        return len(self.recordings) + len(self.unread) > 1

    def verdict(self) -> str:
        """What the reader must know before the figures; empty when they speak for themselves."""
        incomplete = any(notice.serious for notice in self.notices())
        if incomplete and not self.recordings:
            return "None of the input could be read, so this report says nothing about the robot."
        if incomplete:
            return "Part of the input could not be read or used, so incidents may be missing. The details are below."
        if not self.entries and any(not each.active for recording in self.recordings for each in recording.detectors):
            return "No failure rule fired, but some detectors could not run. They are named below."
        if self.recordings and not self.entries:
            return "No failure rule fired. A failure that no rule describes would not show here."
        return ""

    def overflow(self) -> str:
        rest = len(self.entries) - MAX_SECTIONS
        if rest <= 0:
            return ""
        return (
            f"The first {MAX_SECTIONS:,} incidents have a section below. That leaves {rest:,} only in this table; "
            "“backtrail show ID” gives any of them in full."
        )


def when(incident: Incident) -> str:
    time = clock(incident.outcome.time_ns, incident.origin.start_ns, incident.utc_offset_s)
    return f"{time}, episode {incident.origin.episode}" if incident.origin.episode else time


def lead_span(incident: Incident, lead: Binding) -> str:
    where = span(lead.time_ns, lead.end_ns, incident.outcome.time_ns)
    return f"{where}, {count(lead.messages, 'message')}" if lead.messages else where


def facts(incident: Incident) -> list[Fact]:
    """The incident's identity and rule, leaving out what is not known."""
    identity = incident.identity
    known = [
        Fact("Id", incident.id),
        Fact("Linked under", incident.linked_to),
        *(Fact("Linked", f"{other}: {words}") for other, words in linked(incident)),
        Fact("Recording", incident.recording),
        Fact("Rule", incident.outcome.rule),
        Fact("Condition", incident.outcome.condition),
        Fact("Window", duration(incident.window_ns) if incident.window_ns else ""),
        Fact("Baseline", baseline(incident)),
        Fact("Calibration", incident.calibration_id),
        Fact("Robot", identity.robot_id),
        Fact("Embodiment", identity.embodiment),
        Fact("Policy version", identity.policy_version),
        Fact("Model hash", identity.model_hash),
        Fact("Task", identity.task_id),
        Fact("Episode", identity.episode_id or incident.origin.episode),
        Fact("Boot", identity.boot_id),
        Fact("Tenant", identity.tenant_id),
        Fact("Clip", incident.clip.path),
        Fact("Missing from the clip", " ".join(incident.clip.missing)),
    ]
    return [fact for fact in known if fact.value]


def refusal(incident: Incident) -> Fact | None:
    if not incident.refusal.reason:
        return None
    label = "Why Backtrail trusts no lead" if incident.bindings else "Why there is no lead"
    if incident.refusal.kind == REFUSAL_KIND_OUTSIDE_SOFTWARE:
        label = f"Why Backtrail puts the cause {evidence.OUTSIDE}"
    return Fact(label, incident.refusal.reason)


def parts_legend(incident: Incident) -> str:
    """What the parts in its chain mean."""
    parts = {evidence.part_word(link.part) for link in incident.chain}
    return " ".join(f"{part.capitalize()}: {text}." for part, text in evidence.PART_MEANINGS.items() if part in parts)


def clip_command(incident: Incident) -> str:
    return shlex.join(["backtrail", "clip", incident.id, "--out", f"{incident.id}.mcap"])
