"""The live core joined to the store. An incident is announced by being stored, so no crash can take one back."""

from __future__ import annotations

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from backtrail import _core
from backtrail.curation.journal import Journal
from backtrail.model.errors import ConfigError, NotFoundError, UnavailableError, UsageError, WorkspaceError
from backtrail.model.kinds import is_failure, mistyped_success_hint, normal_kind
from backtrail.model.v1.incident_pb2 import Identity, Incident, Origin, ReportedOutcome
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.model.v1.service_pb2 import GetStatusResponse, PushRequest, PushResponse
from backtrail.ros2.node import Node
from backtrail.store import Store
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.kept.recovering import CLIPS
from backtrail.workbench.live.announcing import Announcer
from backtrail.workbench.live.relaying import Relay
from backtrail.workbench.live.senders import Senders
from backtrail.workbench.live.studying import Student
from backtrail.workbench.setup.ros2_source import Ros2Source

MAX_KIND = 100
MAX_TEXT = 10_000
MAX_OUTCOMES_A_BATCH = 1_000
_MOST_PROBLEMS = 10
_REMEMBERED_REPORTS = 10_000
_STORE_WAIT_S = 10.0
# From this far off, the core moves a wall time onto the robot's clock.
_OTHER_CLOCK_NS = 5 * 10**9


class Dashcam:
    """Threads may share it."""

    def __init__(
        self,
        robot: Robot,
        store: Store,
        student: Student,
        workspace: Path,
        bridge: str | None,
        on_stored: Callable[[], None],
        node: Node | None = None,
    ) -> None:
        """With a `node`, it listens to ROS 2 and to no bridge."""
        self._store, self._student = store, student
        is_configured = not bridge
        bridge = None if node else bridge or robot.parsed.bridge_url
        # Times since boot repeat from run to run, so ids are then made from this as well.
        self._origin = Origin(fingerprint=secrets.token_hex(16), config_id=robot.stored.id)
        self._source = bridge or "live"
        origin, complete = self._origin.SerializeToString(), robot.definitions.complete
        try:
            self._live = _core.Live(
                (robot.parsed, robot.stored.text),
                (student.knowledge, student.sample),
                origin,
                self._source,
                workspace / CLIPS,
                bridge,
                complete,
            )
        except UsageError as error:
            if is_configured:
                raise ConfigError(f"{robot.name}: `url` under [bridge]: {error}") from None
            raise
        self._announcer = Announcer(self._live, store, robot, self._recording, on_stored)
        self._ros2 = node and Ros2Source(node, self._live)
        self._senders = Senders()
        self._journal = Journal(workspace, Identity(tenant_id=robot.parsed.tenant_id, robot_id=robot.parsed.robot_id))
        # One batch at a time, so that a batch sent twice at once is still taken once.
        self._pushing = threading.RLock()
        self._reported: OrderedDict[tuple[str, int], str] = OrderedDict()
        # Replaced whole, so that `status` needs no lock.
        self._hints: tuple[str, ...] = ()
        self._dropped = 0
        self._is_stopping = False

    def start(self) -> None:
        self._announcer.start()
        self._student.start()
        if self._ros2:
            self._ros2.start()

    def stop(self) -> None:
        """Finishes pending clips with what they have, and stores everything."""
        with self._pushing:
            self._is_stopping = True
        if self._ros2:
            self._ros2.stop()
        self._journal.close()
        self._live.stop()
        self._announcer.stop()
        self._student.stop()

    def _check_running(self) -> None:
        """Call it under `_pushing`. What is refused is sent again, where what is dropped is lost."""
        if self._is_stopping:
            raise UnavailableError("The sidecar is stopping. Try again once it is back.")

    def _recording(self) -> Recording:
        recording = Recording.FromString(self._live.recording())
        recording.path, recording.format, recording.fingerprint = self._source, "live", self._origin.fingerprint
        return recording

    def push(self, request: PushRequest) -> PushResponse:
        if len(request.outcomes) > MAX_OUTCOMES_A_BATCH:
            raise UsageError(f"A batch may hold at most {MAX_OUTCOMES_A_BATCH:,} outcomes. Split it.")
        with self._pushing:
            self._check_running()
            if not self._senders.is_new(request):
                return PushResponse(sequence=request.sequence, duplicate=True)
            response = PushResponse.FromString(self._live.push(request.SerializeToString()))
            self._journal.add(request.steps)
            for outcome in request.outcomes:
                try:
                    self._report(outcome)
                    response.accepted += 1
                except UsageError as error:
                    response.dropped += 1
                    self._dropped += 1
                    response.problems.extend([str(error)] if len(response.problems) < _MOST_PROBLEMS else [])
        return response

    def _report(self, given: ReportedOutcome) -> str | None:
        """The id of its incident, if it is a failure."""
        outcome = ReportedOutcome()
        outcome.CopyFrom(given)
        outcome.kind = normal_kind(outcome.kind.strip())
        if not 0 < len(outcome.kind) <= MAX_KIND or not outcome.kind.isprintable():
            raise UsageError(f"An outcome needs a kind, such as collision, of at most {MAX_KIND} printable characters.")
        if outcome.ByteSize() > MAX_TEXT:
            raise UsageError(f"An outcome or a label may be at most {MAX_TEXT:,} bytes. Shorten its text.")
        # A wall time lands a little differently on another clock each time, so the time as given is remembered.
        key = (outcome.kind, outcome.time_ns)
        with self._pushing:
            self._check_running()
            if (incident_id := self._reported.get(key)) is None:
                incident_id, placed = self._live.place(outcome.SerializeToString())
                # One from before a restart has its window; the ring no longer does.
                if not (is_failure(outcome.kind) and self._stored(incident_id)):
                    self._live.report(placed)
            if (hint := mistyped_success_hint(outcome.kind)) and hint not in self._hints:
                self._hints = (*self._hints, hint)[-_MOST_PROBLEMS:]
            if outcome.time_ns:
                self._reported[key] = incident_id
                if len(self._reported) > _REMEMBERED_REPORTS:
                    self._reported.popitem(last=False)
        return incident_id if is_failure(outcome.kind) else None

    def _stored(self, incident_id: str) -> Incident | None:
        try:
            return self._store.incident(incident_id)
        except (NotFoundError, WorkspaceError):
            # A store that is failing must not cost the outcome, which can wait in memory.
            return None

    def report(self, outcome: ReportedOutcome) -> Incident | None:
        """Returns once the incident is stored. A time of zero is now."""
        incident_id = self._report(outcome)
        return None if incident_id is None else self._once_stored(incident_id)

    def save(self, label: str) -> Incident:
        return self._once_stored(self._report(ReportedOutcome(kind="manual", note=label)) or "")

    def clock_ns(self) -> int:
        """The latest message's time, and what the wall has run since it came."""
        return ReportedOutcome.FromString(self._live.place(b"")[1]).time_ns

    def save_past(self, kind: str, note: str, time_ns: int) -> Incident:
        """`time_ns` is on the robot's clock, also where it would pass for a recent time on the wall's."""
        ahead_ns = self.clock_ns() - time.time_ns()
        given_ns = time_ns - ahead_ns if ahead_ns > _OTHER_CLOCK_NS else time_ns
        return self._once_stored(self._report(ReportedOutcome(kind=kind, note=note, time_ns=given_ns)) or "")

    def _once_stored(self, incident_id: str) -> Incident:
        if incident := self._announcer.wait_for(lambda: self._stored(incident_id), _STORE_WAIT_S):
            return incident
        cause = self._announcer.problem or "The sidecar is overloaded."
        raise UnavailableError(f"The incident {incident_id} is not stored yet, and will be once it can. {cause}")

    def has_found(self, incident: Incident) -> bool:
        return incident.origin.fingerprint == self._origin.fingerprint

    def relay(self) -> Relay:
        return Relay(self._live.relay())

    def base_frame(self) -> str | None:
        return self._live.base_frame()

    def status(self) -> GetStatusResponse:
        status = GetStatusResponse.FromString(self._live.status())
        if self._ros2:
            self._ros2.describe(status)
        counters = status.counters
        counters.dropped += self._dropped
        counters.duplicate_batches, counters.sender_dropped = self._senders.duplicates, self._senders.dropped
        counters.store_failures = self._announcer.failures
        counters.incidents_dropped += self._announcer.dropped
        status.problems.extend(
            filter(None, [self._announcer.problem, self._journal.problem, *self._student.problems(), *self._hints])
        )
        return status
