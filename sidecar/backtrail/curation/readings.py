"""What a source said over the spans of some pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backtrail import _core
from backtrail.model.v1.recording_pb2 import SEVERITY_LOSS, Finding
from backtrail.model.wording import sentence
from backtrail.recordings.pieces import Channel, Source

STEPS_TOPIC = "/backtrail/steps"

Times = NDArray[np.int64]


class Want(NamedTuple):
    topic: str
    fields: tuple[str, ...] | None
    """Empty for every number, and None for the payloads as they are."""


class Stretch(NamedTuple):
    episode: str
    clock_jumps: int
    start_ns: int
    end_ns: int


class Series(NamedTuple):
    times_ns: Times
    values: NDArray[np.float64]
    labels: list[str]
    """For text: what the values are indexes into."""


class Payload(NamedTuple):
    time_ns: int
    channel: int
    offset: int
    size: int


class Said(NamedTuple):
    """One topic in one stretch, from its last earlier message on."""

    series: dict[str, Series]
    payloads: list[Payload]
    problem: str | None
    has_spoken: bool


@dataclass(frozen=True)
class Opened:
    source: Source
    config: _core.Config
    complete: Callable[[Channel], Channel]


class Reading:
    """One pass over a source. Payloads wait in the file `spool`, since a camera's may not fit in memory."""

    def __init__(
        self,
        opened: Opened,
        stretches: Sequence[Stretch],
        wants: Sequence[Want],
        spool: Path,
        progress: Callable[[float], None],
    ) -> None:
        self._spool, self._stretches = spool, _merged(stretches)
        read = _core.read_spans(
            opened.source,
            opened.config,
            spans=list(self._stretches),
            wants=[(want.topic, None if want.fields is None else list(want.fields)) for want in wants],
            spool=spool,
            complete=opened.complete,
            progress=progress,
        )
        self.channels = read["channels"]
        self.losses = [
            each.text for each in map(Finding.FromString, read["findings"]) if each.severity == SEVERITY_LOSS
        ]
        self._found: list[tuple[int, dict[Want, Said]]] = []
        for covered_ns, topics in (span or (-1, []) for span in read["spans"]):
            said = dict.fromkeys(wants, Said({}, [], None, False))
            for want, each in zip(wants, topics, strict=False):
                series = {
                    name: Series(np.frombuffer(times, np.int64), np.frombuffer(values, np.float64), labels)
                    for name, labels, times, values in each["series"]
                }
                problem = each["problem"] and sentence(each["problem"])
                said[want] = Said(series, list(map(Payload._make, each["payloads"])), problem, each["has_spoken"])
                if each["malformed"]:
                    self.losses.append(f"{each['malformed']:,} messages of {want.topic} do not fit their type.")
            self._found.append((covered_ns, said))

    def over(self, stretch: Stretch) -> tuple[int, dict[Want, Said]]:
        """The last moment that the source covers, and what was said over a stretch that holds this one."""
        pairs = zip(self._stretches, self._found, strict=True)
        return next(found for whole, found in pairs if whole[:2] == stretch[:2] and stretch.start_ns <= whole.end_ns)

    def all_of(self, want: Want) -> list[Said]:
        return [said[want] for _, said in self._found]

    def data(self, payloads: Sequence[Payload]) -> Iterator[bytes]:
        with self._spool.open("rb") as file:
            for payload in payloads:
                file.seek(payload.offset)
                yield file.read(payload.size)


def held(times_ns: Times, moments_ns: Times) -> NDArray[np.intp]:
    """The last message at or before each moment, so nothing comes from the future; -1 where there is none."""
    return np.searchsorted(times_ns, moments_ns, side="right") - 1


def _merged(stretches: Sequence[Stretch]) -> list[Stretch]:
    merged: list[Stretch] = []
    for stretch in sorted(stretches):
        if merged and merged[-1][:2] == stretch[:2] and stretch.start_ns <= merged[-1].end_ns:
            merged[-1] = merged[-1]._replace(end_ns=max(merged[-1].end_ns, stretch.end_ns))
        else:
            merged.append(stretch)
    return merged
