"""What `attribute` found, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from backtrail.cli import text
from backtrail.cli.terminal import tell
from backtrail.memory.account import duration, printable
from backtrail.memory.detectors import told
from backtrail.model.v1.incident_pb2 import JUDGEMENT_SUCCESS, JUDGEMENT_UNSPECIFIED

if TYPE_CHECKING:
    from backtrail.workbench.attribution.attributing import Attribution

# More incidents than this are printed as a table.
_MOST_IN_BRIEF = 20
_MOST_WARNINGS = 30


def verdict(result: Attribution) -> Iterator[str]:
    """With its line ends. Empty without --within."""
    yield from (f"{line}\n" for line in (*text.wrapped(result.verdict, 0), "") if result.verdict)


def incidents(result: Attribution) -> Iterator[str]:
    events = result.events
    if len(events) > _MOST_IN_BRIEF:
        yield from (*text.table(events), "")
        return
    recording = None
    for incident in events:
        if len(result.recordings) > 1 and recording != incident.recording:
            recording = incident.recording
            yield f"{printable(text.near(recording))}:"
        yield from (*text.brief(incident), "")


def tell_findings(result: Attribution) -> None:
    """A warning that many recordings share is given once."""
    for note in result.notes:
        tell("note", note)
    places: dict[tuple[str, str], list[str]] = {}
    for recording in result.recordings:
        for finding in recording.findings:
            places.setdefault((text.severity_word(finding.severity), finding.text), []).append(recording.path)
    warnings = [key for key in places if key[0] == "warning"]
    for label, finding_text in (*warnings[:_MOST_WARNINGS], *(key for key in places if key[0] != "warning")):
        first, *others = places[label, finding_text]
        is_clear = len(result.recordings) == 1 or (first in finding_text and not others)
        place = text.near(first) + (f" and {text.count(len(others), 'other')}" if others else "")
        tell(label, finding_text if is_clear else f"{place}: {finding_text}")
    if len(warnings) > _MOST_WARNINGS:
        tell("warning", f"{len(warnings) - _MOST_WARNINGS:,} more; `backtrail doctor` lists them all.")
    for error in result.unread:
        tell("not read", error)


def detectors(result: Attribution) -> Iterator[str]:
    for label, line in told([recording.detectors for recording in result.recordings]):
        first, *rest = text.wrapped(f"{label.capitalize()}: {line}", 2)
        yield from (first[2:], *rest)


def total(result: Attribution, is_stored: bool) -> str:
    messages = text.count(sum(recording.messages for recording in result.recordings), "message")
    length = duration(sum(recording.duration_ns for recording in result.recordings))
    events = len(result.events)
    found = text.count(events, "incident")
    found += f" ({result.added:,} new)" if is_stored and events else ""
    found += f" with {len(result.incidents) - events:,} more linked" if len(result.incidents) > events else ""
    successes = sum(each.judgement in (JUDGEMENT_UNSPECIFIED, JUDGEMENT_SUCCESS) for each in result.successes)
    found += f" and {text.count(successes, 'success')}" if successes else ""
    lost = "" if result.complete else " Part of the input was lost."
    which = "There was" if result.unsearched == len(result.recordings) else f"{result.unsearched:,} of them had"
    blind = f" {which} no rule, so no failure could be found." if result.unsearched else ""
    if not blind and (unseen := {d.name for r in result.recordings for d in r.detectors if not d.active}):
        blind = f" {text.count(len(unseen), 'detector')} could not run."
    return f"{found} in {text.count(len(result.recordings), 'recording')} ({messages}, {length}).{lost}{blind}"
