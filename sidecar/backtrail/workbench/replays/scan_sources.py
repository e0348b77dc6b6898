"""The recordings and clips of one robot type, as tapes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from backtrail.memory import differences
from backtrail.model.errors import NotFoundError
from backtrail.model.v1.incident_pb2 import STATUS_EXCLUDED, Identity, Incident
from backtrail.model.v1.scan_pb2 import ScanFinding
from backtrail.replay.adapter import Adapter
from backtrail.replay.preflight import Facts
from backtrail.replay.tape import Tape
from backtrail.store import Store
from backtrail.store.history import History
from backtrail.workbench import adapters
from backtrail.workbench.replays import tapes

# How long after a failure the robot is not taken to be well.
_AFTER_NS = 10 * 10**9
_CLIP_NS = 60 * 10**9


class Held(NamedTuple):
    """A recording that is still there, or else one of its clips."""

    where: ScanFinding
    start_ns: int
    end_ns: int
    troubled: Sequence[tuple[int, int]]
    facts: Callable[[], Facts]
    read: Callable[[int, int], Tape]


def episode_of(incident: Incident) -> str:
    return incident.origin.cut_from or incident.origin.fingerprint


def held(store: Store, workspace: Path, adapter: Adapter, history: History) -> list[Held]:
    """Newest first."""
    return sorted(_held(store, workspace, adapter, history), key=lambda each: -each.end_ns)


def _held(store: Store, workspace: Path, adapter: Adapter, history: History) -> Iterator[Held]:
    incidents = [each for each in history.incidents if each.identity.embodiment == adapter.embodiment]
    troubled, whole = defaultdict(list), set()
    for incident in filter(lambda incident: incident.status != STATUS_EXCLUDED, incidents):
        time_ns = incident.outcome.time_ns
        troubled[episode_of(incident)].append((time_ns - incident.window_ns, time_ns + _AFTER_NS))
    identity_of = cache(partial(_identity, store))
    for (tenant, fingerprint), recording in history.recordings.items():
        identity = identity_of(tenant, recording.config_id)
        is_file = not (recording.is_clip or recording.imported or recording.format == "live")
        if identity.embodiment == adapter.embodiment and is_file and Path(recording.path).exists():
            whole.add(fingerprint)
            topics = {"/" + each.topic.removeprefix("/") for each in recording.topics}
            yield Held(
                ScanFinding(recording=recording.path, fingerprint=fingerprint, time_ns=recording.start_ns),
                recording.start_ns,
                recording.end_ns,
                troubled[fingerprint],
                partial(Facts, identity, adapter, topics),
                partial(tapes.tape_of_recording, store, tenant, adapter, recording),
            )
    for incident in incidents:
        if (episode := episode_of(incident)) not in whole and not incident.linked_to:
            time_ns, start_ns = incident.outcome.time_ns, incident.origin.start_ns
            yield Held(
                ScanFinding(
                    recording=incident.recording, fingerprint=episode, incident_id=incident.id, time_ns=start_ns
                ),
                incident.clip.start_ns or max(start_ns, time_ns - _CLIP_NS),
                incident.clip.end_ns or time_ns,
                troubled[episode],
                partial(adapters.facts_of, store, workspace, {adapter.embodiment: adapter}, incident),
                partial(tapes.tape_of, store, workspace, adapter, incident),
            )


def _identity(store: Store, tenant: str, config_id: str) -> Identity:
    try:
        return differences.identity(store.config(tenant, config_id).text)
    except NotFoundError:
        return Identity()
