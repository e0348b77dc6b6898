"""An incident's reviews, notes and resolutions in words."""

from typing import NamedTuple

from backtrail.memory import resolutions
from backtrail.memory.account import duration, minute, span, status_word, verdict
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Incident, Note, Resolution, Review


class Entry(NamedTuple):
    what: str
    signature: str
    """Who and when."""
    text: str
    """The person's own words, which may run over several lines."""


def entries(incident: Incident) -> list[Entry]:
    """In the order in which they were written."""
    dated = [(review.reviewed_ns, review_entry(incident, review)) for review in incident.reviews]
    dated += [(note.noted_ns, note_entry(incident, note)) for note in incident.notes]
    resolved = (*incident.earlier_resolutions, incident.resolution) if incident.HasField("resolution") else ()
    dated += [(each.written_ns, _resolution_entry(each)) for each in resolved]
    return [entry for _, entry in sorted(dated, key=lambda pair: pair[0])]


def review_entry(incident: Incident, review: Review) -> Entry:
    said = verdict(incident, review)
    what = f"{said[0].upper()}{said[1:]}{_replaced(incident, review)}"
    return Entry(what, _signature(review.reviewer, review.reviewed_ns), review.note)


def note_entry(incident: Incident, note: Note) -> Entry:
    after_ns = note.time_ns - incident.outcome.time_ns
    where = f"{duration(abs(after_ns))} {'after' if after_ns > 0 else 'before'}" if after_ns else "at"
    return Entry(f"Note {where} the outcome", _signature(note.author, note.noted_ns), note.text)


def _resolution_entry(resolution: Resolution) -> Entry:
    text = "\n".join(f"{name}: {said}" for name, said in resolutions.details(resolution))
    return Entry(
        f"Marked {resolutions.heading(resolution)}", _signature(resolution.author, resolution.written_ns), text
    )


def _replaced(incident: Incident, review: Review) -> str:
    if not review.replaced_status:
        return ""
    was = status_word(review.replaced_status)
    if review.replaced_status == STATUS_CONFIRMED and not review.replaced_topic:
        was += ": outside the software"
    elif review.replaced_status != STATUS_EXCLUDED and review.replaced_topic:
        time_ns = review.replaced_time_ns
        if (review.replaced_topic, time_ns) != (review.topic, review.time_ns):
            was += f": {review.replaced_topic}, {span(time_ns, time_ns, incident.outcome.time_ns)}"
    return f" (was {was})"


def _signature(name: str, unix_ns: int) -> str:
    return ", ".join(filter(None, (name, minute(unix_ns))))
