"""Everything that a running sidecar can be asked. Each door is a thin layer over it."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from backtrail.memory.account import account
from backtrail.model.callers import OWNER
from backtrail.model.errors import BacktrailError, UnavailableError, UsageError
from backtrail.model.v1 import group_pb2, hub_pb2, upload_pb2
from backtrail.model.v1 import memory_pb2 as memory
from backtrail.model.v1 import service_pb2 as api
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.token_pb2 import RevokeTokenRequest, RevokeTokenResponse
from backtrail.model.v1.viewer_pb2 import CatchUpRequest, CatchUpResponse
from backtrail.ros2.node import Node
from backtrail.store import Store, groups
from backtrail.workbench import indexing, paths
from backtrail.workbench.access.gatekeeper import Gatekeeper
from backtrail.workbench.access.guests import Guests
from backtrail.workbench.adapters import add_reach
from backtrail.workbench.alerts.alerter import Alerter
from backtrail.workbench.background.job_queue import JobQueue
from backtrail.workbench.clips.bundler import Bundler
from backtrail.workbench.fleet import firings, hub, taking_clips
from backtrail.workbench.fleet.group_member import Member
from backtrail.workbench.fleet.shipper import Shipper
from backtrail.workbench.fleet.uplink import Uplink
from backtrail.workbench.history import catching_up, counting, matching, recurring, resolving, reviewing
from backtrail.workbench.history.questions import Questions
from backtrail.workbench.inputs import places
from backtrail.workbench.inputs.folders import AllowedFolders
from backtrail.workbench.kept import agent_records, keeping, recovering
from backtrail.workbench.live.dashcam import Dashcam
from backtrail.workbench.live.relaying import Relay
from backtrail.workbench.live.studying import Student
from backtrail.workbench.paths import StrPath
from backtrail.workbench.replays.job_calls import JobCalls
from backtrail.workbench.setup.outlook import Outlook
from backtrail.workbench.sweeper import Sweeper
from backtrail.workbench.training import training_calls
from backtrail.workbench.watching import Watch, Watchers

PICK_UP_EVERY_S = 3.0
# With very many clips, looking for new ones is spaced out to stay under this share of a core.
PICK_UP_SHARE = 0.002
MAX_FILE_PROBLEMS = 20
MAX_PATHS = 1000
# How long a call waits for the one before it to finish reading its recording.
TURN_WAIT_S = 30.0


class Sidecar:
    """Threads may share it, and it raises only `BacktrailError`. Use it in `with`, or call `start` and `close`."""

    def __init__(
        self,
        workspace: StrPath | None = None,
        *,
        config: Path | None = None,
        bridge: str | None = None,
        ros2: bool = False,
        baseline: StrPath | None = None,
        calibration: StrPath | None = None,
        allowed_folders: Iterable[Path] = (),
        export_folders: Iterable[Path] = (),
        is_hub: bool = False,
    ) -> None:
        """With no `config`, one is inferred from what `bridge` offers. `bridge` or `ros2` replaces the config's."""
        given = paths.workspace_folder(workspace)
        self.is_hub = is_hub
        if is_hub:
            hub.check_settings(given)
        self._folders = AllowedFolders(given, allowed_folders)
        writable = training_calls.export_folders(export_folders)
        self._config = config and paths.absolute(config)
        self.outlook = Outlook(self._config, bridge, ros2)
        self.robot, self._baseline, self._calibration = self.outlook.robot, baseline, calibration
        with ExitStack() as opened:
            node = opened.enter_context(closing(Node())) if ros2 else None
            self._store = opened.enter_context(Store.open(given, create=True))
            self.workspace = given.resolve()
            opened.enter_context(recovering.lock_workspace(self.workspace))
            recovering.recover(self._store, self.workspace)
            self._file_problems = self._problems_of_files()
            self.first_cursor = self._store.cursor()
            self._watchers = Watchers()
            self.gatekeeper = Gatekeeper(self._store, self.workspace)
            self.alerter = Alerter(self._store, self.workspace, self._watchers)
            opened.callback(self.alerter.stop)
            self.sweeper = Sweeper(self._store, self.workspace, self.clip_file, self._go_on, self._watchers.wake)
            self.bundler = Bundler(self._store, self.workspace, self.clip_file, self._go_on, self._watchers.wake)
            student = Student(self.robot, self._store, given, baseline, calibration)
            self._dashcam = Dashcam(self.robot, self._store, student, self.workspace, bridge, self._watchers.wake, node)
            self._opened = opened.pop_all()
        self.caller = OWNER
        self.guests = Guests(self._store, self.workspace, self.gatekeeper, self._watchers.wake)
        self.stopping = threading.Event()
        self.questions = Questions(self._store, self.workspace, self._go_on)
        self._job_queue = JobQueue(self._store, self.workspace, self._watchers.wake)
        self.jobs = JobCalls(self._store, self.workspace, self._job_queue.wake)
        self._picker = threading.Thread(target=self._keep_picking_up, name="pick-up", daemon=True)
        self._sweeping = threading.Thread(target=self.sweeper.run, args=(self.stopping,), name="sweep", daemon=True)
        # Reading a recording can take every core, and the robot needs them more.
        self._turn = threading.Lock()
        self._counting = threading.Lock()
        self._stalled_clients = 0
        self._intake = hub.Intake()
        self.uplink = Uplink(self._store, self._watchers, self.workspace, self.robot, self.status)
        self.shipper = Shipper(self._store, self.workspace, self._watchers)
        self.member = Member(self._store, self.workspace, self.robot, self._dashcam)
        self.training = training_calls.TrainingCalls(
            self._store, self.workspace, self.robot, self._folders, writable, self._reading_recordings, self._go_on
        )

    def __enter__(self) -> Sidecar:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def start(self) -> None:
        self._dashcam.start()
        self._picker.start()
        self._sweeping.start()
        self._job_queue.start()

    def stop(self) -> None:
        """Finishes pending clips, and ends each watch after its last update. The store can still be read."""
        if self.stopping.is_set():
            return
        self.stopping.set()
        try:
            self.member.stop()
            self.shipper.stop()
            self.guests.stop()
            self._job_queue.stop()
            self._dashcam.stop()
        finally:
            self._watchers.finish()
            self.uplink.stop()

    def close(self) -> None:
        """Stops, and gives up the workspace."""
        with self._opened:
            self.stop()
            for thread in (self._picker, self._sweeping):
                if thread.ident:
                    thread.join()

    def guest_push(self, request: api.GuestPushRequest) -> api.GuestPushResponse:
        self._go_on()
        return self.guests.push(self.caller, request)

    def revoke_token(self, request: RevokeTokenRequest) -> RevokeTokenResponse:
        return self.gatekeeper.revoke(self.caller, request)

    def push(self, request: api.PushRequest) -> api.PushResponse:
        return self._live().push(request)

    def report_outcome(self, request: api.ReportOutcomeRequest) -> api.ReportOutcomeResponse:
        return api.ReportOutcomeResponse(incident=self._live().report(request.outcome))

    def save(self, request: api.SaveRequest) -> api.SaveResponse:
        return api.SaveResponse(incident=self._live().save(request.label))

    def attribute_recording(self, request: api.AttributeRecordingRequest) -> api.AttributeRecordingResponse:
        from backtrail.workbench.attribution.attributing import attribute

        if len(request.paths) > MAX_PATHS:
            raise UsageError(f"{len(request.paths):,} paths are over the limit of {MAX_PATHS:,}. Give their folder.")
        with self._reading_recordings():
            recordings = [self._folders.admit(path) for path in request.paths]
            config = self._config
            if request.config_path:
                config = self._folders.admit(request.config_path)
                if not config.is_file():
                    raise UsageError(f"{request.config_path} is no file. Give the path of a robot.toml.")
                self._folders.admit_definitions(paths.read_settings(config), str(config), config.parent)
            found = attribute(
                recordings,
                config=config,
                workspace=self.workspace,
                store=not request.no_store,
                baseline=self._baseline,
                calibration=self._calibration,
                progress=self._go_on,
            )
        return api.AttributeRecordingResponse(
            incidents=found.incidents,
            recordings=found.recordings,
            unread=map(paths.storable, found.unread),
            notes=map(paths.storable, found.notes),
        )

    def list_incidents(self, request: api.ListIncidentsRequest) -> api.ListIncidentsResponse:
        indexing.catch_up_for(self._store, request)
        page = self._store.page(request)
        add_reach(self._store, self._store.database.folder, page.incidents)
        return page

    def get_incident(self, request: api.GetIncidentRequest) -> api.GetIncidentResponse:
        incident = keeping.as_it_stands(self._store.incident(request.id))
        add_reach(self._store, self._store.database.folder, [incident])
        excerpt = self._store.excerpt(incident) if request.with_excerpt else None
        return api.GetIncidentResponse(
            incident=incident,
            excerpt=excerpt,
            account=account(incident),
            group=groups.members(self._store.database, incident),
            recurrence=recurring.recurrence(self._store, incident),
        )

    def report(self, incident_id: str) -> str:
        """One incident as an HTML page."""
        from backtrail.reports import page

        incident = self._store.incident(incident_id)
        return "\n".join(page.render_one(incident, self._store.excerpt(incident)))

    def add_review(self, request: api.AddReviewRequest) -> api.AddReviewResponse:
        incident = reviewing.add_review(self._store, request.review)
        self._watchers.wake()
        return api.AddReviewResponse(incident=incident)

    def add_note(self, request: api.AddNoteRequest) -> api.AddNoteResponse:
        incident = reviewing.add_note(self._store, request.note)
        self._watchers.wake()
        return api.AddNoteResponse(incident=incident)

    def resolve(self, request: memory.ResolveRequest) -> memory.ResolveResponse:
        response = resolving.add_resolution(self._store, request)
        self._watchers.wake()
        return response

    def find_similar(self, request: memory.FindSimilarRequest) -> memory.FindSimilarResponse:
        return matching.find_similar(self._store, request)

    def get_stats(self, request: memory.GetStatsRequest) -> memory.GetStatsResponse:
        return counting.get_stats(self._store, request)

    def sync(self, request: hub_pb2.SyncRequest) -> hub_pb2.SyncResponse:
        self._check_is_hub()
        response = hub.take(self._store, request, self._intake, self.caller)
        if request.records:
            self._watchers.wake()
        return response

    def upload_clip(self, request: upload_pb2.UploadClipRequest) -> upload_pb2.UploadClipResponse:
        self._check_is_hub()
        if (response := taking_clips.take(self._store, self.workspace, self.caller, request)).done:
            self._watchers.wake()
        return response

    def exchange_firings(self, request: group_pb2.ExchangeFiringsRequest) -> group_pb2.ExchangeFiringsResponse:
        self._check_is_hub()
        return firings.exchange(self._store, self.caller, request)

    def list_robots(self, request: hub_pb2.ListRobotsRequest) -> hub_pb2.ListRobotsResponse:
        return hub.list_robots(self._store, request)

    def watch(self, request: api.WatchIncidentsRequest) -> Watch:
        return Watch(self._watchers, self._store, request)

    def cursor(self) -> str:
        return self._store.cursor()

    def catch_up(self, request: CatchUpRequest) -> CatchUpResponse:
        return catching_up.catch_up(self._store, request)

    def open_incidents(self, limit: int) -> list[Incident]:
        return catching_up.open_incidents(self._store, limit)

    def is_new(self, incident: Incident, cursor: str = "") -> bool:
        """Whether it was first stored after the cursor, or else after this sidecar began."""
        return self._store.is_added_since(incident, cursor or self.first_cursor)

    def is_from_robot(self, incident: Incident) -> bool:
        """Whether this sidecar found it live, and so it is on the clock of what `relay` gives."""
        return self._dashcam.has_found(incident)

    def relay(self) -> Relay:
        return self._dashcam.relay()

    def base_frame(self) -> str | None:
        """The frame that moves with the live robot, if its transforms have shown one."""
        return self._dashcam.base_frame()

    def clip_file(self, incident_id: str) -> Path:
        """The incident's clip in the workspace. One from a recording is cut the first time that it is asked for."""
        incident = self._store.incident(incident_id)
        if file := keeping.kept_file(self._store, self.workspace, incident):
            return file
        keeping.check_has_recording(self._store, incident)
        with self._reading_recordings():
            # The call that this one waited for may have cut it.
            incident = self._store.incident(incident.id)
            return keeping.kept_file(self._store, self.workspace, incident) or self._cut(incident)

    def status(self) -> api.GetStatusResponse:
        status = self._dashcam.status()
        status.counters.stalled_clients += self._stalled_clients
        status.problems.extend(self._file_problems + self.sweeper.problems + self.uplink.problems)
        status.problems.extend(self.shipper.problems + self.member.problems + self._intake.problems)
        self.alerter.describe(status)
        self.outlook.describe(status)
        agent_records.describe(self.workspace, status)
        if self.is_hub:
            hub.describe(self._store, status)
        return status

    def count_stalled_client(self) -> None:
        with self._counting:
            self._stalled_clients += 1

    def _cut(self, incident: Incident) -> Path:
        from backtrail.workbench.clips.clipping import keep

        config = self._store.config(incident.identity.tenant_id, incident.origin.config_id)
        # A caller names only an id. The paths are the owner's, unless they came in a clip file.
        is_owners = self._store.is_found_here(incident)
        is_in_s3 = is_owners and places.is_s3(incident.recording)
        recording = None if is_in_s3 else self._folders.admit(incident.recording, is_owners=is_owners)
        if config != self.robot.stored:
            self._folders.admit_definitions(config.text, "the stored config", Path(config.folder), is_owners=is_owners)
        return keep(self._store, self.workspace, incident, recording, self._go_on)

    def _check_is_hub(self) -> None:
        if not self.is_hub:
            raise UsageError("This sidecar is a robot's, and no hub. Give the address of a `backtrail hub`.")
        self._go_on()

    def _live(self) -> Dashcam:
        if self.is_hub:
            raise UsageError("A hub has no robot of its own, and commands none. Call the robot's sidecar.")
        self._go_on()
        return self._dashcam

    def _go_on(self, _share: float = 0.0) -> None:
        if self.stopping.is_set():
            raise UnavailableError("The sidecar is stopping. Try again once it is back.")

    @contextmanager
    def _reading_recordings(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=TURN_WAIT_S):
            raise UnavailableError("The sidecar reads one recording at a time, and is busy. Try again later.")
        try:
            self._go_on()
            yield
        except OSError as error:
            place = paths.storable(error.filename or "A file")
            raise UsageError(f"{place} cannot be used: {error.strerror}. Check the path and its disk.") from None
        finally:
            self._turn.release()
            self._watchers.wake()

    def _keep_picking_up(self) -> None:
        before, pause_s = None, PICK_UP_EVERY_S
        while not self.stopping.wait(pause_s):
            # So that no question has much to wait for. One that finds the store failing will say so.
            with suppress(BacktrailError):
                indexing.catch_up(self._store, self._go_on)
            started = time.thread_time()
            files = recovering.listing(self.workspace)
            stamps = {path: recovering.stamp(facts) for path, facts in files.items()}
            pause_s = max(PICK_UP_EVERY_S, (time.thread_time() - started) / PICK_UP_SHARE)
            if stamps == before:
                continue
            try:
                recovering.pick_up(self._store, files, self._go_on)
                self._file_problems, before = self._problems_of_files(), stamps
            except BacktrailError as error:
                self._file_problems = [] if self.stopping.is_set() else [paths.storable(error)]
                before = None
            self._watchers.wake()

    def _problems_of_files(self) -> list[str]:
        problems = [file.problem for file in self._store.clip_files("") if file.problem]
        if (more := len(problems) - MAX_FILE_PROBLEMS) > 0:
            problems[MAX_FILE_PROBLEMS:] = [f"{more:,} more files in the workspace are not whole clips."]
        return problems
