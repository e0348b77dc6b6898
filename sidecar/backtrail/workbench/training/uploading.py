"""`uploads`: finds the clips and the logged steps' pointers, and plans which to pull. It moves nothing."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from google.protobuf.message import DecodeError

from backtrail.curation import journal, uploads
from backtrail.curation.features import rooted
from backtrail.curation.readings import STEPS_TOPIC, Opened, Reading, Stretch, Want
from backtrail.curation.timeline import Clocks
from backtrail.model.errors import BacktrailError, UsageError
from backtrail.model.kinds import SAFETY_KINDS, near_misses, normal_kind
from backtrail.model.v1.curation_pb2 import Payload, PlanUploadsRequest, PlanUploadsResponse
from backtrail.model.v1.incident_pb2 import Identity, Incident, Origin
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.model.v1.service_pb2 import Step
from backtrail.store import Store, history
from backtrail.store.history import History
from backtrail.workbench import paths
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath
from backtrail.workbench.progress import Progress
from backtrail.workbench.training import training_requests
from backtrail.workbench.training.sources import Place, Reach, Sources

_STEPS = Want(STEPS_TOPIC, None)
_WHOLE = [Stretch("", clock_jumps, 0, 2**62) for clock_jumps in range(1000)]
_LARGEST_BYTES = 10**13
# What every clip holds beside the robot's messages: the incident, and above all the schemas of Backtrail's topics.
_OWN_CLIP_BYTES = 180_000


def plan_uploads(
    *,
    max_bytes: int | str | None = None,
    max_requests: int | None = None,
    safety: Iterable[str] = (),
    low_confidence: float | None = None,
    assumed_bytes: int | str | None = None,
    pulled: Iterable[str] = (),
    workspace: StrPath | None = None,
) -> PlanUploadsResponse:
    """Chooses the clips and step payloads worth pulling within a budget, each with its reason.

    A size is bytes, or text such as "500MB". `pulled` has the `location` of each payload to pass over.
    """
    request = training_requests.uploads_request(max_bytes, max_requests, safety, low_confidence, assumed_bytes, pulled)
    folder = paths.workspace_folder(workspace)
    with open_store(folder) as store:
        return plan(store, folder, request, Reach(), lambda _: None)


def plan(
    store: Store, workspace: Path, request: PlanUploadsRequest, reach: Reach, go_on: Progress
) -> PlanUploadsResponse:
    low = request.low_confidence if request.HasField("low_confidence") else uploads.LOW_CONFIDENCE
    if not (request.HasField("max_bytes") or request.HasField("max_requests")):
        raise UsageError("There is no budget. Give --max-bytes, such as 500MB, or --max-requests, or both.")
    if not 0 <= low <= 1:
        raise UsageError(f"The low confidence is {low:g}. Give a number from 0 to 1.")
    if request.assumed_bytes > _LARGEST_BYTES:
        raise UsageError("The assumed size of a payload is over 10 TB. Give a smaller one.")
    now, notes = history.read(store.database), list[str]()
    safety = [normal_kind(kind.strip()) for kind in request.safety_kinds] or SAFETY_KINDS
    notes += near_misses(safety, lambda kind: any(each.outcome.kind == kind for each in now.incidents))
    wanted = uploads.wanted_events(now.incidents, safety, notes)
    logs = _logs(workspace, now, Sources(store, now, reach), notes, go_on)
    unsure = uploads.gather_steps(wanted, logs, Clocks([*now.incidents, *now.successes]), low)
    incidents = {f"clip:{event.incident.id}": event.incident for event in wanted}

    def measure(payload: Payload) -> bool:
        incident = incidents.get(payload.location)
        path = (
            incident.clip.path if incident else unquote(payload.location[7:]) if _is_url(payload) else payload.location
        )
        size = _size(path, reach)
        payload.estimated = size is None
        if incident and size is None:
            recording = now.recordings.get((incident.identity.tenant_id, incident.origin.fingerprint))
            if (size := _clip_size(incident, recording, reach)) is None:
                return False
        elif incident:
            payload.path = path
        payload.size_bytes = request.assumed_bytes or uploads.ASSUMED_BYTES if size is None else size
        return True

    budget = PlanUploadsRequest(pulled=[name for name, each in incidents.items() if each.HasField("upload")])
    budget.MergeFrom(request)
    made = uploads.within_budget(uploads.in_order(wanted, unsure, low), budget, measure)
    made.notes.extend(map(paths.storable, notes))
    return made


def _is_url(payload: Payload) -> bool:
    return payload.location.startswith("file:///")


def _size(path: str, reach: Reach) -> int | None:
    """Of a file on this machine. A relative path was relative to a process that is gone."""
    with suppress(OSError, ValueError, BacktrailError):
        if path.startswith("/") and stat.S_ISREG((facts := reach.admit(path).stat()).st_mode):
            return facts.st_size
    return None


def _clip_size(incident: Incident, recording: Recording | None, reach: Reach) -> int | None:
    """Its window's share of the recording, and what a clip adds. None when there is nothing to cut it from."""
    if recording is None or (recording.format == "live" and not incident.clip.pending):
        return None
    # A caller is not told what exists outside the allowed folders.
    if recording.format != "live" and not reach.folders and not os.path.lexists(recording.path):
        return None
    share = min((incident.clip.end_ns - incident.clip.start_ns) / max(recording.duration_ns, 1), 1)
    whole = _size(recording.path, reach) or sum(topic.size_bytes for topic in recording.topics)
    return round(share * whole) + _OWN_CLIP_BYTES


def _logs(
    workspace: Path, now: History, sources: Sources, notes: list[str], go_on: Progress
) -> Iterator[uploads.Logged]:
    """From the sidecar's journal, and from the recordings and clips that hold steps."""
    for identity, steps in journal.read(workspace, notes):
        go_on(0.0)
        yield identity, Origin(), steps
    places: dict[Place, tuple[Identity, Origin]] = {}
    for (tenant, fingerprint), recording in now.recordings.items():
        if recording.format not in ("", "live") and _has_steps(recording):
            identity = Identity(tenant_id=tenant, robot_id=recording.robot_id)
            places[Place(recording.path, fingerprint)] = identity, Origin(fingerprint=fingerprint)
    for incident in (each for each in now.incidents if each.clip.path and not each.clip.pending):
        run = now.recordings.get((incident.identity.tenant_id, incident.origin.fingerprint))
        if not (run and run.format) or (run.format == "live" and _has_steps(run)):
            places[Place(incident.clip.path, "", incident.id)] = incident.identity, incident.origin
    with tempfile.TemporaryDirectory() as folder:
        for place, (identity, origin) in places.items():
            opened = sources.open(place, partial(Robot, "", "no config", None))
            try:
                if isinstance(opened, Opened):
                    yield from _steps(
                        Reading(opened, _WHOLE, [_STEPS], Path(folder) / "steps", go_on), identity, origin
                    )
                else:
                    notes.append(f"Its steps were not considered: {opened}")
            except DecodeError:
                notes.append(
                    f"{place.path} has messages on {STEPS_TOPIC} that are no steps, so some were not considered."
                )


def _has_steps(recording: Recording) -> bool:
    return any(rooted(topic.topic) == STEPS_TOPIC for topic in recording.topics)


def _steps(reading: Reading, identity: Identity, origin: Origin) -> Iterator[uploads.Logged]:
    for jumps, said in enumerate(reading.all_of(_STEPS)):
        steps = []
        for payload, data in zip(said.payloads, reading.data(said.payloads), strict=True):
            if (step := Step.FromString(data)).pointers:
                step.time_ns = payload.time_ns
                steps.append(step)
        if steps:
            yield identity, Origin(fingerprint=origin.fingerprint, clock_jumps=origin.clock_jumps + jumps), steps
