"""A hub's side of an upload. How far one has come is the length of its draft, which outlives the process."""

from __future__ import annotations

import fcntl
import os
import re
from pathlib import Path

from backtrail.fleet import admitting
from backtrail.model.callers import Caller
from backtrail.model.errors import AccessError, InputError, UnavailableError, UsageError, WorkspaceError
from backtrail.model.upload_settings import HUB
from backtrail.model.v1.incident_pb2 import Incident, Upload
from backtrail.model.v1.token_pb2 import Token
from backtrail.model.v1.upload_pb2 import UploadClipRequest, UploadClipResponse
from backtrail.model.wording import size
from backtrail.store import Store, runs, tokens, uploads
from backtrail.workbench.access import allowances, purging
from backtrail.workbench.kept import copies, homes

MAX_BYTES = 8 << 30


def take(store: Store, workspace: Path, caller: Caller, request: UploadClipRequest) -> UploadClipResponse:
    _check(request)
    if caller.tenant is None:
        store = store.of_tenant(request.tenant_id)
    incident = store.incident(request.id)
    if caller.robot_id and incident.identity.robot_id != caller.robot_id:
        # Not an AccessError, which would stop the robot's other clips too.
        fault = admitting.of_another(incident.identity.robot_id, caller.robot_id)
        raise UsageError(f"{incident.id} {fault}. Send it with a token that has no --robot.")
    tenant, path = runs.key_of(incident)[0], copies.path_of(workspace, incident)
    response = UploadClipResponse(folder=homes.file_name(tenant))
    upload = Upload(location=request.location or HUB, size_bytes=request.size_bytes, sha256=request.sha256)
    is_known = (incident.upload.location, incident.upload.sha256) == (upload.location, upload.sha256)
    if incident.clip.path or (is_known and not request.location and not incident.upload.problem and path.exists()):
        response.done, response.offset = True, request.size_bytes
        return response
    try:
        with purging.in_use(path.parent.parent):
            if request.location:
                cost = 0 if is_known else request.size_bytes
                _charge(store, caller, cost, cost)
                response.problem = upload.problem = copies.problem_of(lambda: _look(workspace, incident, upload))
                path.unlink(missing_ok=True)
                response.offset = request.size_bytes
            else:
                response.offset = _append(store, caller, request, path)
            response.done = response.offset == request.size_bytes
            if response.done:
                uploads.set_copy(store.database, runs.key_of(incident), upload)
    except OSError as error:
        raise WorkspaceError(f"The hub cannot write a clip: {error.strerror}. Tell its owner.") from None
    return response


def _check(request: UploadClipRequest) -> None:
    if not (re.fullmatch("[0-9a-f]{20}", request.id) and re.fullmatch("[0-9a-f]{64}", request.sha256)):
        raise UsageError("An upload needs an incident's whole id, and the clip's SHA-256 in lower-case hex.")
    if not 0 < request.size_bytes <= MAX_BYTES:
        raise UsageError(f"A hub takes clips of 1 byte to {MAX_BYTES >> 30} GiB. Shorten the window under [clip].")
    if request.offset + len(request.data) > request.size_bytes:
        raise UsageError(f"The data goes past the clip's {request.size_bytes:,} bytes. Send no more than that.")
    if request.location and (request.data or not re.fullmatch("s3://[!-~]{3,1000}", request.location)):
        raise UsageError("A location is s3://bucket/key, and comes with no data.")
    if "\0" in request.tenant_id:
        raise UsageError("A tenant's name holds no NUL. Check tenant_id in robot.toml.")


def _look(workspace: Path, incident: Incident, upload: Upload) -> None:
    found = copies.object_of(workspace, incident, upload)
    if (length := found.size_bytes()) != upload.size_bytes:
        raise InputError(f"{found.url} has {length:,} bytes, and the clip has {upload.size_bytes:,}.")


def _append(store: Store, caller: Caller, request: UploadClipRequest, path: Path) -> int:
    """Returns how much the hub has. At the whole length, the clip is checked and in its place."""
    draft = path.with_name(f".{request.id}.{request.sha256}{copies.PART}")
    if not (request.data or draft.exists()):
        return 0
    path.parent.mkdir(exist_ok=True)
    if request.data:
        copies.check_room(path.parent, request.size_bytes - request.offset)
        _charge(store, caller, len(request.data), request.size_bytes - request.offset)
    with draft.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnavailableError("The hub is still taking an earlier piece of this clip. Try again.") from None
        # An earlier call may have moved it between the opening and the lock.
        if not draft.exists():
            raise UnavailableError("The hub has just taken the end of this clip. Try again.")
        if (held := file.seek(0, os.SEEK_END)) == request.offset and request.data:
            for other in set() if held else set(path.parent.glob(f".{request.id}.{'?' * 64}{copies.PART}")) - {draft}:
                other.unlink(missing_ok=True)
            held += file.write(request.data)
        if held >= request.size_bytes:
            copies.accept(file, draft, path, request.sha256)
    return held


def _charge(store: Store, caller: Caller, size_bytes: int, needed_bytes: int) -> None:
    """A guest's clip is refused at once if the rest of it would not fit."""

    def spend(token: Token) -> None:
        if needed_bytes > (left := allowances.left(token).bytes):
            raise AccessError(
                f"The clip needs {size(needed_bytes)}, and this guest has {size(left)} left. "
                "Ask the hub's owner for a new token."
            )
        token.used.bytes += size_bytes

    if caller.role == "guest":
        tokens.spend(store.database, caller.token_id, spend)
