"""A hub's copies of its robots' clips. Each is named by its tenant and id, and never by anything that a robot sent.

They lie apart from the workspace's own clips, so that nothing in one is picked up as an incident.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from backtrail.model.errors import BacktrailError, ConfigError, InputError, NotFoundError, WorkspaceError
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.upload_settings import HUB
from backtrail.model.v1.incident_pb2 import Incident, Upload
from backtrail.model.wording import size
from backtrail.store import Store, runs, uploads
from backtrail.store.retaining import Owner
from backtrail.workbench.kept import clip_objects, homes, recovering
from backtrail.workbench.kept.clip_objects import ClipObject
from backtrail.workbench.paths import storable

FOLDER = "uploads"
PART = ".part"
ABANDONED_S = 7 * 86_400


def path_of(workspace: Path, incident: Incident) -> Path:
    if not re.fullmatch("[0-9a-f]{20}", incident.id):
        raise NotFoundError(f"{incident.id[:40]!r} is no id that Backtrail gives, so it has no clip.")
    return homes.home(Path(os.path.realpath(workspace)), runs.key_of(incident)[0]) / FOLDER / f"{incident.id}.mcap"


def is_uploaded(incident: Incident) -> bool:
    """Whether this is a hub, and its robot has uploaded the clip."""
    return bool(incident.sender and incident.upload.location and not incident.clip.path)


def opened(store: Store, workspace: Path, incident: Incident) -> Path:
    """One in the bucket is fetched and checked first. The incident then says whether that worked."""
    path, upload = path_of(workspace, incident), Upload()
    upload.CopyFrom(incident.upload)
    with suppress(OSError):
        if path.stat().st_size == upload.size_bytes and not upload.problem:
            return path
    if upload.location == HUB:
        upload.problem = upload.problem or "The hub's copy is gone or cut short."
    else:
        upload.problem = problem_of(lambda: _fetch(workspace, incident, path))
    uploads.set_copy(store.database, runs.key_of(incident), upload)
    incident.upload.CopyFrom(upload)
    if upload.problem:
        raise NotFoundError(
            " ".join([f"The clip of {incident.id} is unavailable.", trouble(upload), *incident.clip.missing])
        )
    return path


def trouble(upload: Upload) -> str:
    return upload.problem if upload.location == HUB else f"It was uploaded to {upload.location}. {upload.problem}"


def problem_of(attempt: Callable[[], None]) -> str:
    """What is wrong with the bucket or the clip. The hub's own disk is neither."""
    try:
        attempt()
    except WorkspaceError:
        raise
    except BacktrailError as error:
        return storable(error)
    return ""


def object_of(workspace: Path, incident: Incident, upload: Upload) -> ClipObject:
    settings = load_settings(workspace)
    if not settings.uploads.bucket:
        raise ConfigError(f"The hub reads no bucket. Set `bucket` under [uploads] in its {FILE_NAME}.")
    folder = homes.file_name(runs.key_of(incident)[0])
    return ClipObject(settings.s3, clip_objects.location(settings.uploads.bucket, folder, incident.id, upload.sha256))


def check_room(folder: Path, size_bytes: int) -> None:
    if size_bytes > shutil.disk_usage(folder).free // 3:
        raise WorkspaceError(f"A clip of {size(size_bytes)} is over a third of the hub's free disk. Free some space.")


def _fetch(workspace: Path, incident: Incident, path: Path) -> None:
    source = object_of(workspace, incident, incident.upload)
    draft = path.with_name(f".{incident.id}.{os.urandom(4).hex()}{PART}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        check_room(path.parent, incident.upload.size_bytes)
        with draft.open("w+b") as file:
            for piece in source.pieces():
                if file.write(piece) and file.tell() > incident.upload.size_bytes:
                    break
            accept(file, draft, path, incident.upload.sha256)
    except OSError as error:
        raise WorkspaceError(f"Cannot write in {path.parent}: {error.strerror}. Free some space.") from None
    finally:
        draft.unlink(missing_ok=True)


def sha256_of(file: BinaryIO) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    while data := file.read(1 << 20):
        digest.update(data)
    return digest.hexdigest()


def accept(file: BinaryIO, draft: Path, path: Path, sha256: str) -> None:
    """Puts the open draft in its place if it is the clip that the robot read, and else removes it."""
    file.flush()
    os.fsync(file.fileno())
    fault = "does not have the SHA-256 that the robot gave, so it was changed or damaged on its way"
    if sha256_of(file) == sha256:
        fault = "is no whole clip of this incident"
        with suppress(InputError):
            if recovering.read_clip(draft)[0].id == path.stem:
                draft.replace(path)
                return
    draft.unlink()
    raise InputError(f"What arrived {fault}. It was not kept.")


def listing(workspace: Path, pattern: str = "[0-9a-f]*.mcap") -> recovering.Listing:
    found: recovering.Listing = {}
    for path in Path(os.path.realpath(workspace), homes.FOLDER).glob(f"*/{FOLDER}/{pattern}"):
        with suppress(OSError):
            found[path] = path.lstat()
    return found


def owners(store: Store, files: recovering.Listing) -> dict[Path, Owner]:
    """Of the copies among `files`. Two tenants can have an incident with the same id."""
    by_folder: dict[str, dict[str, Path]] = {}
    for path in files:
        if path.parent.name == FOLDER and path.parent.parent.parent.name == homes.FOLDER:
            by_folder.setdefault(path.parent.parent.name, {})[path.stem] = path
    found = {}
    for tenant in uploads.tenants_of(store.database, {stem for own in by_folder.values() for stem in own}):
        own = by_folder.get(homes.file_name(tenant), {})
        for incident_id, owner in store.whole.of_tenant(tenant).retainer.owners(own).items():
            found[own[incident_id]] = owner
    return found


def let_go(store: Store, incident: Incident, why: str) -> None:
    """Before a sweep removes it. One from the bucket is fetched again when it is asked for."""
    if incident.upload.location == HUB:
        upload = Upload(problem=why)
        upload.location, upload.size_bytes, upload.sha256 = HUB, incident.upload.size_bytes, incident.upload.sha256
        with suppress(NotFoundError):
            uploads.set_copy(store.database, runs.key_of(incident), upload)


def remove_abandoned(workspace: Path) -> None:
    for path, facts in listing(workspace, f".*{PART}").items():
        if time.time() - facts.st_mtime > ABANDONED_S:
            with suppress(OSError):
                path.unlink()
