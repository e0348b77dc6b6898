"""The index at the end of a ROS 1 bag."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path

from backtrail.recordings import indexes, ros1
from backtrail.recordings.indexes import Chunk, Reader, Search, UnindexedError
from backtrail.recordings.pieces import Piece


class BagIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            bag = ros1.Bag(path, file)
            self._channels = {channel.id: channel for channel in bag.indexed_connections()}
            infos = bag.chunk_infos()
        if infos is None:
            raise UnindexedError(f"{path.name} has no whole index (`rosbag reindex` writes one)")
        try:
            listed = [
                (
                    struct.unpack("<Q", fields[b"chunk_pos"])[0],
                    _time_ns(fields[b"start_time"]),
                    _time_ns(fields[b"end_time"]),
                    frozenset(struct.unpack(f"<{len(counts) // 4}I", counts)[::2]),
                )
                for fields, counts in infos
            ]
        except (struct.error, KeyError):
            raise UnindexedError(f"the index of {path.name} is damaged (`rosbag reindex` writes one)") from None
        listed.sort(key=lambda info: info[0])
        ends = [*(info[0] for info in listed[1:]), bag.index_at]
        self._chunks = [
            Chunk(start_ns, end_ns, offset, end - offset, connections)
            for (offset, start_ns, end_ns, connections), end in zip(listed, ends, strict=False)
            if connections
        ]
        self.times_ns = indexes.times_of(path, [chunk[:2] for chunk in self._chunks])

    def plan(self, search: Search, *, is_first: bool) -> tuple[Reader, int]:
        chosen = indexes.choose(self._chunks, self._channels, search)

        def read(before: float, after: float) -> Iterator[Piece]:
            with self._path.open("rb") as file:
                bag = ros1.Bag(self._path, file)
                if not all(bag.is_chunk(chunk.offset) for chunk in chosen):
                    raise UnindexedError(f"the index of {self._path.name} does not match its chunks")
                yield from bag.pieces([chunk.offset for chunk in chosen])

        return read, sum(chunk.size for chunk in chosen)


def _time_ns(data: bytes) -> int:
    seconds, nanoseconds = struct.unpack("<II", data)
    return int(seconds * 1_000_000_000 + nanoseconds)
