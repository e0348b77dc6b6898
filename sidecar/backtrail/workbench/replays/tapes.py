"""Reads an adapter's numbers out of a recording or a clip."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from backtrail import _core
from backtrail.curation.readings import Opened, Reading, Stretch, Want
from backtrail.model.errors import InputError, NotFoundError, ReplayError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.recordings.indexes import UnindexedError
from backtrail.recordings.narrowing import Index
from backtrail.replay.adapter import Adapter, Place
from backtrail.replay.sampling import Samples, sampled
from backtrail.replay.tape import Tape
from backtrail.store import Store
from backtrail.workbench.adapters import source_of
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.places import on_disk


def tape_of(store: Store, workspace: Path, adapter: Adapter, incident: Incident, start_ns: int, end_ns: int) -> Tape:
    source, is_clip = source_of(store, workspace, incident)
    origin = incident.origin
    config = _config(store, incident.identity.tenant_id, origin.config_id)
    stretch = Stretch(origin.episode, 0 if is_clip else origin.clock_jumps, start_ns, end_ns)
    with on_disk(source, workspace, lambda _: None) as path:
        return read_tape(adapter, path, stretch, config, "" if is_clip else origin.fingerprint)


def tape_of_recording(
    store: Store, tenant: str, adapter: Adapter, recording: Recording, start_ns: int, end_ns: int
) -> Tape:
    """Of a stored recording's first clock."""
    config = _config(store, tenant, recording.config_id)
    return read_tape(adapter, Path(recording.path), Stretch("", 0, start_ns, end_ns), config, recording.fingerprint)


def read_tape(
    adapter: Adapter, path: Path, stretch: Stretch, config: Robot | None = None, fingerprint: str = ""
) -> Tape:
    config = config or Robot("", "no config", None)
    source = config.open(path)
    if fingerprint and source.fingerprint != fingerprint:
        raise InputError(f"{path} has changed since it was attributed. Attribute it again.")
    fields: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for places in adapter.places.values():
        for place in filter(lambda place: place.topic, places):
            fields[place.topic][place.field] = None
    wants = {topic: Want(topic, tuple(names)) for topic, names in fields.items()}
    states = [Want(place.topic, (place.field,)) for place in adapter.state]

    def read(opened: Opened) -> Reading:
        return Reading(
            opened, [stretch], [*dict.fromkeys([*wants.values(), *states])], Path(os.devnull), lambda _: None
        )

    reading = None
    if not stretch.clock_jumps and not stretch.episode and _core.reach(config.parsed, 0)[2]:
        with suppress(UnindexedError):
            part = Index(source).narrowed(stretch.start_ns, stretch.end_ns, is_exhaustive=True)
            reading = read(Opened(part, config.parsed, config.definitions.complete))
    _, said = (reading or read(Opened(source, config.parsed, config.definitions.complete))).over(stretch)

    found: dict[Place, Samples] = {}
    optional = {each.recorded for each in adapter.parameters}
    for topic, want in wants.items():
        if said[want].problem:
            raise ReplayError(f"{path}: {topic} {said[want].problem} Mend the fields in {adapter.path}.")
        for place in (Place(topic, name) for name in fields[topic]):
            series = said[want].series.get(place.field)
            if series and not series.labels:
                found[place] = Samples(series.times_ns, series.values)
            elif said[want].series:
                raise ReplayError(
                    f"{path}: {place} is not one number. In {adapter.path}, name each number, as in position[0:12]."
                )
            elif place not in optional:
                raise ReplayError(f"{path} has no message on {topic} at that time. Record it at every decision.")
    state = []
    for want in states:
        if said[want].problem:
            raise ReplayError(f"{path}: {want.topic} {said[want].problem} Mend `state` in {adapter.path}.")
        state.append([Samples(each.times_ns, each.values) for each in said[want].series.values()])
    columns = [each for part in state for each in part] if all(state) else []
    return sampled(adapter, str(path), found, columns, stretch.start_ns, stretch.end_ns)


def _config(store: Store, tenant: str, config_id: str) -> Robot | None:
    try:
        config = store.config(tenant, config_id)
    except NotFoundError:
        return None
    return Robot(config.text, "the stored config", Path(config.folder) if config.folder else None)
