"""What a reader hands to the Rust core."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from backtrail.model.v1.recording_pb2 import Finding

MAX_RECORD_BYTES = 1 << 30
"""No length field may make a reader allocate more than this."""

BATCH_BYTES = 1 << 20

BOOKKEEPING_KEY = "backtrail.bookkeeping"
"""Channel metadata: a JSON array naming the fields that only count or time the rows of a table."""

PARAMETERS_KEY = "backtrail.parameters"
"""Channel metadata: a JSON object of the parameters' values when the recording began."""


@dataclass(frozen=True)
class Channel:
    """A topic in MCAP's terms. Batches refer to it by `id`, which a later channel may reuse."""

    id: int
    topic: str
    message_encoding: str
    schema_name: str = ""
    schema_encoding: str = ""
    schema: bytes = b""
    metadata: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    """Messages in the order in which they were written. The arrays are in native byte order."""

    channels: bytes
    """uint32 each."""
    times_ns: bytes
    """int64 each: the log time, which is also the publish time."""
    sizes: bytes
    """uint32 each."""
    data: bytes
    """The payloads, end to end."""
    progress: float
    """The share of the recording read so far."""


@dataclass(frozen=True)
class McapFile:
    """A file that the Rust core reads itself. It may be zstd-compressed as a whole."""

    path: Path
    progress_before: float = 0.0
    progress_after: float = 1.0
    only: Sequence[tuple[int, int]] | None = None
    """Ascending ranges of bytes, each of whole chunks. None for all of the file."""


@dataclass(frozen=True)
class Episode:
    """The messages that follow have a clock of their own."""

    name: str
    task: str = ""


Piece = Channel | Batch | McapFile | Episode | Finding


@dataclass(frozen=True)
class ReadOptions:
    clock_column: str | None = None
    """`[clock] column` of the config."""


@dataclass(frozen=True)
class Storage:
    """The files of a recording whose format may have an index, in the order of reading."""

    files: Sequence[Path]
    distro: str = ""
    findings: Sequence[Finding] = ()
    """What opening it showed."""


@dataclass(frozen=True)
class Part:
    """A stretch of a recording. Of earlier messages, the core passes on only those that are still in force."""

    origin_ns: int
    """The whole recording's first message."""
    start_ns: int
    end_ns: int


@dataclass(frozen=True)
class Source:
    """An opened recording."""

    path: Path
    format: str
    fingerprint: str
    pieces: Callable[[], Iterator[Piece]]
    """Reads from the start. The core calls it again when it finds the messages out of order."""
    zero_is_a_time: bool = True
    """False where a stamp of zero always means that the message has no stamp."""
    embodiment: str = ""
    """The robot type, where the recording states one."""
    storage: Storage | None = None
    part: Part | None = None
    """Set where `pieces` does not give all of it."""


class BatchBuilder:
    """Collects messages one at a time."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._channels, self._times_ns, self._sizes = array("I"), array("q"), array("I")
        self._data = bytearray()

    def add(self, channel: int, time_ns: int, data: bytes | memoryview) -> bool:
        """Returns whether the batch is full."""
        self._channels.append(channel)
        self._times_ns.append(time_ns)
        self._sizes.append(len(data))
        self._data += data
        return len(self._data) + 16 * len(self._sizes) >= BATCH_BYTES

    def take(self, progress: float) -> Batch:
        columns = (self._channels.tobytes(), self._times_ns.tobytes(), self._sizes.tobytes())
        batch = Batch(*columns, bytes(self._data), progress)
        self._clear()
        return batch
