"""A robot's side of an upload. Each step is in the ledger before it is taken, so a kill costs one piece."""

from __future__ import annotations

import fcntl
import re
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from backtrail.model.errors import ConfigError, InputError, NotFoundError, UnavailableError, UsageError, WorkspaceError
from backtrail.model.settings import FILE_NAME, Settings, load_settings
from backtrail.model.upload_settings import HUB, Uploads
from backtrail.model.v1.incident_pb2 import Upload
from backtrail.model.v1.upload_pb2 import UploadClipRequest, UploadClipResponse
from backtrail.model.wording import one_line
from backtrail.store import Store, sending, uploads
from backtrail.store.uploads import Entry
from backtrail.workbench.fleet import upload_queue
from backtrail.workbench.fleet.syncing import Dial, Line
from backtrail.workbench.fleet.upload_queue import DAY_NS, Queued, is_today
from backtrail.workbench.kept import clip_objects, copies, homes
from backtrail.workbench.kept.clip_objects import ClipObject
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, storable, workspace_folder

LOCK = "uploads.lock"
PIECE_BYTES = 512 << 10
_MOST_SHOWN = 3
# How long a clip that the hub has turned away is left out, since offering one reads all of it.
_TURNED_AWAY_S = 600.0
_NO_INCIDENT = "The hub refused or deleted its incident, so it stays here. `backtrail sync --again` offers both again."


@dataclass
class Shipped:
    clips: int = 0
    size_bytes: int = 0
    problems: list[str] = field(default_factory=list)
    must_retry: bool = False


class Shipment:
    """One thread at a time may use it. A fault of one clip is noted, and one of the link is raised."""

    def __init__(self, store: Store, workspace: Path, dial: Dial, go_on: Callable[[], None] = lambda: None) -> None:
        self._store, self._workspace, self._dial, self._go_on = store, workspace, dial, go_on
        self._ranked: dict[str, tuple[int, int]] = {}
        self._ranked_for: tuple[Uploads, set[str]] = Uploads(), set()
        self._turned_away: dict[str, float] = {}
        self.line: Line | None = None

    def drain(self, settings: Settings) -> Shipped:
        if not settings.uploads.to:
            return Shipped()
        if settings.uploads.to == HUB and not settings.hub.address:
            raise ConfigError(f"[uploads] sends clips to the hub. Give its `address` under [hub] in {FILE_NAME}.")
        self._settings = settings
        with ExitStack() as self._opened:
            try:
                lock = self._opened.enter_context((self._workspace / LOCK).open("a+b", buffering=0))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return Shipped(problems=["Another process is uploading this workspace's clips."], must_retry=True)
            except OSError as error:
                raise WorkspaceError(f"Cannot write in {self._workspace}: {error.strerror}. Fix that.") from None
            self.line = None
            return self._drain()

    def _drain(self) -> Shipped:
        shipped, tried, database = Shipped(), set[str](), self._store.database
        self._turned_away = {key: at for key, at in self._turned_away.items() if time.monotonic() - at < _TURNED_AWAY_S}
        self._ask_again()
        for entry in uploads.entries(database).values():
            if entry.state == uploads.IN_BUCKET:
                self._tell(entry)
            elif entry.state == uploads.LOST and entry.multipart_id:
                ClipObject(self._settings.s3, entry.location).abandon(entry.multipart_id)
                uploads.save(database, entry._replace(multipart_id=""))
        while True:
            # Anew for each, so that a collision does not wait behind a day's backlog.
            entries, now_ns = uploads.entries(database), time.time_ns()
            queued = upload_queue.waiting(self._store, self._settings.uploads, entries)
            # Or else they would hold their places in the budget for ever.
            queued = [each for each in queued if each.incident.id not in self._turned_away]
            going, notes = upload_queue.chosen(
                queued, self._ranks(queued), self._settings.uploads, entries.values(), now_ns
            )
            if not (first := next((each for each in going if each.incident.id not in tried), None)):
                break
            tried.add(first.incident.id)
            self._try(first, shipped)
        recent = [entry for entry in entries.values() if is_today(entry.at_ns, now_ns)]
        lost = [entry.clip_id for entry in recent if entry.state == uploads.LOST]
        faults = [f"The clip of {each.clip_id}: {each.problem}" for each in recent if each.problem]
        shipped.problems = [*notes, *([upload_queue.lost(lost)] if lost else []), *faults[-_MOST_SHOWN:]]
        shipped.must_retry = bool(going)
        if shipped.clips:
            uploads.forget_old(database, now_ns - DAY_NS)
        return shipped

    def _ask_again(self) -> None:
        """Whether the hub can by now open those in the bucket, for as many as would be shown."""
        still, now_ns = 0, time.time_ns()
        for entry in reversed(uploads.entries(self._store.database).values()):
            if still < _MOST_SHOWN and entry.state == uploads.DONE and entry.problem and is_today(entry.at_ns, now_ns):
                still += not self._tell(entry)

    def _ranks(self, queued: list[Queued]) -> dict[str, tuple[int, int]]:
        ids, settings = {each.incident.id for each in queued}, self._settings.uploads
        if ids and (settings != self._ranked_for[0] or ids - self._ranked_for[1]):
            self._ranked, self._ranked_for = upload_queue.ranks(self._store, settings), (settings, ids)
        return self._ranked

    def _try(self, queued: Queued, shipped: Shipped) -> None:
        self._go_on()
        self._entry = queued.entry
        with self._store.database.reading() as connection:
            is_all_sent = not sending.waiting(connection, sending.link(connection).change)
        try:
            with Path(queued.incident.clip.path).open("rb") as file:
                has_moved = self._send(file)
            shipped.clips += has_moved
            shipped.size_bytes += has_moved * self._entry.size_bytes
        except NotFoundError:
            # Otherwise the incident itself may still be on its way.
            if is_all_sent:
                self._turned_away[queued.incident.id] = time.monotonic()
                self._note(problem=_NO_INCIDENT, at_ns=time.time_ns())
        except (InputError, UsageError, OSError) as error:
            if isinstance(error, UsageError):
                self._turned_away[queued.incident.id] = time.monotonic()
            problem = f"It cannot be read: {error.strerror}." if isinstance(error, OSError) else storable(error)
            self._note(state=uploads.WAITING, problem=one_line(problem, 500), at_ns=time.time_ns())

    def _send(self, file: BinaryIO) -> bool:
        """Returns whether any of it had to move."""
        old, to, sha256 = self._entry, self._settings.uploads.to, copies.sha256_of(file)
        is_same = (old.destination, old.sha256) == (to, sha256)
        if old.multipart_id and not is_same:
            ClipObject(self._settings.s3, old.location).abandon(old.multipart_id)
        entry = self._entry = old._replace(destination=to, sha256=sha256, size_bytes=file.tell())
        entry = self._entry = entry if is_same else entry._replace(state=uploads.WAITING, multipart_id="")
        answer = self._call(entry) if self._settings.hub.address else UploadClipResponse()
        if to == HUB:
            has_moved = not answer.done
            if has_moved:
                self._pay(HUB)
                self._give(file, answer)
            self._note(self._upload(HUB), state=uploads.DONE, location=HUB, problem="")
            return has_moved
        folder = answer.folder or homes.file_name(entry.tenant)
        if not re.fullmatch(r"[\w-]{1,64}", folder, re.ASCII):
            raise UnavailableError("The hub names a folder that no tenant has. Check that the address is a hub's.")
        target = ClipObject(self._settings.s3, clip_objects.location(to, folder, entry.clip_id, sha256))
        self._pay(target.url)
        begun = entry.multipart_id if old.location == target.url else ""
        target.put(file, entry.size_bytes, sha256, begun, lambda new: self._note(multipart_id=new), self._go_on)
        self._note(self._upload(target.url), state=uploads.IN_BUCKET, multipart_id="", problem="")
        self._tell(self._entry)
        return True

    def _pay(self, location: str) -> None:
        """For all of it, before the first byte. What is resumed is not paid for again."""
        entry, now_ns = self._entry, time.time_ns()
        if entry.state != uploads.STARTED or entry.location != location:
            earlier = entry.charged_bytes if is_today(entry.charged_ns, now_ns) else 0
            charged_bytes = earlier + entry.size_bytes
            self._note(state=uploads.STARTED, location=location, charged_bytes=charged_bytes, charged_ns=now_ns)

    def _give(self, file: BinaryIO, answer: UploadClipResponse) -> None:
        while not answer.done:
            self._go_on()
            file.seek(offset := min(answer.offset, self._entry.size_bytes))
            answer = self._call(self._entry, offset=offset, data=file.read(PIECE_BYTES))
            if answer.offset <= offset and not answer.done:
                raise InputError("The hub has lost what it had of it. It is sent again.")

    def _tell(self, entry: Entry) -> bool:
        """Tells the hub, if there is one, that the clip is in the bucket. Returns whether all is well."""
        problem = ""
        if self._settings.hub.address:
            try:
                problem = self._call(entry, location=entry.location).problem
            except NotFoundError:
                return False
            except UsageError as error:
                problem = storable(error)
        problem = problem and f"It is in the bucket, and the hub cannot open it. {one_line(problem, 500)}"
        if (entry.state, entry.problem) != (uploads.DONE, problem):
            told = entry._replace(state=uploads.DONE, problem=problem, at_ns=time.time_ns())
            uploads.save(self._store.database, told)
        return not problem

    def _call(self, entry: Entry, *, offset: int = 0, data: bytes = b"", location: str = "") -> UploadClipResponse:
        if self.line is None:
            self.line = self._opened.enter_context(closing(self._dial(self._settings.hub)))
        request = UploadClipRequest(id=entry.clip_id, tenant_id=entry.tenant, size_bytes=entry.size_bytes)
        request.sha256, request.offset, request.data, request.location = entry.sha256, offset, data, location
        return self.line.upload_clip(request)

    def _upload(self, location: str) -> Upload:
        return Upload(location=location, size_bytes=self._entry.size_bytes, sha256=self._entry.sha256)

    def _note(self, upload: Upload | None = None, **changed: Any) -> None:
        self._entry = uploads.save(self._store.database, self._entry._replace(**changed), upload)


def ship(dial: Dial, *, workspace: StrPath | None = None) -> Shipped:
    """Uploads once what the budget allows, if the workspace has opted in."""
    folder = workspace_folder(workspace)
    with open_store(folder) as store:
        return Shipment(store, folder, dial).drain(load_settings(folder))
