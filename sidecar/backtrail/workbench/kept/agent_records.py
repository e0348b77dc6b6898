"""The workspace's agent/ folder, where `backtrail-agent` leaves what a sidecar would have stored."""

from __future__ import annotations

import os
import re
import socket
from contextlib import suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from backtrail.model.errors import InputError, WorkspaceError
from backtrail.model.v1.agent_pb2 import AgentRecord
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.store import ClipFile, Store, agent_records
from backtrail.workbench.paths import storable

FOLDER = "agent"
MAX_BYTES = 32 << 20
_SUFFIX = ".record1"
_ID = re.compile("[0-9a-f]{20}")


def listing(workspace: Path) -> dict[Path, os.stat_result]:
    found = {}
    with suppress(OSError), os.scandir(workspace / FOLDER) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.endswith(_SUFFIX) and entry.is_file(follow_symlinks=False):
                    found[Path(entry.path)] = entry.stat(follow_symlinks=False)
    return found


def is_record(path: Path) -> bool:
    return path.suffix == _SUFFIX


def is_of_incident(path: Path) -> bool:
    """False for the records of hours and successes. Those are read first, so that incidents count in rates."""
    return not is_record(path) or bool(_ID.fullmatch(path.stem))


def has_record(workspace: Path, incident_id: str) -> bool:
    return os.path.lexists(workspace / FOLDER / f"{incident_id}{_SUFFIX}")


def is_running(workspace: Path) -> bool:
    """Asked at its socket, since trying its lock could turn away an agent that is starting."""
    if not os.path.lexists(path := workspace / FOLDER / "socket"):
        return False
    with suppress(OSError), socket.socket(socket.AF_UNIX) as door:
        door.setblocking(False)
        door.connect(str(path))
        return True
    return False


def describe(workspace: Path, status: GetStatusResponse) -> None:
    """Beside an agent, a sidecar should not listen too."""
    if not is_running(workspace):
        return
    if status.HasField("bridge") or status.HasField("ros2"):
        status.problems.append(
            "An agent also listens for this workspace, so hours count twice. Stop it, or start this with no source."
        )
        return
    for detector in status.detectors:
        if not (detector.active or detector.topic):
            detector.obstacle = "the agent listens, and this sidecar does not"
            detector.remedy = "`backtrail-agent status` shows what the agent hears."


def take(store: Store, file: ClipFile, path: Path, clips: Path) -> None:
    record = _read(path)
    if record.incident.clip.path:
        # The workspace may have been copied, or be mounted elsewhere in a container.
        record.incident.clip.path = storable(clips / f"{record.incident.id}.mcap")
    agent_records.save(store.database, file, record)


def _read(path: Path) -> AgentRecord:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        record = AgentRecord.FromString(data if len(data) <= MAX_BYTES else b"")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions and its disk.") from None
    except DecodeError:
        record = AgentRecord()
    # An incident's id goes into file names.
    is_incident = _ID.fullmatch(path.stem) and record.incident.id == path.stem and record.HasField("excerpt")
    is_run = record.recording.fingerprint == path.stem and record.recording.format == "live" and record.config.id
    is_other = not record.HasField("incident") and (is_run or (record.successes and not record.HasField("recording")))
    if not (is_incident or is_other) or not record.config.id.isprintable():
        raise InputError(f"{path} is no whole record of the agent's. Copy it again, or remove it.")
    return record


def mark_pinned(store: Store, incident: Incident, is_pinned: bool) -> None:
    """The agent cannot read the store, so a file tells it to spare each clip of the event."""
    folder = store.database.folder / FOLDER
    if not os.path.isdir(folder):  # noqa: PTH112 (Path's raises without permission)
        return
    first = store.incident(incident.linked_to) if incident.linked_to else incident
    for mark in (folder / f"{each}.pinned" for each in (first.id, *(other.id for other in first.linked))):
        try:
            if not is_pinned:
                mark.unlink(missing_ok=True)
            elif not os.path.lexists(mark):
                mark.touch(exist_ok=False)
        except OSError as error:
            raise WorkspaceError(
                f"The agent cannot be told of this, as {mark} cannot be written: {error.strerror}. Fix that, and retry."
            ) from None
