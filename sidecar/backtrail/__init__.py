"""Finds the failures in robot recordings and ranks the decisions that led to them.

    import backtrail

    for incident in backtrail.attribute("run.mcap", config="robot.toml").incidents:
        print(incident.outcome.kind, [binding.topic for binding in incident.bindings])

The names in `__all__` are public. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backtrail._core import VERSION as __version__  # noqa: F401
    from backtrail._core import DecisionLog
    from backtrail.api.client import Client
    from backtrail.model.errors import (
        AccessError,
        BacktrailError,
        ConfigError,
        InputError,
        NotFoundError,
        PolicyMismatchError,
        ReplayError,
        UnavailableError,
        UsageError,
        WorkspaceError,
    )
    from backtrail.model.v1.ask_pb2 import Grounding
    from backtrail.model.v1.incident_pb2 import (
        FailureClass,
        Incident,
        Method,
        RefusalKind,
        ReportedOutcome,
        ResolutionState,
        Status,
        Tier,
    )
    from backtrail.model.v1.recording_pb2 import FindingKind, Recording, Severity
    from backtrail.model.v1.replay_pb2 import Change
    from backtrail.model.v1.service_pb2 import Channel, Message, Step
    from backtrail.workbench.alerts.alerting import alerts
    from backtrail.workbench.attribution.attributing import Attribution, attribute
    from backtrail.workbench.clips.bundling import bundle
    from backtrail.workbench.clips.clipping import clip
    from backtrail.workbench.clips.unbundling import import_bundle
    from backtrail.workbench.demo.demonstrating import demo
    from backtrail.workbench.history.asking import ask
    from backtrail.workbench.history.browsing import account, list_incidents, show
    from backtrail.workbench.history.calibrating import calibrate
    from backtrail.workbench.history.counting import stats
    from backtrail.workbench.history.importing import import_reviews
    from backtrail.workbench.history.matching import similar
    from backtrail.workbench.history.resolving import resolve
    from backtrail.workbench.history.reviewing import note, review, review_queue
    from backtrail.workbench.replays.distilling import distill
    from backtrail.workbench.replays.gating import gate
    from backtrail.workbench.replays.programs import replay_programs
    from backtrail.workbench.replays.replaying import replay_incident
    from backtrail.workbench.replays.scanning import scan
    from backtrail.workbench.replays.valuing import value
    from backtrail.workbench.retention import disk_use, pin, sweep
    from backtrail.workbench.setup.checking import doctor
    from backtrail.workbench.setup.initializing import init
    from backtrail.workbench.training.curating import check_slice, curate
    from backtrail.workbench.training.exporting import export
    from backtrail.workbench.training.uploading import plan_uploads

__all__ = [
    "AccessError",
    "Attribution",
    "BacktrailError",
    "Change",
    "Channel",
    "Client",
    "ConfigError",
    "DecisionLog",
    "FailureClass",
    "FindingKind",
    "Grounding",
    "Incident",
    "InputError",
    "Message",
    "Method",
    "NotFoundError",
    "PolicyMismatchError",
    "Recording",
    "RefusalKind",
    "ReplayError",
    "ReportedOutcome",
    "ResolutionState",
    "Severity",
    "Status",
    "Step",
    "Tier",
    "UnavailableError",
    "UsageError",
    "WorkspaceError",
    "account",
    "alerts",
    "ask",
    "attribute",
    "bundle",
    "calibrate",
    "check_slice",
    "clip",
    "curate",
    "demo",
    "disk_use",
    "distill",
    "doctor",
    "export",
    "gate",
    "import_bundle",
    "import_reviews",
    "init",
    "list_incidents",
    "note",
    "pin",
    "plan_uploads",
    "replay_incident",
    "replay_programs",
    "resolve",
    "review",
    "review_queue",
    "scan",
    "show",
    "similar",
    "stats",
    "sweep",
    "value",
]

# Loaded on first use, so that a command pays only for what it needs.
_HOMES = {
    "_core": ("DecisionLog",),
    "api.client": ("Client",),
    "model.errors": (
        "AccessError",
        "UnavailableError",
        "BacktrailError",
        "ConfigError",
        "InputError",
        "NotFoundError",
        "PolicyMismatchError",
        "ReplayError",
        "UsageError",
        "WorkspaceError",
    ),
    "model.v1.ask_pb2": ("Grounding",),
    "model.v1.incident_pb2": (
        "FailureClass",
        "Incident",
        "Method",
        "RefusalKind",
        "ReportedOutcome",
        "ResolutionState",
        "Status",
        "Tier",
    ),
    "model.v1.recording_pb2": ("FindingKind", "Recording", "Severity"),
    "model.v1.service_pb2": ("Channel", "Message", "Step"),
    "workbench.alerts.alerting": ("alerts",),
    "workbench.history.asking": ("ask",),
    "workbench.attribution.attributing": ("Attribution", "attribute"),
    "workbench.history.browsing": ("account", "list_incidents", "show"),
    "workbench.clips.bundling": ("bundle",),
    "workbench.retention": ("disk_use", "pin", "sweep"),
    "workbench.clips.unbundling": ("import_bundle",),
    "workbench.history.calibrating": ("calibrate",),
    "workbench.setup.checking": ("doctor",),
    "workbench.clips.clipping": ("clip",),
    "workbench.training.curating": ("check_slice", "curate"),
    "workbench.training.exporting": ("export",),
    "workbench.training.uploading": ("plan_uploads",),
    "workbench.demo.demonstrating": ("demo",),
    "workbench.history.importing": ("import_reviews",),
    "workbench.replays.distilling": ("distill",),
    "workbench.replays.valuing": ("value",),
    "workbench.replays.gating": ("gate",),
    "workbench.replays.scanning": ("scan",),
    "workbench.setup.initializing": ("init",),
    "workbench.history.counting": ("stats",),
    "workbench.history.matching": ("similar",),
    "workbench.replays.programs": ("replay_programs",),
    "model.v1.replay_pb2": ("Change",),
    "workbench.replays.replaying": ("replay_incident",),
    "workbench.history.resolving": ("resolve",),
    "workbench.history.reviewing": ("note", "review", "review_queue"),
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("backtrail._core").VERSION
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"backtrail.{module}"), name)
    raise AttributeError(f"module 'backtrail' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
