"""The adapters that a workspace's owner has named, and what each incident can reach with them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from backtrail.model.errors import BacktrailError, ConfigError, NotFoundError
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.v1.incident_pb2 import TIER_PLAYBACK, Incident, Reach
from backtrail.store import Store
from backtrail.workbench.inputs.places import is_s3
from backtrail.workbench.kept import keeping

if TYPE_CHECKING:
    from backtrail.replay.adapter import Adapter
    from backtrail.replay.preflight import Facts


def adapters_of(workspace: Path) -> dict[str, Adapter]:
    """By robot type."""
    found: dict[str, Adapter] = {}
    for path in dict.fromkeys(load_settings(workspace).replay.adapters):
        from backtrail.replay.adapter import read_adapter

        adapter = read_adapter(path / "adapter.toml" if path.is_dir() else path)
        if other := found.get(adapter.embodiment):
            raise ConfigError(
                f"{workspace / FILE_NAME} names two adapters for {adapter.embodiment!r}: {other.path} and {path}. "
                "Keep one."
            )
        found[adapter.embodiment] = adapter
    return found


def facts_of(store: Store, workspace: Path, adapters: dict[str, Adapter], incident: Incident) -> Facts:
    from backtrail.replay.preflight import Facts

    adapter = adapters.get(incident.identity.embodiment)
    validation = incident.proof.validation if incident.proof.HasField("validation") else None
    topics = _topics(store, workspace, incident) if adapter else ()
    return Facts(incident.identity, adapter, topics, validation, tuple(adapters))


def add_reach(store: Store, workspace: Path, incidents: Iterable[Incident]) -> None:
    """Nothing is added where there is no adapter. A faulty one is no reason to fail a list."""
    try:
        if not load_settings(workspace).replay.adapters:
            return
    except BacktrailError:
        return
    from backtrail.replay.preflight import reach

    adapters: dict[str, Adapter] = {}
    for incident in incidents:
        try:
            adapters = adapters or adapters_of(workspace)
            incident.reach.CopyFrom(reach(facts_of(store, workspace, adapters, incident)))
        except BacktrailError as error:
            incident.reach.CopyFrom(Reach(tier=TIER_PLAYBACK, why_not_higher=str(error)))


def source_of(store: Store, workspace: Path, incident: Incident) -> tuple[Path | str, bool]:
    """Where its messages are, and whether that is its clip. A path that a clip or bundle claims is never opened."""
    recording = Path(incident.recording)
    is_here = store.is_found_here(incident)
    if is_here and recording.exists():
        return recording, False
    if kept := keeping.kept_file(store, workspace, incident):
        return kept, True
    if is_here and is_s3(incident.recording):
        return incident.recording, False
    if is_here:
        raise NotFoundError(f"{recording} is not there. If it has moved, attribute it where it is now.")
    keeping.check_has_recording(store, incident)
    raise NotFoundError(f"The incident {incident.id} has no clip here. Attribute its recording.")


def _topics(store: Store, workspace: Path, incident: Incident) -> Collection[str] | str:
    try:
        path, is_clip = source_of(store, workspace, incident)
        if is_clip:
            from backtrail import _core

            names = [channel.topic for channel in _core.ClipMessages(Path(path)).channels()]
        else:
            names = [t.topic for t in store.recording(incident.identity.tenant_id, incident.origin.fingerprint).topics]
    except BacktrailError as error:
        return str(error)
    return {"/" + name.removeprefix("/") for name in names}
