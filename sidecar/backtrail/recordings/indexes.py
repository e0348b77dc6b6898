"""What the index of one file offers, whatever its format, and the choice of chunks that MCAP and ROS 1 share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from backtrail.recordings.pieces import Channel, Piece

LAG_NS = 2_000_000_000
"""How far back an ordinary recording may step. The core allows the same."""
# Static transforms that are sent over and over are found in the first and the last few.
MOST_CUMULATIVE = 32

Reader = Callable[[float, float], Iterator[Piece]]
"""Takes the share of the work that is done before it and after it."""


class UnindexedError(Exception):
    """The index cannot be relied on, so the recording must be read whole. The text says why, after "because"."""


class DisorderError(UnindexedError):
    """The index shows that times do not run forward."""


@dataclass
class Search:
    """The hunt for what was in force when a stretch began. It goes through the files from the last to the first."""

    start_ns: int
    end_ns: int
    is_exhaustive: bool
    """It may cost as much as the recording is long."""
    found: set[Hashable] = field(default_factory=set)
    rows_scanned: int = 0
    is_cut_short: bool = False


class FileIndex(Protocol):
    @property
    def times_ns(self) -> tuple[int, int] | None:
        """The first and last log time. None with no messages."""

    def plan(self, search: Search, *, is_first: bool) -> tuple[Reader, int]:
        """Reads at least the stretch, and each topic's last message before it. With about how many bytes that is."""


class Chunk(NamedTuple):
    start_ns: int
    end_ns: int
    offset: int
    size: int
    channels: Collection[int]


def is_cumulative(topic: str) -> bool:
    """Whether its messages add up, so that the last does not stand for those before it."""
    return topic.endswith(("tf_static", "parameter_events"))


def times_of(path: Path, stretches: Sequence[tuple[int, int]]) -> tuple[int, int] | None:
    """The first and last time of stretches that follow one another in a recording."""
    newest_ns = 0
    for start_ns, end_ns in stretches:
        # A clock that does start at zero has not reached a minute by the end of its first chunk.
        if not 0 <= start_ns <= end_ns <= 1 << 62 or (start_ns == 0 and end_ns > 30 * LAG_NS):
            raise DisorderError(f"{path.name} has messages whose time is zero or cannot be right")
        if start_ns < newest_ns - LAG_NS:
            raise DisorderError(f"the clock of {path.name} jumps back, or its messages are out of order")
        newest_ns = max(newest_ns, end_ns)
    return (min(start_ns for start_ns, _ in stretches), newest_ns) if stretches else None


def choose(chunks: Sequence[Chunk], channels: Mapping[int, Channel], search: Search) -> list[Chunk]:
    """In the order of the file."""
    chosen = {chunk.offset for chunk in chunks if chunk.start_ns <= search.end_ns and chunk.end_ns >= search.start_ns}
    before = [chunk for chunk in chunks if chunk.end_ns < search.start_ns]
    keys = {number: (each.topic, each.schema_name, *sorted(each.metadata.items())) for number, each in channels.items()}
    missing = {number for number, key in keys.items() if key not in search.found}
    for chunk in reversed(before):
        if not missing.isdisjoint(chunk.channels):
            chosen.add(chunk.offset)
            search.found.update(keys[number] for number in missing.intersection(chunk.channels))
            missing.difference_update(chunk.channels)
    for number in (number for number, channel in channels.items() if is_cumulative(channel.topic)):
        offsets = [chunk.offset for chunk in before if number in chunk.channels]
        chosen.update(offsets if search.is_exhaustive else offsets[:MOST_CUMULATIVE] + offsets[-MOST_CUMULATIVE:])
    return [chunk for chunk in chunks if chunk.offset in chosen]
