"""What a viewer has missed: the changes after a cursor, and the incidents that still wait for a verdict."""

from __future__ import annotations

from backtrail.model.v1.incident_pb2 import STATUS_NEEDS_REVIEW, STATUS_TRUSTED, STATUS_UNATTRIBUTED, Incident
from backtrail.model.v1.viewer_pb2 import CatchUpRequest, CatchUpResponse
from backtrail.store import Store

# A page ends with the few changes that take it past either.
PAGE = 500
PAGE_BYTES = 3 << 20


def catch_up(store: Store, request: CatchUpRequest) -> CatchUpResponse:
    cursor = store.cursor(request.cursor, from_start=True)
    is_reset = request.cursor not in ("", cursor)
    # None stands for withdrawn, or for linked under another. An incident may change again between two reads.
    latest: dict[str, Incident | None] = {}
    size, now = 0, store.tenant and store.cursor()
    while (changes := store.changes(cursor)) and len(latest) < PAGE and size < PAGE_BYTES:
        for change in changes:
            latest[change.incident.id] = None if change.withdrawn or change.incident.linked_to else change.incident
        cursor, size = changes[-1].cursor, size + sum(change.ByteSize() for change in changes)
    return CatchUpResponse(
        incidents=[incident for incident in latest.values() if incident is not None],
        withdrawn=[incident_id for incident_id, incident in latest.items() if incident is None],
        # So that a quiet tenant does not go through the others' changes again.
        cursor=now if now and not latest else cursor,
        more=bool(changes),
        reset=is_reset,
    )


def open_incidents(store: Store, limit: int) -> list[Incident]:
    """The latest that are neither confirmed nor excluded, oldest first."""
    statuses = (STATUS_TRUSTED, STATUS_NEEDS_REVIEW, STATUS_UNATTRIBUTED)
    found = [incident for status in statuses for incident in store.incidents(status=status, limit=limit)]
    return sorted(found, key=lambda incident: (incident.outcome.time_ns, incident.id))[-limit:]
