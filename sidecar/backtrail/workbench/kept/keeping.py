"""The clips that a workspace keeps: finding an incident's, and cutting one on demand."""

from __future__ import annotations

import os
from pathlib import Path

from backtrail.model.errors import InputError, NotFoundError, UnavailableError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store import Store
from backtrail.workbench.kept import copies, recovering

REMOVED = "The clip was removed"
"""How the sentence starts that a sweep adds to what a clip is missing."""
_ELSEWHERE = "The clip is on "


def kept_file(store: Store, workspace: Path, incident: Incident) -> Path | None:
    """The incident's clip, if it lies whole in the workspace. No path outside it is touched."""
    if incident.clip.pending:
        raise UnavailableError(
            f"The clip of {incident.id} is not written yet. Try again in a few seconds; "
            "if its sidecar was killed, start `backtrail serve` first."
        )
    if copies.is_uploaded(incident):
        fetched = copies.opened(store, workspace, incident)
        _say_copy(incident)
        return fetched
    if not incident.clip.path:
        return None
    file = _checked(store, incident)
    if file is None:
        recovering.pick_up(store, recovering.listing(workspace))
        file = _checked(store, store.incident(incident.id))
    return file


def _checked(store: Store, incident: Incident) -> Path | None:
    for file in store.clip_files(incident.id):
        try:
            if file.path == incident.clip.path and file.stamp == recovering.stamp(os.lstat(file.path)):
                return Path(file.path)
        except OSError:
            return None
    return None


def check_has_recording(store: Store, incident: Incident) -> None:
    """Raises for an incident that came live or in a clip, whose `recording` names nothing that was read here."""
    if incident.sender and not incident.clip.path:
        raise NotFoundError(" ".join([f"The hub has no clip of {incident.id}.", *incident.clip.missing]))
    try:
        if store.recording(incident.identity.tenant_id, incident.origin.fingerprint).format not in ("", "live"):
            return
    except NotFoundError:
        pass
    if incident.clip.path:
        raise InputError(f"{incident.clip.path}, the clip of {incident.id}, is gone or damaged. Copy it back.")
    if incident.clip.removed:
        raise NotFoundError(f"{_removal(incident)} The incident {incident.id} is kept, with its leads and numbers.")
    raise NotFoundError(" ".join([f"The incident {incident.id} has no clip.", *incident.clip.missing]))


def as_it_stands(incident: Incident) -> Incident:
    """Says so if someone has moved or deleted its clip. That is not stored, since the file may come back."""
    if incident.clip.path and not incident.clip.pending and not os.path.lexists(incident.clip.path):
        incident.clip.missing.append("The file is no longer there.")
    if copies.is_uploaded(incident):
        _say_copy(incident)
    return incident


def _say_copy(incident: Incident) -> None:
    """What became of the robot's own file matters only while the copy is unavailable."""
    if incident.upload.problem:
        incident.clip.missing.append(copies.trouble(incident.upload))
    else:
        restore(incident, "")


def restore(incident: Incident, path: str) -> None:
    """Says that its clip is at `path`, whatever a sweep did before."""
    incident.clip.path, incident.clip.removed = path, False
    incident.clip.missing[:] = [text for text in incident.clip.missing if not text.startswith((REMOVED, _ELSEWHERE))]


def _removal(incident: Incident) -> str:
    return next((text for text in incident.clip.missing if text.startswith(REMOVED)), f"{REMOVED}.")


def free_name(workspace: Path, incident: Incident) -> Path:
    """Where to cut a clip. One with another window may have the plain name, and be all that is left of a live run."""
    folder = workspace / recovering.CLIPS
    folder.mkdir(exist_ok=True)
    plain = folder / f"{incident.id}.mcap"
    return folder / f"{incident.id}.recut.mcap" if os.path.lexists(plain) else plain
