"""Which spans may be the same moments of the same robot, whatever recording or run each came from."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.v1.incident_pb2 import Identity, Incident, Origin, Success

T = TypeVar("T")

Clock = tuple[Hashable, Hashable | None]
"""A family of clocks, and which of them. None may be any of them."""

_WHOLE_FAMILY = object()


class Span(NamedTuple):
    clocks: list[Clock]
    start_ns: int
    end_ns: int


class Clocks:
    """Knows which recording each clip was cut from."""

    def __init__(self, outcomes: Iterable[Incident | Success]) -> None:
        self._cut_from = {each.origin.fingerprint: each.origin.cut_from for each in outcomes if each.origin.cut_from}

    def source(self, fingerprint: str) -> str:
        # Bounded, since a clip's own account of its source could go in a circle.
        for _ in range(8):
            fingerprint = self._cut_from.get(fingerprint, fingerprint)
        return fingerprint

    def span(self, identity: Identity, origin: Origin, start_ns: int, end_ns: int) -> Span:
        """A clip does not know how often its source's clock had jumped, and a robot with no id may be any."""
        jumps = None if origin.cut_from else origin.clock_jumps
        clocks: list[Clock] = [(("source", self.source(origin.fingerprint), origin.episode), jumps)]
        if end_ns >= YEAR_2000_NS:
            clocks.append((("wall", identity.tenant_id), identity.robot_id or None))
        elif identity.boot_id:
            clocks.append((("boot", identity.tenant_id, identity.boot_id, origin.episode), identity.robot_id or None))
        return Span(clocks, start_ns, end_ns)


class Timeline(Generic[T]):
    def __init__(self, entries: Iterable[tuple[Span, T]]) -> None:
        lanes: defaultdict[Clock, list[tuple[Span, T]]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: entry[0].start_ns):
            for family, member in entry[0].clocks:
                lanes[family, member].append(entry)
                lanes[family, _WHOLE_FAMILY].append(entry)
        self._lanes = {
            clock: (lane, [span.start_ns for span, _ in lane], list(accumulate((s.end_ns for s, _ in lane), max)))
            for clock, lane in lanes.items()
        }

    def overlapping(self, span: Span) -> Iterator[tuple[Span, T]]:
        """Both ends count. An entry that shares several clocks comes once for each."""
        for family, member in span.clocks:
            for key in (_WHOLE_FAMILY,) if member is None else (member, None):
                lane, starts_ns, reaches_ns = self._lanes.get((family, key), ([], [], []))
                index = bisect_right(starts_ns, span.end_ns) - 1
                while index >= 0 and reaches_ns[index] >= span.start_ns:
                    if lane[index][0].end_ns >= span.start_ns:
                        yield lane[index]
                    index -= 1
