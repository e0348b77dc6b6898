"""Brings the store in line with the clips on disk: after a crash, after its own loss, or when clips are copied in."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError

from backtrail import _core
from backtrail.model.callers import GUEST_PREFIX
from backtrail.model.errors import AccessError, InputError, WorkspaceError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Config
from backtrail.store import FILE_NAME, ClipFile, Store
from backtrail.workbench.kept import agent_records, homes
from backtrail.workbench.paths import storable

CLIPS = "clips"
LOCK = "sidecar.lock"
STOPPED_FIRST = "The sidecar stopped before it could write this clip, so all of the window is missing."
_ABANDONED_S = 3600

Listing = dict[Path, os.stat_result]


def lock_workspace(workspace: Path) -> BinaryIO:
    """Held until the file is closed, or the process dies."""
    try:
        file = (workspace / LOCK).open("a+b", buffering=0)
    except OSError as error:
        raise WorkspaceError(f"Cannot write in the workspace {workspace}: {error.strerror}. Fix that.") from None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        file.close()
        if isinstance(error, BlockingIOError):
            raise WorkspaceError(
                f"Another sidecar is serving the workspace {workspace}. Stop it, or pass --workspace with another."
            ) from None
        raise WorkspaceError(f"Cannot lock the workspace {workspace}: {error.strerror}. Use a local disk.") from None
    return file


def recover(store: Store, workspace: Path) -> None:
    """Clears up after a sidecar that was killed. Only the holder of the lock may call it."""
    has_agent = os.path.isdir(workspace / agent_records.FOLDER)  # noqa: PTH112 (Path's raises without permission)
    for folder in (workspace, workspace / CLIPS):
        with suppress(OSError):
            # An agent may be writing one, and clears up by itself.
            for partial in () if has_agent and folder.name == CLIPS else folder.glob(".clip-*.partial"):
                partial.unlink()
            # A command may be at work in a young one.
            for scratch in folder.glob(".bundle-*"):
                if time.time() - scratch.lstat().st_mtime > _ABANDONED_S:
                    shutil.rmtree(scratch)
    pick_up(store, listing(workspace))
    for incident in store.pending():
        if agent_records.has_record(workspace, incident.id):
            continue
        incident.clip.pending, incident.clip.path = False, ""
        incident.clip.missing.append(STOPPED_FIRST)
        store.set_clip(incident, incident.clip)


def open_store(workspace: Path) -> Store:
    """The store with the workspace's clips picked up. A missing one is made only if there is something to read."""
    files = listing(workspace)
    # Any folder may hold recordings, and that does not make it a workspace.
    exists = os.path.exists(workspace / FILE_NAME)  # noqa: PTH110 (Path's raises without permission)
    store = Store.open(workspace, create=not exists and any(agent_records.is_record(p) or _is_clip(p) for p in files))
    try:
        pick_up(store, files)
    except BaseException:
        store.close()
        raise
    return store


def listing(workspace: Path) -> Listing:
    """Every *.mcap in the top folder, under clips/ or among a guest's clips, hidden ones apart; and agent records."""
    top = Path(os.path.realpath(workspace))
    found = agent_records.listing(top)
    folders = [top, top / CLIPS, *(top / homes.FOLDER).glob(f"{GUEST_PREFIX}*/{CLIPS}")]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        folders += [] if folder == top else [Path(entry.path)]
                    elif entry.name.lower().endswith(".mcap"):
                        found[Path(entry.path)] = entry.stat(follow_symlinks=False)
    return found


def stamp(facts: os.stat_result) -> str:
    # A copy can keep the size and the mtime, but not the ctime.
    return f"{facts.st_size}:{facts.st_mtime_ns}:{facts.st_ctime_ns}"


def pick_up(store: Store, files: Listing, go_on: Callable[[], None] = lambda: None) -> None:
    """Reads the files that are new or have changed. `go_on` may raise, to stop between two."""
    store = store.whole
    stamps = {storable(path): stamp(facts) for path, facts in files.items()}
    seen = store.clip_files()
    # When a clip goes, another copy of it may have to take its place.
    bereft = {file.incident_id for file in seen if stamps.get(file.path) != file.stamp} - {""}
    stale = {file.path for file in seen if stamps.get(file.path) != file.stamp or file.incident_id in bereft}
    if stale:
        store.forget_clip_files(stale)
    known = {file.path for file in seen} - stale
    # Of two clips of one incident, the first to be read is used.
    fresh = sorted((path for path in files if storable(path) not in known), key=lambda p: -files[p].st_mtime_ns)
    for path in sorted(fresh, key=agent_records.is_of_incident):
        go_on()
        if guest := homes.guest_of(path):
            # The guest may have been purged since the listing.
            with suppress(AccessError):
                take(store.of_tenant(guest), path, files[path])
        else:
            take(store, path, files[path])


def take(store: Store, path: Path, facts: os.stat_result) -> None:
    file = ClipFile(storable(path), stamp(facts), tenant=store.tenant or "")
    try:
        if agent_records.is_record(path):
            agent_records.take(store, file, path, path.parent.parent / CLIPS)
            return
        incident, excerpt, config_text = read_clip(path)
    except InputError as error:
        store.note_clip_file(file._replace(problem=storable(error).replace("\0", "")))
        return
    incident.clip.path, incident.clip.pending = file.path, False
    config = Config(id=incident.origin.config_id, text=config_text)
    store.save_clip(file._replace(incident_id=incident.id), incident, excerpt, config)


def read_clip(path: Path) -> tuple[Incident, bytes, str]:
    """The incident, its serialized `Excerpt` and its config's text."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise InputError(f"{path} is a link or a device, so it is not picked up. Copy the clip itself here.")
        if storable(path) != str(path):
            raise InputError(f"{path} has a name that is not UTF-8, so it is not picked up. Rename it.")
        encoded, excerpt, config_text = _core.read_clip(path)
        incident = Incident.FromString(encoded)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions and its disk.") from None
    except DecodeError:
        incident = Incident()
    # The id goes into file names.
    if not re.fullmatch("[0-9a-f]{20}", incident.id) or not incident.origin.config_id.isprintable():
        raise InputError(f"{path} holds no incident that Backtrail wrote. Copy it again, or move it elsewhere.")
    return incident, excerpt, config_text


def _is_clip(path: Path) -> bool:
    try:
        read_clip(path)
    except InputError:
        return False
    return True
