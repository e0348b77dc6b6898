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
    from backtrail.workbench.alerting import alerts
    from backtrail.workbench.asking import ask
    from backtrail.workbench.attributing import Attribution, attribute
    from backtrail.workbench.browsing import account, list_incidents, show
    from backtrail.workbench.bundling import bundle
    from backtrail.workbench.calibrating import calibrate
    from backtrail.workbench.checking import doctor
    from backtrail.workbench.clipping import clip
    from backtrail.workbench.counting import stats
    from backtrail.workbench.curating import check_slice, curate
    from backtrail.workbench.demonstrating import demo
    from backtrail.workbench.distilling import distill
    from backtrail.workbench.exporting import export
    from backtrail.workbench.gating import gate
    from backtrail.workbench.importing import import_reviews
    from backtrail.workbench.initializing import init
    from backtrail.workbench.matching import similar
    from backtrail.workbench.programs import replay_programs
    from backtrail.workbench.replaying import replay_incident
    from backtrail.workbench.resolving import resolve
    from backtrail.workbench.retention import disk_use, pin, sweep
    from backtrail.workbench.reviewing import note, review, review_queue
    from backtrail.workbench.scanning import scan
    from backtrail.workbench.unbundling import import_bundle
    from backtrail.workbench.uploading import plan_uploads
    from backtrail.workbench.valuing import value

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
    "workbench.alerting": ("alerts",),
    "workbench.asking": ("ask",),
    "workbench.attributing": ("Attribution", "attribute"),
    "workbench.browsing": ("account", "list_incidents", "show"),
    "workbench.bundling": ("bundle",),
    "workbench.retention": ("disk_use", "pin", "sweep"),
    "workbench.unbundling": ("import_bundle",),
    "workbench.calibrating": ("calibrate",),
    "workbench.checking": ("doctor",),
    "workbench.clipping": ("clip",),
    "workbench.curating": ("check_slice", "curate"),
    "workbench.exporting": ("export",),
    "workbench.uploading": ("plan_uploads",),
    "workbench.demonstrating": ("demo",),
    "workbench.importing": ("import_reviews",),
    "workbench.distilling": ("distill",),
    "workbench.valuing": ("value",),
    "workbench.gating": ("gate",),
    "workbench.scanning": ("scan",),
    "workbench.initializing": ("init",),
    "workbench.counting": ("stats",),
    "workbench.matching": ("similar",),
    "workbench.programs": ("replay_programs",),
    "model.v1.replay_pb2": ("Change",),
    "workbench.replaying": ("replay_incident",),
    "workbench.resolving": ("resolve",),
    "workbench.reviewing": ("note", "review", "review_queue"),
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
