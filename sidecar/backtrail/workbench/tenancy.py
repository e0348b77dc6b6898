"""A sidecar as one tenant's token sees it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from backtrail import _core
from backtrail.model.callers import OWNER, Caller
from backtrail.model.errors import AccessError, WorkspaceError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.workbench.clips.bundler import Bundler
from backtrail.workbench.fleet import hub
from backtrail.workbench.history.questions import Questions
from backtrail.workbench.inputs import configs
from backtrail.workbench.inputs.folders import AllowedFolders
from backtrail.workbench.kept import homes
from backtrail.workbench.live.dashcam import Dashcam
from backtrail.workbench.live.relaying import Relay
from backtrail.workbench.sidecar import Sidecar
from backtrail.workbench.sweeper import Sweeper
from backtrail.workbench.training.training_calls import TrainingCalls

_VIEWS = 2048


def views(whole: Sidecar) -> Callable[[Caller], Sidecar]:
    """Gives what a door hands its handlers: the sidecar as a caller sees it."""
    return lru_cache(_VIEWS)(lambda caller: whole if caller == OWNER else TenantSidecar(whole, caller))


class TenantSidecar(Sidecar):
    """It inherits every use case, over a store that holds only the tenant's rows.

    It has only the parts that are named here. Whatever else a `Sidecar` has is refused.
    """

    def __init__(self, whole: Sidecar, caller: Caller) -> None:
        tenant = caller.tenant or ""
        self._whole, self.caller, self._tenant = whole, caller, tenant
        self._store = whole._store.of_tenant(tenant)
        self.workspace, self.stopping, self.first_cursor = whole.workspace, whole.stopping, whole.first_cursor
        self._watchers, self._turn, self.gatekeeper = whole._watchers, whole._turn, whole.gatekeeper
        self.guests, self.is_hub, self._intake = whole.guests, whole.is_hub, whole._intake
        self.jobs = replace(whole.jobs, store=self._store, tenant=tenant)
        robot = whole.robot.parsed
        self._has_robot = not self.is_hub and robot.tenant_id == tenant and caller.robot_id in ("", robot.robot_id)
        self.robot = whole.robot if self._has_robot else configs.load(None)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise AccessError("This call reaches what all tenants share, so only the owner's token may make it.")

    @cached_property
    def questions(self) -> Questions:  # type: ignore[override]
        return Questions(self._store, self.workspace, self._go_on)

    @cached_property
    def sweeper(self) -> Sweeper:  # type: ignore[override]
        return Sweeper(self._store, self.workspace, self.clip_file, self._go_on, self._watchers.wake)

    @cached_property
    def bundler(self) -> Bundler:  # type: ignore[override]
        # A guest imports nothing, and what a download leaves behind must go with a purge.
        folder = self._made_home() if self.caller.role == "guest" else self.workspace
        return Bundler(self._store, folder, self.clip_file, self._go_on, self._watchers.wake)

    @cached_property
    def training(self) -> TrainingCalls:  # type: ignore[override]
        turn = self._reading_recordings
        return TrainingCalls(self._store, self._made_home(), self.robot, self._folders, [], turn, self._go_on)

    @cached_property
    def _folders(self) -> AllowedFolders:  # type: ignore[override]
        # So a path in something that the tenant sent cannot lead to another's clip or recording.
        return AllowedFolders(self._home, ())

    @property
    def _home(self) -> Path:
        return homes.home(self.workspace, self._tenant)

    def _made_home(self) -> Path:
        try:
            self._home.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WorkspaceError(f"Cannot make {self._home}: {error.strerror}. Fix that.") from None
        return self._home

    def status(self) -> GetStatusResponse:
        """The files' problems and the alerts are of every tenant, so they are left out."""
        if not self._has_robot:
            status = GetStatusResponse(version=_core.VERSION, uptime_s=self._whole._dashcam.status().uptime_s)
            if self.is_hub:
                hub.describe(self._store, status)
            return status
        status = self._live().status()
        self._whole.outlook.describe(status)
        return status

    def count_stalled_client(self) -> None:
        self._whole.count_stalled_client()

    def is_from_robot(self, incident: Incident) -> bool:
        return self._has_robot and self._whole.is_from_robot(incident)

    def relay(self) -> Relay:
        return self._whole.relay() if self._has_robot else Relay(None)

    def base_frame(self) -> str | None:
        return self._whole.base_frame() if self._has_robot else None

    def _live(self) -> Dashcam:
        if not self._has_robot:
            raise AccessError("No live robot that this token is for is here. Call that robot's own sidecar.")
        return self._whole._live()
