"""Sends a workspace's outbox to its hub, batch by batch."""

from __future__ import annotations

import fcntl
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from backtrail.fleet import batches
from backtrail.model.errors import ConfigError, UnavailableError, WorkspaceError
from backtrail.model.hub_settings import Hub
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.v1.group_pb2 import ExchangeFiringsRequest, ExchangeFiringsResponse
from backtrail.model.v1.hub_pb2 import Health, SyncRequest, SyncResponse
from backtrail.model.v1.upload_pb2 import UploadClipRequest, UploadClipResponse
from backtrail.model.wording import count, one_line
from backtrail.store import Store, runs, sending
from backtrail.store.sending import Link
from backtrail.workbench.kept import recovering
from backtrail.workbench.paths import StrPath, storable, workspace_folder

LOCK = "sync.lock"
# After a failure batches start this small and double, so that a slow link gets some through before its deadline.
FEWEST_ROWS = 16
_MOST_SHOWN = 5


class Line(Protocol):
    """To a hub. Its errors are all `BacktrailError`."""

    def sync(self, request: SyncRequest) -> SyncResponse: ...

    def upload_clip(self, request: UploadClipRequest) -> UploadClipResponse: ...

    def exchange_firings(self, request: ExchangeFiringsRequest) -> ExchangeFiringsResponse: ...

    def close(self) -> None: ...


Dial = Callable[[Hub], Line]


@dataclass
class Sent:
    incidents: int = 0
    recordings: int = 0
    started_over: bool = False
    problems: list[str] = field(default_factory=list)
    """What the hub has noticed."""
    refused: dict[runs.Key, str] = field(default_factory=dict)
    """Every row that the hub lacks for good, also from earlier runs."""


class Outbox:
    """One thread at a time may use it. Processes take turns at each batch."""

    def __init__(self, store: Store, workspace: Path, sender: str, tenant: str = "") -> None:
        self._database, self._workspace = store.database, workspace
        self._sender, self._tenant = sender, tenant
        self._most = batches.MOST_ROWS

    def waiting(self) -> int:
        with self._database.reading() as connection:
            return sending.waiting(connection, sending.link(connection).change)

    def start_over(self) -> None:
        with self._turn(), self._database.writing() as connection:
            sending.start_over(connection)

    def drain(self, line: Line, health: Callable[[], Health] | None = None) -> Sent:
        """Sends at least one batch, which may be empty, and goes on until nothing waits."""
        sent, is_done = Sent(), False
        while not is_done:
            with self._turn():
                is_done = self._send_batch(line, health and health(), sent)
        with self._database.reading() as connection:
            sent.refused = sending.refusals(connection)
        return sent

    def _send_batch(self, line: Line, health: Health | None, sent: Sent) -> bool:
        with self._database.reading() as connection:
            link = sending.link(connection)
            batch = batches.next_batch(connection, link.change, self._most, time.time_ns())
            waiting = sending.waiting(connection, batch.reached)
        request = SyncRequest(sender=self._sender, tenant_id=self._tenant, receipt=link.receipt, records=batch.records)
        if health is not None:
            request.health.CopyFrom(health)
            request.health.waiting = waiting
        request.sent_ns, most, self._most = time.time_ns(), self._most, FEWEST_ROWS
        response = line.sync(request)
        self._most = min(2 * most, batches.MOST_ROWS)
        if not response.receipt:
            if sent.started_over or not link.receipt:
                raise UnavailableError("The hub forgets what it has acknowledged. Check that one hub has its address.")
            with self._database.writing() as connection:
                sending.start_over(connection)
            sent.started_over, sent.incidents, sent.recordings = True, 0, 0
            return False
        refused = {each.index: one_line(each.problem, 500) or "was refused" for each in response.refused}
        if (reached := Link(batch.reached, response.receipt)) != link:
            problems = {key: refused.get(index, "") for index, key in enumerate(batch.keys)}
            with self._database.writing() as connection:
                sending.acknowledge(connection, reached, problems | batch.unfit)
        for record in (record for index, record in enumerate(batch.records) if index not in refused):
            sent.incidents += record.HasField("incident")
            sent.recordings += record.HasField("recording")
        sent.problems = [one_line(problem, 500) for problem in response.problems[:_MOST_SHOWN]]
        return not waiting

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            file = (self._workspace / LOCK).open("a+b", buffering=0)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot write in the workspace {self._workspace}: {error.strerror}. Fix that."
            ) from None
        with file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield


def refusal_lines(refused: dict[runs.Key, str]) -> list[str]:
    shown = [f"The hub did not take {key}: it {problem}." for (_, key), problem in list(refused.items())[:_MOST_SHOWN]]
    if refused:
        shown.append(
            f"{count(len(refused), 'row')} could not be sent in all. `backtrail sync --again` tries again; "
            "rows of several robot_ids need a token that has no --robot."
        )
    return shown


def sync(dial: Dial, *, again: bool = False, workspace: StrPath | None = None) -> Sent:
    """Sends once what the hub lacks, or with `again` everything."""
    folder = workspace_folder(workspace)
    hub = load_settings(folder).hub
    if not hub.address:
        raise ConfigError(f"No hub is set. Give its `address` and `token` under [hub] in {folder / FILE_NAME}.")
    # So that a new robot can test its link before it has found anything.
    Store.open(folder, create=True).close()
    with recovering.open_store(folder) as store:
        outbox, line = Outbox(store, folder, storable(socket.gethostname())), dial(hub)
        try:
            if again:
                outbox.start_over()
            return outbox.drain(line)
        finally:
            line.close()
