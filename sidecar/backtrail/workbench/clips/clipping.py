"""Cuts the window around a stored incident out of its recording."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path

from backtrail import _core
from backtrail.memory.account import summary
from backtrail.model.errors import InputError, NotFoundError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import SEVERITY_LOSS, Finding
from backtrail.recordings.indexes import UnindexedError
from backtrail.recordings.narrowing import Index
from backtrail.recordings.pieces import Source
from backtrail.store import FILE_NAME, ClipFile, Store
from backtrail.store.tables import storable
from backtrail.workbench import paths
from backtrail.workbench.inputs import places
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.kept import keeping
from backtrail.workbench.kept.recovering import open_store, stamp
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress, part

DAMAGED = "The recording is damaged, so messages may be missing:"


def clip(
    incident_id: str,
    out: StrPath,
    *,
    workspace: StrPath | None = None,
    recording: StrPath | None = None,
    progress: Progress | None = None,
) -> Incident:
    """Writes an incident's clip as MCAP, and returns the incident with `clip` filled in.

    A clip that the workspace keeps is copied. `recording` says where the recording is now, if it has moved.
    """
    folder = paths.workspace_folder(workspace)
    with open_store(folder) as store:
        incident = store.incident(incident_id)
        if recording is None:
            if kept := keeping.kept_file(store, folder, incident):
                return _copy(incident, kept, paths.absolute(out), folder)
            keeping.check_has_recording(store, incident)
        cut(store, folder, incident, out, recording, progress)
        return store.set_clip(incident, incident.clip)


def keep(
    store: Store, workspace: Path, incident: Incident, recording: Path | None = None, progress: Progress | None = None
) -> Path:
    """Cuts the clip into the workspace."""
    out = keeping.free_name(workspace, incident)
    cut(store, workspace, incident, out, recording, progress)
    store.set_clip(incident, incident.clip)
    tenant = storable(incident.identity.tenant_id)
    store.note_clip_file(ClipFile(paths.storable(out), stamp(out.lstat()), incident.id, tenant=tenant))
    return out


def cut(
    store: Store, folder: Path, incident: Incident, out: StrPath, recording: StrPath | None, progress: Progress | None
) -> None:
    """Writes the clip and fills in `incident.clip`. The store is only read."""
    where, out_file = places.spelled(recording or incident.recording), paths.absolute(out)
    paths.check_output(out_file, [Path(where), folder / FILE_NAME])
    if recording is None and places.is_s3(where) and not store.is_found_here(incident):
        raise InputError(f"{incident.id} came from elsewhere, so {where} is not fetched. Give it with --recording.")
    with places.on_disk(where, folder, lambda _: part(progress, 0, 1)(0.0)) as path:
        found = _cut_from(path, store, incident, out_file, progress)
    losses = [f"{DAMAGED} {f.text.replace(str(path), str(where))}" for f in found if f.severity == SEVERITY_LOSS]
    incident.clip.missing.extend(loss for loss in losses if loss not in incident.clip.missing)


def _cut_from(path: Path, store: Store, incident: Incident, out_file: Path, progress: Progress | None) -> list[Finding]:
    config = store.config(incident.identity.tenant_id, incident.origin.config_id)
    robot = Robot(config.text, "the stored config", Path(config.folder) if config.folder else None)
    if not path.exists():
        raise InputError(
            f"{path}, the recording of {incident.id}, is not there. If it moved, give it with --recording."
        )
    source = robot.open(path)
    if source.fingerprint != incident.origin.fingerprint:
        raise InputError(
            f"{path} is not the recording that {incident.id} was found in, or has changed since. "
            "Give the right one with --recording, or attribute this one again."
        )
    keeping.restore(incident, paths.storable(out_file))
    cut_from = partial(
        _core.cut,
        config=robot.parsed,
        incident=incident.SerializeToString(),
        excerpt=store.excerpt(incident).SerializeToString(),
        config_text=config.text,
        summary=summary(incident),
        out=out_file,
        complete=robot.definitions.complete,
        progress=part(progress, 0, 1),
    )
    try:
        encoded = cut_from(_narrowed(source, store, incident, robot))
    except UnindexedError:
        encoded = cut_from(source)
    return [Finding.FromString(each) for each in encoded]


def _narrowed(source: Source, store: Store, incident: Incident, robot: Robot) -> Source:
    """The clip's window by the index, which knows neither the publisher's times nor which clock is meant."""
    index, clip = Index(source), incident.clip
    is_all = clip.start_ns <= index.first_ns and index.last_ns <= clip.end_ns
    if is_all or incident.origin.clock_jumps or not _core.reach(robot.parsed, 0)[2]:
        return source
    is_read_whole = True
    with suppress(NotFoundError):
        is_read_whole = not store.recording(incident.identity.tenant_id, source.fingerprint).parts
    # Where the incident rests on all of the recording, so does its clip, whatever the search costs.
    return index.narrowed(clip.start_ns, clip.end_ns, is_exhaustive=is_read_whole)


def _copy(incident: Incident, kept: Path, out: Path, workspace: Path) -> Incident:
    """The store goes on naming the kept file, which may be all that is left of a live run."""
    try:
        if not (out.exists() and out.samefile(kept)):
            paths.check_output(out, [workspace / FILE_NAME])
            with kept.open("rb") as file:
                paths.write_whole_bytes(out, iter(lambda: file.read(1 << 20), b""))
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.") from None
    incident.clip.path = paths.storable(out)
    return incident
