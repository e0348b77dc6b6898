"""The Python client of a running sidecar."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from backtrail.api.grpc.connection import USUAL_PORT, Connection, Stream
from backtrail.api.hub_client import HubCalls
from backtrail.api.job_client import JobCalls
from backtrail.api.memory_client import MemoryCalls
from backtrail.api.storage_client import StorageCalls
from backtrail.api.training_client import TrainingCalls
from backtrail.doors.access import checked_token, read_token
from backtrail.model.errors import UnavailableError, UsageError
from backtrail.model.statuses import status_number
from backtrail.model.v1 import service_pb2 as api
from backtrail.model.v1.alert_pb2 import AlertTarget, SendAlertsRequest, SendAlertsResponse
from backtrail.model.v1.ask_pb2 import AskRequest, AskResponse
from backtrail.model.v1.incident_pb2 import Excerpt, Incident, ReportedOutcome
from backtrail.model.v1.memory_pb2 import Recurrence
from backtrail.model.v1.token_pb2 import RevokeTokenRequest, RevokeTokenResponse
from backtrail.workbench import paths
from backtrail.workbench.history import inquiries, verdicts
from backtrail.workbench.history.verdicts import Time
from backtrail.workbench.paths import StrPath, storable

_PAGE = 1000
_RESEND_PAUSES_S = (0.25, 1.0)
_RECONNECT_S = (0.25, 5.0)


class Client(HubCalls, JobCalls, MemoryCalls, StorageCalls, TrainingCalls):
    """Calls a sidecar over gRPC. Threads may share it. Its errors are the same types as the local functions raise.

    `server` is HOST:PORT, grpc://HOST:PORT or, for TLS, grpcs://HOST:PORT. The token is by default
    BACKTRAIL_TOKEN. `timeout_s` bounds every call but `ask`, `attribute`, `watch` and `download_clip`.
    """

    def __init__(
        self,
        server: str = f"127.0.0.1:{USUAL_PORT}",
        *,
        token: str | None = None,
        tls_ca: StrPath | None = None,
        timeout_s: float = 30.0,
    ) -> None:
        token = read_token(None) if token is None else checked_token(token.strip(), "The `token` argument")
        self._connection = Connection(server, token, None if tls_ca is None else paths.absolute(tls_ca))
        self._timeout_s = timeout_s
        self._sender_id, self._sequence, self._pushing = os.urandom(12).hex(), 0, threading.Lock()

    def close(self) -> None:
        """Also ends this client's watches."""
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def push(
        self,
        messages: Iterable[api.Message] = (),
        *,
        channels: Iterable[api.Channel] = (),
        steps: Iterable[api.Step] = (),
        outcomes: Iterable[ReportedOutcome] = (),
    ) -> api.PushResponse:
        """Sends one batch, again if the answer is lost. The response counts what was dropped, and says why."""
        batch = api.PushRequest(messages=messages, channels=channels, steps=steps, outcomes=outcomes)
        with self._pushing:
            self._sequence += 1
            batch.sender_id, batch.sequence = self._sender_id, self._sequence
            for pause_s in _RESEND_PAUSES_S:
                with suppress(UnavailableError):
                    return self._connection.call("Push", batch, api.PushResponse, self._timeout_s)
                time.sleep(pause_s)
            return self._connection.call("Push", batch, api.PushResponse, self._timeout_s)

    def report(
        self, outcome: str | ReportedOutcome, *, time_ns: int = 0, note: str = "", decision_id: str = ""
    ) -> Incident | None:
        """Reports an outcome, or one of this kind; a time of zero is now. A success or a heartbeat gives None."""
        request = api.ReportOutcomeRequest(
            outcome=ReportedOutcome(kind=storable(outcome)) if isinstance(outcome, str) else outcome
        )
        request.outcome.MergeFrom(ReportedOutcome(time_ns=time_ns, note=storable(note), decision_id=decision_id))
        response = self._connection.call("ReportOutcome", request, api.ReportOutcomeResponse, self._timeout_s)
        return response.incident if response.HasField("incident") else None

    def save(self, label: str = "") -> Incident:
        """Saves a clip around this moment. It is pending until the post-roll has passed."""
        request = api.SaveRequest(label=storable(label))
        return self._connection.call("Save", request, api.SaveResponse, self._timeout_s).incident

    def revoke_token(self, *, purge: bool = False) -> RevokeTokenResponse:
        """Revokes this client's own token. With `purge`, a guest also removes all that it sent."""
        return self._connection.call("RevokeToken", RevokeTokenRequest(purge=purge), RevokeTokenResponse, None)

    def attribute(
        self, recordings: StrPath | Iterable[StrPath], *, config: StrPath = "", store: bool = True
    ) -> api.AttributeRecordingResponse:
        """The paths are on the sidecar's machine, in folders that its owner allowed."""
        given = [recordings] if isinstance(recordings, str | os.PathLike) else recordings
        request = api.AttributeRecordingRequest(
            paths=[storable(os.fspath(path)) for path in given],
            config_path=storable(os.fspath(config)),
            no_store=not store,
        )
        return self._connection.call("AttributeRecording", request, api.AttributeRecordingResponse, None)

    def list_incidents(
        self,
        *,
        kind: str | None = None,
        status: str | None = None,
        robot: str | None = None,
        recording: str | None = None,
        since_ns: int = 0,
        until_ns: int = 0,
        limit: int | None = None,
        with_linked: bool = False,
        site: str | None = None,
        resolution: str | None = None,
        failure_class: str | None = None,
        pattern: str | None = None,
    ) -> list[Incident]:
        """As `backtrail.list_incidents`."""
        if limit is not None and limit < 0:
            raise UsageError(f"The limit is {limit}. Give 0 or more.")
        request = api.ListIncidentsRequest(
            kind=storable(kind or ""),
            status=None if status is None else status_number(status),  # type: ignore[arg-type]
            robot_id=storable(robot or ""),
            recording=storable(recording or ""),
            since_ns=since_ns,
            until_ns=until_ns,
            with_linked=with_linked,
            **inquiries.list_filters(resolution, failure_class, pattern, site),
        )
        found: list[Incident] = []
        while limit is None or len(found) < limit:
            request.page_size = _PAGE if limit is None else min(_PAGE, limit - len(found))
            page = self._connection.call("ListIncidents", request, api.ListIncidentsResponse, self._timeout_s)
            found += page.incidents
            request.page_token = page.next_page_token
            if not request.page_token:
                break
        return found[::-1]

    def get(self, incident_id: str) -> Incident:
        """The incident with this id, or whose id starts so."""
        request = api.GetIncidentRequest(id=storable(incident_id))
        return self._connection.call("GetIncident", request, api.GetIncidentResponse, self._timeout_s).incident

    def recurrence(self, incident_id: str) -> Recurrence:
        """Its pattern, how many of that came before it, and whether it came in spite of a fix."""
        request = api.GetIncidentRequest(id=storable(incident_id))
        return self._connection.call("GetIncident", request, api.GetIncidentResponse, self._timeout_s).recurrence

    def excerpt(self, incident_id: str) -> Excerpt:
        """The numbers that were kept from the incident's window, with what the baseline expected of them."""
        request = api.GetIncidentRequest(id=storable(incident_id), with_excerpt=True)
        return self._connection.call("GetIncident", request, api.GetIncidentResponse, self._timeout_s).excerpt

    def review(
        self,
        incident_id: str,
        *,
        confirm: int | None = None,
        topic: str | None = None,
        at: Time | None = None,
        until: Time | None = None,
        outside: bool = False,
        exclude: bool = False,
        note: str = "",
        reviewer: str | None = None,
        tz: str | None = None,
    ) -> Incident:
        """As `backtrail.review`."""
        review = verdicts.review_of(
            self.get(incident_id),
            confirm=confirm,
            topic=topic,
            at=at,
            until=until,
            outside=outside,
            exclude=exclude,
            note=note,
            reviewer=reviewer,
            tz=tz,
        )
        request = api.AddReviewRequest(review=review)
        return self._connection.call("AddReview", request, api.AddReviewResponse, self._timeout_s).incident

    def note(
        self, incident_id: str, text: str, *, at: Time | None = None, author: str | None = None, tz: str | None = None
    ) -> Incident:
        """As `backtrail.note`."""
        request = api.AddNoteRequest(note=verdicts.note_of(self.get(incident_id), text, at=at, author=author, tz=tz))
        return self._connection.call("AddNote", request, api.AddNoteResponse, self._timeout_s).incident

    def watch(self, cursor: str = "", *, from_start: bool = False) -> Watch:
        """Each incident as it is stored or changed: after `cursor`, else from the start or from now.

        The sidecar must be up now. Afterwards the watch outlasts disconnects and restarts.
        """
        return Watch(self._connection, api.WatchIncidentsRequest(cursor=storable(cursor), from_start=from_start))

    def download_clip(self, incident_id: str, out: StrPath, *, wait_s: float = 0.0) -> Incident:
        """Writes the whole clip or nothing, and returns its incident. It waits up to `wait_s` for a pending one."""
        out_file, deadline = paths.absolute(out), time.monotonic() + wait_s
        paths.check_output(out_file, [])
        incident = self.get(incident_id)
        while incident.clip.pending and (left_s := deadline - time.monotonic()) > 0:
            time.sleep(min(left_s, 0.5))
            incident = self.get(incident.id)
        chunks = self._connection.stream(
            "DownloadClip", api.DownloadClipRequest(id=incident.id), api.DownloadClipResponse
        )
        try:
            paths.write_whole_bytes(out_file, _whole(chunks, out_file))
        finally:
            chunks.cancel()
        return self.get(incident.id)

    def ask(self, question: str, *, no_model: bool = False) -> AskResponse:
        """As `backtrail.ask`, with the sidecar's model, key and timeout."""
        return self._connection.call(
            "Ask", AskRequest(question=storable(question), no_model=no_model), AskResponse, None
        )

    def alerts(
        self, *, send: bool = False, test: bool = False, retry: bool = False, target: str = ""
    ) -> list[AlertTarget]:
        """As `backtrail.alerts`, with the sidecar's settings and secrets."""
        found = [] if send or test or retry else [t for t in self.status().alert_targets if target in ("", t.name)]
        # With none found, the call says why.
        request = SendAlertsRequest(target=storable(target), test=test, retry=retry)
        return found or list(self._connection.call("SendAlerts", request, SendAlertsResponse, 60.0).targets)

    def status(self) -> api.GetStatusResponse:
        return self._connection.call("GetStatus", api.GetStatusRequest(), api.GetStatusResponse, self._timeout_s)


def _whole(chunks: Iterable[api.DownloadClipResponse], out: Path) -> Iterator[bytes]:
    received, total = 0, None
    for chunk in chunks:
        received, total = received + len(chunk.data), chunk.total_bytes
        yield chunk.data
    if received != total:
        raise UnavailableError(f"The clip changed while it was being sent, so {out} was not written. Try again.")


class Watch:
    """An iterator of updates, each with `incident`, `withdrawn` and `cursor`."""

    def __init__(self, connection: Connection, request: api.WatchIncidentsRequest) -> None:
        self._connection = connection
        self._closed = threading.Event()
        self._stream = self._open(request)
        self.cursor = next(self._stream).cursor
        """Where a later watch would go on from."""

    def close(self) -> None:
        """Ends the iteration, from any thread."""
        self._closed.set()
        self._stream.cancel()

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __iter__(self) -> Watch:
        return self

    def __next__(self) -> api.WatchIncidentsResponse:
        pause_s = _RECONNECT_S[0]
        while not self._closed.is_set():
            try:
                update = next(self._stream)
            except (UnavailableError, StopIteration):
                if self._closed.wait(pause_s) or self._connection.closed:
                    break
                pause_s = min(2 * pause_s, _RECONNECT_S[1])
                self._stream = self._open(api.WatchIncidentsRequest(cursor=self.cursor))
                continue
            self.cursor, pause_s = update.cursor, _RECONNECT_S[0]
            if update.HasField("incident"):
                return update
        self._stream.cancel()
        raise StopIteration

    def _open(self, request: api.WatchIncidentsRequest) -> Stream[api.WatchIncidentsResponse]:
        return self._connection.stream("WatchIncidents", request, api.WatchIncidentsResponse)
