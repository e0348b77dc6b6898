"""What some topics of a recording said, in the order in which they said it."""

from __future__ import annotations

import mmap
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from backtrail import _core
from backtrail.model.errors import InputError
from backtrail.model.v1.recording_pb2 import SEVERITY_LOSS, Finding
from backtrail.model.wording import one_line
from backtrail.recordings.decoding import Decoder, decoder
from backtrail.recordings.pieces import Channel, Source
from backtrail.replay.programs.values import plain

_ALL_TIME = (-(2**62), 2**62)
_MOST_CLOCKS = 64


class Recorded(NamedTuple):
    """These sort in the order of the recording."""

    time_ns: int
    offset: int
    size: int
    channel: int
    topic: str


class Traffic:
    def __init__(
        self, path: Path, said: dict[str, list[Recorded]], channels: list[Channel], payloads: mmap.mmap | bytes
    ) -> None:
        self.path, self.said, self._channels, self._payloads = path, said, channels, payloads
        self._decoders: dict[int, Decoder] = {}
        self.topics = sorted({"/" + channel.topic.lstrip("/") for channel in channels})
        """All that the recording has, wanted or not."""
        self.start_ns = min((messages[0].time_ns for messages in said.values() if messages), default=0)
        self.end_ns = self.start_ns
        self.lost: list[str] = []
        self.cut_ns: int | None = None
        """Where a clip begins."""

    def is_carried(self, recorded: Recorded) -> bool:
        """A clip stamps earlier messages that still hold, such as a map, with its own start."""
        return self.cut_ns is not None and recorded.time_ns <= self.cut_ns

    def message(self, recorded: Recorded) -> Any:
        # Each encoding's library has errors of its own.
        try:
            if recorded.channel not in self._decoders:
                self._decoders[recorded.channel] = decoder(self._channels[recorded.channel])
            data = self._payloads[recorded.offset : recorded.offset + recorded.size]
            return plain(self._decoders[recorded.channel](data))
        except Exception as error:
            raise InputError(
                f"{self.path}: the message on {recorded.topic} {self.when(recorded.time_ns)} cannot be decoded: "
                f"{one_line(str(error), 200).rstrip('.')}. Run `backtrail doctor` on the recording."
            ) from None

    def when(self, time_ns: int) -> str:
        return f"at {(time_ns - self.start_ns) / 1e9:+.3f} s"


@contextmanager
def read_traffic(
    source: Source, config: _core.Config, complete: Callable[[Channel], Channel], episode: str, topics: Sequence[str]
) -> Iterator[Traffic]:
    """The payloads wait in a scratch file, so a recording need not fit in memory."""
    with ExitStack() as opened:
        spool = Path(opened.enter_context(tempfile.TemporaryDirectory(prefix="backtrail-")), "payloads")
        read = _core.read_spans(
            source,
            config,
            spans=[(episode, jumps, *_ALL_TIME) for jumps in range(_MOST_CLOCKS)],
            wants=[(topic, None) for topic in topics],
            spool=spool,
            complete=complete,
            progress=lambda _: None,
        )
        clocks = [span for span in read["spans"] if span and any(each["payloads"] for each in span[1])]
        way_out = "Give the id of an incident in it, whose clip has one clock."
        if len(clocks) > 1:
            raise InputError(f"{source.path} has a clock that jumps back, so it holds several runs. {way_out}")
        if not clocks and source.format == "lerobot":
            raise InputError(f"{source.path} has a clock for each episode. {way_out}")
        said: dict[str, list[Recorded]] = {topic: [] for topic in topics}
        for topic, each in zip(topics, clocks[0][1] if clocks else (), strict=False):
            said[topic] = [Recorded(at, offset, size, channel, topic) for at, channel, offset, size in each["payloads"]]
        file = opened.enter_context(spool.open("rb"))
        is_empty = not spool.stat().st_size
        payloads = b"" if is_empty else opened.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        traffic = Traffic(source.path, said, read["channels"], payloads)
        traffic.end_ns = clocks[0][0] if clocks else 0
        traffic.lost = [it.text for it in map(Finding.FromString, read["findings"]) if it.severity == SEVERITY_LOSS]
        yield traffic
