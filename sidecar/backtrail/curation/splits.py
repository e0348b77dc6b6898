"""Training or evaluation: decided for a whole run with all its copies, and never changed afterwards."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from backtrail.curation.pairs import left_out
from backtrail.curation.spec import Splitting
from backtrail.curation.timeline import Clocks, Span, Timeline
from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.model.v1.incident_pb2 import Identity, Incident, Origin, Success
from backtrail.model.v1.recording_pb2 import Recording

Groups = dict[str, str]
"""Each run's group, in the order in which the runs were first seen. It only ever grows."""

_NO_EPISODE = "The spec splits by episode, and it is not known to lie within one."
_BRIDGES = "Its run holds moments that an earlier run has already given to the other split."


def split_of(group: str, splitting: Splitting) -> pb.Split:
    """Manifests depend on this staying as it is. Raising the share only ever moves groups into evaluation."""
    draw = int.from_bytes(hashlib.sha256(f"{splitting.seed}\0{group}".encode()).digest()[:8], "big")
    return pb.SPLIT_EVAL if draw < splitting.eval * 2**64 else pb.SPLIT_TRAIN


class Runs:
    """A run is a recording with its clips, one episode of a data set, or one life of a sidecar."""

    def __init__(
        self, outcomes: Sequence[Incident | Success], recordings: Iterable[Recording], tenant: str, clocks: Clocks
    ) -> None:
        self._clocks = clocks
        self._keys = {self._key(each.origin) for each in outcomes}
        spans = self._spans(outcomes, recordings, tenant)
        timeline = Timeline(spans)
        self._keys.update(key for _, key in spans)
        self._circles = [{key, other} for span, key in spans for _, other in timeline.overlapping(span) if key < other]
        """Each holds runs that share something directly: moments, an event, or a logged episode."""
        shared: defaultdict[Hashable, set[str]] = defaultdict(set)
        for each in outcomes:
            if isinstance(each, Incident):
                shared[each.linked_to or each.id].add(self._key(each.origin))
            if each.identity.episode_id and not each.origin.episode:
                shared[each.identity.robot_id, each.identity.episode_id].add(self._key(each.origin))
        self._circles += [circle for circle in shared.values() if len(circle) > 1]

    def _key(self, origin: Origin) -> str:
        source = self._clocks.source(origin.fingerprint)
        return f"{source}/{origin.episode}" if origin.episode else source

    def _spans(
        self, outcomes: Sequence[Incident | Success], recordings: Iterable[Recording], tenant: str
    ) -> list[tuple[Span, str]]:
        """From first to last, on each clock that a run has."""
        spans = []
        for each in outcomes:
            time_ns = each.outcome.time_ns
            start_ns = each.start_ns if isinstance(each, Success) else min(each.clip.start_ns or time_ns, time_ns)
            spans.append((self._clocks.span(each.identity, each.origin, start_ns, time_ns), self._key(each.origin)))
        for recording in recordings:
            if recording.start_ns >= YEAR_2000_NS and recording.format != "lerobot":
                identity = Identity(tenant_id=tenant, robot_id=recording.robot_id)
                origin = Origin(fingerprint=recording.fingerprint)
                span = self._clocks.span(identity, origin, recording.start_ns, recording.end_ns)
                spans.append((span, self._key(origin)))
        hulls: dict[Hashable, tuple[Span, str]] = {}
        for span, key in spans:
            known, _ = hulls.get(place := (key, *span.clocks), (span, key))
            hulls[place] = Span(span.clocks, min(span.start_ns, known.start_ns), max(span.end_ns, known.end_ns)), key
        return list(hulls.values())

    def grown(self, groups: Groups) -> Groups:
        """With the new runs, each in the group of the earliest run that it is joined to."""
        circles_of: defaultdict[str, list[set[str]]] = defaultdict(list)
        for circle in self._circles:
            for key in circle:
                circles_of[key].append(circle)
        grown, visited = dict(groups), set[int]()
        for first in [*groups, *sorted(self._keys)]:
            group, waiting = grown.setdefault(first, first), [first]
            while waiting:
                for circle in circles_of[waiting.pop()]:
                    if id(circle) not in visited:
                        visited.add(id(circle))
                        new = sorted(key for key in circle if key not in grown)
                        grown.update(dict.fromkeys(new, group))
                        waiting += new
        return grown

    def assign(self, pairs: Iterable[pb.Pair], groups: Groups, splitting: Splitting) -> Iterator[pb.Pair | pb.LeftOut]:
        """`groups` is as `grown` gave it."""
        ages, bridging = {key: age for age, key in enumerate(groups)}, set[str]()
        splits = {key: split_of(groups[key], splitting) for key in self._keys}
        for circle in self._circles:
            earliest = splits[min(circle, key=ages.__getitem__)]
            bridging.update(key for key in circle if splits[key] != earliest)
        for pair in pairs:
            key = self._key(pair.origin)
            if splitting.by == "episode" and not pair.origin.episode:
                if not pair.identity.episode_id or pair.basis == pb.BASIS_HEARTBEATS:
                    yield left_out(pair, pb.OMISSION_WOULD_LEAK, _NO_EPISODE)
                    continue
                # Without the robot's id, which one copy may lack.
                pair.group = f"episode/{pair.identity.episode_id}"
            elif key in bridging:
                yield left_out(pair, pb.OMISSION_WOULD_LEAK, _BRIDGES)
                continue
            else:
                pair.group = groups[key]
            pair.split = split_of(pair.group, splitting)
            yield pair
