"""Gathers the clips that a group's robots saved of one event, and writes them as one."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from backtrail import _core
from backtrail.fleet import timeline
from backtrail.fleet.timeline import Side
from backtrail.model.errors import InputError, NotFoundError, UsageError
from backtrail.model.v1.group_pb2 import GroupMember
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.store import FILE_NAME, groups
from backtrail.workbench import paths
from backtrail.workbench.kept import keeping
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath

MAX_ROBOTS = 64


class Remote(Protocol):
    def group(self, incident_id: str) -> list[GroupMember]: ...

    def download_clip(self, incident_id: str, out: StrPath) -> Incident: ...


def members(incident_id: str, *, workspace: StrPath | None = None) -> list[GroupMember]:
    with open_store(paths.workspace_folder(workspace)) as store:
        return groups.members(store.database, store.incident(incident_id))


def gather(incident_id: str, scratch: Path, hub: Remote | None, workspace: StrPath | None = None) -> list[Side]:
    """The robot that fired comes first. The clips are copies in `scratch`, which no sweep can take away."""
    if hub:
        return _gathered(incident_id, hub.group(incident_id), hub.download_clip, scratch)
    folder = paths.workspace_folder(workspace)
    with open_store(folder) as store:

        def fetch(own_id: str, out: Path) -> Incident:
            incident = store.incident(own_id)
            if (file := keeping.kept_file(store, folder, incident)) is None:
                keeping.check_has_recording(store, incident)
                raise NotFoundError(f"The incident {own_id} has no clip.")
            try:
                shutil.copyfile(file, out)
            except OSError as error:
                raise InputError(f"{error.filename} cannot be copied: {error.strerror}.") from None
            return incident

        return _gathered(incident_id, groups.members(store.database, store.incident(incident_id)), fetch, scratch)


def _gathered(
    incident_id: str, parts: Sequence[GroupMember], fetch: Callable[[str, Path], Incident], scratch: Path
) -> list[Side]:
    if not (parts and groups.has_fired(parts[0])):
        raise NotFoundError(
            f"No group's event is known here for {incident_id}. Only the hub has them, and only of robots that have "
            "[group] in their backtrail.toml. Give the hub with --server, or drop --group."
        )
    sides = timeline.sides(parts)
    for number, side in enumerate(each for each in sides if each.part.incident_id):
        try:
            if number >= MAX_ROBOTS:
                raise InputError(f"One timeline takes {MAX_ROBOTS} robots. Open {side.part.incident_id} by itself.")
            incident = fetch(side.part.incident_id, file := scratch / f"{number}.mcap")
            if incident.identity.robot_id != side.part.robot_id:
                raise InputError(f"It names {incident.id}, which is another robot's.")
            side.incident, side.clip, side.config_text = incident, file, _core.read_clip(file)[2]
        except (InputError, NotFoundError) as error:
            side.trouble = paths.storable(error)
    if not any(side.clip for side in sides):
        raise NotFoundError(" ".join(f"{side.part.robot_id}: {side.trouble}" for side in sides[:8]))
    return sides


def clip(
    incident_id: str, out: StrPath, hub: Remote | None, workspace: StrPath | None = None
) -> tuple[list[Side], list[str]]:
    """Writes the whole file or nothing. Returns the robots' sides, and what else a reader must know."""
    from backtrail.fleet import merging

    out_file = paths.absolute(out)
    paths.check_output(out_file, [paths.workspace_folder(workspace) / FILE_NAME])
    try:
        with tempfile.TemporaryDirectory(prefix="backtrail-") as scratch, tempfile.TemporaryFile() as draft:
            sides = gather(incident_id, Path(scratch), hub, workspace)
            notes = merging.merge(sides, draft)
            draft.seek(0)
            paths.write_whole_bytes(out_file, iter(lambda: draft.read(1 << 20), b""))
    except OSError as error:
        raise UsageError(f"The clips cannot be merged: {error.strerror}. Free some space in TMPDIR.") from None
    return sides, notes
