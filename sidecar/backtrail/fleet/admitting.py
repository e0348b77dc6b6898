"""What a hub makes of a record before it stores it. Whose it is comes from the caller, and no path is followed."""

from __future__ import annotations

from backtrail.bundles import faults, scrubbing
from backtrail.fleet.batches import MAX_RECORD_BYTES
from backtrail.model import events
from backtrail.model.v1.hub_pb2 import SyncRecord
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.wording import one_line, size
from backtrail.store import resolutions

MAX_NAME_BYTES = 256
# Differences of times must fit in 64 bits. This is the year 2116.
LATEST_NS = 2**62
_OLDEST_NS = 20 * 365 * 86_400 * 10**9


def is_name(text: str) -> bool:
    """Whether an index can hold it, and a terminal show it."""
    return text.isprintable() and len(text.encode()) <= MAX_NAME_BYTES


def admit(record: SyncRecord, sender: str, tenant: str | None, only_robot: str) -> str:
    """Makes it the hub's, in place. Returns what is wrong with it, as the end of a sentence, or nothing."""
    record.tenant_id = record.tenant_id if tenant is None else tenant
    record.age_ns = min(max(record.age_ns, 0), _OLDEST_NS)
    if fault := _fault(record):
        return fault
    robot_id = record.recording.robot_id or record.incident.identity.robot_id
    others = {robot_id, record.incident.reported.robot_id or robot_id} - {only_robot}
    if only_robot and others and not record.HasField("config"):
        return of_another(min(others), only_robot)
    if record.HasField("incident"):
        _adopt(record.incident, record.tenant_id, sender)
    elif record.HasField("recording"):
        scrubbing.scrub_recording(record.recording)
    else:
        record.config.folder = ""
    return ""


def of_another(robot_id: str, only_robot: str) -> str:
    whose = f"is of {one_line(robot_id, MAX_NAME_BYTES)}" if robot_id else "has no robot_id"
    return f"{whose}, and this token speaks only for {only_robot}"


def _fault(record: SyncRecord) -> str:
    incident, recording = record.incident, record.recording
    if record.WhichOneof("row") is None:
        return "is of a sort that this hub does not know, so the hub needs an upgrade"
    if record.ByteSize() > MAX_RECORD_BYTES:
        return f"is over the limit of {size(MAX_RECORD_BYTES)}"
    if not (record.config.id or recording.fingerprint or incident.id):
        return "has no id"
    names = (record.tenant_id, record.config.id, recording.fingerprint, recording.config_id, recording.robot_id)
    if not all(map(is_name, (*names, incident.origin.fingerprint, incident.identity.robot_id, incident.outcome.kind))):
        return f"has a name that is not one line of up to {MAX_NAME_BYTES} bytes"
    times = (incident.outcome.time_ns, incident.origin.start_ns, incident.resolution.fixed_ns, incident.window_ns)
    if max(map(abs, (*times, recording.start_ns, recording.end_ns, recording.duration_ns))) >= LATEST_NS:
        return "has a time after the year 2115"
    if recording.duration_ns < 0:
        return "has run for less than no time"
    if any(len(series.offsets_s) != len(series.values) for series in record.excerpt.series):
        return "has an excerpt whose times and values do not pair up"
    return faults.of_incident(incident) if record.HasField("incident") else ""


def _adopt(incident: Incident, tenant: str, sender: str) -> None:
    if incident.reported.tenant_id and incident.reported.tenant_id == incident.identity.tenant_id:
        incident.reported.tenant_id = tenant
    # A pin keeps a clip, so it belongs to one workspace.
    incident.identity.tenant_id, incident.pinned = tenant, False
    for remarks in (incident.reviews, incident.notes, resolutions.history(incident)):
        for remark in remarks:
            remark.incident_id = incident.id
    events.detach(incident)
    clip, path = incident.clip, incident.clip.path
    scrubbing.scrub_incident(incident)
    if clip.pending:
        clip.missing.append(f"{sender} has yet to write the clip.")
    elif path:
        clip.missing.append(f"The clip is on {sender}, at {path}.")
    elif incident.recording != "live":
        clip.missing.append(f"The recording {incident.recording} is on {sender}, where the clip can be cut.")
    clip.pending, clip.removed, incident.sender = False, False, sender
