"""Finds what still holds a pair's messages: its recording, a clip, or a bag of the same live run."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from backtrail import _core
from backtrail.curation.exports import Supply
from backtrail.curation.features import Offer, rooted
from backtrail.curation.readings import Opened, Reading, Stretch
from backtrail.curation.timeline import Clocks, Timeline
from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.errors import AccessError, InputError, NotFoundError
from backtrail.model.v1.curation_pb2 import Pair
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import FINDING_KIND_CLOCK_JUMP, Recording
from backtrail.recordings.indexes import UnindexedError
from backtrail.recordings.lerobot_cameras import ODD, Catalog
from backtrail.recordings.narrowing import Index
from backtrail.store import Store
from backtrail.store.history import History
from backtrail.workbench import paths
from backtrail.workbench.inputs import places
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.folders import AllowedFolders
from backtrail.workbench.kept import recovering

_APART_NS = 120 * 10**9


@dataclass(frozen=True)
class Reach:
    """What a call may read. A sidecar's caller has `folders`, and the config that the sidecar runs with."""

    folders: AllowedFolders | None = None
    own: Robot | None = None

    def admit(self, path: str) -> Path:
        return self.folders.admit(path) if self.folders else paths.absolute(path)


class Place(NamedTuple):
    path: str
    fingerprint: str
    """Empty for a clip, which is known by its incident."""
    incident_id: str = ""


class Sources:
    def __init__(self, store: Store, history: History, reach: Reach) -> None:
        self._store, self._history, self._reach = store, history, reach
        self._clocks = Clocks([*history.incidents, *history.successes])
        self._clips = Timeline(
            (self._clocks.span(each.identity, each.origin, each.clip.start_ns, each.clip.end_ns), each)
            for each in history.incidents
            if each.clip.path and not each.clip.pending
        )
        self._robots: dict[tuple[str, str], Robot] = {}
        self._opened: dict[Place, Opened | str] = {}

    def robot(self, tenant: str, config_id: str) -> Robot:
        """The config that a run used. One that came without its text, as in a clip, says nothing."""
        if (key := (tenant, config_id)) not in self._robots:
            try:
                config = self._store.config(tenant, config_id)
            except NotFoundError:
                return Robot("", "the stored config", None)
            if self._reach.folders and config.folder and not (self._reach.own and config == self._reach.own.stored):
                self._reach.folders.admit_definitions(config.text, "the stored config", Path(config.folder))
            self._robots[key] = Robot(config.text, "the stored config", Path(config.folder) if config.folder else None)
        return self._robots[key]

    def open(self, place: Place, robot: Callable[[], Robot]) -> Opened | str:
        """The source, or else why it cannot be had."""
        if place not in self._opened:
            try:
                self._opened[place] = self._open(place, robot)
            except (InputError, AccessError) as error:
                self._opened[place] = str(error)
        return self._opened[place]

    def _open(self, place: Place, make_robot: Callable[[], Robot]) -> Opened:
        if places.is_s3(place.path):
            raise InputError(f"{place.path} is in S3. `backtrail disk --pin ID` keeps an incident's clip here.")
        path = self._reach.admit(place.path)
        if not os.path.lexists(path):
            way_out = "Copy it back." if place.incident_id else "If it has moved, attribute it where it is now."
            raise InputError(f"{path} is not there. {way_out}")
        robot = make_robot()
        source = robot.open(path)
        if place.incident_id and recovering.read_clip(path)[0].id != place.incident_id:
            raise InputError(f"{path} is no longer the clip of {place.incident_id}. Copy that back.")
        if place.fingerprint and source.fingerprint != place.fingerprint:
            raise InputError(f"{path} has changed since it was attributed. Attribute it again.")
        return Opened(source, robot.parsed, robot.definitions.complete)

    def supplies(self, pairs: Sequence[Pair], spool: Path) -> tuple[list[Supply], list[tuple[Pair, str]]]:
        """The sources in the order of their first pairs, and the pairs that have none, each with why."""
        held: defaultdict[Place, list[tuple[Pair, Stretch]]] = defaultdict(list)
        missing = []
        for pair in pairs:
            causes = []
            for place, stretch in self._places(pair):
                opened = self.open(place, lambda p=pair: self.robot(p.identity.tenant_id, p.origin.config_id))  # type: ignore[misc]
                if isinstance(opened, Opened):
                    held[place].append((pair, stretch))
                    break
                causes.append(opened)
            else:
                unkept = f"No clip or recording holds what came from {pair.recording}. Attribute a bag of that run."
                missing.append((pair, [*causes, unkept][0]))
        supplies = [self._supply(place, its_pairs, spool) for place, its_pairs in held.items()]
        return [part for supply in supplies for part in _apart(supply)], missing

    def _places(self, pair: Pair) -> Iterator[tuple[Place, Stretch]]:
        """The best first."""
        tenant, origin = pair.identity.tenant_id, pair.origin
        stretch = Stretch(origin.episode, origin.clock_jumps, pair.start_ns, pair.end_ns)
        if (own := self._history.recordings.get((tenant, origin.fingerprint))) and own.format not in ("", "live"):
            yield Place(own.path, own.fingerprint), stretch
        stretch = stretch._replace(clock_jumps=0)
        span = self._clocks.span(pair.identity, origin, pair.start_ns, pair.end_ns)
        clips = [each for _, each in self._clips.overlapping(span) if _clip_holds(each, pair)]
        for incident in sorted(clips, key=lambda each: each.id != pair.id):
            yield Place(incident.clip.path, "", incident.id), stretch
        for (owner, _), recording in self._history.recordings.items():
            if owner == tenant and _is_copy(recording, pair):
                yield Place(recording.path, recording.fingerprint), stretch

    def _supply(self, place: Place, pairs: list[tuple[Pair, Stretch]], spool: Path) -> Supply:
        opened, first = self._opened[place], pairs[0][0]
        assert isinstance(opened, Opened)
        recording = self._history.recordings.get(
            (first.identity.tenant_id, place.fingerprint or first.origin.fingerprint)
        )
        offers = {}
        for topic in recording.topics if recording else ():
            seconds = max(recording.duration_ns if recording else 0, 1) / 1e9
            offers[rooted(topic.topic)] = Offer(topic.schema, topic.count / seconds)
        if place.incident_id:
            # A clip may hold fewer topics than its run had, and one that was copied in has no run here.
            channels = Reading(opened, [], [], spool, lambda _: None).channels
            offers = {rooted(c.topic): offers.get(rooted(c.topic), Offer(c.schema_name, 1.0)) for c in channels}
        try:
            catalog = Catalog(opened.source.path) if opened.source.format == "lerobot" else None
        except ODD:
            catalog = None
        has_jumped = (
            any(finding.kind == FINDING_KIND_CLOCK_JUMP for finding in recording.findings) if recording else True
        )
        goes_by_log_time = _core.reach(opened.config, 0)[2]
        return Supply(opened, offers, catalog, pairs, goes_by_log_time and not has_jumped)


def _apart(supply: Supply) -> list[Supply]:
    """Pairs that lie far apart in an indexed recording are read one cluster at a time."""
    clusters = [supply.pairs[:1]]
    for each in supply.pairs[1:]:
        if each[1].start_ns - clusters[-1][-1][1].end_ns > _APART_NS:
            clusters.append([])
        clusters[-1].append(each)
    if supply.has_one_clock and len(clusters) > 1:
        with suppress(UnindexedError):
            Index(supply.opened.source)
            return [replace(supply, pairs=cluster) for cluster in clusters]
    return [supply]


def _clip_holds(incident: Incident, pair: Pair) -> bool:
    """Only on what is surely the same robot's clock. A pair's own clip may lack the lead-up to its decision."""
    ours, theirs = pair.origin, incident.origin
    is_same_run = (ours.fingerprint, ours.episode, ours.clock_jumps) == (
        theirs.fingerprint,
        theirs.episode,
        theirs.clock_jumps,
    )
    is_same_robot = pair.start_ns >= YEAR_2000_NS and "" != incident.identity.robot_id == pair.identity.robot_id
    covers = incident.clip.start_ns <= pair.start_ns and pair.end_ns <= incident.clip.end_ns
    return incident.id == pair.id or (covers and (is_same_run or is_same_robot))


def _is_copy(recording: Recording, pair: Pair) -> bool:
    is_dated = recording.format not in ("", "live", "lerobot") and pair.start_ns >= YEAR_2000_NS
    covers = recording.start_ns <= pair.decision_ns and pair.end_ns <= recording.end_ns
    return is_dated and covers and "" != recording.robot_id == pair.identity.robot_id
