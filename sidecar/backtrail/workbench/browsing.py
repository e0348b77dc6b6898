"""Reads incidents back from the workspace."""

from __future__ import annotations

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import Incident, Status
from backtrail.store import Store
from backtrail.workbench.paths import StrPath, workspace_folder


def list_incidents(
    *,
    workspace: StrPath | None = None,
    kind: str | None = None,
    status: str | None = None,
    robot: str | None = None,
    recording: str | None = None,
    limit: int | None = None,
) -> list[Incident]:
    """The stored incidents, oldest first. `recording` is any part of a path, and `limit` keeps the newest."""
    number = None if status is None else _status(status)
    if kind is not None:
        from backtrail.recordings.reported import normal_kind

        kind = normal_kind(kind)
    with Store.open(workspace_folder(workspace), create=False) as store:
        return store.incidents(kind=kind, status=number, robot_id=robot, recording=recording, limit=limit)


def show(incident_id: str, *, workspace: StrPath | None = None) -> Incident:
    """The incident with this id, or whose id starts so."""
    with Store.open(workspace_folder(workspace), create=False) as store:
        return store.incident(incident_id)


def _status(word: str) -> int:
    known = {name.removeprefix("STATUS_").lower(): number for name, number in Status.items() if number}
    wanted = word.strip().lower().replace("-", "_").replace(" ", "_").removeprefix("status_")
    if wanted not in known:
        raise UsageError(f"{word!r} is no status. Give one of {', '.join(known)}.")
    return known[wanted]
